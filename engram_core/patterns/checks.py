"""Detects how a project is really checked: the commands that most of its sessions run."""

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from engram_core.model.pattern import Pattern, Tally
from engram_core.patterns.observation import CommandKey
from engram_core.store import sightings, tallies
from engram_core.store.connection import Connection
from engram_core.text import check_commands, shell
from engram_core.text.strings import fingerprint

_CANDIDATES = 200
_MOST_FOR_A_PURPOSE = 4
_LEAST_PASSES = 2  # sessions
_LEAST_PASSING_SHARE = 0.25  # of the sessions that ran it; below this, it is a wrong guess that recurs
_RECENT_SESSIONS = 50  # a command that none of these ran has gone out of use

# Shares of the sessions that ran the project's commonest command.
_LEAST_SHARE = 0.15
_LEAST_SHARE_FOR_A_CHAIN = 0.3
_LEAST_SHARE_OF_A_RIVAL = 0.5  # of the sessions that ran a commoner command for the same purpose
_LEAST_SHARE_OF_A_TASK = 0.3  # of the sessions that ran the plain tool, for the task to speak for both
_COVERED_BY_A_CHAIN = 0.7  # of a command's sessions
_LEAST_SESSIONS_FOR_OTHER_TASKS = 3
# Whoever knows the language knows these, so they are news only where the project has no other check.
_OBVIOUS = (
    "go build",
    "go vet",
    "go fmt",
    "gofmt",
    "cargo build",
    "cargo check",
    "cargo fmt",
    "dotnet build",
)
_WEIGHTS = {check_commands.BUILDING: 0.7, check_commands.FORMATTING: 0.7, check_commands.OTHER_TASK: 0.5}
_WEIGHT_OF_A_SECOND = 0.3  # for its purpose, so that variants of one check do not crowd out another check


class _Usual(NamedTuple):
    """A command that several sessions ran."""

    key: CommandKey
    sessions: int
    parts: list[check_commands.Check]  # several for a chain
    pattern: Pattern

    @property
    def is_chain(self) -> bool:
        return len(self.parts) > 1

    @property
    def is_task(self) -> bool:
        return all(part.is_task for part in self.parts)


def detect(db: Connection, project: str, fixes: Container[str]) -> Iterator[Pattern]:
    """Yields the usual commands. A task that is among the `fixes` of errors is told there instead."""
    usual = [
        command
        for command in _usual_commands(db, project)
        if command.key.purpose != check_commands.OTHER_TASK or command.pattern.subject not in fixes
    ]
    recent_from = sightings.start_of_latest(db, project, _RECENT_SESSIONS)
    in_use = [command for command in usual if command.pattern.last >= recent_from]
    worth_naming = _worth_naming(in_use)
    for command in worth_naming:
        if main := _told_with(command, worth_naming):
            command.pattern.told_with = main.pattern.key
    shown = [command for command in worth_naming if not command.pattern.told_with]
    for command in usual:
        command.pattern.folded = command not in shown
        rivals = [other for other in shown if other.key.purpose == command.key.purpose]
        if rivals and command is not rivals[0]:
            command.pattern.weight *= _WEIGHT_OF_A_SECOND
        yield command.pattern


def _usual_commands(db: Connection, project: str) -> Iterator[_Usual]:
    """Yields the few commonest that work for each purpose, the commonest of all first."""
    candidates = tallies.most_repeated(db, project, "command", _CANDIDATES)
    by_key = {CommandKey.decode(tally.key): tally for tally in candidates}
    purposes: list[str] = []
    for key, tally in by_key.items():
        if key.with_arguments or purposes.count(key.purpose) == _MOST_FOR_A_PURPOSE:
            continue
        if _works(db, project, tally):
            purposes.append(key.purpose)
            parts = [
                check for _, piece in shell.pieces(key.command) for check in check_commands.checks_in(piece)
            ]
            form = _usual_form(db, project, by_key, key)
            yield _Usual(key, tally.sessions, parts, _pattern(db, project, key, form))


