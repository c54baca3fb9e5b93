"""Adds to JSON with comments and trailing commas, and takes out again, without touching any other byte.

Python has no well-kept library that writes such a file back as it was.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from engram_core.setup.blocks import line_end

_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]*/\*[^\r\n]*?\*/)*[ \t]*(?://[^\r\n]*)?(?=[\r\n])")
_SCALAR = re.compile(r'"(?:[^"\\\r\n]|\\.)*"|-?\d[\d.eE+-]*|true|false|null')
_JSON5_SCALAR = re.compile(r""""(?:[^"\\\r\n]|\\\r?.)*"|'(?:[^'\\\r\n]|\\\r?.)*'|[\w$.+-]+""", re.DOTALL)
_JSON5_WORD = re.compile(r"[+-]?(?:0[xX][\da-fA-F]+|[\d.]+(?:[eE][+-]?\d+)?|Infinity|NaN)")
_CLOSERS = {"{": "}", "[": "]"}


@dataclass
class Node:
    start: int
    end: int
    value: Any
    children: list["Node"] = field(default_factory=list)
    key: str | None = None
    lead: int = 0  # where its key starts, or else itself
    comma: int | None = None  # the one after it

    def child(self, key: str) -> "Node | None":
        return next((child for child in reversed(self.children) if child.key == key), None)


def parse(text: str, json5: bool = False) -> Node | None:
    """None where there are only comments. The ValueError names the line."""
    parser = _Parser(text, json5)
    try:
        root = parser.node() if parser.peek() else None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if parser.peek():
        raise parser.unexpected()
    return root


class _Parser:
    def __init__(self, text: str, json5: bool) -> None:
        self._text, self._json5, self._at = text, json5, 0

    def peek(self) -> str:
        self._at = gap.end() if (gap := _GAP.match(self._text, self._at)) else self._at
        return self._text[self._at : self._at + 1]

    def unexpected(self) -> ValueError:
        line = self._text.count("\n", 0, self._at) + 1
        return ValueError(f"unexpected text on line {line}" if self.peek() else "it ends too early")

    def node(self) -> Node:
        opener, start = self.peek(), self._at
        if opener not in _CLOSERS:
            value = self._scalar(is_key=False)
            return Node(start, self._at, value)
        self._at += 1
        children: list[Node] = []
        while self.peek() != _CLOSERS[opener]:
            if children and children[-1].comma is None:
                raise self.unexpected()
            lead, key = self._at, self._key() if opener == "{" else None
            children.append(child := self.node())
            child.lead, child.key = lead, key
            if self.peek() == ",":
                child.comma, self._at = self._at, self._at + 1
        self._at += 1
        whole = {each.key: each.value for each in children} if opener == "{" else [c.value for c in children]
        return Node(start, self._at, whole, children)

    def _key(self) -> str:
        key = self._scalar(is_key=True)
        if not isinstance(key, str) or self.peek() != ":":
            raise self.unexpected()
        self._at += 1
        return key

    def _scalar(self, is_key: bool) -> Any:
        if not (found := (_JSON5_SCALAR if self._json5 else _SCALAR).match(self._text, self._at)):
            raise self.unexpected()
        try:
            value = json.loads(found[0], strict=False)
        except ValueError:
            is_quoted = found[0][0] in "'\""
            if not (self._json5 and (is_quoted or is_key or _JSON5_WORD.fullmatch(found[0]))):
                raise self.unexpected() from None
            value = found[0][1:-1] if is_quoted else found[0]
        self._at = found.end()
        return value


def append(text: str, parent: Node, key: str | None, value: Any, spread: bool) -> str:
    """As its last child, in the manner of the others. `spread` opens a `{}` over several lines."""
    newline, last = line_end(text), parent.children[-1] if parent.children else None
    piece = f"{json.dumps(key)}: " * (key is not None)
    outer, unit = _indent_at(text, parent.start), _indent_unit(text)
    if last is None and spread:
        text = f"{text[: parent.start + 1]}{newline}{outer}{text[parent.end - 1 :]}"
    at = parent.start + 1 if last is None else last.end if last.comma is None else last.comma + 1
    has_trailing_comma = last is not None and last.comma is not None
    if rest := _REST_OF_LINE.match(text, at):
        is_first_on_line = last is not None and "\n" in text[parent.start : last.lead]
        indent, at = _indent_at(text, last.lead) if last and is_first_on_line else outer + unit, rest.end()
        lines = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", newline + indent)
        piece = newline + indent + piece + lines
    else:
        piece = " " * bool(last) + piece + json.dumps(value, ensure_ascii=False)
    text = text[:at] + piece + "," * has_trailing_comma + text[at:]
    return f"{text[: last.end]},{text[last.end :]}" if last and not has_trailing_comma else text


def remove(text: str, parent: Node, child: Node) -> str:
    """With the comma and the white space that came with it. Comments beside it stay."""
    before, after = text[: child.lead], text[child.end :]
    if child.comma is not None:
        after = text[child.end : child.comma] + text[child.comma + 1 :]
    if not before.rstrip(" \t").endswith(("\n", "\r")):
        before = before if child is parent.children[0] else before.removesuffix(" ")
    elif after.lstrip(" \t").startswith(("\n", "\r")):  # it has its lines to itself
        before = before.rstrip(" \t").removesuffix("\n").removesuffix("\r")
    if child.comma is None and len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    return before + after


def tighten(text: str, node: Node) -> str:
    """Closes up an object or a list that holds only white space."""
    is_blank = not text[node.start + 1 : node.end - 1].strip()
    return text[: node.start + 1] + text[node.end - 1 :] if is_blank else text


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_unit(text: str) -> str:
    found = re.search(r"""^([ \t]+)["'\w]""", text, re.MULTILINE)
    return found[1] if found else "  "
