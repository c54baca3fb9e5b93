"""The agent is about to compact its context. The worker will take a snapshot and digest the session."""

from engram_core.hooks.hook import Hook
from engram_core.hooks.recording import record_event


def handle(hook: Hook) -> None:
    record_event(hook)
