"""Makes large histories from real transcripts, copied with fresh session, record, message and tool ids."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

# The last six characters of each id become the copy's number, so lengths stay and references still meet.
_ID = re.compile(
    rb"(\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{6})[0-9a-f]{6}\b|(\b(?:msg|toolu|req)_\w{8,})\w{6}\b"
)
_GAP = b"\0"  # marks where the number goes; it is never in JSON


class _File(NamedTuple):
    name: str  # its path inside the history
    content: bytes


def write_history(source: Path, folder: Path, least_bytes: float) -> int:
    """Writes whole copies until there are enough, and returns their size."""
    written = 0
    for number, files in enumerate(_endless_copies(source)):
        for file in files:
            path = folder / str(number) / file.name
            if _needs_a_new_name(file):
                path = path.with_stem(f"{path.stem}-{number}")
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_bytes(file.content)
        if written >= least_bytes:
            break
    return written


def write_one_transcript(source: Path, path: Path, least_bytes: float) -> None:
    """Writes the main sessions' lines end to end, until there are enough."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as transcript:
        for line in _endless_main_lines(source):
            transcript.write(line + b"\n")
            if transcript.tell() >= least_bytes:
                return


def _needs_a_new_name(file: _File) -> bool:
    """A session's id is its file's name, so one that holds no fresh id must be told apart otherwise."""
    stem = Path(file.name).stem
    is_a_subagents = "subagents" in file.name or stem.startswith("agent-")
    return not is_a_subagents and not _ID.search(stem.encode())


def _endless_main_lines(source: Path) -> Iterator[bytes]:
    for files in _endless_copies(source):
        for file in files:
            if "agent-" not in file.name:
                yield from file.content.splitlines()


def _endless_copies(source: Path) -> Iterator[list[_File]]:
    """Yields all the source's transcripts again and again, each time with other ids."""
    originals = []
    for path in sorted(source.rglob("*.jsonl")):
        name = path.relative_to(source).as_posix().encode()
        originals.append((_with_gaps(name), _with_gaps(path.read_bytes())))
    for number in count():
        digits = b"%06x" % number
        yield [
            _File(name.replace(_GAP, digits).decode(), content.replace(_GAP, digits))
            for name, content in originals
        ]


def _with_gaps(content: bytes) -> bytes:
    return _ID.sub(lambda found: (found[1] or found[2]) + _GAP, content)
