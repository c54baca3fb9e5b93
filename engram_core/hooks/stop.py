"""The agent has finished its answer. The worker will read the new turns and update the session's draft."""

from engram_core.hooks.hook import Hook
from engram_core.hooks.recording import record_event


def handle(hook: Hook) -> None:
    record_event(hook)
