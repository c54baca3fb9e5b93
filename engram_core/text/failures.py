"""The line of a failure's output that says what went wrong, and what stays the same when it comes back.

The hint hook and the worker must agree on both, so this does without `re`.
"""

from engram_core.text import shell
from engram_core.text.strings import fingerprint

SHELL_TOOLS = ("Bash", "PowerShell")
HARMLESS = "-"  # no error at all, such as a search with no match

_ENDS = 20_000  # characters read from each end of a long output
_SURE = 4  # the greatest weight of a line
_TRACEBACK = "Traceback (most recent call last):"
_DIAGNOSES = (
    "error:", "error[", "error ts", "error cs", "exception:", "fatal:", "panic:", "panicked at", "undefined:",
    "command not found", "no such file", "permission denied", "segmentation fault",
)  # fmt: skip
_COMPLAINTS = (
    "error", "exception", "fatal", "fail", "not found", "no such", "denied", "cannot", "can't", "could not",
    "couldn't", "unable to", "does not exist", "invalid", "timed out", "refused", "undefined", "err!",
    "already in use", "already exists", "missing", "unknown", "unexpected", "conflict", "rejected",
    "not defined",
)  # fmt: skip
# These only repeat that something failed.
_VERDICTS = (
    "exit code", "exit status", "exited with", "] error ", "task failed", "elifecycle", "npm err! code",
    "npm error code", "complete log of", "aborting due to", "could not compile", "build failed",
    "[setup failed]", "failed to push some refs", "command failed", "tests failed", "test failed, to rerun",
    " failed, ", " failed in ", "during collection", "error collecting", "error at setup of",
    "while importing test module", "lifecycle script", "failed to compile",
)  # fmt: skip
_NOT_DIAGNOSES = (
    "warning", "warn ", "npm warn", "hint:", "note:", "help:", "at ", 'file "', "raise ", "throw ", "except ",
    "assert ", "return ", "if ", "def ", "ok ", "pass ", "passed", "✓", "#", "//", "> ", "$ ", "===", "___",
    "found ",
)  # fmt: skip
# Claude Code's own refusals say nothing about the project.
_FROM_THE_HOST = (
    "requires approval", "require approval", "permission to use", "requested permissions", "was blocked",
    "inputvalidationerror", "operation blocked", "hook error",
)  # fmt: skip
# A line of only these words could come from any test.
_ASSERTING = (
    "assert assertion assertionerror error failed expect expected received actual got want to be equal deeply"
    " strictly tobe toequal not is in true false none null undefined left right len thread main panicked at"
)
_ASSERTING_WORDS = frozenset(_ASSERTING.split())
_FAILED_TEST = ("FAILED ", "FAIL ", "--- FAIL: ", "FAIL: ", "● ", "___")
# Any other port is likely to be a different one each time.
_SERVICE_PORTS = ("1433", "3306", "5432", "5672", "6379", "9092", "9200", "11211", "27017")
_SHELLS = ("bash", "sh", "zsh", "dash", "(eval)")
_CALENDAR = "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec am pm utc gmt"
_VARYING = frozenset((*_CALENDAR.split(), *_SHELLS, "line", "redacted", "ms"))
_SEPARATORS = str.maketrans(dict.fromkeys("'\"`‘’“”()[]{}<>,;=|*", " "))


def without_colour(text: str) -> str:
    first, *rest = text.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;?")[1:] for piece in rest)


def telling_line(output: str, command: str) -> str:
    """Empty where no line says what went wrong."""
    if len(output) > 2 * _ENDS:
        output = output[:_ENDS].rpartition("\n")[0] + "\n" + output[-_ENDS:].partition("\n")[2]
    raw = [line for line in without_colour(output).splitlines() if line.strip()]
    lines = [line.strip() for line in raw]
    if refusal := next((line for line in lines[:1] if _is_from_the_host(line)), ""):
        return refusal
    reason = _reason(raw, lines, command)
    if _is_bare_assertion(reason) and (test := next(filter(None, map(_failed_test, lines)), "")):
        return f"{test}: {reason.removeprefix('E  ').strip()}"
    return reason


def _is_bare_assertion(line: str) -> bool:
    if not _ASSERTING_WORDS.issuperset(_stable_words(line[:1000].lower(), most=2)):  # the usual, quickly
        return False
    words = _stable_words(line[:1000].lower())
    return bool(words) and _ASSERTING_WORDS.issuperset(words)


def _failed_test(line: str) -> str:
    for mark in _FAILED_TEST:
        if line.startswith(mark):
            return line[len(mark) :].partition(" - ")[0].rpartition("::")[2].strip("_ ")[:100]
    return ""


def _reason(raw: list[str], lines: list[str], command: str) -> str:
    if _TRACEBACK in lines:
        start = len(lines) - 1 - lines[::-1].index(_TRACEBACK)
        depth = raw[start].index("T")
        raised = (line for line in raw[start + 1 :] if not line[depth : depth + 1].isspace())
        if line := next(raised, ""):
            return line.strip()
    if command and shell.only_looks(command):  # all that it printed is a file's, bar its own complaint
        return next(filter(_is_own_complaint, lines), "")
    best = _most_telling(lines)
    if "panicked at" in best and best.endswith(":"):  # Rust gives the message on the next line
        return " ".join(lines[lines.index(best) :][:2])
    if _weight(best) > 1:
        return best
    said = [line for line in lines if not line.startswith("Exit code ")]
    # A short output is itself the message, unless the command may have printed a file.
    return (
        said[-1] if 0 < len(said) <= 2 and _weight(said[-1]) and not shell.may_print_a_file(command) else ""
    )


