"""Words a fix, and a hint about it. Hooks import this."""

from __future__ import annotations

from engram_core.text.strings import clip, counted, defang, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_LONGEST_TARGET = 90
_WORDING_BY_ACTION = {
    "run": "running {}",
    "edit": "editing {}",
    "instead": "running {} instead",
    "without": "leaving out {}",
    "replace": "using {} in place of that flag",
}


def told(action: str, quoted_target: str) -> str:
    return _WORDING_BY_ACTION[action].format(quoted_target)


def hint(remedies: Iterable[tuple[str, str]], times: int, times_passed: int) -> str:
    """Each remedy is an action and its target."""
    actions = [told(action, f"`{clip(target, _LONGEST_TARGET)}`") for action, target in remedies]
    text = f"it passed after {' and '.join(actions)} ({times} of {counted(times_passed, 'time')})"
    return defang(one_line(text))
