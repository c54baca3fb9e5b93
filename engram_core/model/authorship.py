"""Decides which words of a message in the user's role are the user's own.

Every agent's reader makes such speech through `message`, once it has set aside what the client itself wrote.
All else asks `Speech.own_words`. Whether the user kept those words is for `capture.screening` to say.
"""

import re
from typing import NamedTuple

from engram_core.model.transcript import Speech, Voice

# How an agent starts the message with which it hands its own plan over to a fresh context.
_PLAN_STARTS = (
    "Implement the following plan:",
    "PLEASE IMPLEMENT THIS PLAN:",
    "A previous agent produced the plan below",
)
_CURSORS_PLAN = "Implement the plan as specified, it is attached for your reference."

# The tag before pasted text. The one after it may repeat the id: `</pasted_content id="4f1c">`.
_PASTE_TAG = re.compile(r"<pasted_content( [^<>]{0,200})?>")
_QUOTES = ("`", '"', "'")
_PRIVATE_TAG = re.compile(r"<[ \t]{0,4}(/?)[ \t]{0,4}private\b", re.IGNORECASE)


class _Parts(NamedTuple):
    typed: str
    pasted: str


def message(voice: Voice, text: str, scripted: bool = False) -> Speech:
    """Returns the speech of a message in the user's role. With `scripted`, a program sent it."""
    typed = text
    pasted = ""
    if "<pasted_content" in text:
        typed, pasted = _split_off_pastes(text)
    if voice == "prompt" and (text.startswith(_PLAN_STARTS) or _has_cursors_plan(typed)):
        return Speech("plan", text)
    return Speech(voice, typed, pasted=pasted, scripted=scripted)


def _has_cursors_plan(text: str) -> bool:
    """Cursor starts a line with its sentence. Elsewhere, the user quotes it."""
    return text.startswith(_CURSORS_PLAN) or f"\n{_CURSORS_PLAN}" in text


def _next_paste_tag(text: str, position: int) -> re.Match[str] | None:
    """Returns the next tag that opens a paste, passing over those that the user only writes about."""
    last_plain_closing = text.rfind("</pasted_content>")
    for tag in _PASTE_TAG.finditer(text, position):
        is_quoted = text.endswith(_QUOTES, 0, tag.start()) and text.startswith(_QUOTES, tag.end())
        if is_quoted and text.find("</pasted_content", tag.end()) < 0:
            continue
        has_attributes = bool(tag[1])
        if has_attributes or last_plain_closing >= tag.end() or text.startswith("\n", tag.end()):
            return tag
    return None


def _split_off_pastes(text: str) -> _Parts:
    typed = []
    pasted = []
    position = 0
    is_private = False
    while opening_tag := _next_paste_tag(text, position):
        before = text[position : opening_tag.start()]
        start = opening_tag.end()
        end, position = _closing_tag_span(text, start, attributes=opening_tag[1] or "")
        paste = text[start:end]
        typed.append(before)

        # The two parts are redacted apart, so a private passage must not be torn in two.
        is_private = _ends_in_private(before, is_private)
        if is_private:
            continue
        pasted.append(paste)
        if _ends_in_private(paste, was_private=False):
            pasted.append(text[position:])
            position = len(text)
    typed.append(text[position:])
    return _Parts(typed=_joined(typed), pasted=_joined(pasted))


def _closing_tag_span(text: str, start: int, attributes: str) -> tuple[int, int]:
    """Returns where the tag that closes a paste starts and ends. Without one, the paste runs to the end."""
    for tag in (f"</pasted_content{attributes}>", "</pasted_content>"):
        found_at = text.find(tag, start)
        if found_at >= 0:
            return found_at, found_at + len(tag)
    return len(text), len(text)


def _ends_in_private(text: str, was_private: bool) -> bool:
    slashes = _PRIVATE_TAG.findall(text)
    if not slashes:
        return was_private
    return not slashes[-1]


def _joined(pieces: list[str]) -> str:
    return "\n".join(piece.strip() for piece in pieces if piece.strip())
