"""A sync key from the keyboard or stdin, where it stays out of the shell's history."""

import sys

import click

from engram_core.errors import EngramError
from engram_core.sync.keys import Key, is_whole

_MOST_CHARACTERS = 1000


def ask(target: str, is_team: bool) -> Key:
    """Reads no further than the key, as stdin may stay open."""
    if sys.stdin.isatty():
        return Key.parse(click.prompt(f"The key of {target}", hide_input=True, err=True), is_team)
    typed = ""
    while not is_whole(typed) and (line := sys.stdin.readline(_MOST_CHARACTERS - len(typed))):
        typed += line
    if not typed.strip():
        raise EngramError(f"{target} needs its key; give it with --key or on stdin")
    if "\0" in typed:
        raise EngramError("the key on stdin is not UTF-8 text; save its file as UTF-8, not UTF-16")
    return Key.parse(typed, is_team)
