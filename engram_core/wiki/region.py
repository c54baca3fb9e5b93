"""Telling Engram's own lines in a generated region from what the user typed there. Only hashes are kept."""

import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from engram_core.text.strings import fingerprint, one_line
from engram_core.wiki.markdown import unescape

_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
_MEMORY_ID = re.compile(r"(?<!\\)\^m-(\w+)")
_EVIDENCE = re.compile(r"(\s+[-*+] From \d{4}-\d\d-\d\d)(?: \(via [^)]*\))?(?:: “.*”)?(.*)")
_MOST_WRAPPED = 16  # lines into which an editor may have broken one of ours
_LINK_TARGET = re.compile(r"\[\[[^\]|]*\|")  # Obsidian rewrites it when a page is renamed


@dataclass(frozen=True)
class Reading:
    memories: dict[str, str]  # text by id
    lines: list[str]  # all the others


def parse(region: str, shown: Collection[str] = ()) -> Reading:
    """`shown` has the memories' hashes as they last stood here.

    A memory whose text is still there is unchanged, even if its id has been copied or pushed to another line.
    """
    items = list(_items(region))
    unclaimed = {index: (item_id, _text_of(lines)) for index, (item_id, lines) in enumerate(items)}
    by_hash = {(item_id, fingerprint(text)): index for index, (item_id, text) in unclaimed.items()}
    hashes = dict(entry.split(":") for entry in shown)
    memories: dict[str, str] = {}
    for index, (memory_id, _) in enumerate(items):
        if memory_id and memory_id not in memories:
            old = hashes.get(memory_id, "")
            unchanged = (by_hash.get((memory_id, old)), by_hash.get(("", old)), index)
            memories[memory_id] = unclaimed.pop(next(i for i in unchanged if i in unclaimed))[1]
    return Reading(memories, [line for index in unclaimed for line in items[index][1]])


def _items(region: str) -> Iterator[tuple[str, list[str]]]:
    """Each bullet with the lines into which an editor has wrapped it, or any other line; and its id."""
    item: list[str] = []
    for line in region.split("\n"):
        if item and (_BULLET.match(line) or not line.strip()):
            yield "", item
            item = []
        item.append(_MEMORY_ID.sub("", line))
        if (found := _MEMORY_ID.search(line)) or not _BULLET.match(item[0]):
            yield found[1] if found else "", item
            item = []
    if item:
        yield "", item


def _text_of(lines: list[str]) -> str:
    item = " ".join(lines)
    bullet = _BULLET.match(item)
    return one_line(unescape(item[bullet.end() if bullet else 0 :]))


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
            kept.append(textwrap.dedent("\n".join(theirs)))
    return "\n\n".join(kept)


def _without(lines: list[str], ours: Collection[str]) -> list[str]:
    left, start = [], 0
    while start < len(lines):
        ends = range(start + 1, min(start + _MOST_WRAPPED, len(lines)) + 1)
        end = next((end for end in ends if line_hash(" ".join(lines[start:end])) in ours), None)
        evidence = _EVIDENCE.match(lines[start])
        if end is None and not evidence:
            left.append(lines[start])
        elif end is None and evidence and line_hash(evidence[2]):  # their note, without our quote
            left.append(evidence[1] + evidence[2])
        start = end or start + 1
    return left
