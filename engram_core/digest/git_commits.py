"""Tells which commits a shell command made: by its words, and by what git printed where that is known."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from engram_core.digest.shell_script import Command, commands_in
from engram_core.redaction.redactor import Redactor
from engram_core.text import shell
from engram_core.text.strings import clip, one_line

_LONGEST_SUBJECT = 200
_LONGEST_FOLDER = 60
_MOST_COMMITS = 30  # of one command

_COMMITTING_SUBCOMMANDS = ("commit", "cherry-pick", "revert", "rebase")
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_SHELLS = ("sh", "bash", "zsh")
# What may stand before a command's program.
_PREFIXES = ("sudo", "env", "time", "command", "then", "else", "do", "if", "{", "!")
# `-m TEXT`, `-amTEXT`, `--message=TEXT` and `-F FILE`. The letters before the last take no value.
_MESSAGE_OPTION = re.compile(r"(?:-[aeinopqsvz]*m|--message=?)(.*)", re.DOTALL)
_FILE_OPTION = re.compile(r"(?:-[aeinopqsvz]*F|--file=?)(.*)")
_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n")
# "[main 3f2a9c1] Add refunds", "[main (root-commit) 3f2a9c1] Start" or "[detached HEAD 3f2a9c1] Try".
_PRINTED_COMMIT = re.compile(r"^\[\S{1,250}(?: HEAD)?(?: \([^()\n]{1,40}\))? [0-9a-f]{7,64}\] (.+)", re.M)

_BY_A_SCRIPT = "by a script, perhaps in another repository"
_WORDS_BY_OUTCOME = {
    "ok": "",
    "error": "its command FAILED",
    "rejected": "user REJECTED",
    "": "outcome unknown",
}


@dataclass(frozen=True)
class _Attempt:
    message: str  # empty if the command does not show it
    folder: str  # empty if it ran wherever the shell was
    is_checked: bool  # had it failed, so would the whole command


def describe_commits(command: str, outcome: str, output: str, root: str, redact: Redactor) -> list[str]:
    """Returns a redacted line for each commit: its subject, after a remark if there is more to know."""
    if outcome not in _WORDS_BY_OUTCOME:
        return []
    may_commit = "git" in command and any(name in command for name in _COMMITTING_SUBCOMMANDS)
    attempts = list(islice(_attempts_in(redact.ends(command)), _MOST_COMMITS)) if may_commit else []
    subjects = _printed_subjects(output, redact)
    if not attempts:
        if not subjects or shell.only_looks(command):  # it printed a log of earlier commits
            return []
        return [_line(subject, "", root, _BY_A_SCRIPT) for subject in subjects]

    folders = {_subject_of(attempt.message, redact): attempt.folder for attempt in attempts}
    lines = [_line(subject, folders.get(subject, attempts[-1].folder), root, "") for subject in subjects]
    if len(subjects) >= len(attempts):
        return lines
    for attempt in attempts:
        subject = _subject_of(attempt.message, redact)
        if subject and subject not in subjects:
            is_in_doubt = outcome == "ok" and not attempt.is_checked
            remark = _WORDS_BY_OUTCOME["" if is_in_doubt else outcome]
            lines.append(_line(subject, attempt.folder, root, remark))
    return lines


def _printed_subjects(output: str, redact: Redactor) -> list[str]:
    if not _PRINTED_COMMIT.search(output):
        return []
    # All of it is redacted, as a private passage may begin on another line.
    printed = _PRINTED_COMMIT.findall(redact.ends(output))
    return [_subject_of(subject, redact) for subject in printed[-_MOST_COMMITS:]]


def _line(subject: str, folder: str, root: str, remark: str) -> str:
    remarks = [remark] if remark else []
    folder = one_line(folder).removeprefix(f"{root}/")
    if folder not in ("", ".", root):
        remarks.append(f"in {clip(folder, _LONGEST_FOLDER)}")
    return f"({', '.join(remarks)}) {subject}" if remarks else subject


def _subject_of(message: str, redact: Redactor) -> str:
    """Returns the first paragraph on one line, as git does."""
    paragraph = _PARAGRAPH_BREAK.split(redact.ends(message).strip(), maxsplit=1)[0]
    return clip(one_line(paragraph), _LONGEST_SUBJECT)


def _attempts_in(script: str) -> Iterator[_Attempt]:
    commands = commands_in(script)
    last_unchained = max((n for n, command in enumerate(commands) if command.operator != "&&"), default=0)
    folder = ""
    for index, command in enumerate(commands):
        program, *arguments = _without_prefixes(command.words)
        program = posixpath.basename(program).removesuffix(".exe")
        if program == "cd" and arguments:
            folder = posixpath.normpath(posixpath.join(folder, arguments[-1]))
        elif program in _SHELLS and len(arguments) == 2 and arguments[0] in ("-c", "-lc"):
            yield from _attempts_in(arguments[1])
        elif program == "git":
            git_folder, arguments = _after_gits_options(arguments)
            if arguments and arguments[0] in _COMMITTING_SUBCOMMANDS and "--dry-run" not in arguments:
                message = _message_in(arguments, _files_for(commands, index))
                where = posixpath.join(folder, git_folder).rstrip("/")
                yield _Attempt(message, where, is_checked=index >= last_unchained)


def _without_prefixes(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if word not in _PREFIXES and "=" not in word:
            return words[index:]
    return [""]


def _after_gits_options(arguments: list[str]) -> tuple[str, list[str]]:
    """Returns the folder that `-C` names, and the arguments from the subcommand on."""
    folder = ""
    index = 0
    while index < len(arguments) - 1 and arguments[index].startswith("-"):
        if arguments[index] == "-C":
            folder = arguments[index + 1]
        index += 2 if arguments[index] in _GIT_OPTIONS_WITH_A_VALUE else 1
    return folder, arguments[index:]


def _files_for(commands: list[Command], index: int) -> dict[str, str]:
    """Returns the text of the files that the script has written by then, standard input among them."""
    files = {command.writes: _printed_by(command) for command in commands[:index] if command.writes}
    command = commands[index]
    standard_input = _printed_by(commands[index - 1]) if command.operator == "|" else command.document
    return files | {"-": standard_input, "/dev/stdin": standard_input}


def _printed_by(command: Command) -> str:
    program, *arguments = command.words
    if program == "cat":
        return command.document
    if program in ("echo", "printf"):
        texts = [word for word in arguments if not word.startswith(("-", "%"))]
        return " ".join(texts).replace("\\n", "\n")
    return ""


def _message_in(arguments: list[str], files: dict[str, str]) -> str:
    """Returns the message that git's arguments give. Each `-m` is a paragraph of it."""
    if arguments[0] != "commit":  # the others mean something else by `-m`
        return ""
    paragraphs = []
    remaining = iter(arguments[1:])
    for argument in remaining:
        if message := _MESSAGE_OPTION.fullmatch(argument):
            paragraphs.append(message[1] or next(remaining, ""))
        elif file := _FILE_OPTION.fullmatch(argument):
            return files.get(file[1] or next(remaining, ""), "")
    text = "\n\n".join(paragraphs)
    return "" if text.startswith("$") else text  # only the shell knew what that stood for
