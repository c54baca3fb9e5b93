"""Weighs how likely a line of a failed command's output is to say what went wrong.

Hooks import this, so it does without `re`.
"""

from engram_core.text.output_lines import after_position
from engram_core.text.stable_words import LONGEST_LINE, stable_words

IRRELEVANT = 0
POSSIBLE = 1  # nothing speaks for it or against it
COMPLAINT = 2  # "cannot reach the server"
FINDING = 3  # a compiler's or a linter's: "cart.go:12:3: declared and not used"
DIAGNOSIS = 4  # "error: mismatched types"

_DIAGNOSIS_PHRASES = (
    "error:", "error[", "error ts", "error cs", "exception:", "fatal:", "panic:", "panicked at", "undefined:",
    "command not found", "no such file", "permission denied", "segmentation fault", "unknown flag",
    "illegal option", "invalid option", "unrecognized option", "flag provided but not defined",
)  # fmt: skip
_COMPLAINT_PHRASES = (
    "error", "exception", "fatal", "fail", "not found", "no such", "denied", "cannot", "can't", "could not",
    "couldn't", "unable to", "does not exist", "invalid", "timed out", "refused", "undefined", "err!",
    "already in use", "already exists", "missing", "unknown", "unexpected", "conflict", "rejected",
    "not defined",
)  # fmt: skip
# A verdict only repeats that something failed.
_VERDICT_PHRASES = (
    "exit code", "exit status", "exited with", "] error ", "task failed", "elifecycle", "npm err! code",
    "npm error code", "complete log of", "aborting due to", "could not compile", "build failed",
    "[setup failed]", "failed to push some refs", "command failed", "tests failed", "test failed, to rerun",
    " failed, ", " failed in ", "during collection", "error collecting", "error at setup of",
    "while importing test module", "lifecycle script", "failed to compile",
)  # fmt: skip
# How warnings, advice, stack frames, quoted source, passed tests and headings start.
_IRRELEVANT_STARTS = (
    "warning", "warn ", "npm warn", "hint:", "note:", "help:", "at ", 'file "', "raise ", "throw ", "except ",
    "assert ", "return ", "if ", "def ", "ok ", "pass ", "passed", "✓", "#", "//", "> ", "$ ", "===", "___",
    "found ",
)  # fmt: skip
_FEWEST_EXPLAINING_WORDS = 3  # after a verdict
_FEWEST_STABLE_WORDS = 2


def heaviest(lines: list[str]) -> str:
    """Returns the first of the lines that weigh the most."""
    best_line = ""
    best_weight = -1
    for line in dict.fromkeys(lines):
        weight = weigh(line, to_beat=best_weight)
        if weight == DIAGNOSIS:
            return line
        if weight > best_weight:
            best_line = line
            best_weight = weight
    return best_line


def weigh(line: str, to_beat: int = -1) -> int:
    """Returns the line's weight. To save time, one that cannot exceed `to_beat` may count as IRRELEVANT."""
    lowered = line[:LONGEST_LINE].lower()
    if lowered.startswith("e  "):  # pytest's explanation
        return DIAGNOSIS
    if lowered.startswith(_IRRELEVANT_STARTS) or " warning:" in lowered:
        return IRRELEVANT

    weight = _weight_of_wording(line, lowered)
    # An exception without a message, such as "KeyError", says enough in one word.
    names_an_exception = lowered.endswith(("error", "exception")) and lowered not in ("error", "exception")
    if weight <= to_beat and not names_an_exception:
        return IRRELEVANT
    if _is_bare_verdict(lowered):
        return IRRELEVANT
    if len(stable_words(lowered, most=_FEWEST_STABLE_WORDS)) == _FEWEST_STABLE_WORDS:
        return weight
    return COMPLAINT if names_an_exception else IRRELEVANT


def _weight_of_wording(line: str, lowered: str) -> int:
    # Paths are left out, since src/errors.py is no complaint.
    prose = " ".join([word for word in lowered.split() if "/" not in word])
    for phrase in _DIAGNOSIS_PHRASES:
        if phrase in prose:
            return DIAGNOSIS
    if _starts_with_lint_rule(line) or after_position(lowered):
        return FINDING
    for phrase in _COMPLAINT_PHRASES:
        if phrase in prose:
            return COMPLAINT
    return POSSIBLE


def _starts_with_lint_rule(line: str) -> bool:
    """Returns whether the first word is a code such as F401."""
    code = line.partition(" ")[0]
    if not code[-3:].isdecimal() or not code.isalnum():
        return False
    return code[0].isupper() and code.rstrip("0123456789").isupper()


def _is_bare_verdict(lowered: str) -> bool:
    """Returns true for "build failed", but not for "build failed: config.yml is missing"."""
    for phrase in _VERDICT_PHRASES:
        if phrase in lowered:
            after_verdict = lowered.partition(phrase)[2]
            explanation = after_verdict.partition(": ")[2]
            if len(explanation.split()) < _FEWEST_EXPLAINING_WORDS:
                return True
    return False
