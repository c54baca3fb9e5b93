"""The error with which an import refuses a file."""

from pathlib import Path

from engram_core.errors import Invalid
from engram_core.text.strings import clip

_LONGEST_CAUSE = 200  # it may quote the file


def refusal(file: Path, line: int, cause: str, remedy: str = "") -> Invalid:
    """Returns an error that names the line, and says that nothing has changed."""
    remedy = remedy or "correct that line, or export again"
    return Invalid(f"{file}, line {line}: {clip(cause, _LONGEST_CAUSE)}", f"{remedy}. Nothing was imported.")
