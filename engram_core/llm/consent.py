"""Whose transcripts may go to a model. Claude Code's already go where its own sessions do."""

from engram_core.agents import CLAUDE_CODE
from engram_core.settings import Settings


def agreement(agent: str, route: str) -> str:
    """As `digest_agents` holds it. A bare name there stands for any route."""
    return f"{agent}={route}"


def is_agreed(settings: Settings, agent: str, route: str) -> bool:
    return agent == CLAUDE_CODE or not {agent, agreement(agent, route)}.isdisjoint(settings.digest_agents)


def is_agreed_anywhere(settings: Settings, agent: str) -> bool:
    return agent == CLAUDE_CODE or any(each.partition("=")[0] == agent for each in settings.digest_agents)
