"""Each session's steps, in order. They are most of what is kept, so they are stored in compressed runs.

A run is named by its last step. The tail has the newest steps, and all the calls that wait for a result.
"""

import zlib
from collections import Counter
from collections.abc import Container, Iterable
from operator import attrgetter

import msgspec

from engram_core.model.session import Activity, Step
from engram_core.store.connection import Connection
from engram_core.store.database import column

_RUN = 200  # steps
_TAIL = 2**62
_BY_SEQ = attrgetter("seq")
_decode = msgspec.msgpack.Decoder(list[Step]).decode


def _unpack(packed: bytes) -> list[Step] | None:
    """None for a damaged run, which is no reason to hold up the rest. `doctor` reports it."""
    try:
        return _decode(zlib.decompress(packed))
    except (zlib.error, ValueError, TypeError):
        return None


def damaged(db: Connection) -> list[int]:
    return [
        row for row, packed in db.execute("SELECT rowid, packed FROM step_runs") if _unpack(packed) is None
    ]


def drop_damaged(db: Connection) -> None:
    db.executemany("DELETE FROM step_runs WHERE rowid = ?", [(row,) for row in damaged(db)])


def _run_from(db: Connection, session: int, seq: int) -> list[Step]:
    query = "SELECT packed FROM step_runs WHERE session = ? AND up_to >= ? ORDER BY up_to LIMIT 1"
    return [step for packed in column(db, query, (session, seq)) for step in _unpack(packed) or ()]


def tail(db: Connection, session: int) -> list[Step]:
    return _run_from(db, session, _TAIL)


def open_calls(db: Connection, session: int) -> dict[str, Step]:
    return {step.call: step for step in tail(db, session) if step.call}


def read(db: Connection, session: int, after: int = 0, last: int | None = None) -> list[Step]:
    query = "SELECT packed FROM step_runs WHERE session = ? AND up_to > ? ORDER BY up_to DESC"
    found: list[Step] = []
    for (packed,) in db.execute(query, (session, after)):
        found += (step for step in _unpack(packed) or () if step.seq > after)
        if last and sum(not step.call for step in found) >= last:  # an open call may be older than any run
            break
    return sorted(found, key=_BY_SEQ)[-(last or 0) :]


def one(db: Connection, session: int, seq: int) -> Step:
    """A finished one, or an empty one where there is none."""
    return next((step for step in _run_from(db, session, seq) if step.seq == seq), Step(seq, 0, ""))


def append(db: Connection, session: int, finished: Iterable[Step], still_open: Iterable[Step]) -> None:
    """The open calls replace those that were stored."""
    _write(db, session, [*(step for step in tail(db, session) if not step.call), *finished, *still_open])


def replace(db: Connection, session: int, steps: Iterable[Step]) -> None:
    """Of two in one position, the later is kept."""
    kept = {step.seq: step for step in steps}
    db.execute("DELETE FROM step_runs WHERE session = ?", (session,))
    _write(db, session, list(kept.values()))


def _write(db: Connection, session: int, steps: list[Step]) -> None:
    finished = sorted((step for step in steps if not step.call), key=_BY_SEQ)
    sealed = max(len(finished) - 1, 0) // _RUN * _RUN
    runs = {finished[end - 1].seq: finished[end - _RUN : end] for end in range(_RUN, sealed + 1, _RUN)}
    runs[_TAIL] = sorted([*finished[sealed:], *(step for step in steps if step.call)], key=_BY_SEQ)
    rows = [(session, up_to, zlib.compress(msgspec.msgpack.encode(run), 3)) for up_to, run in runs.items()]
    db.executemany("INSERT OR REPLACE INTO step_runs VALUES (?, ?, ?)", rows)


def drop_prompts(db: Connection, session: int, seqs: Container[int]) -> int:
    """Returns how many of these were prompts."""
    steps = read(db, session)
    kept = [step for step in steps if not (step.kind == "prompt" and step.seq in seqs)]
    replace(db, session, kept)
    return len(steps) - len(kept)


def activity(db: Connection, session: int, subagent: bool) -> Activity:
    """Of the main thread, or of all its subagents together."""
    own = [step for step in read(db, session) if step.subagent == subagent]
    used = Counter(step.tool for step in own if step.tool)
    return Activity(
        tools=dict(sorted(used.items(), key=lambda pair: (-pair[1], pair[0]))),
        files=_edited(own),
        errors=sum(step.outcome == "error" for step in own),
    )


def edited_files(db: Connection, session: int) -> list[str]:
    return _edited(read(db, session))


def _edited(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(step.target for step in steps if step.changed_file))
