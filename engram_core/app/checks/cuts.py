"""Checks for text that an older release's `forget` cut out by mistake."""

from engram_core.app.checks.check import Check
from engram_core.app.core import Core
from engram_core.app.uncut import has_wrong_cuts


def check_cuts(core: Core) -> list[Check]:
    if not has_wrong_cuts(core):
        return []
    detail = (
        "an earlier release's `forget` cut text out of unrelated sessions;"
        f" `{core.command} doctor --fix` restores it from their transcripts"
    )
    return [Check("forget", "warning", detail)]
