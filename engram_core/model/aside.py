"""An aside is one of Engram's own commands and the agent's answer to it. Neither is part of the work."""

from engram_core.model.transcript import HUMAN_VOICES, Mark, Record, Speech

_ASIDE_BEGINS = Mark("aside")


def is_in_aside(record: Record, was_in_aside: bool) -> bool:
    """Returns whether a record is in an aside, given whether the one before it was.

    An aside lasts from its mark until the human next speaks.
    """
    if any(isinstance(item, Speech) and item.voice in HUMAN_VOICES for item in record.items):
        return False
    return was_in_aside or _ASIDE_BEGINS in record.items
