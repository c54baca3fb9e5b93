"""The range of each field in what comes from an export or from another device."""

from typing import Any

from engram_core import limits

_TIMES = ("time", "edited_at", "as_of", "created_at", "first_at", "last_at", "snapshot_at")


def check_ranges(fields: dict[str, Any]) -> None:
    """Of what comes from outside. The ValueError names the field."""
    for name, value in fields.items():
        if isinstance(value, (int, float)) and not 0 <= value < (10**11 if name in _TIMES else 2**53):
            raise ValueError(f"its {name} is out of range")
        if isinstance(value, str) and len(value) > 2 * limits.MEMORY:  # redaction can lengthen a text
            raise ValueError(f"its {name} is over the limit of {limits.MEMORY:,} characters")
