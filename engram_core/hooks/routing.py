"""Finds the route that an event records for its session.

Working one out reads Claude Code's settings files, so a prompt or a stop keeps the one that is stored.
"""

from __future__ import annotations

import os

from engram_core.llm.route import endpoint_in, endpoint_of, is_fixed, names_credential
from engram_core.store import session_routes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.hooks.hook import Hook


def route_of_event(hook: Hook) -> str:
    event = hook.event
    is_new_run = event["kind"] == "start" and event.get("detail") != "compact"
    if is_new_run or hook.db is None:
        return _work_out(hook)

    stored = session_routes.route_of(hook.db, event["agent"], event["session"])
    if not names_credential(stored):
        return _work_out(hook)
    if event["kind"] in ("prompt", "stop") and endpoint_in(stored) == endpoint_of(hook.settings, os.environ):
        return stored

    route = _work_out(hook)
    if endpoint_in(route) == endpoint_in(stored) and (is_fixed(stored) or is_fixed(route)):
        # A project's settings count as they were at the start. Since then a checkout may have brought a
        # command that the session never ran, or removed the credential of a gateway that it still uses.
        return stored
    return route


def _work_out(hook: Hook) -> str:
    from engram_core.agents.claude_code import config
    from engram_core.llm.credentials import Sources

    if not config.is_in_session():
        return Sources(hook.settings, "").route()
    event = hook.event
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or event["place"]["root"]
    if not event.get("client"):
        return Sources(hook.settings, folder).route()

    from engram_core.agents.claude_code.launch import Launch

    return Sources(hook.settings, folder, Launch(event["pid"])).route()
