"""The job queue as the worker sees it, pauses of a route, and the count of model calls."""

from dataclasses import dataclass

from engram_core.model.job import Job
from engram_core.store import event_files, queue
from engram_core.store.connection import Connection
from engram_core.store.database import select, select_one, upsert

MOST_ATTEMPTS = 5
_FIRST_BACK_OFF = 60  # seconds, and three times as many after each further failure
_LONGEST_BACK_OFF = 3600
_THIS_JOB = "kind = ? AND session = ? AND subject = ?"


@dataclass(frozen=True)
class Pause:
    """A route that cannot be used for now, as when the user is logged out or has reached a limit."""

    route: str
    until: float
    reason: str
    count: int  # how many times in a row it was paused


@dataclass(frozen=True)
class Usage:
    calls: int
    input_tokens: int
    output_tokens: int


def _back_off(failures: int) -> float:
    """Returns how many seconds to wait after so many failures in a row."""
    triplings = min(failures, MOST_ATTEMPTS) - 1  # a route can be paused any number of times
    return float(min(_FIRST_BACK_OFF * 3**triplings, _LONGEST_BACK_OFF))


def _key_of(job: Job) -> tuple[str, int, str]:
    """Returns the values for `_THIS_JOB`."""
    return job.kind, job.session, job.subject


def digests(db: Connection) -> list[Job]:
    """Returns the digest jobs, newest first: under a cap, today's work matters most."""
    return select(db, Job, "SELECT * FROM jobs WHERE kind = ? ORDER BY queued_at DESC", queue.DIGEST)


def has(db: Connection, session: int) -> bool:
    """Returns whether the session has a job."""
    return bool(db.execute("SELECT 1 FROM jobs WHERE session = ?", (session,)).fetchone())


def pending_count(db: Connection) -> int:
    """Returns how many sessions wait to be read or digested, plus the events in the spool."""
    query = (
        "SELECT session FROM jobs WHERE kind = 'digest' AND NOT parked"
        " UNION SELECT n FROM sessions WHERE changes > 0"
    )
    waiting_sessions = db.execute(query).fetchall()
    return len(waiting_sessions) + len(event_files.spooled(db.folder))


def finish(db: Connection, job: Job) -> None:
    """Removes the job. If it was queued again meanwhile it stays, with its failures forgotten."""
    db.execute(f"DELETE FROM jobs WHERE {_THIS_JOB} AND generation = ?", (*_key_of(job), job.generation))
    db.execute(f"UPDATE jobs SET attempts = 0, not_before = 0, error = '' WHERE {_THIS_JOB}", _key_of(job))


def fail(db: Connection, job: Job, error: str, now: float) -> None:
    """Records a failure, after which the job waits, or is parked if it has failed too often."""
    attempts = job.attempts + 1
    db.execute(
        f"UPDATE jobs SET attempts = ?, not_before = ?, error = ?, parked = ?, checked = 1 WHERE {_THIS_JOB}",
        (attempts, now + _back_off(attempts), error, attempts >= MOST_ATTEMPTS, *_key_of(job)),
    )


def mark_checked(db: Connection, job: Job) -> None:
    """Records that the job needs a model call, unless it was queued again meanwhile."""
    db.execute(
        f"UPDATE jobs SET checked = 1 WHERE {_THIS_JOB} AND generation = ?", (*_key_of(job), job.generation)
    )


def unpark(db: Connection) -> None:
    db.execute("UPDATE jobs SET parked = 0, attempts = 0, not_before = 0 WHERE parked")


def pauses(db: Connection) -> list[Pause]:
    """Returns the pauses that hold up a job. One stays, though its time has passed, until a call succeeds."""
    query = "SELECT * FROM pauses WHERE route IN (SELECT route FROM sessions JOIN jobs ON n = session)"
    return select(db, Pause, query)


def pause(db: Connection, route: str, reason: str, now: float, until: float | None) -> None:
    """Pauses the route until the given time, or else for longer each time."""
    earlier = select_one(db, Pause, "SELECT * FROM pauses WHERE route = ?", route)
    count = earlier.count + 1 if earlier else 1
    until = until or now + _back_off(count)
    upsert(db, "pauses", "route", {"route": route, "until": until, "reason": reason, "count": count})


def unpause(db: Connection, route: str) -> None:
    db.execute("DELETE FROM pauses WHERE route = ?", (route,))


def begin_call(db: Connection, session: int, route: str, characters: int, now: float) -> int:
    """Counts a call before it is made, so that one that is killed counts too. Returns its number."""
    query = "INSERT INTO calls (time, session, route, characters, outcome) VALUES (?, ?, ?, ?, 'started')"
    return db.execute(query, (now, session, route, characters)).lastrowid or 0


def end_call(db: Connection, call: int, outcome: str, payer: str, tokens: tuple[int, int]) -> None:
    """`tokens` are those of the input and those of the output."""
    query = "UPDATE calls SET outcome = ?, payer = ?, input_tokens = ?, output_tokens = ? WHERE n = ?"
    db.execute(query, (outcome, payer, *tokens, call))


def usage_since(db: Connection, since: float) -> Usage:
    query = "SELECT count(*), total(input_tokens), total(output_tokens) FROM calls WHERE time >= ?"
    calls, input_tokens, output_tokens = db.execute(query, (since,)).fetchone()
    return Usage(calls, int(input_tokens), int(output_tokens))


def is_queued(db: Connection, job: Job) -> bool:
    return bool(db.execute(f"SELECT 1 FROM jobs WHERE {_THIS_JOB}", _key_of(job)).fetchone())


def prune(db: Connection, before: float) -> None:
    """Removes old digest jobs. A backfilled one is dated by its session, so it stays until it is parked."""
    query = "DELETE FROM jobs WHERE kind = ? AND queued_at < ? AND (parked OR reason != 'backfill')"
    db.execute(query, (queue.DIGEST, before))


def routes(db: Connection) -> list[str]:
    """Returns every route that a session has run on."""
    return [route for (route,) in db.execute("SELECT DISTINCT route FROM sessions")]
