"""Reads a sync key from the keyboard or stdin, where it stays out of the shell's history."""

import sys

import click

from engram_core.app.sync.membership import is_whole_key
from engram_core.errors import Invalid

_MOST_CHARACTERS = 1000


def ask_for_key(target: str) -> str:
    if sys.stdin.isatty():
        typed: str = click.prompt(f"The key of {target}", hide_input=True, err=True)
        return typed
    piped = _read_up_to_a_key()
    if not piped.strip():
        raise Invalid(f"{target} needs its key", "give it with --key or on stdin")
    if "\0" in piped:
        raise Invalid("the key on stdin is not UTF-8 text", "save its file as UTF-8, not UTF-16")
    return piped


def _read_up_to_a_key() -> str:
    """Reads no further than the key's last line, as stdin may stay open."""
    text = ""
    while not is_whole_key(text):
        line = sys.stdin.readline(_MOST_CHARACTERS - len(text))
        if not line:
            break
        text += line
    return text
