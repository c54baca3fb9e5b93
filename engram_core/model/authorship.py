"""Decides which words of a message in the user's role are the user's own.

Every agent's reader makes such speech through `message`, once it has set aside what the client itself wrote.
All else asks `Speech.own_words`. Whether the user kept those words is for `capture.screening` to say.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from engram_core.model.transcript import Speech, Voice
from engram_core.text.elements import Element, find_elements
from engram_core.text.regexes import regex

# How an agent starts the message with which it hands its own plan over to a fresh context.
_PLAN_STARTS = (
    "Implement the following plan:",
    "PLEASE IMPLEMENT THIS PLAN:",
    "A previous agent produced the plan below",
)
_CURSORS_PLAN = "Implement the plan as specified, it is attached for your reference."

# The tag before pasted text. The one after it may repeat the id: `</pasted_content id="4f1c">`.
_PASTE_TAG = regex(r"<pasted_content( [^<>]{0,200})?>")
_QUOTES = ("`", '"', "'")
_PRIVATE_TAG = regex(r"<[ \t]{0,4}(/?)[ \t]{0,4}private\b", re.IGNORECASE)
# Programs wrap what they add in an element that starts a line and has attributes or a name of several words.
# No list of those stays complete, so each counts as pasted. People write plainer ones, such as `<rules>`.
_WRAPPER_TAG = regex(
    r"^[ \t]{0,40}<(?!(?i:private)\b)(?=\w{1,40}[_-]|\w{1,40} [\w-]{1,40}=)"
    r"(?P<name>[A-Za-z][\w-]{0,60})(?:\s[^<>]{0,2000})?>",
    re.MULTILINE,
)
_CODE_FENCE = "```"

_CHATS = frozenset({"discord", "fakechat", "imessage", "matrix", "signal", "slack", "telegram", "whatsapp"})
_BOTS_NAME = regex(r"(?:(?:\b|_)[Bb]ot|Bot|BOT)\]?\Z")


class _Parts(NamedTuple):
    typed: str
    pasted: str


def message(voice: Voice, text: str, scripted: bool = False) -> Speech:
    """Returns the speech of a message in the user's role. With `scripted`, a program sent it."""
    typed = text
    pasted = ""
    if "<pasted_content" in text:
        typed, pasted = _split_off(text, _pastes(text))
    if voice == "prompt" and (text.startswith(_PLAN_STARTS) or _has_cursors_plan(typed)):
        return Speech("plan", text)
    wrappers = list(_wrappers(typed))
    if wrappers:
        typed, wrapped = _split_off(typed, wrappers)
        pasted = _joined([pasted, wrapped])
    return Speech(voice, typed, pasted=pasted, scripted=scripted)


def is_from_a_person(channel: str, attributes: Mapping[str, str]) -> bool:
    """Returns whether an event of a channel is a person's message. Webhooks and alerts come the same way.

    A client does not say which it is, so it takes a known chat, or an event that names its chat and its user.
    """
    is_marked_as_bot = "bot_id" in attributes or attributes.get("is_bot") == "true"
    if is_marked_as_bot or _BOTS_NAME.search(attributes.get("user", "")):
        return False
    name = channel.rpartition(":")[2].lower()  # a plugin's is "plugin:telegram:telegram"
    if name in _CHATS:
        return True
    return "hook" not in name and "chat_id" in attributes and "user" in attributes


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


def _pastes(text: str) -> Iterator[Element]:
    position = 0
    while opening_tag := _next_paste_tag(text, position):
        content_end, position = _closing_tag_span(text, opening_tag.end(), attributes=opening_tag[1] or "")
        yield Element(opening_tag.start(), opening_tag.end(), content_end, position)


def _wrappers(text: str) -> Iterator[Element]:
    """Yields the elements that a program may have added. Markup in a code block is the user's example."""
    fences = 0
    position = 0
    for element in find_elements(text, _WRAPPER_TAG):
        fences += text.count(_CODE_FENCE, position, element.start)
        position = element.end
        if fences % 2 == 0:
            # The tags stay with the content, as redaction tells a secret by a name such as `<api_key>`.
            yield Element(element.start, element.start, element.end, element.end)


def _split_off(text: str, pastes: Iterable[Element]) -> _Parts:
    typed = []
    pasted = []
    position = 0
    is_private = False
    for element in pastes:
        before = text[position : element.start]
        paste = text[element.content_start : element.content_end]
        position = element.end
        typed.append(before)

        # The two parts are redacted apart, so a private passage must not be torn in two.
        is_private = _ends_in_private(before, is_private)
        if is_private:
            continue
        pasted.append(paste)
        if _ends_in_private(paste, was_private=False):
            pasted.append(text[position:])
            position = len(text)
            break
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
