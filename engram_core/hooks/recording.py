"""What all events of a session's life have in common: each is recorded, and may wake the worker."""

from __future__ import annotations

from engram_core.hooks import log
from engram_core.hooks.routing import route_of_event
from engram_core.store import inbox
from engram_core.system.wake import wake_worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from engram_core.hooks.hook import Hook


def record_event(hook: Hook, reply: Callable[[Hook], None] | None = None) -> None:
    """Records the event, and wakes the worker if that leaves it work.

    `reply` writes the hook's output. It runs before the event is recorded, and may add to the event.
    With Engram off there is no reply, and all that is recorded is that the session must never be read.
    """
    event = hook.event
    settings = hook.settings
    if hook.is_off():
        inbox.record_off(hook.folder, hook.db, event["agent"], event["session"], event.get("place"))
        return

    event["route"] = route_of_event(hook)
    event["switches"] = settings.session_switches()
    event["digest_every"] = settings.digest_every
    if reply:
        try:
            reply(hook)
        except Exception as error:  # noqa: BLE001 - a failed reply must not cost the event
            log.error(hook.folder, error)
    may_leave_work = inbox.record(hook.folder, hook.db, event)
    if may_leave_work:
        wake_worker(hook.folder, event["route"], settings.skip_llm, at_start=event["kind"] == "start")
