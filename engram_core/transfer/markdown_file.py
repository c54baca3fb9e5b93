"""Reads one Markdown file as its front matter and its body, both redacted."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from engram_core import limits
from engram_core.errors import Invalid
from engram_core.redaction.redactor import MASK, Redactor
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
# A mask at the start of a value would read as a list.
_MASKED_VALUE = re.compile(rf"(?m)^(?P<key>[ \t]*[\w-]+):[ \t]+(?P<value>{re.escape(MASK)}.*)$")
_FRONT_MATTER = re.compile(r"(?sm)\A\s*^---+[ \t]*\n(?P<lines>.*?)^---+[ \t]*$")
_BOUNDARY = "\n\ue000\n"  # stands between front matter and body while they are redacted as one


class Document(NamedTuple):
    """A file without its secrets and private text."""

    properties: dict[object, object]  # the front matter
    body: str
    unredacted_body: str  # only to recognise what was imported before


def read(file: Path, redact: Redactor) -> Document:
    """Raises Invalid for a file that is too long, is not UTF-8, or has broken front matter.

    The file is redacted before it is split, as a private passage or a key can span any of its parts.
    """
    text = _text_of(file)
    front = _FRONT_MATTER.match(text)
    if not front and _YAML.detect(text.lstrip()):
        raise refusal(file, _line_of("---", text), "its front matter has no closing ---", "correct it")
    body = text[front.end() :] if front else text
    if len(body) > limits.MEMORY:
        raise too_long(file)
    if not front:
        return Document({}, _trimmed(redact(body)), _trimmed(body))

    first_line = _line_of("---", text)
    safe_front, safe_body = _redacted_together(front["lines"], body, redact)
    try:
        properties = _properties(file, safe_front, first_line)
    except Invalid:
        _properties(file, front["lines"], first_line)  # refuses it if it was broken before
        properties = {}
        safe_body = f"{safe_front}\n{safe_body}"
    return Document(properties, _trimmed(safe_body), _trimmed(body))


def _redacted_together(front_matter: str, body: str, redact: Redactor) -> tuple[str, str]:
    whole = redact(front_matter + _BOUNDARY + body)
    safe_front, boundary, safe_body = whole.partition(_BOUNDARY)
    if boundary:
        return safe_front, safe_body
    # What was removed began in the front matter.
    safe_front = os.path.commonprefix([whole, redact(front_matter)])  # noqa: RUF071 - texts
    return safe_front, whole.removeprefix(safe_front)


def _trimmed(body: str) -> str:
    return "\n".join(line.rstrip() for line in body.split("\n")).strip()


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


def _properties(file: Path, front_matter: str, first_line: int) -> dict[object, object]:
    quoted = _UNQUOTED_PROSE.sub(_quoted, _MASKED_VALUE.sub(_quoted, front_matter))
    try:
        properties = _YAML.load(quoted) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = first_line + 1 + mark.line if mark else first_line
        raise refusal(file, line, "its front matter does not parse", "correct it") from None
    except ValueError:
        cause = "its front matter holds a bad date"
        raise refusal(file, first_line, cause, "correct it") from None
    if not isinstance(properties, dict):
        raise refusal(file, first_line + 1, "its front matter is not keys and values", "correct it")
    return properties


def _quoted(match: re.Match[str]) -> str:
    value = json.dumps(match["value"], ensure_ascii=False)  # a JSON string is also a YAML one
    return f"{match['key']}: {value}"
