"""Loads a Gemini CLI chat, which is one JSON document, or a log of messages and of revisions to them.

A revision is an entry with one of these keys:

- `$set` changes fields of the header, and may bring messages with it.
- `$rewindTo` takes back a message and all that follow it.
- `$patch` closes a rewrite of the history, which repeats messages under new ids.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from engram_core.agents.common import jsonlines
from engram_core.agents.common.bookmarks import ReachesBack, Trail
from engram_core.agents.common.fields import Json, first_text, object_at, objects_at
from engram_core.agents.gemini.messages import message_records, message_text


class Carried(NamedTuple):
    """A bookmark's state."""

    session_id: str
    is_subagent: bool
    message_count: int


class Chat:
    """Each message from the trail's start on, as it last stood. What a compression drops is kept.

    Messages are numbered from 0 at that start.
    """

    def __init__(self, path: Path, trail: Trail) -> None:
        self.header: Json = {}
        self.messages: dict[str, Json] = {}  # by id, oldest first
        self.withdrawn_ids: set[str] = set()  # messages that were rewound, or that repeat earlier ones
        self.rewound_ids: set[str] = set()
        self.unreadable_lines = Counter[int]()  # by the number of the message that they come before
        # By its number, the position of each message after which no line changes an earlier message.
        self.positions: dict[int, int] = {}
        self._numbers: dict[str, int] = {}
        self._new_ids: list[str] = []  # the messages since the last revision
        self._trail = trail
        self._earlier_count = 0
        if trail.is_resumed:
            carried = trail.start.state_as(Carried)
            self.header = {"sessionId": carried.session_id, "kind": "subagent" if carried.is_subagent else ""}
            self._earlier_count = carried.message_count
        self._read(path)

    @property
    def session_id(self) -> str:
        return first_text(self.header, "sessionId")

    @property
    def is_subagent(self) -> bool:
        return self.header.get("kind") == "subagent"

    def state_before(self, number: int) -> Carried:
        return Carried(self.session_id, self.is_subagent, self._earlier_count + number)

    def _read(self, path: Path) -> None:
        for position, entry in jsonlines.read_placed(path, self._trail.start.position):
            if 0 < self._trail.end <= position:
                return
            if entry is None:
                self.unreadable_lines[len(self.messages)] += 1
            elif "id" in entry and "type" in entry:
                self._add_message(entry, position)
            else:
                self._revise(entry)

    def _add_message(self, message: Json, position: int = 0) -> None:
        """Adds a message, or updates the one that has its id."""
        number = len(self.messages)
        message_id = first_text(message, "id") or f"message-{self._earlier_count + number}"
        if message_id in self.messages:
            self._update(message_id, message)
            return
        self._trail.refer_to(message_id)
        if position and not self._new_ids:
            self.positions[number] = position
        self._new_ids.append(message_id)
        self._numbers[message_id] = number
        self.messages[message_id] = message

    def _update(self, message_id: str, fields: Json) -> None:
        old = self.messages[message_id]
        new = self.messages[message_id] = old | fields
        number = self._numbers[message_id]
        is_newest = number == len(self.messages) - 1
        if not is_newest and not _give_same_records(old, new):
            self._drop_positions_after(number)

    def _drop_positions_after(self, number: int) -> None:
        while self.positions and next(reversed(self.positions)) > number:
            self.positions.popitem()

    def _revise(self, entry: Json) -> None:
        """Applies a revision. The header, and a whole document, count as one that sets all their fields."""
        if "$patch" in entry:
            self._withdraw_new_repeats()
        self._new_ids.clear()
        self._rewind_to(first_text(entry, "$rewindTo"))

        changes = object_at(entry, "$set") or entry
        self._change_header(changes)
        for message in objects_at(changes, "messages"):
            self._add_message(message)
        if "$set" in entry:
            self._withdraw_new_repeats()
        self._new_ids.clear()

    def _change_header(self, changes: Json) -> None:
        before = (self.session_id, self.is_subagent)
        for key, value in changes.items():
            if key != "messages":
                self.header[key] = value
        if (self.session_id, self.is_subagent) != before:  # which changes every record
            if self._trail.is_resumed:
                raise ReachesBack
            self.positions.clear()

    def _rewind_to(self, message_id: str) -> None:
        if message_id in self.messages:
            number = self._numbers[message_id]
            self.rewound_ids.update(list(self.messages)[number:])
            self.withdrawn_ids.update(self.rewound_ids)
            self._drop_positions_after(number)
        elif message_id:
            self._trail.refer_to(message_id)

    def _withdraw_new_repeats(self) -> None:
        """Withdraws each message since the last revision that has the same text as an earlier one."""
        new_ids = set(self._new_ids)
        if not new_ids:
            return
        if self._trail.is_resumed:
            raise ReachesBack
        earlier_texts = set()
        for message_id, message in self.messages.items():
            if message_id not in new_ids:
                earlier_texts.add(message_text(message))
        for message_id in new_ids:
            if message_text(self.messages[message_id]) in earlier_texts:
                self.withdrawn_ids.add(message_id)


def _give_same_records(old: Json, new: Json) -> bool:
    return old == new or list(message_records("", "", old, False)) == list(
        message_records("", "", new, False)
    )
