"""Tells which commits a shell command made: by its words, and by what git printed where that is known."""

import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from engram_core.text import shell
from engram_core.text.invocations import Invocation, invocations_in
from engram_core.text.regexes import regex
from engram_core.text.strings import clip, one_line

Redact = Callable[[str], str]

_LONGEST_SUBJECT = 200
_MOST_COMMITS = 30  # of one command

_COMMITTING_SUBCOMMANDS = ("commit", "cherry-pick", "revert", "rebase")
_COMMITTING_WORD = regex(rf"[ \t\n'\"](?:{'|'.join(_COMMITTING_SUBCOMMANDS)})(?![\w./-])")
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
# `-m TEXT`, `-amTEXT`, `--message=TEXT` and `-F FILE`. The letters before the last take no value.
_MESSAGE_OPTION = regex(r"(?:-[aeinopqsvz]*m|--message=?)(.*)", re.DOTALL)
_FILE_OPTION = regex(r"(?:-[aeinopqsvz]*F|--file=?)(.*)")
_QUIET_OPTION = regex(r"--quiet|-[aeinopsvz]*q.*", re.DOTALL)
_PARAGRAPH_BREAK = regex(r"\n[ \t\r]*\n")
# "[main 3f2a9c1] Add refunds", "[main (root-commit) 3f2a9c1] Start" or "[detached HEAD 3f2a9c1] Try".
_PRINTED_COMMIT = regex(r"^\[(\S{1,250})(?: HEAD)?(?: \([^()\n]{1,40}\))? [0-9a-f]{7,64}\] (.+)", re.M)
# What git, or a hook that it runs, says when it makes no commit.
_REFUSAL = regex(r"nothing (?:added )?to commit|no changes added|\b(?:fatal|error|fail(?:ed)?)\b", re.I)


class Commit(NamedTuple):
    """One that a command made, or tried to make."""

    subject: str
    outcome: str  # "ok", "error", "rejected", or empty if it is in doubt
    folder: str = ""  # empty if it ran wherever the shell was
    branch: str = ""  # where git printed it
    amends: bool = False
    is_by_script: bool = False  # the command does not name git
    is_likely: bool = (
        False  # of one in doubt: git's word for it could not show, and nothing speaks against it
    )


class _Attempt(NamedTuple):
    subject: str  # empty if the command does not show it
    folder: str
    amends: bool
    is_checked: bool
    is_silent: bool  # git's line for the commit need not be in the output


def may_commit(command: str) -> bool:
    """A cheap test, which most commands fail."""
    return "git" in command and bool(_COMMITTING_WORD.search(command))


def commits_of(command: str, outcome: str, output: str, redact: Redact) -> list[Commit]:
    """Returns them redacted. `outcome` is the whole command's, and empty if it has no result."""
    attempts = list(islice(_attempts_in(command, redact), _MOST_COMMITS))
    printed = _printed_commits(output, redact)
    if not attempts:
        if not printed or shell.only_looks(command):  # it printed a log of earlier commits
            return []
        return [commit._replace(is_by_script=True) for commit in printed]

    by_subject = {attempt.subject: attempt for attempt in attempts}
    commits = []
    for commit in printed:
        attempt = by_subject.get(commit.subject, attempts[-1])
        commits.append(commit._replace(folder=attempt.folder, amends=attempt.amends))
    if len(printed) >= len(attempts):
        return commits
    subjects = {commit.subject for commit in printed}
    unprinted = [attempt for attempt in attempts if attempt.subject and attempt.subject not in subjects]
    return commits + [_unprinted_commit(attempt, outcome, output) for attempt in unprinted]


def _unprinted_commit(attempt: _Attempt, outcome: str, output: str) -> Commit:
    commit = Commit(attempt.subject, outcome, attempt.folder, amends=attempt.amends)
    if outcome != "ok" or attempt.is_checked:
        return commit
    is_logged = re.search(rf"^[0-9a-f]{{7,64}} (?:\(.*\) )?{re.escape(attempt.subject)}", output, re.M)
    is_likely = bool(is_logged) or (attempt.is_silent and not _REFUSAL.search(output))
    return commit._replace(outcome="", is_likely=is_likely)


def _printed_commits(output: str, redact: Redact) -> list[Commit]:
    if not _PRINTED_COMMIT.search(output):
        return []
    # All of it is redacted, as a private passage may begin on another line.
    printed = _PRINTED_COMMIT.findall(redact(output))[-_MOST_COMMITS:]
    return [Commit(_subject_of(subject, redact), "ok", branch=branch) for branch, subject in printed]


def _subject_of(message: str, redact: Redact) -> str:
    """Returns the first paragraph on one line, as git does."""
    paragraph = _PARAGRAPH_BREAK.split(redact(message).strip(), maxsplit=1)[0]
    return clip(one_line(paragraph), _LONGEST_SUBJECT)


def _attempts_in(command: str, redact: Redact) -> Iterator[_Attempt]:
    if not may_commit(command):
        return
    for invocation in invocations_in(redact(command)):
        if invocation.program != "git":
            continue
        git_folder, arguments = _after_gits_options(invocation.arguments)
        if arguments and arguments[0] in _COMMITTING_SUBCOMMANDS and "--dry-run" not in arguments:
            is_quiet = any(_QUIET_OPTION.fullmatch(argument) for argument in arguments)
            yield _Attempt(
                subject=_subject_of(_message_in(arguments, invocation), redact),
                folder=posixpath.join(invocation.folder, git_folder).rstrip("/"),
                amends="--amend" in arguments,
                is_checked=invocation.is_checked,
                is_silent=is_quiet or invocation.is_output_diverted,
            )


def _after_gits_options(arguments: list[str]) -> tuple[str, list[str]]:
    """Returns the folder that `-C` names, and the arguments from the subcommand on."""
    folder = ""
    index = 0
    while index < len(arguments) - 1 and arguments[index].startswith("-"):
        if arguments[index] == "-C":
            folder = arguments[index + 1]
        index += 2 if arguments[index] in _GIT_OPTIONS_WITH_A_VALUE else 1
    return folder, arguments[index:]


def _message_in(arguments: list[str], invocation: Invocation) -> str:
    """Returns the message that git's arguments give. Each `-m` is a paragraph of it."""
    if arguments[0] != "commit":  # the others mean something else by `-m`
        return ""
    paragraphs = []
    remaining = iter(arguments[1:])
    for argument in remaining:
        if message := _MESSAGE_OPTION.fullmatch(argument):
            paragraphs.append(message[1] or next(remaining, ""))
        elif file := _FILE_OPTION.fullmatch(argument):
            return invocation.text_of(file[1] or next(remaining, ""))
    text = "\n\n".join(paragraphs)
    return "" if text.startswith("$") else text  # only the shell knew what that stood for
