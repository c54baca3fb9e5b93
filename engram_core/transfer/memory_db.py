"""Finds the memories and handoffs in claude-engram's `memory.db`."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.redaction.redactor import Redactor
from engram_core.store import claude_engram
from engram_core.store.claude_engram import Row
from engram_core.store.foreign_database import ForeignDatabase
from engram_core.text.strings import clip
from engram_core.transfer.foreign import EARLIEST_TIME, ForeignMemory

_HANDOFF_PREFIX = "handoff_"  # of a topic; the project's slug follows
_LONGEST_QUOTED_TIME = 40
_END = "\n\ue000"  # put after a text, to see whether a private passage is still open there


def memories_in(database: ForeignDatabase) -> list[ForeignMemory]:
    """Returns all of them. Raises Invalid if any row is unfit."""
    found = [_memory_in(row, database.path) for row in claude_engram.rows(database)]
    return _without_spanning_passages(found)


def _without_spanning_passages(found: list[ForeignMemory]) -> list[ForeignMemory]:
    """Cuts what a private passage or a key hides beyond its own field: up to the row that closes it.

    One that no row closes ends with its row, as rows are written one by one.
    """
    safe = list(found)
    closing_rows = [index for index, row in enumerate(found) if "</" in row.text or "-----END" in row.text]
    position = 0
    while position < len(found):
        row = found[position]
        opening = f"{row.topic}\n{row.text}"
        if _is_left_open(row.topic):
            safe[position] = replace(row, text=_after(row.topic, row.text))
        closing = None
        if _is_left_open(opening):
            later = (index for index in closing_rows if index > position)
            closing = next((index for index in later if not _is_left_open(opening + found[index].text)), None)
        if closing is None:
            position += 1
            continue
        for hidden in range(position + 1, closing):
            safe[hidden] = replace(found[hidden], text="")
        rest = _after(opening, found[closing].text)
        safe[closing] = replace(found[closing], text=rest, topic="", context="")
        position = closing + 1
    return safe


def _is_left_open(text: str) -> bool:
    if "<" not in text and "-----BEGIN" not in text:
        return False
    return not Redactor()(text + _END).endswith(_END)


def _after(opening: str, text: str) -> str:
    """Returns what is left of a text when it is redacted as the sequel of `opening`."""
    redact = Redactor()
    whole = redact(f"{opening}\n{text}")
    start = os.path.commonprefix([whole, redact(opening)])  # noqa: RUF071 - texts
    return whole.removeprefix(start)


def _memory_in(row: Row, path: Path) -> ForeignMemory:
    topic = row.topic or ""
    text = row.content or ""
    is_decision = row.table == "facts"
    limits.check(f"{_name_of(row, path)}: the memory", text, limits.MEMORY)
    return ForeignMemory(
        source=f"{row.table} {topic} {text}",
        text=text,
        origin="claude-engram",
        time=max(_time_of(row, path), EARLIEST_TIME),
        slug=_slug_of(row),
        arose_in=row.project or _slug_of(row),
        kind="decision" if is_decision else "fact",
        topic="" if is_decision else topic,
        context="" if is_decision else Redactor()(topic),
        strength=max(row.exposure_count or 1, 1),
        is_handoff=topic.startswith(_HANDOFF_PREFIX),
        branch=row.branch or "",
    )


def _name_of(row: Row, path: Path) -> str:
    return f"{path}, {row.table} row {row.id}"


def _time_of(row: Row, path: Path) -> float:
    if not row.created_at:
        return path.stat().st_mtime
    try:
        return datetime.fromisoformat(row.created_at).replace(tzinfo=UTC).timestamp()
    except ValueError:
        cause = f"{_name_of(row, path)}: {clip(row.created_at, _LONGEST_QUOTED_TIME)!r} is not a time"
        raise Invalid(cause, "correct that row") from None


def _slug_of(row: Row) -> str:
    """Returns the slug of the row's project, or "" for a global memory."""
    if row.topic and row.topic.startswith(_HANDOFF_PREFIX):
        return row.project or row.topic.removeprefix(_HANDOFF_PREFIX)
    if row.is_durable:
        return ""
    return row.project or ""
