"""Tells which programs a shell script runs: with what arguments, where, and whether a failure would show."""

import posixpath
from collections.abc import Iterator

from msgspec import Struct

from engram_core.text.shell_script import Command, commands_in

_SHELLS = ("sh", "bash", "zsh")
# What may stand before a command's program.
_PREFIXES = ("sudo", "env", "time", "command", "then", "else", "do", "if", "{", "!")
_STANDARD_INPUT = ("-", "/dev/stdin")


class Invocation(Struct, frozen=True):
    program: str  # without its folder
    arguments: list[str]
    folder: str  # empty if it ran wherever the shell was
    commands: list[Command]  # the whole script's
    index: int  # of its own among them
    is_checked: bool  # had it failed, so would the whole script

    @property
    def command(self) -> Command:
        return self.commands[self.index]

    @property
    def is_output_diverted(self) -> bool:
        """Returns whether what it prints goes to a file or into a pipe."""
        following = self.commands[self.index + 1 : self.index + 2]
        return bool(self.command.writes) or any(command.operator == "|" for command in following)

    def text_of(self, file: str) -> str:
        """Returns the text of standard input, or of a file that the script has written by then."""
        if file in _STANDARD_INPUT:
            is_piped = self.command.operator == "|"
            return printed_by(self.commands[self.index - 1]) if is_piped else self.command.document
        for command in reversed(self.commands[: self.index]):
            if file and command.writes == file:
                return printed_by(command)
        return ""


def invocations_in(script: str) -> Iterator[Invocation]:
    commands = commands_in(script)
    last_unchained = max((n for n, command in enumerate(commands) if command.operator != "&&"), default=0)
    folder = ""
    for index, command in enumerate(commands):
        program, *arguments = _without_prefixes(command.words)
        program = posixpath.basename(program).removesuffix(".exe")
        if program == "cd" and arguments:
            folder = posixpath.normpath(posixpath.join(folder, arguments[-1]))
        elif program in _SHELLS and len(arguments) == 2 and arguments[0] in ("-c", "-lc"):
            yield from invocations_in(arguments[1])
        else:
            yield Invocation(program, arguments, folder, commands, index, is_checked=index >= last_unchained)


def printed_by(command: Command) -> str:
    """Returns what the command prints, where its own words say that."""
    program, *arguments = command.words
    if program == "cat":
        return command.document
    if program in ("echo", "printf"):
        texts = [word for word in arguments if not word.startswith(("-", "%"))]
        return " ".join(texts).replace("\\n", "\n")
    return ""


def _without_prefixes(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if word not in _PREFIXES and "=" not in word:
            return words[index:]
    return [""]
