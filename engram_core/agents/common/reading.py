"""What every reader of transcripts needs, whether it replays or not."""

from pathlib import Path
from stat import S_ISREG

from engram_core.agents.common.protocol import MISSING, Stamp
from engram_core.model.transcript import Record, ToolCall, ToolResult


def file_stamp(path: Path) -> Stamp:
    """Returns the size and the modification time of a regular file, and `MISSING` for anything else."""
    try:
        status = path.stat()
    except OSError:
        return MISSING
    if not S_ISREG(status.st_mode):
        return MISSING
    return Stamp(revision=status.st_size, changed_at=status.st_mtime)


def mark_as_subagents(record: Record) -> None:
    """Marks a subagent's record, and keeps only its tool calls and results: its "user" is the main agent."""
    record.subagent = True
    record.items = [item for item in record.items if isinstance(item, (ToolCall, ToolResult))]
