"""The only code that knows a coding agent's events, transcripts and configuration.

Each module or package here is one agent's adapter, apart from `basic` and `common`. To add an agent, add a
module that sets `AGENT` to an instance of a subclass of `basic.Basic`. It is found by its file name, and
`common.protocol` says what each member must do.

Hooks import the adapters. So an adapter imports what is slow to load inside `transcripts()` and `wiring()`.

Terms:

- payload: the JSON object that an agent sends to a hook.
- wiring: the entries that `engram setup` adds to an agent's configuration.
- reader: what finds and reads one agent's transcripts.
- replay: parsing a transcript from its start, because its entries depend on earlier ones.
- slug: a project's path as a folder name, such as `-srv-shop` for `/srv/shop`.
- rollout: Codex's word for a transcript.
"""

from __future__ import annotations

import os

from engram_core.agents.basic import Basic
from engram_core.errors import NotFound

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.agents.common.protocol import Agent

CLAUDE_CODE = "claude-code"

_NOT_ADAPTERS = ("basic", "common")
_LONGEST_QUOTED_NAME = 60
_loaded: dict[str, Agent] = {}


def names() -> list[str]:
    """Returns the name of every agent: Claude Code first, and the others in alphabetical order."""
    agent_names = []
    for file_name in os.listdir(os.path.dirname(__file__)):
        module = file_name.removesuffix(".py")
        if module.isidentifier() and not module.startswith("_") and module not in _NOT_ADAPTERS:
            agent_names.append(module.replace("_", "-"))
    agent_names.remove(CLAUDE_CODE)
    return [CLAUDE_CODE, *sorted(agent_names)]


def get(name: str) -> Agent:
    """Returns the agent's adapter.

    An unknown name, which an export from a later version can hold, gets an adapter that does nothing.
    """
    if name in _loaded:
        return _loaded[name]
    if name != CLAUDE_CODE and name not in names():
        return Basic(name=name, label=name)
    module_name = f"{__name__}.{name.replace('-', '_')}"
    module = __import__(module_name, fromlist=["AGENT"])  # importlib is one more import for a hook
    _loaded[name] = module.AGENT
    return _loaded[name]


def every() -> list[Agent]:
    """Returns every adapter, in the order of `names()`."""
    return [get(name) for name in names()]


def named(typed: str) -> Agent:
    """Returns the agent that a person means by its name, its label or its program."""
    wanted = "-".join(typed.lower().replace("_", " ").split())
    for agent in every():
        dashed_label = agent.label.lower().replace(" ", "-")
        if wanted in (agent.name, dashed_label, *agent.programs):
            return agent
    raise NotFound(f"there is no agent {typed[:_LONGEST_QUOTED_NAME]}", f"give one of {', '.join(names())}")


def behind_mcp_client(client: str) -> str:
    """Returns the name of the agent whose MCP client calls itself `client`, or else `client` itself."""
    for agent in every():
        if f"{client}-".startswith(agent.mcp_names):
            return agent.name
    return client
