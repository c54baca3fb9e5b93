"""Detects errors that came back in another session: what fixed each, its hint, and whether it is shown."""

from collections.abc import Mapping
from dataclasses import replace

from engram_core.model.pattern import Fix, Pattern, Tally
from engram_core.model.session import Step
from engram_core.patterns import naming, renaming
from engram_core.patterns.naming import Named
from engram_core.patterns.observation import FixKey
from engram_core.store import sightings, step_log, tallies
from engram_core.store.connection import Connection
from engram_core.text import causes, hint_wording, shell
from engram_core.text.output_lines import after_position

_MOST_ERRORS = 50
_MOST_FIXES = 5
_MOST_REMEDIES_IN_A_HINT = 2
_MOST_EXAMPLES = 10  # sessions in which a lint rule's own message is looked for
_MOST_LINT_RULES_SHOWN = 5
_OFTEN = 3  # sessions
_SMALL_PROJECT = 20  # sessions with edits; below that, two sessions are often too
_WEIGHT_WITH_A_HINT = 4
_WEIGHT_OF_A_TRAP = 3

# These rules only say that the code was not finished yet, as a compiler does.
_RULES_OF_UNFINISHED_CODE = (
    "F821", "no-undef", "undefined-variable", "name-defined", "attr-defined", "call-arg",
    "unresolved-reference", "unresolved-attribute", "reportUndefinedVariable",
)  # fmt: skip
_CI_REPORTS = ("gh pr checks", "gh run ")
# The ordinary course of work, and slips that teach nothing.
_ROUTINE_PHRASES = (
    "conflict", "could not apply", "nothing to commit", "pathspec", "ambiguous argument", "no such file",
    "directory not found", "syntax error", "syntaxerror", "parse error", "already exists", "unmatched",
    "would be overwritten", "unstaged changes", "no pull requests found", "not found (http 404)",
)  # fmt: skip


def detect(db: Connection, project: str, previous: Mapping[str, Pattern]) -> list[Pattern]:
    """Returns the recurring errors that were seen last. `previous` has the last detection's, by key."""
    changed = set()
    for kind in ("error", "passed", "broken"):
        changed |= tallies.fresh_keys(db, project, kind)
    keys = renaming.keys_by_signature(db, project, previous)
    recurring = tallies.latest_repeated(db, project, "error", _MOST_ERRORS)
    inherited = {keys[tally.key] for tally in recurring if keys.get(tally.key, tally.key) != tally.key}

    detected = []
    for tally in recurring:
        signature = tally.key
        if signature in inherited:
            continue  # what is left of it are the sessions that could not be read again
        key = keys.get(signature, signature)
        known = previous.get(key)
        if known and known.source == signature and signature not in changed:
            pattern = replace(known)
        else:
            pattern = _error_pattern(db, project, signature, key)
        pattern.folded = not _is_worth_reading(db, pattern)
        detected.append(pattern)
    _fold_lesser_lint_rules(detected)
    return detected


def _error_pattern(db: Connection, project: str, signature: str, key: str) -> Pattern:
    seen = sightings.occurrences(db, project, "error", [signature])
    example = sightings.latest_step(db, project, "error", signature)
    error = _error_in(example, signature)
    times_passed = tallies.get(db, project, "passed", signature).times
    remedies = tallies.commonest_fixes(db, project, signature, _MOST_FIXES, kind="remedy")
    if error.kind == "lint":  # which files broke a rule says nothing about the next time
        title = causes.line_for_rules({error.name: _message_of_rule(db, project, error)})
        fixes = _as_fixes(remedies)
    else:
        title = naming.line_of(example)
        fixes = _as_fixes(tallies.commonest_fixes(db, project, signature, _MOST_FIXES))

    hint = _hint(db, project, remedies, times_passed)
    weight = _WEIGHT_OF_A_TRAP if error.kind in ("trap", "program", "flag") else 1
    return Pattern(
        project=project,
        kind="error",
        key=key,
        title=title,
        count=seen.sessions,
        first=seen.first,
        last=seen.last,
        sessions=seen.newest_sessions,
        files=[fix.target for fix in fixes if fix.action == "edit"],
        subject=shell.essence(example.target) or example.target or example.tool,
        source=signature,
        fixes=fixes,
        out_of=times_passed,
        hint=hint,
        weight=_WEIGHT_WITH_A_HINT if hint else weight,
        cause=error.kind,
    )


def _error_in(step: Step, signature: str) -> Named:
    for error in naming.errors_of(step):
        if error.signature == signature:
            return error
    return Named(signature, "other")


def _message_of_rule(db: Connection, project: str, rule: Named) -> str:
    """Returns the rule's latest message. A step has that only of the first rule that it broke."""
    for session, sighting in sightings.latest(db, project, "error", rule.signature, _MOST_EXAMPLES):
        step = step_log.one(db, session, sighting.seq)
        if message := causes.rules_in(naming.line_of(step)).get(rule.name):
            return message
    return ""


def _as_fixes(counted: list[Tally]) -> list[Fix]:
    fixes = []
    for tally in counted:
        key = FixKey.decode(tally.key)
        fixes.append(Fix(action=key.action, target=key.target, times=tally.times))
    return fixes


def _hint(db: Connection, project: str, remedies: list[Tally], times_passed: int) -> str:
    """Returns a hint if a remedy came before most of the successes, in two sessions or evidently."""
    if not remedies or remedies[0].times * 2 <= times_passed:
        return ""
    times = remedies[0].times
    commonest = []
    for remedy in remedies:
        is_proven = remedy.sessions > 1 or tallies.get(db, project, "evident", remedy.key).times > 0
        if remedy.times == times and is_proven:
            commonest.append(remedy)
    if not 0 < len(commonest) <= _MOST_REMEDIES_IN_A_HINT:
        return ""
    return hint_wording.hint([(fix.action, fix.target) for fix in _as_fixes(commonest)], times, times_passed)


def _is_worth_reading(db: Connection, pattern: Pattern) -> bool:
    """Returns whether knowing of the error can spare anyone the next time."""

    def tally(kind: str, key: str = pattern.source) -> Tally:
        return tallies.get(db, pattern.project, kind, key)

    if pattern.hint or pattern.cause in ("program", "flag"):
        return True
    if pattern.cause == "compile":
        return False
    if pattern.cause == "test":
        return tally("flaky").sessions > 1 or tally("broken").sessions >= _OFTEN
    if pattern.cause == "lint":
        is_often = pattern.count >= _OFTEN or tally("editing", "").sessions < _SMALL_PROJECT
        rules = causes.rules_in(pattern.title)
        return is_often and rules.keys().isdisjoint(_RULES_OF_UNFINISHED_CODE)

    if pattern.subject.startswith("mcp__"):
        return True
    if pattern.subject.startswith(_CI_REPORTS):
        return False  # it has only passed on that some job failed
    if tally("edited").times * 2 > pattern.out_of:
        return False  # a fault in the code that was being written
    if pattern.cause == "trap":
        return True
    if after_position(pattern.title):
        return False  # a line of some test's log, or a compiler's
    title = pattern.title.lower()
    return pattern.count >= _OFTEN and not any(phrase in title for phrase in _ROUTINE_PHRASES)


def _fold_lesser_lint_rules(detected: list[Pattern]) -> None:
    rules = [pattern for pattern in detected if pattern.cause == "lint" and not pattern.folded]
    rules.sort(key=lambda pattern: (-pattern.count * pattern.weight, -pattern.last))
    for pattern in rules[_MOST_LINT_RULES_SHOWN:]:
        pattern.folded = True
