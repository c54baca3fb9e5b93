"""Who an MCP client is."""

import re

from engram_core import agents
from engram_core.model import policy
from engram_core.model.memory import USER
from engram_core.model.policy import Actor
from engram_core.redaction.redactor import Redactor

_LONGEST_READ = 200
_LONGEST_NAME = 40


def actor_for(client_name: str) -> Actor:
    """Returns the agent that calls itself so. No name lets it pass for the user, or for Engram."""
    redacted = Redactor()(client_name[:_LONGEST_READ])
    name = "-".join(re.findall(r"[a-z0-9]+", redacted.lower()))[:_LONGEST_NAME]
    if not name:
        return policy.agent("mcp-client")
    if name == policy.ENGRAM.name or USER in name.split("-"):
        return policy.agent(f"mcp-{name}")
    return policy.agent(agents.behind_mcp_client(name))
