"""Tells Engram's own lines in a page's generated region from what the user typed there.

Engram keeps only hashes of what it wrote. A memory's line is known by the id at its end:

    - Uses uv, not pip ^m-abcdef123456
        - From 2026-03-01 (via digest): “always use uv”
"""

import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from engram_core.text.regexes import regex
from engram_core.text.strings import fingerprint, one_line
from engram_core.wiki.markdown import unescape

_BULLET = regex(r"\s*(?:[-*+]|\d+[.)]) ")  # "- ", "  * ", "1. "
_MEMORY_ID = regex(r"(?<!\\)\^m-(\w+)")
# The line below a memory, as above, with anything that the user has added at its end.
_EVIDENCE = regex(
    r"(?P<start>\s+[-*+] From (?:\[\[[^\]|]*\|)?\d{4}-\d\d-\d\d(?:\]\])?)"  # the date may link to a session
    r"(?: \(via [^)]*\))?(?:: “.*”)?(?P<addition>.*)"
)
_LINK_TARGET = regex(r"\[\[[^\]|]*\|")  # the "[[path|" of a link, which Obsidian rewrites at a rename
_LETTERS_AND_DIGITS = regex(r"[^\W_]+")
_MOST_WRAPPED_LINES = 16  # into which an editor may have broken one of Engram's lines


@dataclass(frozen=True)
class Item:
    """A bullet with the lines into which an editor has wrapped it, or any other single line."""

    lines: list[str]  # without the id
    memory_id: str = ""

    @property
    def text(self) -> str:
        """Returns what it says, as one line with no bullet or escapes."""
        text = " ".join(self.lines)
        if bullet := _BULLET.match(text):
            text = text[bullet.end() :]
        return one_line(unescape(text))

    def as_written(self) -> str:
        """Returns its lines as they stand on the page, without the id."""
        return "\n".join(self.lines).rstrip()


@dataclass(frozen=True)
class Region:
    memory_items: dict[str, Item]  # by the memory's id
    other_lines: list[str]

    @property
    def memories(self) -> dict[str, str]:
        """Returns each memory's text by its id."""
        return {memory_id: item.text for memory_id, item in self.memory_items.items()}


def parse(region: str, memory_hashes: Mapping[str, str] | None = None) -> Region:
    """Splits a region into its memories and its other lines. `memory_hashes` is from the page's baseline.

    A memory whose text is still there is unchanged, even if its id has been copied or pushed to another line.
    """
    if "^m-" not in region:  # as on most pages
        return Region({}, region.split("\n"))
    old_hashes = memory_hashes or {}
    items = list(_items(region))
    index_by_id_and_hash = {(item.memory_id, text_hash(item.text)): index for index, item in enumerate(items)}
    unclaimed = dict(enumerate(items))
    memory_items: dict[str, Item] = {}
    for index, item in enumerate(items):
        if not item.memory_id or item.memory_id in memory_items:
            continue
        old_hash = old_hashes.get(item.memory_id, "")
        old_text_with_the_id = index_by_id_and_hash.get((item.memory_id, old_hash))
        old_text_without_an_id = index_by_id_and_hash.get(("", old_hash))
        for candidate in (old_text_with_the_id, old_text_without_an_id, index):
            if candidate in unclaimed:
                memory_items[item.memory_id] = unclaimed.pop(candidate)
                break

    other_lines = []
    for item in unclaimed.values():
        other_lines += item.lines
    return Region(memory_items, other_lines)


def _items(region: str) -> Iterator[Item]:
    lines: list[str] = []  # of the item that is being read
    for line in region.split("\n"):
        starts_new_item = _BULLET.match(line) or not line.strip()
        if lines and starts_new_item:
            yield Item(lines)
            lines = []
        lines.append(_MEMORY_ID.sub("", line))
        if id_match := _MEMORY_ID.search(line):
            yield Item(lines, memory_id=id_match[1])
            lines = []
        elif not _BULLET.match(lines[0]):
            yield Item(lines)
            lines = []
    if lines:
        yield Item(lines)


def with_items(generated: str, items: Mapping[str, Item]) -> str:
    """Returns generated text in which these items, by their memory's id, replace those memories' lines."""
    lines = []
    for line in generated.split("\n"):
        id_match = _MEMORY_ID.search(line)
        if id_match and id_match[1] in items:
            text = items[id_match[1]].as_written()
            if not _BULLET.match(text):
                text = f"- {text}"  # or it would read as the end of the bullet above
            lines.append(f"{text} {id_match[0]}")
        else:
            lines.append(line)
    return "\n".join(lines)


def text_hash(memory_text: str) -> str:
    return fingerprint(memory_text)


def line_hash(line: str) -> str:
    """Returns a hash of the line's words, which survives an editor's reformatting, or "" if it has none."""
    words = _LETTERS_AND_DIGITS.findall(_LINK_TARGET.sub("", line))
    if not words:
        return ""
    return fingerprint("".join(words))[:10]


def line_hashes(region: Region) -> list[str]:
    """Returns the hash of each line that has words and is not a memory."""
    hashes = [line_hash(line) for line in region.other_lines]
    return [hashed for hashed in hashes if hashed]


def typed_by_the_user(region: Region, generated_hashes: Collection[str]) -> str:
    """Returns the paragraphs that the user has typed in the region, with a blank line between them."""
    typed = []
    for paragraph in "\n".join(region.other_lines).split("\n\n"):
        lines = paragraph.strip("\n").split("\n")
        users_lines = _without_generated(lines, generated_hashes)
        has_words = any(line_hash(line) for line in users_lines)
        # Lines without words have no hash. Beside generated lines they are Engram's, like a closing fence.
        is_wholly_the_users = users_lines == lines and bool(paragraph.strip())
        if has_words or is_wholly_the_users:
            typed.append(textwrap.dedent("\n".join(users_lines)))
    return "\n\n".join(typed)


def _without_generated(lines: list[str], generated_hashes: Collection[str]) -> list[str]:
    users_lines = []
    position = 0
    while position < len(lines):
        generated = _count_generated(lines[position : position + _MOST_WRAPPED_LINES], generated_hashes)
        if generated:
            position += generated
            continue
        evidence = _EVIDENCE.match(lines[position])
        if not evidence:
            users_lines.append(lines[position])
        elif line_hash(evidence["addition"]):  # the user's words stay, but not Engram's quote
            users_lines.append(evidence["start"] + evidence["addition"])
        position += 1
    return users_lines


def _count_generated(lines: list[str], generated_hashes: Collection[str]) -> int:
    """Returns how many of the first lines together make one generated line, or 0 if none do."""
    for count in range(1, len(lines) + 1):
        if line_hash(" ".join(lines[:count])) in generated_hashes:
            return count
    return 0
