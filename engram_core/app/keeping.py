"""The user's choice of whether the conversation is kept. It needs no packages, so it answers at once."""

from engram_core.app.core import Core
from engram_core.errors import Invalid
from engram_core.settings import variable

_KEY = "keep_conversation"


def choice(core: Core) -> bool | None:
    """Returns whether the user has chosen to keep it, or None if they have not said."""
    settings = core.settings
    has_chosen = settings.file.values.get(_KEY) is not None or variable(_KEY) in settings.variables
    return settings.keep_conversation if has_chosen else None


def choose(core: Core, keep: bool) -> None:
    """Stores the choice. It erases nothing that is kept already."""
    settings = core.settings
    if variable(_KEY) in settings.variables and settings.keep_conversation != keep:
        raise Invalid(f"{variable(_KEY)} says the opposite", "unset it first")
    settings.file.write({**settings.file.values, _KEY: keep})
    core.reread_settings()
