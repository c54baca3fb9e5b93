"""Reads an export line by line, and refuses one that is damaged or foreign."""

import codecs
from collections.abc import Iterator
from dataclasses import fields as fields_of
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from engram_core import limits
from engram_core.errors import EngramError
from engram_core.model import export_lines as lines
from engram_core.model.memory import Handoff, Memory
from engram_core.model.ranges import check_ranges
from engram_core.model.session import Facts
from engram_core.text.strings import clip

_DECODER: msgspec.json.Decoder[lines.Line] = msgspec.json.Decoder(lines.Line)
_NAMES = {kind: {field.name for field in fields_of(kind)} - {"id"} for kind in (Memory, Handoff)}
_FOREIGN = "this is not the start of an Engram export, a memory.db or a Markdown file"


class _Refused(Exception):
    def __init__(self, cause: str, remedy: str = "correct that line, or export again") -> None:
        super().__init__(f"{clip(cause, 200)}; {remedy}")


def is_export(path: Path) -> bool:
    try:
        return isinstance(next(read(path))[1], lines.Header)
    except EngramError:
        return False


def read(path: Path) -> Iterator[tuple[int, lines.Line]]:
    number, is_first = 0, True
    with path.open("rb") as file:
        while raw := file.readline(limits.EXPORT_LINE + 1):
            number += 1
            if text := raw.removeprefix(codecs.BOM_UTF8).strip():
                try:
                    yield number, _decode(text, len(raw), is_first)
                except _Refused as cause:
                    raise _refusal(path, number, cause) from None
                is_first = False
    if is_first:
        raise _refusal(path, 1, _Refused("the file is empty", "give a file that `engram export` wrote"))


def _refusal(path: Path, number: int, cause: Exception) -> EngramError:
    return EngramError(f"{path}, line {number}: {cause}. Nothing was imported.")


def _decode(text: bytes, length: int, is_first: bool) -> lines.Line:
    if length > limits.EXPORT_LINE:
        raise _Refused(f"it is over the limit of {limits.EXPORT_LINE // 2**20} MiB")
    try:
        if b"\0" in text[:4]:
            raise UnicodeError
        line = _DECODER.decode(text.decode())
    except UnicodeError:
        raise _Refused("it is not UTF-8 text", "save it as UTF-8") from None
    except (msgspec.DecodeError, RecursionError) as error:
        if is_first and b"engram" not in text[:200]:
            raise _Refused(_FOREIGN, "give one of those (transcripts go to `engram ingest`)") from None
        raise _Refused(f"it is not one whole JSON record of an export ({error})") from None
    if is_first and not (isinstance(line, lines.Header) and line.format == lines.FORMAT):
        raise _Refused("the header of an Engram export is missing", "give the whole file")
    if isinstance(line, lines.Header) and line.version != lines.VERSION:
        raise _Refused(
            f"it is in version {line.version} of the format, and this Engram reads {lines.VERSION}",
            "update Engram",
        )
    return line


def verify(path: Path) -> bool:
    """Raises EngramError unless all of it can be imported. True if it is also exactly as it was exported."""
    checksum, count, is_open, is_intact, number = sha256(), 0, False, True, 0
    known: set[object] = {"", None}
    for number, line in read(path):
        try:
            if isinstance(line, lines.Header) == is_open:
                raise _Refused(
                    "a second header stands inside an export" if is_open else "it comes after the end"
                )
            if isinstance(line, lines.Header):  # exports can be joined with cat
                checksum, count, is_open = sha256(), 0, True
            elif isinstance(line, lines.End):
                if line.lines != count:
                    raise _Refused(
                        f"the export had {line.lines} records, but {count} are here", "use a whole copy"
                    )
                is_open, is_intact = False, is_intact and line.checksum == checksum.hexdigest()
            else:
                _check(line, known)
                checksum.update(msgspec.json.encode(line))
                count += 1
        except _Refused as cause:
            raise _refusal(path, number, cause) from None
        except ValueError as error:
            raise _refusal(path, number, _Refused(str(error))) from None
    if is_open:
        raise _refusal(path, number, _Refused("the file is cut short after this line", "use a whole copy"))
    return is_intact


def _check(line: lines.Line, known: set[object]) -> None:
    """`known` has the projects and sessions of the lines before."""
    belongs_to: object = ""
    if isinstance(line, lines.Project):
        known.add(line.id)
    elif isinstance(line, lines.Session):
        check_ranges(msgspec.to_builtins(msgspec.convert({**line.facts, "session": 0}, Facts)))
        known.add((line.session.agent, line.session.id))
        belongs_to = line.session.project
    elif isinstance(line, lines.Turn):
        belongs_to = (line.agent, line.session)
    elif isinstance(line, lines.Memory):
        kind = Handoff if isinstance(line, lines.Handoff) else Memory
        state: dict[str, Any] = {"id": line.id}
        for fields in (*(entry.fields for entry in line.history), line.fields):
            if unknown := fields.keys() - _NAMES[kind]:
                raise _Refused(f"it has the unknown field {min(unknown)!r}")
            state |= fields
            msgspec.convert(state, kind)
            check_ranges(fields)
        belongs_to = state["project"]
    if belongs_to not in known:
        raise _Refused("its project or session is in no line before it")
