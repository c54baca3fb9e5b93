"""The only code that knows a coding agent's events, transcripts and configuration.

Each module or package here that has an `AGENT` is an adapter: see `common.protocol`. Hooks import it, so
what is slow to import waits inside `transcripts` and `wiring`.
"""

from __future__ import annotations

import os

from engram_core.agents.basic import Basic
from engram_core.errors import EngramError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.agents.common.protocol import Agent

CLAUDE_CODE = "claude-code"

_NOT_ADAPTERS = ("basic", "common")
_loaded: dict[str, Agent] = {}


def names() -> list[str]:
    """Claude Code first."""
    modules = (entry.removesuffix(".py") for entry in os.listdir(os.path.dirname(__file__)))
    found = (
        m.replace("_", "-") for m in modules if m.isidentifier() and m[0] != "_" and m not in _NOT_ADAPTERS
    )
    return sorted(found, key=lambda name: (name != CLAUDE_CODE, name))


def get(name: str) -> Agent:
    """An unknown one, as an import from a later version can name, can do nothing."""
    if name not in _loaded:
        if name != CLAUDE_CODE and name not in names():
            return Basic(name, name)
        _loaded[name] = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["AGENT"]).AGENT
    return _loaded[name]


def every() -> list[Agent]:
    return [get(name) for name in names()]


def named(typed: str) -> Agent:
    """By its name, its label or its program, as people type them."""
    wanted = "-".join(typed.lower().replace("_", " ").split())
    for agent in every():
        if wanted in (agent.name, agent.label.lower().replace(" ", "-"), *agent.programs):
            return agent
    raise EngramError(f"there is no agent {typed[:60]}; give one of {', '.join(names())}")


def behind_mcp_client(client: str) -> str:
    """The agent that gives itself this name, or else the name itself."""
    return next((agent.name for agent in every() if f"{client}-".startswith(agent.mcp_names)), client)
