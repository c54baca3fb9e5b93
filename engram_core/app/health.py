"""What is wrong with the queue, in words for `status`, `doctor` and the next session's start."""

import time
from collections import Counter
from datetime import datetime

from engram_core import settings
from engram_core.data_folder import users_folder
from engram_core.llm.consent import agreement, is_agreed, is_agreed_anywhere
from engram_core.store import jobs, sessions
from engram_core.store.connection import Connection
from engram_core.system import mounts
from engram_core.system.notices import Notices
from engram_core.text.strings import counted

QUEUE_NOTICES = ("paused", "failing", "parked", "cap", "consent")
_MUTE_PROMPTS = 3


def usage_today(db: Connection) -> jobs.Usage:
    return jobs.usage_since(db, datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp())


def queue_problems(db: Connection) -> dict[str, str]:
    problems, command, queued = {}, users_folder().command(), jobs.digests(db)
    if pauses := jobs.pauses(db):
        problems["paused"] = f"digests are paused until {_clock(pauses[0].until)}: {pauses[0].reason}"
    if failing := [job for job in queued if job.error and not job.parked]:
        problems["failing"] = (
            f"{counted(len(failing), 'digest')} failed ({failing[0].error}); nothing is lost,"
            f" and `{command} digest` tries again now"
        )
    if parked := [job for job in queued if job.parked]:
        problems["parked"] = (
            f"{counted(len(parked), 'digest')} parked after {jobs.MOST_ATTEMPTS} failures"
            f" ({parked[0].error}); run `{command} digest --retry`"
        )
    cap = (chosen := settings.load()).daily_calls
    if any(job.checked and not job.parked for job in queued) and 0 < cap <= usage_today(db).calls:
        problems["cap"] = (
            f"today's cap of {counted(cap, 'model call')} is reached, so digests wait until tomorrow;"
            f" `{command} config set daily_calls N` raises it"
        )
    for session in (sessions.get(db, job.session) for job in queued):
        if is_agreed_anywhere(chosen, session.agent) and not is_agreed(chosen, session.agent, session.route):
            agree = f"{command} config set digest_agents --add '{agreement(session.agent, session.route)}'"
            problems["consent"] = (
                f"a {session.agent} session waits, as it would go to {session.route}, which you have not"
                f" agreed to; `{agree}` agrees, or use `{command} digest --reroute`"
            )
    return problems


def waiting_elsewhere(db: Connection, route: str) -> list[str]:
    routes = Counter(sessions.get(db, job.session).route for job in jobs.digests(db) if not job.parked)
    return [
        f"{counted(count, 'digest')} can only go through {other}, and will when a session next runs that way;"
        f" `{users_folder().command()} digest --reroute` uses {route} instead"
        for other, count in routes.items()
        if other != route
    ]


def mount_warning() -> str:
    kind = mounts.network_filesystem(users_folder().path)
    return kind and (
        f"{users_folder().path} is on a network mount ({kind}), where SQLite can lose data;"
        " set ENGRAM_HOME to a local folder"
    )


def format_warning(db: Connection) -> str:
    """How a change in an agent's transcripts would show."""
    mute = sessions.mute_prompts(db)
    return (
        ""
        if sum(mute) < _MUTE_PROMPTS
        else (
            f"the transcripts of the last {counted(len(mute), 'session')} yielded no turn for"
            f" {counted(sum(mute), 'prompt')}, so their format may have changed; update Engram, or report it"
            f" with `{users_folder().command()} doctor --report`"
        )
    )


def post_notices(db: Connection) -> None:
    problems = {**queue_problems(db), "mount": mount_warning(), "transcripts": format_warning(db)}
    for key in (*QUEUE_NOTICES, "mount", "transcripts"):
        if problems.get(key):
            Notices(users_folder()).post(key, problems[key])
        else:
            Notices(users_folder()).clear(key)


def _clock(moment: float) -> str:
    return time.strftime("%H:%M" if moment - time.time() < 20 * 3600 else "%a %H:%M", time.localtime(moment))
