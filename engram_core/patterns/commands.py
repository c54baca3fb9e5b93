"""Gives the keys under which a command line's checks and tasks are counted."""

from functools import lru_cache

from engram_core.patterns.observation import CommandKey
from engram_core.text import shell
from engram_core.text.check_commands import CHECKING, OTHER_TASK, TESTING, TYPE_CHECKING, checks_in, plain

_REMEMBERED_COMMANDS = 4096


@lru_cache(_REMEMBERED_COMMANDS)
def keys_of(command_line: str) -> tuple[CommandKey, ...]:
    """Returns two keys for each command in the line with a known purpose: without and with its arguments.

    A line that is nothing but several kinds of check has one more key, for the chain.
    """
    keys = []
    pieces = [piece for operator, piece in shell.pieces(command_line) if operator != "|"]
    texts = [text for text in map(plain, pieces) if text]
    checked_texts = []
    for text in texts:
        checks = checks_in(text)
        for check in checks:
            keys.append(CommandKey(check.purpose, check.command))
            if len(checks) == 1:
                keys.append(CommandKey(check.purpose, check.command, with_arguments=text))
        if checks:
            checked_texts.append(text)
    if checked_texts == texts and len({key.purpose for key in keys} - {OTHER_TASK}) > 1:
        keys.append(CommandKey(CHECKING, " && ".join(texts)))
    return tuple(keys)


def only_checks(command: str) -> bool:
    """Returns whether the command runs tests or checks types, which fixes nothing."""
    return any(key.purpose in (TESTING, TYPE_CHECKING) for key in keys_of(command))
