"""Loads a Gemini CLI chat, which is one JSON document, or a log of messages and of revisions to them.

A revision is an entry with one of these keys:

- `$set` changes fields of the header, and may bring messages with it.
- `$rewindTo` takes back a message and all that follow it.
- `$patch` closes a rewrite of the history, which repeats messages under new ids.
"""

from pathlib import Path

from engram_core.agents.common import jsonlines
from engram_core.agents.common.fields import Json, first_text, object_at, objects_at
from engram_core.agents.gemini.messages import message_text


class Chat:
    """Each message of a chat as it last stood. What a compression drops from the model's history is kept."""

    def __init__(self, path: Path) -> None:
        self.header: Json = {}
        self.messages: dict[str, Json] = {}  # by id, oldest first
        self.withdrawn_ids: set[str] = set()  # messages that were rewound, or that repeat earlier ones
        self.rewound_ids: set[str] = set()
        self.unreadable_lines = 0
        self._new_ids: list[str] = []  # the messages since the last revision
        for entry in jsonlines.read_objects(path):
            if entry is None:
                self.unreadable_lines += 1
            elif "id" in entry and "type" in entry:
                self._add_message(entry)
            else:
                self._revise(entry)

    def _add_message(self, message: Json) -> None:
        """Adds a message, or updates the one that has its id."""
        message_id = first_text(message, "id") or f"message-{len(self.messages)}"
        if message_id not in self.messages:
            self._new_ids.append(message_id)
            self.messages[message_id] = {}
        self.messages[message_id].update(message)

    def _revise(self, entry: Json) -> None:
        """Applies a revision. The header, and a whole document, count as one that sets all their fields."""
        if "$patch" in entry:
            self._withdraw_new_repeats()
        self._new_ids.clear()
        self._rewind_to(first_text(entry, "$rewindTo"))

        changes = object_at(entry, "$set") or entry
        for key, value in changes.items():
            if key != "messages":
                self.header[key] = value
        for message in objects_at(changes, "messages"):
            self._add_message(message)
        if "$set" in entry:
            self._withdraw_new_repeats()
        self._new_ids.clear()

    def _rewind_to(self, message_id: str) -> None:
        if message_id in self.messages:
            ids = list(self.messages)
            self.rewound_ids.update(ids[ids.index(message_id) :])
            self.withdrawn_ids.update(self.rewound_ids)

    def _withdraw_new_repeats(self) -> None:
        """Withdraws each message since the last revision that has the same text as an earlier one."""
        new_ids = set(self._new_ids)
        if not new_ids:
            return
        earlier_texts = set()
        for message_id, message in self.messages.items():
            if message_id not in new_ids:
                earlier_texts.add(message_text(message))
        for message_id in new_ids:
            if message_text(self.messages[message_id]) in earlier_texts:
                self.withdrawn_ids.add(message_id)
