"""Telling Engram's own lines in a generated region from what the user typed there. Only hashes are kept."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from engram_core.text import fingerprint, one_line
from engram_core.wiki.markdown import unescape

_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
_MEMORY_ID = re.compile(r"(?<!\\)\^m-(\w+)")
_EVIDENCE = re.compile(r"\s+[-*+] From \d{4}-")
_MOST_WRAPPED = 16  # lines into which an editor may have broken one of ours
_LINK_TARGET = re.compile(r"\[\[[^\]|]*\|")  # Obsidian rewrites it when a page is renamed


@dataclass(frozen=True)
class Reading:
    memories: dict[str, str]  # text by id
    lines: list[str]  # all the others


def parse(region: str) -> Reading:
    memories: dict[str, str] = {}
    lines: list[str] = []
    item_starts = None
    for line in region.split("\n"):
        if _BULLET.match(line) or not line.strip():
            item_starts = len(lines) if line.strip() else None
        lines.append(_MEMORY_ID.sub("", line))
        if (found := _MEMORY_ID.search(line)) and found[1] not in memories:
            start = len(lines) - 1 if item_starts is None else item_starts  # an editor may have wrapped it
            item = " ".join(lines[start:])
            bullet = _BULLET.match(item)
            memories[found[1]] = one_line(unescape(item[bullet.end() if bullet else 0 :]))
            del lines[start:]
            item_starts = None
    return Reading(memories, lines)


def text_hash(memory_id: str, text: str) -> str:
    return f"{memory_id}:{fingerprint(text)}"


def line_hash(line: str) -> str:
    """The same after an editor has reformatted it; empty for a line without words."""
    words = "".join(re.findall(r"[^\W_]+", _LINK_TARGET.sub("", line)))
    return fingerprint(words)[:10] if words else ""


def typed_by_the_user(reading: Reading, ours: Collection[str]) -> str:
    """Their paragraphs, whole, with the blank lines between them."""
    kept: list[str] = []
    for paragraph in "\n".join(reading.lines).split("\n\n"):
        lines = paragraph.strip("\n").split("\n")
        theirs = _without(lines, ours)
        if any(map(line_hash, theirs)) or (theirs == lines and paragraph.strip()):  # not our closing fence
            kept.append("\n".join(theirs))
    return "\n\n".join(kept)


def _without(lines: list[str], ours: Collection[str]) -> list[str]:
    left, start = [], 0
    while start < len(lines):
        ends = range(start + 1, min(start + _MOST_WRAPPED, len(lines)) + 1)
        end = next((end for end in ends if line_hash(" ".join(lines[start:end])) in ours), None)
        if end is None and not _EVIDENCE.match(lines[start]):
            left.append(lines[start])
        start = end or start + 1
    return left
