"""Reads one Markdown file: its front matter, its body and the items of that body."""

import json
import re
from pathlib import Path
from typing import NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.transfer.refusal import refusal

_MOST_BYTES = 8 * limits.MEMORY  # room for the widest characters, and for front matter
_YAML = YAMLHandler()
# Claude writes these values as prose, and does not quote a colon in them.
_UNQUOTED_PROSE = re.compile(
    r"""
    ^(?P<key>name|description|title):[ \t]+
    (?![|>]|["'\[{].*["'\]}][ \t]*$)  # not a block, a quoted string, a list or a mapping
    (?P<value>\S.*?)[ \t]*$
    (?!\n[ \t]+\S)  # not continued on the next line
    """,
    re.MULTILINE | re.VERBOSE,
)
_HEADING = re.compile(r"#{1,6} +(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d+\.) +")
_CODE_FENCE = "```"


class Document(NamedTuple):
    properties: dict[object, object]  # the front matter
    body: str


class Item(NamedTuple):
    """A top-level bullet or a paragraph."""

    heading: str  # the nearest above it
    text: str

    @property
    def without_bullet(self) -> str:
        bullet = _BULLET.match(self.text)
        return self.text[bullet.end() :] if bullet else self.text


def read(file: Path) -> Document:
    """Raises Invalid for a file that is too long, is not UTF-8, or has broken front matter."""
    properties, body = _split(file, _text_of(file))
    if len(body) > limits.MEMORY:
        raise too_long(file)
    trimmed_lines = [line.rstrip() for line in body.split("\n")]
    return Document(properties, "\n".join(trimmed_lines).strip())


def too_long(file: Path) -> Invalid:
    cause = f"it is over the limit of {limits.MEMORY:,} characters"
    return refusal(file, 1, cause, "split it or move it away")


def _text_of(file: Path) -> str:
    with file.open("rb") as opened:
        raw = opened.read(_MOST_BYTES)
    if len(raw) == _MOST_BYTES:
        raise too_long(file)
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise refusal(file, line, "it is not UTF-8", "save it as UTF-8") from None
    text = re.sub("\r\n?", "\n", text)
    if "\0" in text:
        raise refusal(file, _line_of("\0", text), "it is not UTF-8 text", "save it as UTF-8")
    return text


def _line_of(part: str, text: str) -> int:
    return text.count("\n", 0, text.index(part)) + 1


def _split(file: Path, text: str) -> Document:
    if not _YAML.detect(text.lstrip()):
        return Document({}, text)
    first_line = _line_of("---", text)
    try:
        front_matter, body = _YAML.split(text.lstrip())
        properties = _YAML.load(_UNQUOTED_PROSE.sub(_quoted, front_matter)) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line + mark.line if mark else first_line
        raise refusal(file, line, "its front matter does not parse", "correct it") from None
    except ValueError:
        cause = "its front matter has no closing --- or holds a bad date"
        raise refusal(file, first_line, cause, "correct it") from None
    if not isinstance(properties, dict):
        raise refusal(file, first_line + 1, "its front matter is not keys and values", "correct it")
    return Document(properties, body)


def _quoted(match: re.Match[str]) -> str:
    value = json.dumps(match["value"], ensure_ascii=False)  # a JSON string is also a YAML one
    return f"{match['key']}: {value}"


def items_of(body: str) -> list[Item]:
    """Returns each top-level bullet or paragraph that has a letter or a digit in it."""
    items = []
    heading = ""
    item_lines: list[str] = []
    is_in_code = False
    is_after_blank = False
    for line in body.split("\n"):
        title = None if is_in_code else _HEADING.match(line)
        if title or (not is_in_code and _starts_an_item(line, is_after_blank)):
            items.append(_item(heading, item_lines))
            item_lines = []
        if title:
            heading = title[1]
        else:
            item_lines.append(line)
        if line.lstrip().startswith(_CODE_FENCE):
            is_in_code = not is_in_code
        is_after_blank = not line
    items.append(_item(heading, item_lines))
    return [item for item in items if any(character.isalnum() for character in item.text)]


def _starts_an_item(line: str, is_after_blank: bool) -> bool:
    if _BULLET.match(line):
        return True
    continues_the_last = not line or line.startswith((" ", "\t", _CODE_FENCE))
    return is_after_blank and not continues_the_last


def _item(heading: str, item_lines: list[str]) -> Item:
    return Item(heading, "\n".join(item_lines).strip())
