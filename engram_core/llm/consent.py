"""Decides whose transcripts may go to a model.

Claude Code's always may, as they go where its own sessions already do. Any other agent needs an entry in the
`digest_agents` setting: "AGENT=ROUTE" for one route, or a bare "AGENT" for any.
"""

from engram_core.agents import CLAUDE_CODE
from engram_core.settings import Settings


def agreement(agent: str, route: str) -> str:
    """Returns the entry of `digest_agents` that lets an agent's transcripts go by one route."""
    return f"{agent}={route}"


def is_agreed(settings: Settings, agent: str, route: str) -> bool:
    """Returns whether the agent's transcripts may go by this route."""
    if agent == CLAUDE_CODE:
        return True
    return agent in settings.digest_agents or agreement(agent, route) in settings.digest_agents


def is_agreed_anywhere(settings: Settings, agent: str) -> bool:
    """Returns whether the agent's transcripts may go by at least one route."""
    if agent == CLAUDE_CODE:
        return True
    agreed_agents = [entry.partition("=")[0] for entry in settings.digest_agents]
    return agent in agreed_agents
