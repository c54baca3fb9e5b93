"""Turns a session's entries into records.

A fork copies entries, and a rewrite gives them new ids. So a key is made from a message's time and content.
What an extension adds, such as Engram's brief, is an entry or a role of its own, and gives no record.
"""

import re

from engram_core.agents.common import items
from engram_core.agents.common.fields import Json, first_text, object_at, objects_at, texts_in
from engram_core.agents.common.pi_family import tools
from engram_core.model import authorship
from engram_core.model.transcript import (
    USERS_TITLE_RANK,
    Item,
    Mark,
    Record,
    Speech,
    Title,
    ToolCall,
    ToolResult,
)
from engram_core.text.strings import fingerprint

_SKILL_OPENING = re.compile(r'<skill name="([^"\n]{1,200})" location="')
_SKILL_CLOSING = "\n</skill>"
_ATTACHED_FILE = re.compile(r'^<file name="([^"\n]{1,1000})">', re.MULTILINE)
_NESTED_CALL = "openclaw.nested-tool.v1"


class Parser:
    """Give it the entries in order, starting at any that does not lie between a patch and its result."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.open_patches: dict[str, list[ToolCall]] = {}  # by call: a result does not name its files
        self._follows_users_command = False

    def record_of(self, entry: Json) -> Record | None:
        kind = entry.get("type")
        if kind == "session_info" and (name := first_text(entry, "name")):
            return Record(key=None, items=[Title(name, USERS_TITLE_RANK)])
        message = object_at(entry, "message")
        found: list[Item] = []
        if kind == "message":
            found = self._items_in(message)
        elif kind == "compaction":
            found = [Mark("compaction")]
        if not found:
            return None
        written_at = first_text(entry, "timestamp")
        scope = f"pi {message.get('timestamp') or written_at}"
        return items.keyed_record(scope, _identity_of(found[0]), found, items.iso_time(written_at), self.cwd)

    def outline_of(self, entry: Json) -> Record | None:
        """Returns the entry's record, with what the user has brought in from files and commands."""
        message = object_at(entry, "message")
        if message.get("role") == "bashExecution" and not message.get("excludeFromContext"):
            time = items.iso_time(first_text(entry, "timestamp"))
            shell = Record(key=None, items=tools.users_command(message), time=time, cwd=self.cwd)
            # Its output is first used by the next prompt, so they make one turn.
            shell.opens_turn = not self._follows_users_command
            self._follows_users_command = True
            return shell
        record = self.record_of(entry)
        if record and record.opens_turn:
            record.opens_turn = not self._follows_users_command
            self._follows_users_command = False
            for path in _ATTACHED_FILE.findall(text_of(message)):
                record.items.append(ToolCall(id="", tool="", action="other", target=path))
        return record

    def prompt_items(self, message: Json) -> list[Item]:
        text = text_of(message)
        if skill := _SKILL_OPENING.match(text):  # Pi has put the skill's text in place of its command
            _, _, arguments = text.partition(_SKILL_CLOSING)
            text = f"/skill:{skill[1]} {arguments.strip()}".strip()
        return [authorship.message("prompt", text)] if text else []

    def reply_of(self, message: Json) -> str:
        return text_of(message)

    def _items_in(self, message: Json) -> list[Item]:
        role = message.get("role")
        if role == "user":
            self.open_patches.clear()
            return self.prompt_items(message)
        if role == "assistant":
            return self._assistant_items(message)
        if role == "toolResult":
            calls = self.open_patches.pop(first_text(message, "toolCallId"), None)
            return tools.nested_in_result(message, self.cwd) + tools.results_in(message, calls)
        if message.get("customType") == _NESTED_CALL:
            return tools.nested_in_details(object_at(message, "details"), self.cwd)
        return []

    def _assistant_items(self, message: Json) -> list[Item]:
        stop_reason = message.get("stopReason")
        if stop_reason == "error":  # it broke off, and is asked for again
            return []
        reply = self.reply_of(message)
        found: list[Item] = [Speech("reply", reply)] if reply else []
        if stop_reason == "aborted":  # its calls were never run
            return [*found, Mark("interrupt")]
        for block in objects_at(message, "content"):
            if block.get("type") == "toolCall":
                call_id = first_text(block, "id")
                arguments = object_at(block, "arguments")
                calls = tools.calls_in(call_id, first_text(block, "name"), arguments, self.cwd)
                if len(calls) > 1:
                    self.open_patches[call_id] = calls
                found += calls
        return found


def text_of(message: Json) -> str:
    return "\n".join(texts_in(message.get("content"))).strip()


def _identity_of(item: Item) -> str:
    """Returns what tells a record from another of the same millisecond."""
    match item:
        case Speech():
            return f"{item.voice} {fingerprint(item.text + item.pasted)}"
        case ToolCall():
            return f"call {item.id}"
        case ToolResult():
            return f"result {item.id}"
        case _:
            return repr(item)
