"""For `status` and `doctor`: which agents are wired, and when each last captured anything."""

import time
from typing import Any

from engram_core import agents, settings
from engram_core.agents.claude_code import config
from engram_core.agents.common.protocol import Agent
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.llm.consent import is_agreed
from engram_core.setup import launcher, wiring
from engram_core.store import sessions
from engram_core.store.connection import Connection
from engram_core.text import moments
from engram_core.text.strings import ago


def survey(db: Connection | None, chosen: settings.Settings, route: str) -> list[dict[str, Any]]:
    captured = sessions.last_captured(db) if db else {}
    return [
        {
            **_wiring_of(agent, has_run=bool(db and sessions.last_seen(db, agent.name))),
            "last_captured": moments.iso_time(captured.get(agent.name, 0)),
            "seconds_since_capture": max(int(time.time() - at), 0)
            if (at := captured.get(agent.name))
            else None,
            "digests": agent.leaves_transcripts and is_agreed(chosen, agent.name, route),
        }
        for agent in agents.every()
    ]


def _wiring_of(agent: Agent, has_run: bool) -> dict[str, Any]:
    try:
        parts = wiring.wired_parts(users_folder(), agent)
        problem = agent.obstacle() if "hooks" in parts and not has_run else ""
        if parts and not launcher.is_working(users_folder()):
            problem = (
                f"{agent.label} calls a copy of Engram that has moved; run `engram setup {agent.name}` again"
            )
    except EngramError as error:
        parts, problem = [], str(error)
    if agent.name == agents.CLAUDE_CODE and config.runs_our_hooks():
        parts = ["hooks", *parts]
    return {
        "agent": agent.name,
        "installed": wiring.is_installed(agent),
        "wired": bool(parts),
        "parts": parts,
        "problem": problem,
    }


def lines(surveyed: list[dict[str, Any]]) -> list[tuple[str, str]]:
    """Of those that this machine has any sign of."""
    found = []
    for each in surveyed:
        since, agent = each["seconds_since_capture"], agents.get(each["agent"])
        if each["installed"] or each["wired"] or since is not None:
            said = [
                f"wired ({', '.join(each['parts'])})" if each["wired"] else "not wired",
                "nothing captured yet" if since is None else f"last captured {ago(since)}",
                "drafts only" if agent.leaves_transcripts and not each["digests"] else "",
            ]
            found.append((agent.label, "; ".join(filter(None, said))))
    return found
