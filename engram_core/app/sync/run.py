"""A sync, carried through to the briefs, the index and the wiki."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from engram_core.app import apply
from engram_core.app.old_core import core_of
from engram_core.app.wiki import update_quietly
from engram_core.brief import draft
from engram_core.brief.publish import publish_everywhere
from engram_core.data_folder import users_folder
from engram_core.store import queue, sessions
from engram_core.store.connection import Connection
from engram_core.sync import conflicts, links
from engram_core.sync.exchange import Exchange, Outcome
from engram_core.sync.incoming import Merged
from engram_core.sync.links import Link
from engram_core.sync.store import channels, replica
from engram_core.sync.transport import Transport, Unreachable
from engram_core.system import locks
from engram_core.system.logs import logger_for
from engram_core.system.notices import Notices
from engram_core.text.strings import counted


@contextmanager
def one_at_a_time() -> Iterator[None]:
    lock = locks.acquire(users_folder().lock_path("sync"))
    try:
        yield
    finally:
        os.close(lock)


def sync(
    db: Connection,
    link: Link,
    transport: Transport | None = None,
    compact: bool = False,
    forget_history: bool = False,
) -> Outcome:
    """Raises Unreachable, which is also kept for `status` and told once. The caller holds the lock."""
    channels.update(db, link.id, due=False, attempted_at=time.time())
    try:
        exchange = Exchange(
            db, link, transport or link.transport(users_folder()), lambda merged: _publish(db, merged)
        )
        outcome = exchange.run(compact, forget_history)
    except Unreachable as error:
        logger_for(users_folder()).warning("sync with %s failed: %s", link.shown, error)
        channels.update(db, link.id, problem=str(error))
        raise
    else:
        channels.update(db, link.id, problem="")
        conflicts.scan(db, outcome.memories)
        return outcome
    finally:
        post_notices(db)


def follow_up(db: Connection) -> None:
    if queue.has(db, queue.PURGE):
        apply.leave_no_trace(db)
    update_quietly(core_of(db))


def _publish(db: Connection, merged: Merged) -> None:
    apply.redraft(db, merged.sessions - merged.arrived)
    for n in merged.arrived:
        draft.refresh(db, n)
        if replica.is_newest(db, n):
            replica.tell_new_sessions(db, sessions.get(db, n).project)
    publish_everywhere(db)


def problems(db: Connection) -> dict[str, str]:
    found, known = {}, channels.every(db)
    for link in (link for link in links.load(users_folder()) if link.id in known):
        if cause := known[link.id].problem:
            retry = f"nothing is lost, and `{users_folder().command()} sync` tries again"
            found["sync"] = f"cannot sync with {link.shown} ({cause}); {retry}"
        if refused := [file for file in channels.files(db, link.id).values() if file.state == "refused"]:
            command = "team" if link.project else "sync"
            found["sync-files"] = (
                f"set aside {counted(len(refused), 'file')} in {link.shown}: {refused[0].name}"
                f" {refused[0].problem}. The rest is synced; `{users_folder().command()} {command} status` has more"
            )
    return found


def post_notices(db: Connection) -> None:
    found = problems(db)
    for key in ("sync", "sync-files"):
        Notices(users_folder()).post(key, found[key]) if key in found else Notices(users_folder()).clear(key)
