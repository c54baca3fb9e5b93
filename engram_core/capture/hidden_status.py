"""Reads from its output how a command ended whose exit status the shell hid, as in `pytest | tail`.

Only a program's own verdict counts. Where a command also prints a file or a log, the output tells nothing.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from engram_core.text import check_commands, output_lines, shell
from engram_core.text.regexes import regex

Verdict = Literal["failed", "passed", "untold"]

_LONGEST_COMMAND = 2000
_ENDS = 400  # characters at either end of an output, in which any program's complaint is looked for

# A word by which a simple command tests, builds or checks. It may be a task's or a script's name.
_CHECK_WORD = regex(
    r"(?<![a-z])(?:(?:py|unit|vi|c|nex)?tests?|jest|mocha|rspec|tox|nox|(?:es|py|ox)?lint|ruff|flake8|mypy"
    r"|pyright|tsc|biome|clippy|vet|(?:type|shell)?check|build|compile|make|verify|ci|fmt|format|black"
    r"|prettier|pre-commit|phpunit|rubocop)(?![a-z])"
)
_LAUNCHERS = (
    "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "bundle", "npx", "bunx", "npm", "pnpm", "yarn", "bun",
    "deno", "mise", "just", "task", "turbo", "nx", "cargo", "go", "dotnet", "swift", "mix", "gradle",
    "gradlew", "mvn", "mvnw", "bazel", "next", "vite", "playwright", "ty", "bash", "sh", "timeout",
)  # fmt: skip
_NO_CHECKS = frozenset({"doc", "list", "ls", "help", "--help", "--version", "view", "info", "add", "install"})
# These print what something else wrote, failures included.
_READERS = (
    "ack", "ag", "awk", "bat", "cat", "curl", "diff", "docker", "egrep", "find", "gh", "glab", "grep", "head",
    "journalctl", "jq", "kubectl", "less", "rg", "sed", "sort", "ssh", "strings", "tail", "wget", "xargs",
    "zcat",
)  # fmt: skip
_GIT_READERS = frozenset({"blame", "cat-file", "diff", "grep", "log", "notes", "show"})
_GIT_SUMMARIES = frozenset({"--stat", "--shortstat", "--name-only", "--name-status", "--oneline"})
_KEYWORDS = ("do", "then", "else", "{")
_SILENT_WHEN_PASSING = regex(r"\b(?:go (?:build|vet)|tsc|eslint|flake8|shellcheck)\b")

# What `output_lines.without_task` removes.
_TASK = r"(?:\[\S+\][ ]|[a-z@][^\s.:]*:[a-z]\S*:[ ]|[\w/-]+/[\w-]+[ ][a-z]\S*:[ ])?"
_FAILURE = regex(
    rf"""\n{_TASK}(?:
      [ ]*(?:---|===)[ ]FAIL:[ ] | [ ]?FAIL(?:\s|$) | (?:vet:[ ])?\S+\.go:\d+:\d+:[ ] | [1-9]\d*[ ]issues:
    | (?:FAILED|ERROR)[ ]\S+\.py\b | FAILED[ ]\(
    | =*[ ]?(?:\d+[ ]\w+,[ ])*[1-9]\d*[ ](?:failed|errors?)\b.*[ ]in[ ]\d
    | =+[ ](?:FAILURES|ERRORS)[ ]= | \S+\.py:\d+:\d+:[ ][A-Z]+\d{{3}} | [A-Z]+\d{{3,4}}[ ].*\n[ ]*-->
    | Found[ ][1-9]\d*[ ]errors?(?![^\n]*\b0[ ]remaining) | [1-9]\d*[ ]errors?,[ ]\d+[ ]warning
    | \S+(?::\d+:|\(\d+,\d+\):|:\d+[ ]-)[ ](?:fatal[ ])?error\b
    | [ ]*(?:Tests|Test[ ]Suites|Test[ ]Files):?[ ]+[1-9]\d*[ ]failed | [ ]+[1-9]\d*[ ]fail(?:ing|ed)\n
    | [#ℹ][ ]fail[ ][1-9] | ✖[ ]\d+[ ]problems?[ ]\([1-9] | [ ]+\d+:\d+[ ]+error[ ] | Failed[ ]to[ ]compile
    | test[ ]result:[ ]FAILED | test[ ]\S+[ ]\.\.\.[ ]FAILED | error\[[\w-]+\]:[ ]
    | error:[ ](?:could[ ]not[ ]compile|test[ ]failed)
    | [Ww]ould[ ]reformat | \d+[ ]files?[ ]would[ ]be[ ]reformatted | \[warn\][ ]Code[ ]style
    | Diff[ ]in[ ]\S+:
    | ERROR[ ]task[ ]failed | make(?:\[\d\])?:[ ]\*\*\* | npm[ ](?:error|ERR!)[ ] | [ ]?ELIFECYCLE
    | error:[ ]Recipe[ ] | BUILD[ ]FAILED | \[INFO\][ ]BUILD[ ]FAILURE | \S.*\.{{5}}Failed\n
    | (?:\d+[ ]\w+,[ ])+[1-9]\d*[ ]failures?\b | \d+[ ]runs,[ ].*[ ][1-9]\d*[ ]errors, | (?:FAILURES|ERRORS)!
    | [ ]*Failed![ ]+-[ ] | [ ][1-9]\d*[ ]fail\n | \d+%[ ]tests[ ]passed,[ ][1-9]
    | \d+[ ]files?[ ]inspected,[ ][1-9]\d*[ ]offenses?[ ]detected(?!.*corrected)
    )""",
    re.VERBOSE,
)
# One of these is in any output that `_FAILURE` matches. Looking for them is many times quicker.
_FAILURE_HINTS = (
    "FAIL", "ail", "rror", "ERR", ".go:", ".py:", "-->", "issues", "reformat", "Diff in", "***", "ELIFECYCLE",
    "offense",
)  # fmt: skip
# A summary of the whole run.
_SUCCESS = regex(
    rf"""\n{_TASK}(?:
      =*[ ]?\d+[ ]passed\b | OK(?:\n|[ ]\() | All[ ]checks[ ]passed | Success:[ ]no[ ]issues | 0[ ]issues\.
    | 0[ ]errors,[ ] | Found[ ]\d+[ ]errors?[ ]\(\d+[ ]fixed,[ ]0[ ]remaining
    | \d+[ ]files?[ ]already[ ]formatted | Finished[ ]in[ ][\d.]+m?s\n
    | [ ]*Tests:?[ ]+(?:\d+[ ]\w+,[ ])*\d+[ ]passed | [ ]+\d+[ ]pass(?:ing|ed)[ ]\( | [#ℹ][ ]fail[ ]0
    | All[ ]matched[ ]files[ ]use | [ ]*✓[ ](?:built[ ]in|Compiled[ ]successfully) | BUILD[ ]SUCCESS
    | test[ ]result:[ ]ok | [ ]+Finished[ ]`?(?:dev|release) | ok[ ]+\t\S
    | (?:\d+[ ]\w+,[ ])+0[ ]failures(?!,[ ][1-9]\d*[ ]error) | [ ]*Passed![ ]+-[ ] | [ ]0[ ]fail\n
    | 100%[ ]tests[ ]passed | \d+[ ]files?[ ]inspected,[ ]no[ ]offenses
    )""",
    re.VERBOSE,
)
# How a shell, git or an option parser refuses to start, and how Python ends.
_REFUSAL = regex(
    r"(?:\S*sh|\(eval\))(?::.*)?: (?:command not found|not found$)|fatal: |\S*python[\d.]*: No module named"
    r"|(?:\S+: )?(?:error: )?(?:unknown (?:flag|option)|unrecognized (?:option|argument)|unexpected argument)"
    r"|flag provided but not defined|error: Failed to spawn",
    re.MULTILINE,
)
_EXCEPTION = regex(r"\n  .*\n[\w.]+(?:Error|Exception): .*\s*\Z")
_EXIT_STATUS = regex(r"(?<![\w.])\d+\s*\Z")
_LINE_COUNT = regex(r"\d+")


class _Hidden(NamedTuple):
    """What a command hides the exit status of."""

    is_check: bool  # or else some other program
    has_reader: bool  # the output may be a file's
    echoes_status: bool  # it ends by printing `$?`
    is_silent_when_passing: bool
    filters: list[list[str]]  # the words of each command that the output is piped through


def may_hide(command: str) -> bool:
    """A cheap test, as every command passes through here."""
    return "|" in command or ";" in command or "\n" in command


def verdict_of(command: str, output: str) -> Verdict | None:
    """Returns how a command that exited with 0 really ended. None means that there is nothing to add."""
    if len(command) > _LONGEST_COMMAND:
        return None
    has_crashed = _has_crashed(output)
    if not has_crashed and not _CHECK_WORD.search(command):
        return None
    hidden = _hidden_in(command)
    if hidden is None:
        return None
    if not hidden.is_check:
        return "failed" if has_crashed and not hidden.has_reader else None
    if hidden.has_reader:
        return "untold"

    text = f"\n{output_lines.plain_ends(output)}\n"
    if hidden.echoes_status and (status := _EXIT_STATUS.search(text[-_ENDS:])):
        return "passed" if not status[0].strip().strip("0") else "failed"
    if any(hint in text for hint in _FAILURE_HINTS) and _FAILURE.search(text):
        return "failed"
    if _shows_success(hidden, text):
        return "passed"
    return "failed" if has_crashed else "untold"


def _has_crashed(output: str) -> bool:
    if _REFUSAL.match(output[:_ENDS]):
        return True
    end = output[-_ENDS:]
    return ("Error: " in end or "Exception: " in end) and _EXCEPTION.search(end) is not None


def _shows_success(hidden: _Hidden, text: str) -> bool:
    """Returns whether the check passed, given that no failure shows. A filter may have dropped one."""
    for program, *arguments in hidden.filters:
        if program == "head":
            count = _LINE_COUNT.search(" ".join(arguments))
            if text.strip().count("\n") + 1 >= (int(count[0]) if count else 10):
                return False
        elif program not in ("tail", "tee", "cat") and "fail" not in " ".join(arguments).lower():
            return False
    if text.strip() in ("", "(Bash completed with no output)"):
        return hidden.is_silent_when_passing
    if all(line.startswith("> ") for line in text.splitlines() if line):  # npm or pnpm names what it runs
        return _SILENT_WHEN_PASSING.search(text) is not None
    return _SUCCESS.search(text) is not None


@lru_cache(maxsize=256)  # a check is run again and again
def _hidden_in(command: str) -> _Hidden | None:
    script = command.replace("\\\n", " ")
    if "<<" in script:
        return None  # a here-document's lines are no commands
    pipelines = _pipelines(script.replace("\n", ";"))
    keeps_status = "pipefail" in script

    hidden = []
    for index, pipeline in enumerate(pipelines):
        is_piped = bool(pipeline.filters) and not keeps_status
        if (is_piped or _is_overruled(pipelines[index + 1 :])) and not shell.only_looks(pipeline.text):
            hidden.append(pipeline)
    if not hidden:
        return None

    checks = [pipeline for pipeline in hidden if _is_check(pipeline.words)]
    logs = {file for check in checks for file in _files_written_by(check)}
    readers = [pipeline for pipeline in pipelines if _is_reader(pipeline.words) and pipeline not in checks]
    own_log_readers = [reader for reader in readers if logs.intersection(reader.words)]
    filters = [words for check in checks for words in check.filters]
    for reader in own_log_readers:
        filters += [reader.words, *reader.filters]
    return _Hidden(
        is_check=bool(checks),
        has_reader=len(readers) > len(own_log_readers),
        echoes_status=_echoes_status_of_check(pipelines),
        is_silent_when_passing=all(_shows_all_errors(check) for check in checks) and not readers,
        filters=filters,
    )


class _Pipeline(NamedTuple):
    operator: str  # the one before it
    text: str  # of its first command
    words: list[str]
    filters: list[list[str]]


def _pipelines(script: str) -> list[_Pipeline]:
    pipelines: list[_Pipeline] = []
    for operator, piece in shell.pieces(script):
        words = shell.words(piece.removeprefix("& "))  # of `|&`
        if words and words[0] in _KEYWORDS:
            del words[0]
        if not words or words[0].startswith("#"):
            continue
        if operator == "|" and pipelines:
            pipelines[-1].filters.append(words)
        else:
            pipelines.append(_Pipeline(operator, piece, words, filters=[]))
    return pipelines


def _is_overruled(later: list[_Pipeline]) -> bool:
    """Returns whether one of the commands after it gives the exit status, even if it fails."""
    for pipeline in later:
        if pipeline.operator == ";":
            return pipeline.words[0] != "exit"
        if pipeline.operator == "||":  # anything else is another try, which has then succeeded
            return pipeline.words[0] in ("true", ":", "echo")
    return False


def _is_check(words: list[str]) -> bool:
    known = check_commands.checks_in(check_commands.plain(" ".join(words)))
    return any(check.purpose != check_commands.OTHER_TASK for check in known) or _is_named_as_check(words)


def _is_named_as_check(words: list[str]) -> bool:
    """A guess from a name is enough here, as the output must bear it out."""
    program = words[0].rpartition("/")[2]
    arguments = [word for word in words[1:] if not word.startswith("-")]
    if _NO_CHECKS.intersection(words[1:3]) or words[-1] in ("--help", "--version"):
        return False
    if program.startswith("python"):
        names = arguments[:1] if "-c" not in words else []
    elif program == "node":
        return "--test" in words
    elif words[:2] in (["go", "run"], ["cargo", "run"]):
        return False
    elif program in _LAUNCHERS:
        names = [] if "-c" in words and program != "go" else arguments[:3]
    else:
        names = [program]
    return any(_CHECK_WORD.search(name.rpartition("/")[2]) for name in names)


def _is_reader(words: list[str]) -> bool:
    program = words[0].rpartition("/")[2]
    if program == "git":
        shows_text = _GIT_SUMMARIES.isdisjoint(words) or "-p" in words or "show" in words
        return shows_text and not _GIT_READERS.isdisjoint(words[1:4])
    if program == "sed" and any(word.startswith("-i") for word in words):
        return False
    return program in _READERS or "logs" in words[1:3]


def _files_written_by(pipeline: _Pipeline) -> list[str]:
    """Returns the files that its output goes to."""
    _, _, redirected = " ".join(pipeline.words).partition(">")
    files = redirected.lstrip(">").split()[:1]
    return files + [words[-1] for words in pipeline.filters if words[0] == "tee"]


def _echoes_status_of_check(pipelines: list[_Pipeline]) -> bool:
    if len(pipelines) < 2:
        return False
    check, echo = pipelines[-2:]
    if echo.operator != ";" or echo.words[0] != "echo" or not _is_check(check.words):
        return False
    status = "${PIPESTATUS[0]}" if check.filters else "$?"
    return echo.text.rstrip('"').endswith(status)


def _shows_all_errors(check: _Pipeline) -> bool:
    """Returns whether no output can only mean that the check passed."""
    is_kept = all(words[0] in ("head", "tail", "tee", "cat") for words in check.filters)
    is_redirected = ">" in check.text.replace("2>&1", "")
    return is_kept and not is_redirected and _SILENT_WHEN_PASSING.search(check.text) is not None