def _works(db: Connection, project: str, tally: Tally) -> bool:
    passes = tallies.get(db, project, "command-passed", tally.key).sessions
    return passes >= max(_LEAST_PASSES, _LEAST_PASSING_SHARE * tally.sessions)


def _usual_form(
    db: Connection, project: str, by_key: Mapping[CommandKey, Tally], command: CommandKey
) -> CommandKey:
    """Returns the command with the arguments that over half of its sessions used, or else as it is."""
    for key, tally in by_key.items():
        is_same_command = key.purpose == command.purpose and key.command == command.command
        is_usual = tally.sessions * 2 > by_key[command].sessions
        if is_same_command and key.with_arguments and is_usual and _works(db, project, tally):
            return key
    return command


def _pattern(db: Connection, project: str, command: CommandKey, form: CommandKey) -> Pattern:
    text = form.with_arguments or form.command
    seen = sightings.occurrences(db, project, "command", [command.encode()])
    return Pattern(
        project=project,
        kind="command",
        key=fingerprint(command.encode()),  # so that it outlasts a change of arguments
        title=f"{command.purpose} {text}",
        count=seen.sessions,
        first=seen.first,
        last=seen.last,
        sessions=seen.newest_sessions,
        subject=text,
        source=command.encode(),
        weight=_WEIGHTS.get(command.purpose, 1),
    )


def _worth_naming(usual: list[_Usual]) -> list[_Usual]:
    """Returns those that say something of their own. `usual` has the commonest first."""
    if not usual:
        return []
    most_sessions = usual[0].sessions
    common = [command for command in usual if command.sessions >= _LEAST_SHARE * most_sessions]
    singles = [command for command in common if not command.is_chain]
    singles = [command for command in singles if not _is_obvious(command)] or singles

    shown: list[_Usual] = []
    for command in singles:
        rivals = [other for other in shown if other.key.purpose == command.key.purpose]
        if _adds_to(rivals, command):
            shown.append(command)

    chain = next((command for command in common if command.is_chain), None)
    if chain is None or chain.sessions < _LEAST_SHARE_FOR_A_CHAIN * most_sessions:
        return shown
    parts = [command for command in shown if command.parts[0] in chain.parts]
    others = [command for command in shown if command not in parts]
    has_rival = any(other.key.purpose == part.key.purpose for other in others for part in parts)
    if not has_rival and all(chain.sessions >= _COVERED_BY_A_CHAIN * part.sessions for part in parts):
        return [chain, *others]  # its parts hardly run without it
    return [*shown, chain]


def _told_with(command: _Usual, named: list[_Usual]) -> _Usual | None:
    """Returns the command on whose line this one belongs: a chain's part, or the task for a plain tool."""
    singles = [other for other in named if not other.is_chain]
    if command.is_chain:
        parts = [other for other in singles if other.parts[0] in command.parts]
        return (_told_with(parts[0], named) or parts[0]) if parts else None
    if command.is_task:
        return None
    for other in singles:
        is_usual_task = other.is_task and other.sessions >= _LEAST_SHARE_OF_A_TASK * command.sessions
        if is_usual_task and other.key.purpose == command.key.purpose:
            return other
    return None


def _is_obvious(command: _Usual) -> bool:
    has_options = " -" in command.pattern.subject
    return command.key.command in _OBVIOUS and not has_options


def _adds_to(rivals: list[_Usual], command: _Usual) -> bool:
    """Returns whether the command is worth naming beside the commoner ones for its purpose."""
    if command.key.purpose == check_commands.OTHER_TASK:
        return command.sessions >= _LEAST_SESSIONS_FOR_OTHER_TASKS
    if not rivals:
        return True
    if any(_tools_of(rival) == _tools_of(command) for rival in rivals):
        return False  # it is only started in another way
    return command.is_task or command.sessions >= _LEAST_SHARE_OF_A_RIVAL * rivals[0].sessions


def _tools_of(command: _Usual) -> list[str]:
    return [part.tool for part in command.parts]
