"""Decides whose transcripts may go to a model.

Claude Code's always may, as they go where its own sessions already do. Any other agent needs an entry in the
`digest_agents` setting: "AGENT=ROUTE" for one endpoint, whoever pays there, or a bare "AGENT" for any.
"""

from engram_core.agents import CLAUDE_CODE
from engram_core.llm.route import endpoint_in
from engram_core.settings import Settings


def agreement(agent: str, route: str) -> str:
    """Returns the entry of `digest_agents` that lets an agent's transcripts go to a route's endpoint."""
    return f"{agent}={endpoint_in(route)}"


def is_agreed(settings: Settings, agent: str, route: str) -> bool:
    """Returns whether the agent's transcripts may go by this route."""
    if agent == CLAUDE_CODE:
        return True
    entries = (agent, agreement(agent, route), f"{agent}={route}")
    return any(entry in settings.digest_agents for entry in entries)


def is_agreed_anywhere(settings: Settings, agent: str) -> bool:
    """Returns whether the agent's transcripts may go by at least one route."""
    if agent == CLAUDE_CODE:
        return True
    agreed_agents = [entry.partition("=")[0] for entry in settings.digest_agents]
    return agent in agreed_agents
