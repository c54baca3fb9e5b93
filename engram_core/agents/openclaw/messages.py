"""Tells the user's words from the rest that OpenClaw writes in the user's and the assistant's roles."""

import re

from engram_core.agents.common.fields import Json, first_text, object_at
from engram_core.agents.common.pi_family.entries import Parser, text_of
from engram_core.model import authorship
from engram_core.model.transcript import Item, Mark, Record, Speech

_HEARTBEAT = "[OpenClaw heartbeat poll]"
_WAKE_UPS = ("[OpenClaw exec completion]", "[OpenClaw cron wake]", "[OpenClaw session event]")
_TASKS = ("[Subagent Context]", "[Subagent Task]", "[cron:")
_SILENT_REPLIES = ("NO_REPLY", "HEARTBEAT_OK")
_OWN_MODELS = ("delivery-mirror", "gateway-injected")  # its copies of what was sent, and its notices

_TIME_PREFIX = re.compile(r"\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,40}\] *")
_CONTEXT_MARK = "⟦openclaw:ctx⟧"
_INTERNAL_OPENING = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"
_INTERNAL_CLOSING = "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"


class OpenClawParser(Parser):
    def record_of(self, entry: Json) -> Record | None:
        record = super().record_of(entry)
        if record and record.opens_turn:
            prompt = record.items[0]
            record.unattended = isinstance(prompt, Speech) and prompt.scripted
        return record

    def prompt_items(self, message: Json) -> list[Item]:
        text = _without_context(text_of(message))
        if text.startswith(_HEARTBEAT):
            return [Mark("aside")]
        if text.startswith(_TASKS):
            return [authorship.message("prompt", text, scripted=True)]
        origin = first_text(object_at(message, "provenance"), "kind")
        if not text or text.startswith(_WAKE_UPS) or origin not in ("", "external_user"):
            return []
        is_someone_elses = object_at(message, "__openclaw").get("senderIsOwner") is False
        return [authorship.message("prompt", text, scripted=is_someone_elses)]

    def reply_of(self, message: Json) -> str:
        reply = text_of(message)
        if reply in _SILENT_REPLIES or first_text(message, "model") in _OWN_MODELS:
            return ""
        return reply


def _without_context(text: str) -> str:
    if prefix := _TIME_PREFIX.match(text):
        text = text[prefix.end() :]
    before, opening, rest = text.partition(_INTERNAL_OPENING)
    if opening:
        text = before + rest.rpartition(_INTERNAL_CLOSING)[2] if _INTERNAL_CLOSING in rest else before
    if _CONTEXT_MARK in text:
        text = _without_marked_blocks(text)
    return text.strip()


def _without_marked_blocks(text: str) -> str:
    """A block follows a marked line. It is JSON in a fence, or else a paragraph."""
    kept = []
    lines = iter(text.split("\n"))
    for line in lines:
        if line.strip() == f"Context: {_CONTEXT_MARK}":  # this one runs to the end
            break
        if not line.rstrip().endswith(_CONTEXT_MARK):
            kept.append(line)
            continue
        current = next(lines, "").strip()
        last_line = "```" if current == "```json" else ""
        while current != last_line:
            current = next(lines, last_line).strip()
    return "\n".join(kept)
