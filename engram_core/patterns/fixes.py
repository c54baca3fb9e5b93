"""Finds a session's errors, and what was done between each and the next success of the same command."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from engram_core.model.session import Step
from engram_core.patterns import commands, naming, remedies
from engram_core.patterns.naming import Named
from engram_core.patterns.observation import FixKey, Observation
from engram_core.patterns.remedies import Remedy
from engram_core.text import failures, shell
from engram_core.text.regexes import regex

_MOST_ATTEMPTS = 20  # after more, the success says nothing about any of them
_MOST_ATTEMPTS_BEFORE_A_VARIANT = 2  # after more, another form of the command no longer counts as a retry
_MOST_RUNS_BEFORE_A_RETRY = 3  # of a program that has refused a flag
# Flags that only change what is printed, so that "pytest -q" is the same command as "pytest".
_OUTPUT_FLAG = regex(r" (?:-[qv]+|--(?:quiet|verbose|no-header|tb=\w+|no-color|color=\w+))(?= |$)")
_SAVES_WORK = ("git add", "git commit", "git push")
_TEST_FILE = regex(r"(?:^|[/_.])(?:test|spec)s?[/_.]|Tests?\.")


@dataclass
class _Failure:
    """An error whose command has not passed yet."""

    error: Named
    step: Step
    command: str  # as `_command_of` gives it
    attempts: list[FixKey] = field(default_factory=list)  # what was done since: in order, each once
    runs: int = 0  # how many commands have succeeded since
    has_unseen_work: bool = False  # a script, the user or an edit outside the project may have fixed it
    superseded: bool = False  # the command has since failed in another way, so later attempts are for that

    def attempt(self, action: str, target: str) -> None:
        key = FixKey(self.error.signature, action, target)
        if key not in self.attempts and not self.superseded:
            self.attempts.append(key)

    @property
    def has_edits(self) -> bool:
        return self.has_unseen_work or any(attempt.action == "edit" for attempt in self.attempts)


_Failures = dict[tuple[str, str], _Failure]  # by command and signature


def errors_and_fixes(steps: list[Step], edited_files: Mapping[int, str]) -> Iterator[Observation]:
    """Yields each error and, when its command passes, that success and each possible fix.

    `edited_files` has the project's files by the number of the step that changed each.
    """
    open_failures: _Failures = {}
    has_edited_tests = False
    for step in steps:
        if step.failed:
            errors = naming.errors_of(step)
            yield from _errors(step, errors, has_edited_tests)
            _record_failure(open_failures, step, errors)
        elif step.seq in edited_files:
            has_edited_tests = has_edited_tests or _TEST_FILE.search(step.target) is not None
            for failure in open_failures.values():
                failure.attempt("edit", edited_files[step.seq])
        elif not open_failures:
            continue
        elif step.kind == "prompt" or step.changed_file or _is_script(step):
            for failure in open_failures.values():
                failure.has_unseen_work = True
        elif step.outcome == "ok" and (step.kind == "run" or step.tool.startswith("mcp__")):
            yield from _record_success(open_failures, step)


def without_second_looks(steps: list[Step]) -> list[Step]:
    """Leaves out each failed run that only repeats the one before with another filter, to see more of it."""
    kept: list[Step] = []
    for step in steps:
        if kept and step.failed and kept[-1].failed and step.target != kept[-1].target:
            is_same_command = step.kind == "run" and _command_of(step) == _command_of(kept[-1])
            if is_same_command and step.outcome == "ok":
                continue
        kept.append(step)
    return kept


def _errors(step: Step, errors: list[Named], has_edited_tests: bool) -> Iterator[Observation]:
    for error in errors:
        yield Observation("error", error.signature, step)
        if error.kind == "test" and not has_edited_tests:
            yield Observation("broken", error.signature, step)
    if errors and step.signature and step.signature != errors[0].signature:
        yield Observation("renamed", f"{step.signature}\n{errors[0].signature}", step)


def _record_failure(open_failures: _Failures, step: Step, errors: list[Named]) -> None:
    if not errors:
        return
    command = _command_of(step)
    for failure in open_failures.values():
        if failure.command == command:
            failure.superseded = True
    if not _is_script(step):
        for error in errors:
            # If it has failed like this before, that drops the attempts since, which evidently did not help.
            open_failures[command, error.signature] = _Failure(error, step, command)


def _record_success(open_failures: _Failures, step: Step) -> Iterator[Observation]:
    """Ends each failure whose command this step ran, and counts the step as an attempt at the others."""
    command = _command_of(step)
    attempted = _what_may_fix(step)
    for key, failure in list(open_failures.items()):
        if len(failure.attempts) > _MOST_ATTEMPTS:
            del open_failures[key]
        elif observations := _if_passed(failure, step, command):
            yield from observations
            del open_failures[key]
        else:
            failure.runs += 1
            if command != failure.command:
                _add_attempts(failure, attempted)


def _if_passed(failure: _Failure, step: Step, command: str) -> list[Observation]:
    """Returns what there is to observe if this step ran the failed command and it passed, or else nothing."""
    if not _shows_success(step, failure):
        return []
    failed_in = shell.folder(failure.step.target)
    passed_in = shell.folder(step.target)
    if failed_in and passed_in and failed_in != passed_in:
        return []

    if command == failure.command:
        only_changed_folder = passed_in and not failed_in and not failure.attempts
        variant = Remedy("instead", _with_folder(step, command), False) if only_changed_folder else None
        return list(_passing(failure, step, variant))
    if variant := _variant(failure, command):
        return list(_passing(failure, step, variant))
    if command.endswith(f" && {failure.command}"):  # `make fmt && make lint` after `make lint`
        failed_pieces = [piece for _, piece in shell.pieces(failure.command)]
        earlier = [piece for _, piece in shell.pieces(command) if piece not in failed_pieces]
        _add_attempts(failure, [_with_folder(step, piece) for piece in earlier if _may_fix(piece)])
        return list(_passing(failure, step, variant=None))
    return []


def _shows_success(step: Step, failure: _Failure) -> bool:
    """Returns whether the failure would have shown again in this step, which shows none."""
    if step.signature == failures.PASSED or failure.error.kind in ("program", "flag"):
        return True
    if step.target == failure.step.target and failure.step.outcome == "error":
        return True
    return step.signature != failures.UNTOLD and not shell.hides_exit_code(step.target)


def _variant(failure: _Failure, command: str) -> Remedy | None:
    """Returns how the command differs, if it is the failed one in another form, which may be the fix."""
    error = failure.error
    if len(failure.attempts) > _MOST_ATTEMPTS_BEFORE_A_VARIANT:
        return None
    if form := remedies.other_form(error, failure.command, command):
        is_evident = error.kind in ("program", "trap") and not failure.attempts and "sudo " not in form
        return Remedy("instead", form, is_evident)
    if error.kind == "flag" and failure.runs < _MOST_RUNS_BEFORE_A_RETRY:
        return remedies.for_flag(error, failure.command, command)
    return None


def _passing(failure: _Failure, step: Step, variant: Remedy | None) -> Iterator[Observation]:
    error = failure.error
    yield Observation("passed", error.signature, step)
    for attempt in failure.attempts:
        yield Observation("fix", attempt.encode(), step)
    if variant:
        as_typed = _with_folder(step, shell.essence(step.target))
        yield Observation("fix", FixKey(error.signature, "instead", as_typed).encode(), step)
    elif not failure.attempts and not failure.has_unseen_work and not failure.superseded:
        yield Observation("flaky", error.signature, step)
    if any(attempt.action == "edit" for attempt in failure.attempts):
        yield Observation("edited", error.signature, step)

    run = [attempt.target for attempt in failure.attempts if attempt.action == "run"]
    found = remedies.among(error, failure.command, run, failure.has_edits or variant is not None)
    if variant and (error.kind in ("program", "flag") or not failure.has_edits):
        found.append(variant)
    for remedy in found:
        key = FixKey(error.signature, remedy.action, remedy.target).encode()
        yield Observation("remedy", key, step)
        if remedy.is_evident:
            yield Observation("evident", key, step)


def _what_may_fix(step: Step) -> list[str]:
    """Returns the step's command if it may fix something. Of a chain with a check, only the other parts."""
    if step.kind != "run":
        return []
    command = shell.essence(step.target)
    pieces = [piece for _, piece in shell.pieces(command)]
    fixing = [piece for piece in pieces if _may_fix(piece)]
    if len(fixing) == len(pieces) or any(operator == "|" for operator, _ in shell.pieces(command)):
        fixing = [command] if fixing else []
    return [_with_folder(step, piece) for piece in fixing]


def _may_fix(command: str) -> bool:
    return not (shell.only_looks(command) or commands.only_checks(command) or remedies.only_lints(command))


def _add_attempts(failure: _Failure, attempted: list[str]) -> None:
    for command in attempted:
        if remedies.is_git(failure.command) or not command.startswith(_SAVES_WORK):
            failure.attempt("run", command)


def _command_of(step: Step) -> str:
    """Returns the step's command in a form that can be compared, or the tool's name if it ran none."""
    if step.kind != "run":
        return step.tool
    return _OUTPUT_FLAG.sub("", shell.essence(step.target))


def _is_script(step: Step) -> bool:
    """Returns whether the command had several lines. Only its first is kept, which tells nothing."""
    return step.kind == "run" and step.target.endswith(" …")


def _with_folder(step: Step, command: str) -> str:
    folder = shell.folder(step.target)
    return f"cd {folder} && {command}" if folder else command
