"""Gemini CLI's chats: one JSON document, or a log of messages and of revisions to them."""

import os
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from engram_core import paths
from engram_core.agents.common import items, jsonlines
from engram_core.agents.common.jsonlines import Json, inner, listed, text
from engram_core.agents.common.replay import Replayed
from engram_core.agents.gemini.messages import records_of, said_in
from engram_core.model.transcript import Record, Title

_PATH = re.compile(r"(?:/|[A-Za-z]:\\)[^\s\"'`,]+")
_MOST_PATHS = 200


class Chats(Replayed):
    def __init__(self, home: str) -> None:
        self._home = Path(home)

    def history(self) -> list[Path]:
        return list(self._home.glob("tmp/*/chats"))

    def sessions_in(self, file: Path, opening: Json) -> list[Path] | None:
        is_header = "sessionId" in opening and opening.keys() & {"projectHash", "startTime", "messages"}
        if not (
            is_header or ({"id", "content"} <= opening.keys() and opening.get("type") in ("user", "gemini"))
        ):
            return None
        has_parent = opening.get("kind") == "subagent" and file.parent.parent.name == "chats"
        return [] if has_parent else [file]

    def session_id(self, path: Path) -> str:
        return text(jsonlines.opening(path), "sessionId") or path.stem

    def folder(self, path: Path, known: Sequence[str]) -> str:
        """Older chats have only its hash, which is tried on the folders that are known or named."""
        if root := paths.read_text(str(path.parent.parent / ".project_root")):
            return root
        chat = _Chat(path)
        wanted, registry = text(chat.header, "projectHash"), self._home / "projects.json"
        its_own = inner(jsonlines.document(registry), "projects") if registry.is_file() else {}
        named = dict.fromkeys(_PATH.findall(str(chat.messages).replace("\\n", " ").replace("\\\\", "\\")))
        for folder in items.folders_above([os.getcwd(), *known, *its_own, *list(named)[:_MOST_PATHS]]):
            if sha256(os.fsencode(folder)).hexdigest() == wanted:
                return folder
        return f"gemini-{wanted[:8] or 'unknown-folder'}"

    def subagent_files(self, path: Path) -> list[Path]:
        return sorted((path.parent / re.sub(r"[^\w-]", "_", self.session_id(path))).glob("*.json*"))

    def replay(self, path: Path) -> Iterator[Record | None]:
        chat = _Chat(path)
        session, is_subagent = (
            text(chat.header, "sessionId") or path.stem,
            chat.header.get("kind") == "subagent",
        )
        yield from [None] * chat.unreadable
        for name, message in chat.messages.items():
            if not (is_subagent and message.get("type") == "user"):
                for record in records_of(session, name, message, is_withdrawn=name in chat.withdrawn):
                    record.unattended = is_subagent
                    yield record
        if summary := text(chat.header, "summary"):
            yield Record(None, [Title(summary, 2)])


class _Chat:
    """Each message as it last stood. What a compression drops from the model's history is kept."""

    def __init__(self, path: Path) -> None:
        self.header: Json = {}
        self.messages: dict[str, Json] = {}
        self.withdrawn: set[str] = set()
        self.unreadable = 0
        self._just_added: list[str] = []
        for value in jsonlines.values(path):
            if value is None:
                self.unreadable += 1
            else:
                self._take(value)

    def _take(self, value: Json) -> None:
        if "id" in value and "type" in value:
            self._add(value)
            return
        if "$patch" in value:  # it closes a rewrite of the history, which repeats messages under new ids
            self._drop_copies()
        self._just_added = []
        if (first := text(value, "$rewindTo")) in self.messages:
            names = list(self.messages)
            self.withdrawn.update(names[names.index(first) :])
        changes = inner(value, "$set") or value
        self.header |= {key: each for key, each in changes.items() if key != "messages"}
        for message in listed(changes, "messages"):
            self._add(message)
        self._drop_copies() if "$set" in value else self._just_added.clear()

    def _add(self, message: Json) -> None:
        name = text(message, "id") or f"message-{len(self.messages)}"
        if name not in self.messages:
            self._just_added.append(name)
        self.messages[name] = {**self.messages.get(name, {}), **message}

    def _drop_copies(self) -> None:
        if added := set(self._just_added):
            earlier = {said_in(message) for name, message in self.messages.items() if name not in added}
            self.withdrawn.update(name for name in added if said_in(self.messages[name]) in earlier)
        self._just_added = []
