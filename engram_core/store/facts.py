"""What was read from transcripts: cursors, seen records, steps and each session's running facts."""

from dataclasses import asdict

from engram_core.model import Activity, Batch, Cursor, Facts, Step
from engram_core.store.database import Connection, column, select_one, upsert

_STEP = "seq, time, kind, tool, target, outcome, error, subagent, signature"


def load(db: Connection, session: int) -> Facts:
    return select_one(db, Facts, "SELECT * FROM facts WHERE session = ?", session) or Facts(session)


def save(db: Connection, facts: Facts) -> None:
    upsert(db, "facts", "session", asdict(facts))


def cursor_of(db: Connection, path: str) -> Cursor:
    return Cursor(*db.execute("SELECT offset, digest FROM sources WHERE path = ?", (path,)).fetchone() or ())


def size_when_read(db: Connection, path: str) -> int:
    return int(sum(column(db, "SELECT size FROM sources WHERE path = ?", (path,))))


def save_cursor(db: Connection, session: int, path: str, batch: Batch, size: int) -> None:
    db.execute(
        "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (path) DO UPDATE"
        " SET offset = excluded.offset, digest = excluded.digest, size = excluded.size,"
        " skipped_lines = skipped_lines + excluded.skipped_lines",
        (path, session, *batch.cursor, size, batch.skipped_lines),
    )


def claim_record(db: Connection, key: int, session: int, seq: int) -> bool:
    """False for one that was read before, here or in the session that this one was forked from."""
    return db.execute("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", (key, session, seq)).rowcount == 1


def seq_of_record(db: Connection, key: int, session: int) -> int | None:
    row = db.execute("SELECT seq FROM records WHERE key = ? AND session = ?", (key, session)).fetchone()
    return int(row[0]) if row else None


def add_step(db: Connection, session: int, step: Step, call: int | None = None) -> None:
    what = (step.kind, call, step.tool, step.target, step.outcome, step.error, step.subagent, step.signature)
    db.execute(
        "INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (session, step.seq, int(step.time), *what),
    )


def call_of(db: Connection, session: int, call: int) -> Step | None:
    query = f"SELECT {_STEP} FROM steps WHERE session = ? AND call = ?"
    return next((Step(*row) for row in db.execute(query, (session, call))), None)


def finish_call(db: Connection, session: int, call: int, result: Step) -> None:
    """Gives a call its result and moves it to when that came."""
    db.execute(
        "UPDATE steps SET seq = ?, outcome = ?, error = ?, signature = ? WHERE session = ? AND call = ?",
        (result.seq, result.outcome, result.error, result.signature, session, call),
    )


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
