"""A rollout's entries to records. Most things are in it twice: as the model's items, and as events."""

import re
from collections.abc import Iterator

from engram_core.agents.codex.calls import Calls
from engram_core.agents.common.items import iso_time, record
from engram_core.agents.common.jsonlines import Json, inner, listed, text, texts
from engram_core.model.transcript import Item, Mark, Record, Speech

# What Codex itself says in the user's role.
_INSERTED = re.compile(
    r"\s*(?:<([a-z_]+)[ >].*</\1>\s*$|# AGENTS\.md instructions|Warning: |Another language model started)",
    re.DOTALL,
)
_FOLDER = re.compile(r"<environment_context>.*?(?:<cwd>|working directory: )([^<\n]+)", re.DOTALL)
_AFTER_ATTACHMENTS = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
# It raises the prompt's event for these too.
_NOT_TYPED = re.compile(r"\s*<(?:environment_context|user_instructions|subagent_notification|heartbeat)>")
_COPYING_TAKES = 1  # second


def header_in(entry: Json) -> Json | None:
    if entry.get("type") == "session_meta":
        return inner(entry, "payload")
    if "session" in entry and "items" in entry:
        return inner(entry, "session")
    return entry if {"id", "timestamp"} <= entry.keys() and "type" not in entry else None


def parent_of(header: Json) -> str:
    """Where it is a subagent's."""
    spawn = inner(header, "source", "subagent", "thread_spawn")
    return text(spawn, "parent_thread_id") or text(header, "parent_thread_id")


class Rollout:
    def __init__(self, session: str) -> None:
        self._session, self._calls = session, Calls()
        self._header: Json | None = None
        self._time: float | None = None
        self._cwd, self._entries = "", 0
        self._is_inherited = False
        self._has_prompt_events, self._prompts, self._unconfirmed = False, 0, list[str]()
        self._reply = ""

    def take(self, entry: Json) -> Iterator[Record]:
        self._entries += 1
        if (header := header_in(entry)) is not None:
            self._begin(header)
            return
        time = iso_time(text(entry, "timestamp"))
        self._time, body = time or self._time, inner(entry, "payload") if "payload" in entry else entry
        if self._is_inherited and not self._ends_inheritance(body, time):
            return
        if entry.get("type") == "turn_context":
            self._cwd = text(body, "cwd") or self._cwd
        if body.get("type") == "item_completed":
            body = inner(body, "item")
        kind = text(body, "type")
        if kind in ("user_message", "UserMessage"):
            yield from self._prompt_event(body)
        elif kind == "message" and body.get("role") == "user":
            self._user_item(texts(body.get("content")))
        elif items := [Mark("compaction")] if entry.get("type") == "compacted" else self._items(kind, body):
            yield from self.finish()
            yield self._record(str(self._entries), list(items))

    def finish(self) -> Iterator[Record]:
        """Before there were events, a prompt was only an item."""
        while self._unconfirmed:
            yield from self._prompt(self._unconfirmed.pop(0))

    def _begin(self, header: Json) -> None:
        if self._header is None:
            self._header, self._cwd = header, text(header, "cwd")
            self._time = iso_time(text(header, "timestamp"))
        elif text(header, "id") != self._session:  # a fork starts with a copy of its parent
            self._is_inherited = True

    def _ends_inheritance(self, body: Json, time: float | None) -> bool:
        """The copy is dated anew, but the ids of turns and sessions sort by time."""
        forked_at, turn = iso_time(text(self._header or {}, "timestamp")) or 0, text(body, "turn_id")
        if turn[14:15] == self._session[14:15] == "7":
            self._is_inherited = turn < self._session
        else:
            self._is_inherited = (time or 0) < forked_at + _COPYING_TAKES
        return not self._is_inherited

    def _prompt_event(self, body: Json) -> Iterator[Record]:
        self._has_prompt_events = True
        self._unconfirmed.clear()
        said = text(body, "message") or "\n".join(texts(body.get("content")))
        has_image = body.get("images") or body.get("local_images") or listed(body, "content")
        if body.get("kind") in (None, "plain") and not _NOT_TYPED.match(said):
            yield from self._prompt(said or ("[image]" if has_image else ""))

    def _user_item(self, parts: list[str]) -> None:
        if not self._cwd and (found := _FOLDER.match("".join(parts).lstrip())):
            self._cwd = found[1].strip()
        said = "\n".join(part for part in parts if not _INSERTED.match(part))
        if said and not self._has_prompt_events:
            self._unconfirmed.append(said)

    def _prompt(self, said: str) -> Iterator[Record]:
        said, self._reply = _AFTER_ATTACHMENTS.split(said)[-1].strip(), ""
        if said and not self._is_subagent:
            self._prompts += 1
            yield self._record(f"prompt-{self._prompts}", [Speech("prompt", said)])

    def _items(self, kind: str, body: Json) -> list[Item]:
        if kind == "turn_aborted":
            return [Mark("interrupt")] if body.get("reason") in (None, "interrupted") else []
        if kind in ("agent_message", "AgentMessage") or body.get("role") == "assistant":
            said = (text(body, "message") or "\n".join(texts(body.get("content")))).strip()
            is_new, self._reply = said and said != self._reply, said
            return [Speech("reply", said)] if is_new else []
        items = self._calls.take(kind, body, self._cwd)
        self._cwd = self._cwd or self._calls.first_folder
        return items

    @property
    def _is_subagent(self) -> bool:
        return "subagent" in inner(self._header or {}, "source")

    def _record(self, entry: str, items: list[Item]) -> Record:
        made, header = record(self._session, entry, items, self._time, self._cwd), self._header or {}
        made.branch = text(inner(header, "git"), "branch")
        made.unattended = self._is_subagent or header.get("source") in ("exec", "mcp")
        return made
