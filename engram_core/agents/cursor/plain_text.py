"""Reads Cursor's older, plain-text transcripts as entries of the newer JSON format.

They look like this:

    user:
    <user_query>Fix it</user_query>

    assistant:
    On it.
    [Tool call] Write
      path: a.py

A record's key is a hash of its entry, so the entries' fields and their order are a stored format.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from engram_core import limits
from engram_core.agents.common.fields import Json
from engram_core.agents.common.jsonlines import BYTE_ORDER_MARK

_ROLE_LABEL = re.compile(r"^(user|assistant|A):[ \t]*\n?", re.MULTILINE)
_BLOCK_LABEL = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(r"^  (\w+): (.*)$", re.MULTILINE)
_OPENING_BYTES = 20


def starts_with_a_prompt(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES).removeprefix(BYTE_ORDER_MARK)
    return opening.split()[:2] == [b"user:", b"<user_query>"]


def read_entries(path: Path) -> Iterator[Json]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(limits.TRANSCRIPT_LINE)
    for role, body in _labelled_sections(_ROLE_LABEL, text):
        if role == "user":
            yield {"role": "user", "message": {"content": [{"type": "text", "text": body}]}}
        else:
            yield {"role": "assistant", "message": {"content": _assistant_content(body)}}


def _assistant_content(body: str) -> list[Json]:
    reply = _BLOCK_LABEL.split(body, maxsplit=1)[0]
    content: list[Json] = [{"type": "text", "text": reply}]
    for label, block in _labelled_sections(_BLOCK_LABEL, body):
        if label == "Tool call":
            tool = block.partition("\n")[0].strip()
            # Reversed, so that an argument wins over a later line of a file's content that looks like it.
            arguments = dict(reversed(_ARGUMENT.findall(block)))
            content.append({"type": "tool_use", "name": tool, "input": arguments})
    return content


def _labelled_sections(label_pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    """Returns each label with the text that follows it. Text before the first label is left out."""
    pieces = label_pattern.split(text)
    labels = pieces[1::2]
    sections = pieces[2::2]
    return zip(labels, sections, strict=True)
