"""Finds Gemini CLI's chats, which lie in `tmp/PROJECT/chats/`, and the folders that they ran in."""

import os
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import repeat
from pathlib import Path

from engram_core import paths
from engram_core.agents.common import items, jsonlines
from engram_core.agents.common.bookmarks import Trail
from engram_core.agents.common.fields import Json, first_text, object_at
from engram_core.agents.common.replay import UNKNOWN_FOLDER, ReplayReader
from engram_core.agents.gemini.chat import Chat
from engram_core.agents.gemini.messages import message_records
from engram_core.model.transcript import AGENTS_TITLE_RANK, Record, Title, Withdrawal

# An absolute path within other text, up to a space, a quote or a comma: "/srv/shop/a.py", "C:\shop\a.py".
_PATH_IN_TEXT = re.compile(r"(?:/|[A-Za-z]:\\)[^\s\"'`,]+")
_MOST_PATHS_TRIED = 200
_HASH_DIGITS_SHOWN = 8


class GeminiReader(ReplayReader):
    skips_unchanged = True

    def __init__(self, home: str) -> None:
        self._home = Path(home)

    def history(self) -> list[Path]:
        return list(self._home.glob("tmp/*/chats"))

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        if not _is_header(opening) and not _is_message(opening):
            return None
        is_in_parents_folder = file.parent.parent.name == "chats"
        if opening.get("kind") == "subagent" and is_in_parents_folder:
            return []
        return [file]

    def session_id(self, path: Path) -> str:
        return first_text(jsonlines.opening(path), "sessionId") or path.stem

    def folder(self, path: Path, known: Sequence[str]) -> str:
        project_root = paths.read_text(str(path.parent.parent / ".project_root"))
        if project_root:
            return project_root
        # An older chat has only a hash of its folder, so every likely folder is hashed in turn.
        chat = Chat(path, Trail())
        project_hash = first_text(chat.header, "projectHash")
        candidates = [os.getcwd(), *known, *self._registered_projects(), *_paths_named_in(chat)]
        for folder in items.paths_and_parents(candidates):
            if sha256(os.fsencode(folder)).hexdigest() == project_hash:
                return folder
        name = project_hash[:_HASH_DIGITS_SHOWN] or UNKNOWN_FOLDER
        return f"gemini-{name}"

    def subagent_files(self, path: Path) -> list[Path]:
        folder_name = re.sub(r"[^\w-]", "_", self.session_id(path))
        return sorted((path.parent / folder_name).glob("*.json*"))

    def replay_from(self, path: Path, trail: Trail) -> Iterator[Record | None]:
        chat = Chat(path, trail)
        for number, message_id in enumerate(chat.messages):
            yield from repeat(None, chat.unreadable_lines[number])
            if number in chat.positions:
                trail.offer(chat.positions[number], chat.state_before(number))
            trail.note(message_id)
            yield from _records_of(chat, message_id, session_id=chat.session_id or path.stem)
        yield from repeat(None, chat.unreadable_lines[len(chat.messages)])
        summary = first_text(chat.header, "summary")
        if summary:
            trail.closing_records.append(Record(key=None, items=[Title(summary, AGENTS_TITLE_RANK)]))

    def _registered_projects(self) -> list[str]:
        """Returns the folders that Gemini CLI lists as its projects."""
        registry = self._home / "projects.json"
        if not registry.is_file():
            return []
        return list(object_at(jsonlines.read_document(registry), "projects"))


def _records_of(chat: Chat, message_id: str, session_id: str) -> Iterator[Record]:
    message = chat.messages[message_id]
    if chat.is_subagent and message.get("type") == "user":  # its "user" is the main agent
        return
    for record in message_records(session_id, message_id, message, message_id in chat.withdrawn_ids):
        record.unattended = chat.is_subagent
        if message_id in chat.rewound_ids:  # with its tool calls
            record.items = [Withdrawal()]
        yield record


def _is_header(entry: Json) -> bool:
    return "sessionId" in entry and any(key in entry for key in ("projectHash", "startTime", "messages"))


def _is_message(entry: Json) -> bool:
    return "id" in entry and "content" in entry and entry.get("type") in ("user", "gemini")


def _paths_named_in(chat: Chat) -> list[str]:
    """Returns the first absolute paths that appear anywhere in the chat's messages, each once."""
    # str() reaches every nested field, but it escapes newlines and backslashes.
    text = str(chat.messages).replace("\\n", " ").replace("\\\\", "\\")
    distinct_paths = list(dict.fromkeys(_PATH_IN_TEXT.findall(text)))
    return distinct_paths[:_MOST_PATHS_TRIED]
