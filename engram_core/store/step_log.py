"""Each session's steps, in order. They are most of what is kept, so they are stored in compressed runs.

A *run* is one row, with a fixed number of finished steps. Its `up_to` is the position of the last of them.
The *tail* is the one row that a new step rewrites. It holds the newest finished steps and every *open call*,
which is a tool call that waits for its result. In a long session it also holds the *gist* of the runs, so
that a new turn need not unpack them.
"""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter
from typing import TYPE_CHECKING

import msgspec

from engram_core.model.session import Step
from engram_core.store.connection import Connection
from engram_core.store.database import column

if TYPE_CHECKING:
    from engram_core.model.activity import Activity

_STEPS_IN_A_RUN = 200
_TAIL = 2**62  # the tail's `up_to`, which is past any step's position
_FEWEST_RUNS_FOR_A_GIST = 5
_MOST_CORRECTIONS = 20
_MOST_TEXTS = 500
_COMPRESSION_LEVEL = 6
_BY_SEQ = attrgetter("seq")
_DECODER = msgspec.msgpack.Decoder(list[Step])


class Gist(msgspec.Struct, array_like=True):
    """What some steps come to, for a session's search document and its page."""

    files: list[str] = []  # the edited ones, in the order of their first edit
    corrections: list[str] = []  # the user's last
    texts: list[str] = []  # the calls' last distinct commands, paths and errors

    def after(self, steps: list[Step]) -> Gist:
        """Returns the gist with these later steps."""
        corrections = self.corrections + [step.target for step in steps if step.has_words]
        texts = self.texts + [
            text for step in steps if step.tool for text in (step.target, step.error) if text
        ]
        newest_first = list(dict.fromkeys(reversed(texts)))[:_MOST_TEXTS]
        return Gist(
            files=list(dict.fromkeys(self.files + _files_edited_by(steps))),
            corrections=corrections[-_MOST_CORRECTIONS:],
            texts=newest_first[::-1],
        )


def read(db: Connection, session: int, after: int = 0, last: int | None = None) -> list[Step]:
    """Returns the steps past the position `after`, in order, or only the `last` so many of them."""
    newest_first = "SELECT packed FROM step_runs WHERE session = ? AND up_to > ? ORDER BY up_to DESC"
    steps: list[Step] = []
    for (packed,) in db.execute(newest_first, (session, after)):
        run = _unpack(packed) or []
        steps += [step for step in run if step.seq > after]
        # Open calls do not count towards enough, as one may be older than any run.
        if last and len(_finished(steps)) >= last:
            break
    steps.sort(key=_BY_SEQ)
    return steps[-last:] if last else steps


def one(db: Connection, session: int, seq: int) -> Step:
    """Returns the finished step at this position, or an empty step if there is none."""
    for step in _run_holding(db, session, seq):
        if step.seq == seq:
            return step
    return Step(seq=seq, time=0, kind="")


def tail(db: Connection, session: int) -> list[Step]:
    """Returns the newest steps, at least the last one, and all the open calls."""
    return _run_holding(db, session, _TAIL)


def open_calls(db: Connection, session: int) -> dict[str, Step]:
    """Returns the calls that wait for a result, by their id."""
    return {step.call: step for step in tail(db, session) if step.call}


def activity(db: Connection, session: int, subagent: bool) -> Activity:
    """Returns what the main thread did, or with `subagent` what all its subagents did together."""
    from engram_core.model.activity import Activity  # reading a turn does not need it

    steps = [step for step in read(db, session) if step.subagent == subagent]
    calls_by_tool = Counter(step.tool for step in steps if step.tool)
    most_used_first = sorted(calls_by_tool, key=lambda tool: (-calls_by_tool[tool], tool))
    return Activity(
        tools={tool: calls_by_tool[tool] for tool in most_used_first},
        files=_files_edited_by(steps),
        errors=sum(step.outcome == "error" for step in steps),
    )


def edited_files(db: Connection, session: int) -> list[str]:
    """Returns the files that the session and its subagents edited, in the order of their first edit."""
    return gist(db, session).files


def gist(db: Connection, session: int) -> Gist:
    of_runs = _stored_gist(db, session)
    if of_runs is None:
        return Gist().after(read(db, session))
    return of_runs.after(tail(db, session))


