"""Large histories from real transcripts, copied with fresh session, record, message and tool ids."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

# The last six characters of each id become the copy's number, so lengths stay and references still meet.
_ID = re.compile(
    rb"(\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{6})[0-9a-f]{6}\b|(\b(?:msg|toolu|req)_\w{8,})\w{6}\b"
)
_GAP = b"\0"  # never in JSON


def _with_gaps(content: bytes) -> bytes:
    return _ID.sub(lambda found: (found[1] or found[2]) + _GAP, content)


def _copies(source: Path) -> Iterator[tuple[int, str, bytes]]:
    """Without end: the copy's number, and a file's path and content."""
    files = [
        (_with_gaps(path.relative_to(source).as_posix().encode()), _with_gaps(path.read_bytes()))
        for path in sorted(source.rglob("*.jsonl"))
    ]
    for copy in count():
        number = b"%06x" % copy
        for name, content in files:
            yield copy, name.replace(_GAP, number).decode(), content.replace(_GAP, number)


def write_history(source: Path, folder: Path, least_bytes: float) -> int:
    """Whole copies, until there are enough. Returns their size."""
    written, last = 0, 0
    for copy, name, content in _copies(source):
        if copy != last and written >= least_bytes:
            break
        path, last = folder / str(copy) / name, copy
        if (
            not _ID.search(path.stem.encode())
            and "subagents" not in name
            and not path.stem.startswith("agent-")
        ):
            path = path.with_stem(f"{path.stem}-{copy}")  # a session's id is its file's name
        path.parent.mkdir(parents=True, exist_ok=True)
        written += path.write_bytes(content)
    return written


def write_one_transcript(source: Path, path: Path, least_bytes: float) -> None:
    """The main sessions' lines end to end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for _, name, content in _copies(source):
            for line in content.splitlines() if "agent-" not in name else ():
                file.write(line + b"\n")
                if file.tell() >= least_bytes:
                    return
