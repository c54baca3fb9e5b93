"""Detects errors that came back in another session: what fixed each, and its hint."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from engram_core.model.pattern import Fix, Pattern, Tally
from engram_core.model.session import Step
from engram_core.patterns import demands, error_worth, naming, renaming
from engram_core.patterns.naming import Named
from engram_core.patterns.observation import FixKey
from engram_core.store import sightings, step_log, tallies
from engram_core.store.connection import Connection
from engram_core.text import causes, hint_wording, shell
from engram_core.text.regexes import regex

_MOST_ERRORS = 50
_MOST_FIXES = 5
_FIXES_READ = 30  # more than are kept, as several may turn out to be one
_MOST_REMEDIES_IN_A_HINT = 2
_MOST_EXAMPLES = 10  # sessions in which a lint rule's own message is looked for
_WEIGHT_WITH_A_HINT = 4
_WEIGHT_OF_A_TRAP = 3

# What differs between two runs of one remedy: a quoted message, or a number such as a pull request's.
_PARTICULAR = regex(r"""(?<= )(?:"[^"]*"|'[^']*'|\d+)(?= |$)""")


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
        detected.append(pattern)
    error_worth.fold(db, project, detected)
    return detected


def _error_pattern(db: Connection, project: str, signature: str, key: str) -> Pattern:
    seen = sightings.occurrences(db, project, "error", [signature])
    example = sightings.latest_step(db, project, "error", signature)
    error = _error_in(example, signature)
    times_passed = tallies.get(db, project, "passed", signature).times
    remedies = tallies.commonest_fixes(db, project, signature, _MOST_FIXES, kind="remedy")
    is_rule = error.kind == "lint" or (error.kind == "compile" and error.name in demands.COMPILERS_RULES)
    if is_rule:  # which files broke a rule says nothing about the next time
        messages = _messages_of_rule(db, project, error)
        demand = demands.of_rule(error.name, messages)
        title = causes.line_for_rules({error.name: demand})
        fixes = _as_fixes(remedies)
        distinct_fixes = _merged(fixes, times_passed)
    else:
        messages = []
        demand = ""
        title = naming.line_of(example)
        as_typed = _as_fixes(tallies.commonest_fixes(db, project, signature, _FIXES_READ))
        fixes = as_typed[:_MOST_FIXES]
        distinct_fixes = _merged(_with_general_forms(as_typed, _as_fixes(remedies)), times_passed)

    hint = _hint(db, project, remedies, times_passed)
    if hint:  # beside a known remedy, what was seldom done is chance
        distinct_fixes = [fix for fix in distinct_fixes if fix.times * 2 > times_passed]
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
        distinct_fixes=distinct_fixes,
        rule=error.name if is_rule else "",
        demand=demand,
        message=messages[0] if messages else "",
    )


def _error_in(step: Step, signature: str) -> Named:
    for error in naming.errors_of(step):
        if error.signature == signature:
            return error
    return Named(signature, "other")


def _messages_of_rule(db: Connection, project: str, rule: Named) -> list[str]:
    """Returns the rule's messages, the latest first. A step has that only of the first rule that it broke."""
    messages = []
    for session, sighting in sightings.latest(db, project, "error", rule.signature, _MOST_EXAMPLES):
        line = naming.line_of(step_log.one(db, session, sighting.seq))
        messages.append(line if rule.kind == "compile" else causes.rules_in(line).get(rule.name, ""))
    return [message for message in messages if message]


def _with_general_forms(fixes: list[Fix], remedies: list[Fix]) -> list[Fix]:
    """Puts how the command was changed in place of each whole command that was run instead."""
    changes = [remedy for remedy in remedies if remedy.action != "run"]
    if not changes:
        return fixes
    return changes + [fix for fix in fixes if fix.action != "instead"]


def _merged(fixes: list[Fix], times_passed: int) -> list[Fix]:
    """Makes one of the commands that differ only in particulars. The commonest fix comes first."""
    alike = defaultdict(list)
    for fix in fixes:
        alike[fix.action, _PARTICULAR.sub("…", fix.target)].append(fix)
    merged = []
    for (action, general_form), same in alike.items():
        times = min(sum(fix.times for fix in same), times_passed)
        merged.append(Fix(action, general_form, times) if len(same) > 1 else same[0])
    return sorted(merged, key=lambda fix: -fix.times)[:_MOST_FIXES]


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
