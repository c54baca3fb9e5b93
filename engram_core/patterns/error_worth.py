"""Judges which recurring errors and lint rules are worth reading."""

from engram_core.model.pattern import Pattern, Tally
from engram_core.patterns import demands, remedies
from engram_core.store import tallies
from engram_core.store.connection import Connection
from engram_core.text.output_lines import after_position
from engram_core.text.regexes import regex

_OFTEN = 3  # sessions
_SMALL_PROJECT = 20  # sessions with edits; below that, two sessions are often too

_CI_REPORTS = ("gh pr checks", "gh run ")
# Any developer knows what to do about these in git, so they are no news even with a remedy.
_EVERYDAY_IN_GIT = (
    "[rejected]", "failed to push", "non-fast-forward", "no upstream branch", "divergent branches",
    "conflict", "could not apply", "nothing to commit", "would be overwritten", "unstaged changes",
)  # fmt: skip
# The ordinary course of work, and slips that teach nothing.
_ROUTINE_PHRASES = (
    *_EVERYDAY_IN_GIT, "pathspec", "ambiguous argument", "no such file", "directory not found",
    "syntax error", "syntaxerror", "parse error", "already exists", "unmatched", "no pull requests found",
    "not found (http 404)",
)  # fmt: skip
# A line of only these says that something failed, and not why: "Validation Error", "Found 2 errors."
_EMPTY_WORD = regex(
    r"(?:argument|check|error|failure|file|issue|param(?:eter)?|problem|suite|task|test|warning)s?|an?|bad"
    r"|build|call|checked|code|command|elifecycle|err|execution|exit(?:ed)?|fail(?:ed)?|fatal|found|in|input"
    r"|internal|invalid|mcp|npm|occurred|passed|request|s|server|skipped|source|status|tool|total|unexpected"
    r"|unknown|validation|with"
)
_WORD = regex(r"[^\W\d]+")


def fold(db: Connection, project: str, errors: list[Pattern]) -> None:
    """Folds each error that knowing of would spare nobody the next time."""
    is_small_project = tallies.get(db, project, "editing").sessions < _SMALL_PROJECT
    rules = [error for error in errors if error.rule and not demands.is_of_unfinished_code(error.rule)]
    most_sessions = max((rule.count for rule in rules), default=0)
    for error in errors:
        is_often = error.count >= _OFTEN or is_small_project
        if error.rule:
            error.folded = not (error.hint or (is_often and _teaches(error, most_sessions)))
        else:
            error.folded = not _is_worth_reading(db, error, is_often)


def _teaches(error: Pattern, most_sessions: int) -> bool:
    """An everyday rule is news only as the one that fails most."""
    if demands.is_of_unfinished_code(error.rule) or not error.demand:
        return False
    return error.count == most_sessions or not demands.is_everyday(error.rule)


def _is_worth_reading(db: Connection, error: Pattern, is_often: bool) -> bool:
    def tally(kind: str) -> Tally:
        return tallies.get(db, error.project, kind, error.source)

    title = error.title.lower()
    if remedies.is_git(error.subject) and any(phrase in title for phrase in _EVERYDAY_IN_GIT):
        return False
    if error.hint:
        return True
    if error.cause in ("program", "flag"):
        return is_often
    if error.cause == "compile":
        return False
    if error.cause == "test":
        return tally("flaky").sessions > 1 or tally("broken").sessions >= _OFTEN

    if all(_EMPTY_WORD.fullmatch(word) for word in _WORD.findall(title)):
        return False
    if error.subject.startswith("mcp__"):
        return True
    if error.subject.startswith(_CI_REPORTS):
        return False  # it has only passed on that some job failed
    if tally("edited").times * 2 > error.out_of:
        return False  # a fault in the code that was being written
    if error.cause == "trap":
        return True
    if after_position(error.title):
        return False  # a line of some test's log, or a compiler's
    return error.count >= _OFTEN and not any(phrase in title for phrase in _ROUTINE_PHRASES)
