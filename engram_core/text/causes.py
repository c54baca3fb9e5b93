"""Names the cause of a failure: its test, its lint rule, a compiler's complaint, a flag or a missing program.

The name is read from the failure's one stored line, so it is redacted and forgotten with that line, and the
lines of an earlier release get a name too. Hooks import this, so it does without `re`.
"""

from engram_core.text import lint_rules, shell
from engram_core.text.output_lines import after_position, has_column
from engram_core.text.stable_words import SHELLS
from engram_core.text.strings import fingerprint

_TEST = "Test "
_FAILED = " failed"
_ONE_RULE = "Lint rule "
_SEVERAL_RULES = "Lint rules "
_LONGEST_NAMES = 100  # characters, so that they fit into the stored line

# What is wrong with the machine or the checkout, and not with the code.
_TRAP_PHRASES = (
    "command not found", "no module named", "cannot find module", "cannot find package", "is not installed",
    "no required module", "missing go.sum entry", "updates to go.mod needed", "cannot find main module",
    "library stubs not installed", "externally-managed", "failed to spawn", "executable doesn't exist",
    "executable file not found", "missing script", "no rule to make target", "could not find `cargo.toml`",
    "could not read package.json", "outdated_lockfile", "lockfile needs to be updated", "not trusted",
    "connection refused", "econnrefused", "already in use", "eaddrinuse", "docker daemon",
    "permission denied", "could not resolve host", "not logged in", "auth login", "environment variable",
    "no such table", "undefinedtable", "pending migration", "index.lock", "out of memory", "no space left",
    "command timed out",
)  # fmt: skip
_OWN_MODULE_STARTS = ("module '.", "module '@/", "module '~/")
# Go's compiler has no codes for these.
_COMPILERS_PHRASES = (
    "undefined", "imported and not used", "declared and not used", "cannot use", "not enough arguments",
    "too many arguments", "not enough return values", "too many return values", "assignment mismatch",
    "invalid operation", "redeclared", "no new variables", "unknown field", "missing return", "syntax error",
    "does not implement", "could not import", "undeclared", "expected ", "(typecheck)",
)  # fmt: skip
_FLAG_REFUSALS = (
    "unrecognized argument", "unrecognized option", "unknown flag", "unknown shorthand flag",
    "unknown option", "unknown switch", "illegal option", "invalid option", "no such option",
    "unexpected argument", "flag provided but not defined",
)  # fmt: skip
_QUOTES = "'\"`‘’:,."


class Cause:
    """`kind` is "test", "lint", "compile", "flag" or "program". A flag's name is "PROGRAM FLAG"."""

    def __init__(self, kind: str, name: str) -> None:
        self.kind = kind
        self.name = name

    @property
    def signature(self) -> str:
        return fingerprint(f"{self.kind}\n{self.name}")


def line_for_test(name: str, reason: str) -> str:
    line = f"{_TEST}{name[:_LONGEST_NAMES]}{_FAILED}"
    return f"{line}: {reason}" if reason else line


def line_for_rules(messages: dict[str, str]) -> str:
    """Returns a line with as many of the rules as fit, and the first one's message."""
    first, *others = messages
    names = first
    for rule in others:
        if len(f"{names}, {rule}") <= _LONGEST_NAMES:
            names += f", {rule}"
    start = _ONE_RULE if names == first else _SEVERAL_RULES
    return f"{start}{names}: {messages[first]}" if messages[first] else f"{start}{names}"


def rules_in(line: str) -> dict[str, str]:
    """Returns the rules that a line names, each with its message or ""."""
    if not line.startswith((_ONE_RULE, _SEVERAL_RULES)):
        return lint_rules.broken_rules([line])
    names, _, message = line.removeprefix(_ONE_RULE).removeprefix(_SEVERAL_RULES).partition(": ")
    first, *others = names.split(", ")
    return {first: message} | dict.fromkeys(others, "")


def causes_in(line: str, command: str) -> list[Cause]:
    """Returns what a shell command's telling line names. Only lint rules come several at a time."""
    if line.startswith(_TEST) and (line.endswith(_FAILED) or f"{_FAILED}: " in line):
        name, found, _ = line.removeprefix(_TEST).partition(f"{_FAILED}: ")
        return [Cause("test", name if found else name.removesuffix(_FAILED))]
    if rules := rules_in(line):
        return [Cause("lint", rule) for rule in rules]
    if program := _missing_program(line):
        return [Cause("program", program)]
    if flag := _refused_flag(line, command):
        return [Cause("flag", flag)]
    if complaint := _compilers_complaint(line):
        return [Cause("compile", complaint)]
    return []


def is_trap(line: str) -> bool:
    """Returns whether the line blames the machine or the checkout, rather than the code."""
    lowered = line.lower()
    if any(start in lowered for start in _OWN_MODULE_STARTS):
        return False
    return any(phrase in lowered for phrase in _TRAP_PHRASES)


def _missing_program(line: str) -> str:
    """Reads "bash: jq: command not found", "zsh: command not found: jq" and "sh: 1: jq: not found"."""
    parts = line.split(": ")
    if len(parts) < 2:
        return ""
    if parts[-2] == "command not found":
        return parts[-1]
    is_from_shell = parts[0].rpartition("/")[2] in SHELLS
    if parts[-1] == "command not found" or (parts[-1] == "not found" and is_from_shell):
        return parts[-2]
    return ""


def _refused_flag(line: str, command: str) -> str:
    """Returns the program, with its subcommand, and the flag of the command that the line refuses."""
    lowered = line.lower()
    for refusal in _FLAG_REFUSALS:
        if refusal in lowered:
            named = line[lowered.index(refusal) :].split()[len(refusal.split()) :]
            flags = [word.strip(_QUOTES).partition("=")[0].lstrip("-") for word in named]
            return _flag_in(command, next(filter(None, flags), ""))
    return ""


def _flag_in(command: str, bare_flag: str) -> str:
    for _, piece in shell.pieces(command):
        words = shell.words(piece)
        for word in words[1:]:
            flag = word.partition("=")[0]
            is_among_letters = len(bare_flag) == 1 and flag[1:].isalpha() and bare_flag in flag
            if flag.startswith("-") and bare_flag and (flag.lstrip("-") == bare_flag or is_among_letters):
                return f"{program_in(words)} {f'-{bare_flag}' if is_among_letters else flag}"
    return ""


def program_in(words: list[str]) -> str:
    """Returns a simple command's program with its subcommands: "gh pr view" of `gh pr view 7 --web`."""
    names = [words[0].rpartition("/")[2]]
    if shell.is_lookup_program(words[0]) or names[0] == "sed":
        return names[0]
    most_subcommands = 1 if names[0] in ("git", "go", "cargo") else 2
    for word in words[1 : 1 + most_subcommands]:
        if not word[0].islower() or not word.replace("-", "").isalpha():
            break
        names.append(word)
    return " ".join(names)


def _compilers_complaint(line: str) -> str:
    """Returns the code or the kind of a compiler's error, without the names in it."""
    if is_trap(line):
        return ""
    if line.startswith("error[E"):
        return line.removeprefix("error[").partition("]")[0]
    if "error TS" in line:
        return "TS" + line.partition("error TS")[2].partition(":")[0]
    finding = line.removeprefix("vet: ")
    message = after_position(finding)
    if message and has_column(finding):
        for phrase in _COMPILERS_PHRASES:
            if phrase in message:
                return phrase
    return ""
