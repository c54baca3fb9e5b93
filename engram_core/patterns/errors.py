"""Detects errors that came back in another session, with what was done before their command passed."""

from collections.abc import Iterator, Mapping

from engram_core.model.pattern import Fix, Pattern
from engram_core.patterns.observation import FixKey
from engram_core.store import sightings, tallies
from engram_core.store.connection import Connection
from engram_core.text import shell
from engram_core.text.strings import clip, counted, defang, one_line

_MOST_ERRORS = 50
_MOST_FIXES = 5
_MOST_FIXES_IN_A_HINT = 2
_MOST_FIXES_SEEN_ONCE = 3  # among more, any one may have been the fix


def detect(db: Connection, project: str, previous: Mapping[str, Pattern]) -> Iterator[Pattern]:
    """Yields the recurring errors that were seen last. `previous` has the last detection's, by key."""
    changed = tallies.fresh_keys(db, project, "error") | tallies.fresh_keys(db, project, "passed")
    for tally in tallies.latest_repeated(db, project, "error", _MOST_ERRORS):
        if tally.key in previous and tally.key not in changed:
            yield previous[tally.key]
        else:
            yield _error_pattern(db, project, signature=tally.key)


def _error_pattern(db: Connection, project: str, signature: str) -> Pattern:
    seen = sightings.occurrences(db, project, "error", [signature])
    example = sightings.latest_step(db, project, "error", signature)
    fixes = _commonest_fixes(db, project, signature)
    times_passed = tallies.get(db, project, "passed", signature).times
    return Pattern(
        project=project,
        kind="error",
        key=signature,
        title=example.error,
        count=seen.sessions,
        first=seen.first,
        last=seen.last,
        sessions=seen.newest_sessions,
        files=[fix.target for fix in fixes if fix.action == "edit"],
        subject=shell.essence(example.target) or example.target or example.tool,
        fixes=fixes,
        out_of=times_passed,
        hint=_hint(fixes, times_passed),
    )


def _commonest_fixes(db: Connection, project: str, signature: str) -> list[Fix]:
    fixes = []
    for tally in tallies.commonest_fixes(db, project, signature, _MOST_FIXES):
        key = FixKey.decode(tally.key)
        fixes.append(Fix(action=key.action, target=key.target, times=tally.times))
    return fixes


def _hint(fixes: list[Fix], times_passed: int) -> str:
    """Returns a hint if the commonest fixes came before most of the successes and stand out, or else ""."""
    if not fixes:
        return ""
    most_times = fixes[0].times
    if most_times * 2 <= times_passed:
        return ""
    commonest = [fix for fix in fixes if fix.times == most_times]
    if most_times == 1 and len(commonest) > _MOST_FIXES_SEEN_ONCE:
        return ""
    actions = " and ".join(fix.told(_as_code) for fix in commonest[:_MOST_FIXES_IN_A_HINT])
    hint = f"it passed after {actions} ({most_times} of {counted(times_passed, 'time')})"
    return defang(one_line(hint))


def _as_code(text: str) -> str:
    return f"`{clip(text, 90)}`"
