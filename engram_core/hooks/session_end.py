"""A session has ended. The worker will read the rest of it and digest it."""

from engram_core.hooks.hook import Hook
from engram_core.hooks.recording import record_event


def handle(hook: Hook) -> None:
    record_event(hook)
