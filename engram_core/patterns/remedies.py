"""Tells which of the things done before a success will help when the same error comes back: the *remedies*.

An edit never is one, as the next failure will be in other code. A command is one if nothing else can have
been the fix, or if it is made for this kind of error.
"""

from typing import NamedTuple

from engram_core.patterns.naming import Named
from engram_core.text import causes, lint_rules, shell
from engram_core.text.regexes import regex

_FORMATTING_RULES = (lint_rules.FORMATTING, "gofmt", "gofumpt", "goimports", "gci", "prettier/prettier")
_FORMATTER = regex(r"(?<![\w/.-])(?:fmt|format|gofmt|gofumpt|goimports|rustfmt|black|prettier)(?![\w/.])")
_ONLY_CHECKS_FORMAT = regex(r"[-:]check\b|--diff\b|gofmt(?!.* -w)")
_AUTOMATIC_FIX = regex(r"(?:--|:|run )fix\b|--write\b")
_ONLY_LINTS = regex(r"\b(?:(?:es|py)?lint|vet|clippy|check|flake8|doc)\b")
_SETS_UP = regex(
    r"(?<![\w/.-])(?:install|sync|add|tidy|download|ci|up|start|migrate|generate|trust|login|setup)\b"
    r"|\b(?:p?npm|bun) i\b|\bgo get\b|\byarn$|\bbundle$|\bdotnet restore\b|\bmix deps\.get\b"
)
_INSTALL = regex(
    r"(?P<installer>(?P<program>npm|pnpm|yarn|bun|pip3?|python3? -m pip|uv(?: pip)?|poetry|pdm)"
    r" (?:install|i|add))(?: -\S+)*(?P<packages>(?: [^-\s]\S*)*)(?: -\S+)*"
)
_PULL = regex(r"git pull(?: --rebase)?(?: origin (?:main|master))?")
# These throw work away or go round a safeguard, which was right that time only.
_DRASTIC = regex(
    r"\bgit (?:reset .*--hard|clean|restore|checkout (?:--|\.)|stash (?:drop|clear)|branch -D"
    r"|push .*(?:--force|-f\b))|--no-verify"
)
_KILLS_BY_ID = regex(r"\bkill (?:-\S+ )*\d")
# These change the code, as an edit does.
_EDITS = regex(r"\b(?:sed|perl) (?:\S+ )?-\w*i|(?:^|\s)(?:mv|patch|tee) | >>? ?[\w./]")
_CHANGES_CHECKOUT = regex(r"\bgit (?:stash|checkout|switch|restore|reset|revert|apply|rm|mv)\b")
# The last word of something that starts another command, as in "uv run pytest" or "python -m pytest".
_LAUNCHER_ENDINGS = ("run", "exec", "npx", "uvx", "bunx", "pnpm", "yarn", "-m", "--", "sudo", "&&")
_SETS_VARIABLES = ("source", ".", "export")


class Remedy(NamedTuple):
    action: str  # as in `Fix`
    target: str
    is_evident: bool  # it is so plainly the fix that having seen it once is enough


def among(error: Named, failed_command: str, commands: list[str], has_edits: bool) -> list[Remedy]:
    """Returns the remedies among the commands that were run before the failed one passed."""
    candidates = []
    for command in commands:
        changes_checkout = _CHANGES_CHECKOUT.search(command) and not is_git(failed_command)
        if changes_checkout or _EDITS.search(command) or _was_for_that_time_only(command):
            has_edits = True
        else:
            candidates.append(command)
    is_alone = len(candidates) == 1 and not has_edits

    remedies = []
    for command in candidates:
        if error.kind == "lint":
            if error.name in _FORMATTING_RULES and _is_formatter(command):
                remedies.append(Remedy("run", command, is_evident=not _names_a_file(command)))
            elif not has_edits and (_AUTOMATIC_FIX.search(command) or _is_formatter(command)):
                is_evident = is_alone and not _is_formatter(command) and not _names_a_file(command)
                remedies.append(Remedy("run", command, is_evident))
        elif error.kind in ("trap", "program", "flag") and _sets_up(command):
            remedies.append(Remedy("run", command, is_evident=is_alone))
        elif not has_edits:
            catches_up = failed_command.startswith("git push") and _PULL.fullmatch(command) is not None
            remedies.append(Remedy("run", command, is_evident=is_alone and catches_up))
    return remedies


