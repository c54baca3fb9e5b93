"""Turns the entries of a rollout, which is Codex's transcript, into records.

Most things are in a rollout twice: as a message that was sent to or by the model, and as an event.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from engram_core.agents.codex.calls import CallTracker
from engram_core.agents.codex.reports import ReportFinder
from engram_core.agents.common.bookmarks import ReachesBack, Trail
from engram_core.agents.common.fields import Json, first_text, object_at, objects_at, texts_in
from engram_core.agents.common.items import iso_time, keyed_record
from engram_core.model import authorship
from engram_core.model.transcript import Item, Mark, Record, Speech, Withdrawal
from engram_core.text.strings import fingerprint

# What Codex itself says in the user's role: a whole element such as "<user_instructions>…</…>", or a notice.
_CLIENT_TEXT = re.compile(
    r"\s*(?:<([a-z_]+)[ >].*</\1>\s*$|# AGENTS\.md instructions|Warning: |Another language model started)",
    re.DOTALL,
)
# Text that is not typed, but for which Codex raises a prompt's event all the same.
_NOT_TYPED = re.compile(
    r"\s*<(?:environment_context|user_instructions|subagent_notification|heartbeat|hook_prompt)[ >]"
)
# The session's folder in its context: "<cwd>/srv/shop</cwd>" or "Current working directory: /srv/shop".
_CONTEXT_FOLDER = re.compile(r"<environment_context>.*?(?:<cwd>|working directory: )([^<\n]+)", re.DOTALL)
# The heading after which the prompt follows, when an editor has put open tabs or files before it.
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)

_SECONDS_TO_COPY_PARENT = 1


def header_in(entry: Json) -> Json | None:
    """Returns the session's header if the entry is one, in any of the three formats, or else None."""
    if entry.get("type") == "session_meta":
        return object_at(entry, "payload")
    if "session" in entry and "items" in entry:
        return object_at(entry, "session")
    if "id" in entry and "timestamp" in entry and "type" not in entry:
        return entry
    return None


def parent_id_in(header: Json) -> str:
    """Returns the id of the session that started this subagent, or "" if it is no subagent's header."""
    spawn = object_at(header, "source", "subagent", "thread_spawn")
    return first_text(spawn, "parent_thread_id") or first_text(header, "parent_thread_id")


def may_start_turn(entry: Json) -> bool:
    """Returns whether it is such an entry as comes between turns, where few calls are open."""
    body = _body_of(entry)
    return (
        entry.get("type") == "turn_context"
        or body.get("role") == "user"
        or body.get("type") == "user_message"
    )


class ParserState(NamedTuple):
    """What a bookmark carries over. The header and the folder are text, so they are read again instead."""

    time: float | None
    entry_count: int
    prompt_count: int
    has_prompt_events: bool
    last_reply: str  # its fingerprint


