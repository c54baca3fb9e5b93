"""Errors that came back in another session, with what preceded their passing."""

from collections.abc import Iterator, Mapping

from engram_core.model.pattern import Fix, Pattern
from engram_core.store import sightings, step_log
from engram_core.store.connection import Connection
from engram_core.text import shell
from engram_core.text.strings import clip, counted, defang, one_line

_MOST_ERRORS = 50
_MOST_FIXES = 5
_MOST_IN_A_HINT = 2


def recurring_errors(db: Connection, project: str, known: Mapping[str, Pattern]) -> Iterator[Pattern]:
    """The most recently seen. `known` has the earlier results by key."""
    changed = {key for kind in ("error", "passed") for key in sightings.fresh_keys(db, project, kind)}
    for tally in sightings.latest_repeated(db, project, "error", _MOST_ERRORS):
        if tally.key in known and tally.key not in changed:
            yield known[tally.key]
            continue
        seen = sightings.where_seen(db, project, "error", [tally.key])
        example = step_log.one(db, *sightings.last_step(db, project, "error", tally.key))
        fixes = []
        for fix in sightings.most_often_under(db, project, "fix", tally.key, _MOST_FIXES):
            _, action, target = fix.key.split("\n", 2)
            fixes.append(Fix(action, target, fix.times))
        passed = sightings.tally(db, project, "passed", tally.key).times
        yield Pattern(
            project, "error", tally.key, example.error, *seen,
            files=[fix.target for fix in fixes if fix.action == "edit"],
            subject=shell.essence(example.target) or example.target or example.tool,
            fixes=fixes,
            out_of=passed,
            hint=_hint(fixes, passed),
        )  # fmt: skip


def _hint(fixes: list[Fix], passed: int) -> str:
    """Only what preceded most of the successes, and stands out from the rest."""
    leading = [fix for fix in fixes if fix.times == fixes[0].times and fix.times * 2 > passed]
    if not leading or (len(leading) > 3 and leading[0].times == 1):
        return ""
    done = " and ".join(fix.told(lambda text: f"`{clip(text, 90)}`") for fix in leading[:_MOST_IN_A_HINT])
    return defang(one_line(f"it passed after {done} ({leading[0].times} of {counted(passed, 'time')})"))