def _was_for_that_time_only(command: str) -> bool:
    """A signature has no path or process id, so the next such error may be about another."""
    is_about_one_file = "chmod " in command and "*" not in command
    return is_about_one_file or bool(_KILLS_BY_ID.search(command) or _DRASTIC.search(command))


def is_git(command: str) -> bool:
    return command.startswith(("git ", "gh "))


def _is_formatter(command: str) -> bool:
    return _FORMATTER.search(command) is not None and not _ONLY_CHECKS_FORMAT.search(command)


def only_lints(command: str) -> bool:
    return (
        _ONLY_LINTS.search(command) is not None
        and not _AUTOMATIC_FIX.search(command)
        and not _sets_up(command)
    )


def _sets_up(command: str) -> bool:
    return _SETS_UP.search(command) is not None and not command.startswith("git ")


def _names_a_file(command: str) -> bool:
    return any("." in word.rpartition("/")[2].strip(".") for word in command.split()[1:])


def other_form(error: Named, failed_command: str, command: str) -> str:
    """Returns how the command starts the failed one's program, if it does so in another way, or else "".

    That is "uv run pytest" for `uv run pytest -x` after `pytest -x`, and "python3" after `python`. Unless the
    program was missing, the arguments must be the same.
    """
    if installer := _other_installer(failed_command, command):
        return installer
    program, *arguments = failed_command.split() or [""]
    if error.kind == "program":
        program = error.name
    words = command.split()
    is_module = program.startswith("python") and len(arguments) > 1 and arguments[0] == "-m"
    if is_module and "-m" not in words:  # `uv run pytest` after `python -m pytest`
        _, program, *arguments = arguments
    for index, word in enumerate(words):
        is_program = word == program or word.rpartition("/")[2].rstrip("0123456789.") == program
        if not is_program or (error.kind != "program" and words[index + 1 :] != arguments):
            continue
        form = _start_of_command(words[: index + 1])
        if form and f" {form} " not in f" {failed_command} ":
            return form
    return ""


def _other_installer(failed_command: str, command: str) -> str:
    """Returns "pnpm add" for `pnpm add zod` after `npm install zod`, and "" for any other kind of pair."""
    before = _INSTALL.fullmatch(failed_command)
    after = _INSTALL.fullmatch(command)
    if before and after and before["packages"] == after["packages"] and before["program"] != after["program"]:
        return after["installer"]
    return ""


def _start_of_command(words: list[str]) -> str:
    """Returns the last word with what launches it, or "" if that word is only an argument."""
    if "&&" in words and words[0] not in _SETS_VARIABLES:
        return _start_of_command(words[words.index("&&") + 1 :])
    before = words[-2] if len(words) > 1 else ""
    is_started = not before or before in _LAUNCHER_ENDINGS or "=" in before
    return " ".join(words) if is_started else ""


def for_flag(error: Named, failed_command: str, command: str) -> Remedy | None:
    """Returns how the command avoids the refused flag, or None if it is no new try of the same program."""
    program, _, refused = error.name.rpartition(" ")
    before = _arguments_of(program, failed_command)
    after = _arguments_of(program, command)
    if before is None or after is None or refused in _flags(after):
        return None
    if not {word for word in before if not word.startswith("-")} & set(after) and len(before) > 1:
        return None  # it is about something else
    new_flags = [flag for flag in _flags(after) if flag not in _flags(before)]
    if new_flags:
        return Remedy("replace", " ".join(new_flags), is_evident=len(new_flags) == 1)
    return Remedy("without", refused, is_evident=True)


def _arguments_of(program: str, command: str) -> list[str] | None:
    for _, piece in shell.pieces(command):
        words = shell.words(piece)
        if words and causes.program_in(words) == program:
            return words[len(program.split()) :]
    return None


def _flags(arguments: list[str]) -> list[str]:
    return [word.partition("=")[0] for word in arguments if word.startswith("-") and word.strip("-")]