def _most_telling(lines: list[str]) -> str:
    best, weight = "", -1
    for line in dict.fromkeys(lines):
        if weight == _SURE:
            break
        if (own := _weight(line, weight)) > weight:
            best, weight = line, own
    return best


def _is_from_the_host(line: str) -> bool:
    return any(_cues_in(line.lower(), _FROM_THE_HOST))


def _is_own_complaint(line: str) -> bool:
    speaker, found, _ = line.partition(": ")
    is_program = shell.is_lookup_program(speaker) or speaker.rpartition("/")[2].partition(":")[0] in _SHELLS
    return bool(found) and (is_program or speaker in ("fatal", "error"))


def _weight(line: str, floor: int = -1) -> int:
    """0 for a line that cannot be the reason, 1 for one that might. Up to `floor`, it need not be exact."""
    lower = line[:1000].lower()
    if lower.startswith("e  "):  # pytest's explanation
        return _SURE
    if lower.startswith(_NOT_DIAGNOSES) or " warning:" in lower:
        return 0
    is_bare_name = lower.endswith(("error", "exception")) and lower not in ("error", "exception")
    if (weight := _weight_of_words(line, lower)) <= floor and not is_bare_name:
        return 0
    # "Build failed: config.yml is missing" has more to say.
    if any(len(lower.partition(cue)[2].partition(": ")[2].split()) < 3 for cue in _cues_in(lower, _VERDICTS)):
        return 0
    return weight if len(_stable_words(lower, most=2)) == 2 else 2 * is_bare_name


def _weight_of_words(line: str, lower: str) -> int:
    words = " ".join([word for word in lower.split() if "/" not in word])  # errors.py is no complaint
    if any(_cues_in(words, _DIAGNOSES)):
        return _SURE
    code = line.partition(" ")[0]
    if (
        code[-3:].isdecimal()
        and code[:1].isupper()
        and code.rstrip("0123456789").isupper()
        and code.isalnum()
    ):
        return 3  # a linter's rule, such as F401
    place = lower.partition(" ")[0].rstrip(":").split(":")
    if len(place) > 1 and "." in place[0] and place[1].isdecimal():  # a compiler's or a linter's finding
        return 3
    return 2 if any(_cues_in(words, _COMPLAINTS)) else 1


def _cues_in(text: str, cues: tuple[str, ...]) -> list[str]:
    return [cue for cue in cues if cue in text]


def signature(tool: str, command: str, line: str) -> str:
    """A hash; or HARMLESS; or nothing, for a real failure that cannot be told from others."""
    lower = line.lower()
    if _is_from_the_host(line) or (tool in SHELL_TOOLS and _found_nothing(command, lower)):
        return HARMLESS
    if tool not in SHELL_TOOLS and not tool.startswith("mcp__"):
        return ""  # a missing file or a stale edit is the agent's slip, and alike wherever it happens
    words = _stable_words(lower[:1000], most=30)
    if lower.startswith("command timed out"):  # Claude Code's words, which are the same for any command
        what = _stable_words(shell.essence(command).lower(), most=3)
        words = what and ["timed out", *what]
    return fingerprint(" ".join(words)) if words and not _is_bare_assertion(line) else ""


def _found_nothing(command: str, line: str) -> bool:
    if "command not found" in line:
        return False
    if not line:
        return shell.ends_in_lookup(command)
    speakers = [part.strip() for part in line.split(":")[:3]]
    return "no matches found" in line or (
        "no such file" in line and any(map(shell.is_lookup_program, speakers))
    )


def _stable_words(line: str, most: int = 1000) -> list[str]:
    """Without paths, positions, ids and times."""
    tokens = [token.strip(".:!?-") for token in line.removeprefix("e  ").translate(_SEPARATORS).split()]
    named = "module" in tokens or "package" in tokens
    words: list[str] = []
    for index, token in enumerate(tokens):
        if len(words) == most:
            break
        before = tokens[index - 1] if index else ""
        is_name = before in ("named", "module", "package", "attribute") and named and token[:1] not in "./~"
        is_status = len(token) == 3 and token[0] in "45" and before in ("http", "status", "error", "code")
        if (port := token.rpartition(":")[2]) in _SERVICE_PORTS and before in ("econnrefused", "port", "tcp"):
            words.append(port)
        elif token and (is_status or (is_name and not token.isdecimal()) or _is_stable(token)):
            words.append(token)
    return words


def _is_stable(token: str) -> bool:
    if "/" in token or "\\" in token or token in _VARYING:
        return False
    stem, _, suffix = token.partition(":")[0].rpartition(".")
    if (stem and len(suffix) <= 4) or token.startswith("tmp"):
        return False
    if token.isalpha() or not any(map(str.isdigit, token)):
        return any(map(str.isalpha, token)) and (len(token) < 7 or bool(token.strip("abcdef")))
    # A name or a code such as psycopg2 or TS2345, rather than an id.
    letters = token.rstrip("0123456789")
    digits = len(token) - len(letters)
    is_hex = len(token) >= 6 and not token.strip("0123456789abcdef")
    return letters.isalpha() and digits <= 4 and not is_hex
