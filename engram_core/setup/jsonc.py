"""Parses JSON that may have comments and trailing commas, and notes where each value is in the text.

Python has no well-kept library that writes such a file back as it was. `jsonc_edits` does so with this.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_SPACE_AND_COMMENTS = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\\r\n]|\\.)*"|-?\d[\d.eE+-]*|true|false|null')
_JSON5_SCALAR = re.compile(r""""(?:[^"\\\r\n]|\\\r?.)*"|'(?:[^'\\\r\n]|\\\r?.)*'|[\w$.+-]+""", re.DOTALL)
_JSON5_NUMBER = re.compile(r"[+-]?(?:0[xX][\da-fA-F]+|[\d.]+(?:[eE][+-]?\d+)?|Infinity|NaN)")


@dataclass
class Node:
    """A value, and its position in the text."""

    start: int
    end: int
    value: Any
    children: list["Node"] = field(default_factory=list)
    key: str | None = None  # None in a list
    item_start: int = 0  # where its key starts, or in a list the value itself
    comma: int | None = None  # where the comma after it is

    def child(self, key: str) -> "Node | None":
        """Returns the member with this key. If the key is repeated, the last one counts."""
        for child in reversed(self.children):
            if child.key == key:
                return child
        return None


def parse(text: str, json5: bool = False) -> Node | None:
    """Returns the top value, or None if there are only comments. A ValueError names the faulty line."""
    parser = _Parser(text, json5)
    if not parser.peek():
        return None
    try:
        root = parser.read_value()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if parser.peek():
        raise parser.unexpected()
    return root


class _Parser:
    def __init__(self, text: str, json5: bool) -> None:
        self._text = text
        self._json5 = json5
        self._position = 0

    def peek(self) -> str:
        """Skips white space and comments, and returns the next character, or "" at the end."""
        skipped = _SPACE_AND_COMMENTS.match(self._text, self._position)
        if skipped:
            self._position = skipped.end()
        return self._text[self._position : self._position + 1]

    def unexpected(self) -> ValueError:
        line = self._text.count("\n", 0, self._position) + 1
        if not self.peek():
            return ValueError("it ends too early")
        return ValueError(f"unexpected text on line {line}")

    def read_value(self) -> Node:
        opener = self.peek()
        start = self._position
        if opener == "{":
            members = self._read_children(closer="}")
            return Node(start, self._position, {member.key: member.value for member in members}, members)
        if opener == "[":
            elements = self._read_children(closer="]")
            return Node(start, self._position, [element.value for element in elements], elements)
        scalar = self._read_scalar(is_key=False)
        return Node(start, self._position, scalar)

    def _read_children(self, closer: str) -> list[Node]:
        """Reads an object or a list, with both its brackets."""
        children: list[Node] = []
        self._position += 1
        while self.peek() != closer:
            if children and children[-1].comma is None:
                raise self.unexpected()
            item_start = self._position
            key = self._read_key() if closer == "}" else None
            child = self.read_value()
            child.item_start = item_start
            child.key = key
            if self.peek() == ",":
                child.comma = self._position
                self._position += 1
            children.append(child)
        self._position += 1
        return children

    def _read_key(self) -> str:
        key = self._read_scalar(is_key=True)
        if not isinstance(key, str) or self.peek() != ":":
            raise self.unexpected()
        self._position += 1
        return key

    def _read_scalar(self, is_key: bool) -> object:
        pattern = _JSON5_SCALAR if self._json5 else _SCALAR
        found = pattern.match(self._text, self._position)
        if not found:
            raise self.unexpected()
        try:
            value = json.loads(found[0], strict=False)
        except ValueError:
            value = _json5_text(found[0], is_key) if self._json5 else None
            if value is None:
                raise self.unexpected() from None
        self._position = found.end()
        return value


def _json5_text(token: str, is_key: bool) -> str | None:
    """Returns as text a scalar that only JSON5 allows, or None if JSON5 does not allow it either."""
    if token.startswith(("'", '"')):
        return token[1:-1]
    if is_key or _JSON5_NUMBER.fullmatch(token):
        return token
    return None
