"""Refuses work while Engram is switched off."""

from engram_core.app.core import Core
from engram_core.errors import SwitchedOff


def require_on(core: Core) -> None:
    if core.settings.off:
        raise SwitchedOff("Engram is off", "run `engram config set off false`, or unset ENGRAM_OFF")