class RolloutParser:
    """Parses one rollout. Give each entry to `feed` in order, and call `flush_prompts` at the end."""

    def __init__(self, session_id: str, trail: Trail) -> None:
        self._session_id = session_id
        self._is_resumed = trail.is_resumed
        self._calls = CallTracker(trail)
        self._reports = ReportFinder(trail)
        self._header: Json = {}
        self._has_header = False
        self._opens_with_header = False
        self._time: float | None = None
        self.cwd = ""
        self._entry_count = 0
        self._prompt_count = 0
        self._is_in_parents_copy = False
        self._has_prompt_events = False
        self._prompts_without_event: list[str] = []
        self._last_reply = ""  # its fingerprint
        self._keys_by_turn: list[list[int]] = []  # of the turns that have not been rolled back

    def state(self) -> ParserState | None:
        """Returns None where parsing could not go on from, as while earlier entries have more to give."""
        is_pending = self._is_in_parents_copy or self._prompts_without_event or self._reports.has_any
        if is_pending or not self._opens_with_header:
            return None
        return ParserState(
            self._time, self._entry_count, self._prompt_count, self._has_prompt_events, self._last_reply
        )

    def resume(self, state: ParserState, header: Json, cwd: str) -> None:
        self._read_header(header)
        self._opens_with_header = True
        self.cwd = cwd
        self._time = state.time
        self._entry_count = state.entry_count
        self._prompt_count = state.prompt_count
        self._has_prompt_events = state.has_prompt_events
        self._last_reply = state.last_reply

    def feed(self, entry: Json) -> Iterator[Record]:
        """Yields the records that the next entry completes."""
        self._entry_count += 1
        header = header_in(entry)
        if header is not None:
            self._read_header(header)
            return

        time = iso_time(first_text(entry, "timestamp"))
        if time:
            self._time = time
        body = _body_of(entry)
        if self._is_in_parents_copy:
            if self._was_copied_from_parent(body, time):
                return
            self._is_in_parents_copy = False

        if entry.get("type") == "turn_context":
            self.cwd = first_text(body, "cwd") or self.cwd
        if body.get("type") == "item_completed":
            body = object_at(body, "item")
        kind = first_text(body, "type")
        self._reports.read(kind, body)
        if kind in ("user_message", "UserMessage"):
            yield from self._read_prompt_event(body)
        elif kind == "thread_rolled_back":
            yield from self.flush_prompts()
            yield self._roll_back(body.get("num_turns"))
        elif kind == "message" and body.get("role") == "user":
            self._read_user_message(texts_in(body.get("content")))
        else:
            items = self._items(entry, kind, body)
            if items:
                yield from self.flush_prompts()
                yield self._record(str(self._entry_count), items)

    def flush_prompts(self) -> Iterator[Record]:
        """Yields the prompts that no event has followed. Older releases wrote a prompt only as a message."""
        while self._prompts_without_event:
            self._keys_by_turn.append([])
            yield from self._prompt_records(self._prompts_without_event.pop(0))

    def _roll_back(self, turn_count: object) -> Record:
        """Returns the record that withdraws the last so many turns."""
        keys: list[int] = []
        if isinstance(turn_count, int) and turn_count > 0:
            if self._is_resumed and turn_count > len(self._keys_by_turn):
                raise ReachesBack
            for keys_of_turn in self._keys_by_turn[-turn_count:]:
                keys += keys_of_turn
            del self._keys_by_turn[-turn_count:]
        return Record(key=None, items=[Withdrawal(tuple(keys))])

    def _read_header(self, header: Json) -> None:
        if not self._has_header:
            self._has_header = True
            self._opens_with_header = self._entry_count == 1
            self._header = header
            self.cwd = first_text(header, "cwd")
            self._time = iso_time(first_text(header, "timestamp"))
        elif first_text(header, "id") != self._session_id:
            self._is_in_parents_copy = True  # a fork starts with a copy of its parent, header included

    def _was_copied_from_parent(self, body: Json, time: float | None) -> bool:
        """Returns whether an entry of a fork is still part of the copy of its parent.

        The copy is dated anew, so the ids are compared if they sort by time. Otherwise, what is dated just
        after the fork counts as copied.
        """
        turn_id = first_text(body, "turn_id")
        if _sorts_by_time(turn_id) and _sorts_by_time(self._session_id):
            return turn_id < self._session_id
        forked_at = iso_time(first_text(self._header, "timestamp")) or 0
        return (time or 0) < forked_at + _SECONDS_TO_COPY_PARENT

    def _read_prompt_event(self, body: Json) -> Iterator[Record]:
        self._has_prompt_events = True
        self._prompts_without_event.clear()
        self._keys_by_turn.append([])  # Codex counts a turn that no one typed too
        text = _event_text(body)
        if body.get("kind") not in (None, "plain") or _NOT_TYPED.match(text):
            return
        has_image = body.get("images") or body.get("local_images") or objects_at(body, "content")
        if not text and has_image:
            text = "[image]"
        yield from self._prompt_records(text)

    def _read_user_message(self, parts: list[str]) -> None:
        if not self.cwd:
            context_folder = _CONTEXT_FOLDER.match("".join(parts).lstrip())
            if context_folder:
                self.cwd = context_folder[1].strip()
        text = "\n".join(part for part in parts if not _CLIENT_TEXT.match(part))
        if text and not self._has_prompt_events:
            self._prompts_without_event.append(text)

    def _prompt_records(self, text: str) -> Iterator[Record]:
        """Yields the prompt's record, unless it is empty or comes from the agent above a subagent."""
        self._last_reply = ""
        prompt = _REQUEST_HEADING.split(text)[-1].strip()
        if prompt and not self._is_subagent():
            self._prompt_count += 1
            is_from_an_agent = self._header.get("source") == "mcp"
            speech = authorship.message("prompt", prompt, scripted=is_from_an_agent or self._has_driver())
            yield self._record(f"prompt-{self._prompt_count}", [speech])

    def _items(self, entry: Json, kind: str, body: Json) -> list[Item]:
        """Returns the items of an entry that is neither a header nor a prompt."""
        if entry.get("type") == "compacted":
            return [Mark("compaction")]
        if kind == "turn_aborted":
            was_interrupted = body.get("reason") in (None, "interrupted")
            return [Mark("interrupt")] if was_interrupted else []
        if kind in ("agent_message", "AgentMessage") or body.get("role") == "assistant":
            return self._reply_items(_event_text(body).strip())
        items = self._calls.items_for(kind, body, self.cwd)
        if not self.cwd:
            self.cwd = self._calls.first_workdir
        return items

    def _reply_items(self, reply: str) -> list[Item]:
        hashed = fingerprint(reply)
        is_repeat = hashed == self._last_reply  # each reply comes as a message and as an event
        self._last_reply = hashed
        if not reply or is_repeat:
            return []
        return [Speech("reply", reply)]

    def _is_subagent(self) -> bool:
        return "subagent" in object_at(self._header, "source")

    def _has_driver(self) -> bool:
        return first_text(self._header, "originator").startswith("codex_sdk")

    def _record(self, entry_id: str, items: list[Item]) -> Record:
        record = keyed_record(self._session_id, entry_id, items, time=self._time, cwd=self.cwd)
        record.branch = first_text(object_at(self._header, "git"), "branch")
        record.unattended = self._is_subagent() or self._header.get("source") in ("exec", "mcp")
        record.reports = self._reports.take()
        if self._keys_by_turn and record.key is not None:
            self._keys_by_turn[-1].append(record.key)
        return record


def _body_of(entry: Json) -> Json:
    return object_at(entry, "payload") if "payload" in entry else entry


def _event_text(body: Json) -> str:
    return first_text(body, "message") or "\n".join(texts_in(body.get("content")))


def _sorts_by_time(uuid: str) -> bool:
    """Returns whether this is a UUID of version 7, which starts with the time of its making."""
    version_digit = uuid[14:15]
    return version_digit == "7"