def append(db: Connection, session: int, finished: Iterable[Step], still_open: Iterable[Step]) -> None:
    """Adds the finished steps, and puts `still_open` in place of the open calls that were stored."""
    finished_in_tail = _finished(tail(db, session))
    _write(db, session, [*finished_in_tail, *finished, *still_open])


def replace(db: Connection, session: int, steps: Iterable[Step]) -> None:
    """Replaces all the session's steps. Of two in one position, the later is kept."""
    steps_by_seq = {step.seq: step for step in steps}
    db.execute("DELETE FROM step_runs WHERE session = ?", (session,))
    _write(db, session, list(steps_by_seq.values()))


def damaged(db: Connection) -> list[int]:
    """Returns the row ids of the runs that cannot be read."""
    rows = db.execute("SELECT rowid, packed FROM step_runs")
    return [rowid for rowid, packed in rows if _unpack(packed) is None]


def drop_damaged(db: Connection) -> None:
    db.executemany("DELETE FROM step_runs WHERE rowid = ?", [(rowid,) for rowid in damaged(db)])
    db.execute("UPDATE step_runs SET gist = NULL WHERE gist IS NOT NULL")


def _finished(steps: list[Step]) -> list[Step]:
    return [step for step in steps if not step.call]


def _files_edited_by(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(step.target for step in steps if step.changed_file))


def _run_holding(db: Connection, session: int, seq: int) -> list[Step]:
    """Returns the steps of the run, or the tail, in which this position falls."""
    query = "SELECT packed FROM step_runs WHERE session = ? AND up_to >= ? ORDER BY up_to LIMIT 1"
    row = db.execute(query, (session, seq)).fetchone()
    if row is None:
        return []
    return _unpack(row[0]) or []


def _write(db: Connection, session: int, steps: list[Step]) -> None:
    """Stores the steps as full runs, and what is left over as the tail."""
    finished = sorted(_finished(steps), key=_BY_SEQ)
    still_open = [step for step in steps if step.call]

    rows = []
    start = 0
    # The last finished step always stays in the tail, where the next ingest looks for it.
    while len(finished) - start > _STEPS_IN_A_RUN:
        run = finished[start : start + _STEPS_IN_A_RUN]
        rows.append((session, run[-1].seq, _pack(run)))
        start += _STEPS_IN_A_RUN
    new_tail = sorted(finished[start:] + still_open, key=_BY_SEQ)
    rows.append((session, _TAIL, _pack(new_tail)))
    db.executemany(
        "INSERT INTO step_runs (session, up_to, packed) VALUES (?, ?, ?)"
        " ON CONFLICT (session, up_to) DO UPDATE SET packed = excluded.packed",
        rows,
    )
    if start:
        _update_gist(db, session, in_new_runs=finished[:start])


def _update_gist(db: Connection, session: int, in_new_runs: list[Step]) -> None:
    earlier = _stored_gist(db, session)
    if earlier is None:
        query = "SELECT packed FROM step_runs WHERE session = ? AND up_to < ? ORDER BY up_to"
        earlier_runs = column(db, query, (session, in_new_runs[0].seq))
        if len(earlier_runs) + len(in_new_runs) // _STEPS_IN_A_RUN < _FEWEST_RUNS_FOR_A_GIST:
            return
        earlier = Gist().after([step for packed in earlier_runs for step in _unpack(packed) or []])
    packed = zlib.compress(msgspec.msgpack.encode(earlier.after(in_new_runs)), _COMPRESSION_LEVEL)
    db.execute("UPDATE step_runs SET gist = ? WHERE session = ? AND up_to = ?", (packed, session, _TAIL))


def _stored_gist(db: Connection, session: int) -> Gist | None:
    """Returns that of the session's runs, or None if there is none or it is damaged."""
    query = "SELECT gist FROM step_runs WHERE session = ? AND up_to = ? AND gist IS NOT NULL"
    for packed in column(db, query, (session, _TAIL)):
        with suppress(zlib.error, ValueError, TypeError):
            return msgspec.msgpack.decode(zlib.decompress(packed), type=Gist)
    return None


def _pack(steps: list[Step]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(steps), _COMPRESSION_LEVEL)


def _unpack(packed: bytes) -> list[Step] | None:
    """Returns a run's steps, or None if it is damaged. The others are still read; `doctor` reports it."""
    try:
        return _DECODER.decode(zlib.decompress(packed))
    except (zlib.error, ValueError, TypeError):
        return None
