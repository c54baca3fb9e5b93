"""The job queue as the worker sees it, pauses of a route, and the count of model calls."""

from dataclasses import dataclass

from engram_core.model.job import Job
from engram_core.store import inbox, queue
from engram_core.store.connection import Connection
from engram_core.store.database import select, select_one, upsert

MOST_ATTEMPTS = 5
_THIS_JOB = "kind = ? AND session = ? AND subject = ?"


@dataclass(frozen=True)
class Pause:
    route: str
    until: float
    reason: str
    count: int


@dataclass(frozen=True)
class Usage:
    calls: int
    input_tokens: int
    output_tokens: int


def _back_off(failures: int) -> float:
    return float(min(60 * 3 ** min(failures - 1, 4), 3600))


def _key_of(job: Job) -> tuple[str, int, str]:
    """Returns the values for `_THIS_JOB`."""
    return job.kind, job.session, job.subject


def digests(db: Connection) -> list[Job]:
    """Returns the digest jobs, newest first: under a cap, today's work matters most."""
    return select(db, Job, "SELECT * FROM jobs WHERE kind = ? ORDER BY queued_at DESC", queue.DIGEST)


def has(db: Connection, session: int) -> bool:
    return bool(db.execute("SELECT 1 FROM jobs WHERE session = ?", (session,)).fetchone())


def pending_count(db: Connection) -> int:
    query = (
        "SELECT session FROM jobs WHERE kind = 'digest' AND NOT parked"
        " UNION SELECT n FROM sessions WHERE changes > 0"
    )
    return len(db.execute(query).fetchall()) + len(inbox.spooled(db.folder))


def finish(db: Connection, job: Job) -> None:
    db.execute(f"DELETE FROM jobs WHERE {_THIS_JOB} AND generation = ?", (*_key_of(job), job.generation))
    db.execute(f"UPDATE jobs SET attempts = 0, not_before = 0, error = '' WHERE {_THIS_JOB}", _key_of(job))


def fail(db: Connection, job: Job, error: str, now: float) -> None:
    attempts = job.attempts + 1
    db.execute(
        f"UPDATE jobs SET attempts = ?, not_before = ?, error = ?, parked = ?, checked = 1 WHERE {_THIS_JOB}",
        (attempts, now + _back_off(attempts), error, attempts >= MOST_ATTEMPTS, *_key_of(job)),
    )


def mark_checked(db: Connection, job: Job) -> None:
    db.execute(
        f"UPDATE jobs SET checked = 1 WHERE {_THIS_JOB} AND generation = ?", (*_key_of(job), job.generation)
    )


def unpark(db: Connection) -> None:
    db.execute("UPDATE jobs SET parked = 0, attempts = 0, not_before = 0 WHERE parked")


def pauses(db: Connection) -> list[Pause]:
    """Those that hold up a job. One stays, though its time has passed, until a call succeeds."""
    query = "SELECT * FROM pauses WHERE route IN (SELECT route FROM sessions JOIN jobs ON n = session)"
    return select(db, Pause, query)


def pause(db: Connection, route: str, reason: str, now: float, until: float | None) -> None:
    earlier = select_one(db, Pause, "SELECT * FROM pauses WHERE route = ?", route)
    count = earlier.count + 1 if earlier else 1
    until = until or now + _back_off(count)
    upsert(db, "pauses", "route", {"route": route, "until": until, "reason": reason, "count": count})


def unpause(db: Connection, route: str) -> None:
    db.execute("DELETE FROM pauses WHERE route = ?", (route,))


def begin_call(db: Connection, session: int, route: str, characters: int, now: float) -> int:
    """Counted before it is made, so that a call that fails or is killed counts too."""
    query = "INSERT INTO calls (time, session, route, characters, outcome) VALUES (?, ?, ?, ?, 'started')"
    return db.execute(query, (now, session, route, characters)).lastrowid or 0


def end_call(db: Connection, call: int, outcome: str, payer: str, tokens: tuple[int, int]) -> None:
    query = "UPDATE calls SET outcome = ?, payer = ?, input_tokens = ?, output_tokens = ? WHERE n = ?"
    db.execute(query, (outcome, payer, *tokens, call))


def usage_since(db: Connection, since: float) -> Usage:
    query = "SELECT count(*), total(input_tokens), total(output_tokens) FROM calls WHERE time >= ?"
    return Usage(*map(int, db.execute(query, (since,)).fetchone()))


def is_queued(db: Connection, job: Job) -> bool:
    return bool(db.execute(f"SELECT 1 FROM jobs WHERE {_THIS_JOB}", _key_of(job)).fetchone())


def prune(db: Connection, before: float) -> None:
    """Backfilled jobs are dated by their session, so they stay until they are parked."""
    query = "DELETE FROM jobs WHERE kind = ? AND queued_at < ? AND (parked OR reason != 'backfill')"
    db.execute(query, (queue.DIGEST, before))


def routes(db: Connection) -> list[str]:
    return [route for (route,) in db.execute("SELECT DISTINCT route FROM sessions")]
