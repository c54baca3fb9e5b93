"""What was read from transcripts: cursors, seen records, steps and each session's running facts."""

from collections.abc import Iterable

from engram_core.model import Activity, Batch, Cursor, Facts, Step
from engram_core.store.database import Connection, column, select_one, upsert

_STEP = "seq, time, kind, tool, target, outcome, error, subagent, signature"
_OPEN = "steps INDEXED BY steps_open WHERE session = ? AND call IS NOT NULL"


def load(db: Connection, session: int) -> Facts:
    return select_one(db, Facts, "SELECT * FROM facts WHERE session = ?", session) or Facts(session)


def save(db: Connection, facts: Facts) -> None:
    upsert(db, "facts", "session", {name: getattr(facts, name) for name in Facts.__slots__})


def cursor_of(db: Connection, path: str) -> Cursor:
    return Cursor(*db.execute("SELECT offset, digest FROM sources WHERE path = ?", (path,)).fetchone() or ())


def cursors(db: Connection, session: int) -> dict[str, Cursor]:
    rows = db.execute("SELECT path, offset, digest FROM sources WHERE session = ?", (session,))
    return {path: Cursor(*cursor) for path, *cursor in rows}


def is_read_up_to(db: Connection, path: str, batch: Batch) -> bool:
    query = "SELECT 1 FROM sources WHERE path = ? AND offset = ? AND digest = ? AND size = ?"
    return bool(column(db, query, (path, *batch.cursor, batch.size)))


def size_when_read(db: Connection, path: str) -> int:
    return int(sum(column(db, "SELECT size FROM sources WHERE path = ?", (path,))))


def save_cursor(db: Connection, session: int, path: str, batch: Batch) -> None:
    db.execute(
        "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE"
        " SET offset = excluded.offset, digest = excluded.digest, size = excluded.size,"
        " skipped_lines = skipped_lines + excluded.skipped_lines",
        (path, session, *batch.cursor, batch.size, batch.skipped_lines),
    )


def claimed(db: Connection, keys: list[int]) -> set[int]:
    """Those that were read before, in any session: a fork repeats its parent's records."""
    query = "SELECT value FROM json_each(?) CROSS JOIN records ON records.key = value"
    return set(column(db, query, (str(keys),)))


def claim(db: Connection, session: int, seqs_by_key: Iterable[tuple[int, int]]) -> None:
    rows = [(key, session, seq) for key, seq in seqs_by_key]
    db.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", rows)


def seq_of_record(db: Connection, key: int, session: int) -> int | None:
    row = db.execute("SELECT seq FROM records WHERE key = ? AND session = ?", (key, session)).fetchone()
    return int(row[0]) if row else None


def drop_speech(db: Connection, session: int, seq: int) -> int:
    """Returns how many prompts that was."""
    db.execute("DELETE FROM turns WHERE session = ? AND seq = ?", (session, seq))
    return db.execute(
        "DELETE FROM steps WHERE session = ? AND seq = ? AND kind = 'prompt'", (session, seq)
    ).rowcount


def open_calls(db: Connection, session: int) -> dict[str, Step]:
    """Those that have no result yet, by their ids, which are kept no longer."""
    return {call: Step(*row) for call, *row in db.execute(f"SELECT call, {_STEP} FROM {_OPEN}", (session,))}


def replace_open_calls(db: Connection, session: int, steps: list[tuple[str | None, Step]]) -> None:
    """With new steps, and the calls that are still open, each with its id."""
    db.execute(f"DELETE FROM {_OPEN}", (session,))
    rows = [
        (
            session,
            s.seq,
            int(s.time),
            s.kind,
            call,
            s.tool,
            s.target,
            s.outcome,
            s.error,
            +s.subagent,
            s.signature,
        )
        for call, s in steps
    ]
    db.executemany("INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", sorted(rows))


def step(db: Connection, session: int, seq: int) -> Step:
    """An empty one where there is none."""
    row = db.execute(f"SELECT {_STEP} FROM steps WHERE session = ? AND seq = ?", (session, seq)).fetchone()
    return Step(*row) if row else Step(seq, 0, "")


def steps(db: Connection, session: int, after: int = 0, last: int = -1) -> list[Step]:
    query = f"SELECT {_STEP} FROM steps WHERE session = ? AND seq > ? ORDER BY seq DESC LIMIT ?"
    return [Step(*row) for row in db.execute(query, (session, after, last))][::-1]


def activity(db: Connection, session: int, subagent: bool) -> Activity:
    """Of the main thread, or of all its subagents together."""
    scope, values = "FROM steps WHERE session = ? AND subagent = ?", (session, subagent)
    edited = f"SELECT DISTINCT target {scope} AND kind = 'edit' AND outcome = 'ok' AND target != ''"
    used = f"SELECT tool, count(*) {scope} AND tool != '' GROUP BY 1 ORDER BY 2 DESC, 1"
    return Activity(
        tools=dict(db.execute(used, values)),
        files=column(db, edited, values),
        errors=column(db, f"SELECT count(*) {scope} AND outcome = 'error'", values)[0],
    )


def edited_files(db: Connection, session: int) -> list[str]:
    query = "SELECT DISTINCT target FROM steps WHERE session = ? AND kind = 'edit' AND outcome = 'ok'"
    return [path for path in column(db, query, (session,)) if path]
