"""A sync key from the keyboard or stdin, where it stays out of the shell's history."""

import select
import sys

import click

from engram_core.errors import EngramError
from engram_core.sync.keys import is_whole

_MOST_CHARACTERS = 1000
_PATIENCE = 1  # second


def ask(target: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(f"The key of {target}", hide_input=True, err=True))
    if not (typed := _read()).strip():
        raise EngramError(f"{target} is in use; give its key with --key or on stdin")
    return typed


def piped() -> str:
    """Where none is needed, so a stdin that stays open and silent must not hold the command up."""
    try:
        is_waiting = not sys.stdin.isatty() and select.select([sys.stdin], [], [], _PATIENCE)[0]
    except (OSError, ValueError):  # it is closed, or Windows cannot tell
        return ""
    return typed if is_waiting and "engram-" in (typed := _read()).lower() else ""


def _read() -> str:
    typed = ""
    while not is_whole(typed) and (line := sys.stdin.readline(_MOST_CHARACTERS - len(typed))):
        typed += line
    return typed
