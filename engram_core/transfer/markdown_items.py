"""Splits the body of a MEMORY.md into items, each with the headings that it stands under."""

import re
from typing import NamedTuple

_HEADING = re.compile(r"(?P<marks>#{1,6})(?:\s+(?P<title>.*))?")
_CLOSING_MARKS = re.compile(r"(?<![^ \t])#+\Z")
_UNDERLINE = re.compile(r"={2,}|-{2,}")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")
_FENCE = re.compile(r"[ \t]*(?P<marks>`{3,}(?=[^`]*\Z)|~{3,})")
_LEAD_IN = re.compile(r".*:|\*\*.*\*\*|__.*__")  # a line that names the list below it
_FENCE_STARTS = ("```", "~~~")

_EARLIER_HEADING = re.compile(r"#{1,6} +")
_EARLIER_BULLET = re.compile(r"(?:[-*+]|\d+\.) ")


class Item(NamedTuple):
    """A top-level bullet, a paragraph, or a heading with nothing under it."""

    headings: tuple[str, ...]  # the outermost first
    text: str
    lead_in: str = ""

    @property
    def without_bullet(self) -> str:
        bullet = _BULLET.match(self.text)
        return self.text[bullet.end() :] if bullet else self.text


class _Heading(NamedTuple):
    level: int
    title: str


def items_of(body: str) -> list[Item]:
    """Returns each item that has a letter or a digit in it."""
    blocks = _blocks(body)
    items = []
    above: list[_Heading] = []
    lead_in = ""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, _Heading):
            above = [heading for heading in above if heading.level < block.level]
            if _has_no_body(block, following):
                items.append(Item(_titles(above), block.title))
            above.append(block)
            lead_in = ""
        elif _BULLET.match(block):
            items.append(Item(_titles(above), block, lead_in))
        else:
            items.append(Item(_titles(above), block))
            lead_in = block.strip("*_: ") if _LEAD_IN.fullmatch(block) else ""
    return [item for item in items if has_words(item.text)]


def has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _titles(headings: list[_Heading]) -> tuple[str, ...]:
    return tuple(heading.title for heading in headings if heading.title)


def _has_no_body(heading: _Heading, following: _Heading | str | None) -> bool:
    if isinstance(following, _Heading):
        return following.level <= heading.level
    return following is None


def _blocks(body: str) -> list[_Heading | str]:
    """Returns the headings, and the text of each bullet or paragraph. Code stays with the text above it."""
    blocks: list[_Heading | str] = []
    lines: list[str] = []  # of the block that is being read
    fence = ""

    def end_block() -> None:
        text = "\n".join(lines).strip()
        if has_words(text):
            blocks.append(text)
        lines.clear()

    for line in body.split("\n"):
        heading = _HEADING.fullmatch(line)
        if fence:
            lines.append(line)
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif heading:
            end_block()
            title = _CLOSING_MARKS.sub("", heading["title"] or "").strip()
            blocks.append(_Heading(len(heading["marks"]), title))
        elif _UNDERLINE.fullmatch(line) and len(lines) == 1 and _can_be_a_title(lines[0]):
            level = 1 if line.startswith("=") else 2
            blocks.append(_Heading(level, lines.pop().strip()))
        else:
            is_after_blank = bool(lines) and not lines[-1]
            if _BULLET.match(line) or (is_after_blank and _starts_a_paragraph(line)):
                end_block()
            lines.append(line)
            opening = _FENCE.match(line)
            fence = opening["marks"] if opening else ""
    end_block()
    return blocks


def _can_be_a_title(line: str) -> bool:
    return has_words(line) and not _BULLET.match(line)


def _starts_a_paragraph(line: str) -> bool:
    return bool(line) and not line.startswith((" ", "\t", *_FENCE_STARTS))


def earlier_items_of(body: str) -> list[str]:
    """Returns the items as releases up to 0.7.0 split them. Their memories' ids were made from these."""
    items: list[list[str]] = [[]]
    is_in_code = False
    is_after_blank = False
    for line in body.split("\n"):
        is_heading = not is_in_code and _EARLIER_HEADING.match(line)
        is_paragraph = is_after_blank and line and not line.startswith((" ", "\t", "```"))
        if not is_in_code and (is_heading or is_paragraph or _EARLIER_BULLET.match(line)):
            items.append([])
        if not is_heading:
            items[-1].append(line)
        if line.lstrip().startswith("```"):
            is_in_code = not is_in_code
        is_after_blank = not line
    texts = ["\n".join(lines).strip() for lines in items]
    return [text for text in texts if has_words(text)]
