"""Finds a session's errors, and what was done between each and the next success of the same command."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from engram_core.model.session import Step
from engram_core.patterns import commands
from engram_core.patterns.observation import FixKey, Observation
from engram_core.text import shell

_MOST_ATTEMPTS = 20  # after more, the success says nothing about any of them
_MOST_ATTEMPTS_BEFORE_A_VARIANT = 2  # after more, another form of the command no longer counts as a retry
# Flags that only change what is printed, so that "pytest -q" is the same command as "pytest".
_OUTPUT_FLAG = re.compile(r" (?:-[qv]+|--(?:quiet|verbose|no-header|tb=\w+|no-color|color=\w+))(?= |$)")
_SAVES_WORK = ("git add", "git commit", "git push")
# The last word of something that starts another command, as in "uv run pytest" or "python -m pytest".
_LAUNCHER_ENDINGS = ("run", "exec", "npx", "uvx", "-m", "sudo", "&&")


@dataclass
class _Failure:
    """An error whose command has not passed yet."""

    command: str  # as `_command_of` gives it
    as_typed: str
    signature: str
    attempts: list[FixKey] = field(default_factory=list)  # what was done since: in order, each once
    superseded: bool = False  # the command has since failed in another way, so later attempts are for that


def errors_and_fixes(steps: list[Step], edited_files: Mapping[int, str]) -> Iterator[Observation]:
    """Yields each error and, when its command passes, that success and each possible fix.

    `edited_files` has the project's files by the number of the step that changed each.
    """
    failures: dict[tuple[str, str], _Failure] = {}  # by command and signature
    for step in steps:
        if step.failed and step.signature:
            yield Observation("error", step.signature, step)
            _record_failure(failures, step)
        elif failures and step.outcome == "ok" and not _is_script(step):
            yield from _record_success(failures, step, edited_files)


def _record_failure(failures: dict[tuple[str, str], _Failure], step: Step) -> None:
    command = _command_of(step)
    for failure in failures.values():
        if failure.command == command:
            failure.superseded = True
    if not _is_script(step):
        # If it has failed like this before, that drops the attempts since, which evidently did not help.
        failures[command, step.signature] = _Failure(command, as_typed=step.target, signature=step.signature)


def _record_success(
    failures: dict[tuple[str, str], _Failure], step: Step, edited_files: Mapping[int, str]
) -> Iterator[Observation]:
    """Ends each failure whose command this step ran, and counts the step as an attempt at the others."""
    command = _command_of(step)
    for key, failure in list(failures.items()):
        fixes = _fixes_if_passed(failure, step, command)
        if fixes is not None:
            yield Observation("passed", failure.signature, step)
            for fix in fixes:
                yield Observation("fix", fix.encode(), step)
            del failures[key]
        elif not failure.superseded:
            attempt = _as_attempt(failure, step, command, edited_files)
            if attempt and attempt not in failure.attempts:
                failure.attempts.append(attempt)
            if len(failure.attempts) > _MOST_ATTEMPTS:
                del failures[key]


def _command_of(step: Step) -> str:
    """Returns the step's command in a form that can be compared, or the tool's name if it ran none."""
    if step.kind != "run":
        return step.tool
    return _OUTPUT_FLAG.sub("", shell.essence(step.target))


def _is_script(step: Step) -> bool:
    """Returns whether the command had several lines. Only its first is kept, which tells nothing."""
    return step.kind == "run" and step.target.endswith(" …")


def _fixes_if_passed(failure: _Failure, step: Step, command: str) -> list[FixKey] | None:
    """Returns the possible fixes if this successful step ran the failed command, or else None."""
    if step.target != failure.as_typed and shell.hides_exit_code(step.target):
        return None
    failed_in = shell.folder(failure.as_typed)
    passed_in = shell.folder(step.target)
    if failed_in and passed_in and failed_in != passed_in:
        return None

    if command == failure.command:
        only_changed_folder = passed_in and not failed_in and not failure.attempts
        if not only_changed_folder:
            return failure.attempts
    elif len(failure.attempts) > _MOST_ATTEMPTS_BEFORE_A_VARIANT or not _is_variant(command, failure.command):
        return None
    # It passed in another form, so that form may itself be the fix.
    return [*failure.attempts, FixKey(failure.signature, "instead", _command_with_folder(step))]


def _as_attempt(
    failure: _Failure, step: Step, command: str, edited_files: Mapping[int, str]
) -> FixKey | None:
    """Returns the step as a possible fix of the failure, or None if it cannot be one."""
    if step.seq in edited_files:
        return FixKey(failure.signature, "edit", edited_files[step.seq])
    if step.kind != "run" or command == failure.command:
        return None
    if all(_fixes_nothing(piece, failure) for _, piece in shell.pieces(command)):
        return None
    return FixKey(failure.signature, "run", _command_with_folder(step))


def _fixes_nothing(command: str, failure: _Failure) -> bool:
    is_git_failure = failure.command.startswith(("git ", "gh "))
    if command.startswith(_SAVES_WORK) and not is_git_failure:
        return True
    return shell.only_looks(command) or commands.only_checks(command)


def _command_with_folder(step: Step) -> str:
    command = shell.essence(step.target)
    folder = shell.folder(step.target)
    return f"cd {folder} && {command}" if folder else command


def _is_variant(command: str, failed_command: str) -> bool:
    return _is_other_version(command, failed_command) or _is_launched(command, failed_command)


def _is_other_version(command: str, failed_command: str) -> bool:
    """Returns whether only the program's folder or version differs: `/bin/python3.12 a` for `python a`."""
    program, _, arguments = command.partition(" ")
    failed_program, _, failed_arguments = failed_command.partition(" ")
    program_name = program.rpartition("/")[2]
    return arguments == failed_arguments and program_name.rstrip("0123456789.") == failed_program


def _is_launched(command: str, failed_command: str) -> bool:
    """Returns whether a launcher or a variable was put in front: `uv run pytest` or `CI=1 pytest`."""
    suffix = f" {failed_command}"
    if not command.endswith(suffix):
        return False
    word_before = command.removesuffix(suffix).rpartition(" ")[2]
    return word_before in _LAUNCHER_ENDINGS or "=" in word_before
