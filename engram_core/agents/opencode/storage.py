"""Reads an OpenCode session that is not in its database: the JSON files of older releases, or an export."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from engram_core.agents.common import jsonlines
from engram_core.agents.common.fields import Json, first_text, object_at, objects_at


class Message(NamedTuple):
    info: Json  # its role, its times and so on
    parts: list[Json]  # its texts and tool calls


def session_info(path: Path) -> Json:
    """Returns the session's `id`, `directory` and `title`, among other fields."""
    document = jsonlines.read_document(path)
    return object_at(document, "info") or document  # an export has them under "info"


def children(path: Path) -> list[Path]:
    """Returns the sessions of the subagents that this session itself started."""
    if not path.stem.startswith("ses_"):
        return []
    siblings = path.parent.glob("ses_*.json")
    return [file for file in siblings if session_info(file).get("parentID") == path.stem]


def messages(path: Path) -> Iterator[Message]:
    document = jsonlines.read_document(path)
    if "messages" in document:  # an export
        for message in objects_at(document, "messages"):
            yield Message(info=object_at(message, "info"), parts=objects_at(message, "parts"))
    else:
        yield from _messages_in_files(path, first_text(document, "id"))


def _messages_in_files(session_file: Path, session_id: str) -> Iterator[Message]:
    """Yields the messages of a release that kept a file for each session, message and part.

    The oldest releases have, in `storage/session/`:  info/SESSION.json, part/SESSION/MESSAGE/PART.json.
    Later ones have, in `storage/`:  session/PROJECT/SESSION.json, part/MESSAGE/PART.json.
    Both have message/SESSION/MESSAGE.json there.
    """
    if session_file.parent.name == "info":
        root = session_file.parent.parent
        parts_root = root / "part" / session_id
    else:
        root = session_file.parent.parent.parent
        parts_root = root / "part"
    for message_file in sorted((root / "message" / session_id).glob("*.json")):
        info = jsonlines.read_document(message_file)
        part_files = sorted((parts_root / message_file.stem).glob("*.json"))
        yield Message(info=info, parts=[jsonlines.read_document(file) for file in part_files])
