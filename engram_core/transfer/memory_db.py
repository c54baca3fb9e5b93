"""Finds the memories and handoffs in claude-engram's `memory.db`."""

from datetime import UTC, datetime
from pathlib import Path

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.store import claude_engram
from engram_core.store.claude_engram import Row
from engram_core.text.strings import clip
from engram_core.transfer.foreign import EARLIEST_TIME, ForeignMemory

_SQLITE_SIGNATURE = b"SQLite format 3\0"
_HANDOFF_PREFIX = "handoff_"  # of a topic; the project's slug follows
_LONGEST_QUOTED_TIME = 40


def is_database(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(len(_SQLITE_SIGNATURE)) == _SQLITE_SIGNATURE


def memories_in(path: Path) -> list[ForeignMemory]:
    """Returns all of them. Raises Invalid if any row is unfit."""
    return [_memory_in(row, path) for row in claude_engram.rows(path)]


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
        kind="decision" if is_decision else "fact",
        topic="" if is_decision else topic,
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
