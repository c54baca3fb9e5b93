"""Adds a value to JSON text, or takes one out, and leaves comments and layout as they are.

Each function returns the new text. Nodes that were parsed from the old text do not fit the new one.
"""

import json
import re

from engram_core.setup.blocks import LINE_END_CHARACTERS, line_end
from engram_core.setup.jsonc import Node

_BLANKS = " \t"
_USUAL_INDENT = "  "
_COMMENTS_TO_LINE_END = re.compile(r"(?:[ \t]*/\*[^\r\n]*?\*/)*[ \t]*(?://[^\r\n]*)?(?=[\r\n])")
_INDENTED_LINE = re.compile(r"""^([ \t]+)["'\w]""", re.MULTILINE)


def append(text: str, parent: Node, key: str | None, value: object, spread: bool) -> str:
    """Adds the parent's last child, laid out like the others. In a list, `key` is None.

    `spread` opens an empty parent over several lines.
    """
    newline = line_end(text)
    indent_unit = _indent_unit(text)
    indent = _indent_for_child(text, parent)
    last = parent.children[-1] if parent.children else None
    if last is None and spread:
        text = text[: parent.start + 1] + newline + _indent_at(text, parent.start) + text[parent.end - 1 :]

    label = "" if key is None else f"{json.dumps(key)}: "
    position = _after_last_child(parent)
    rest_of_line = _COMMENTS_TO_LINE_END.match(text, position)
    if rest_of_line:  # the line ends here, so the new child gets lines of its own
        position = rest_of_line.end()
        lines = json.dumps(value, indent=indent_unit, ensure_ascii=False)
        item = f"\n{label}{lines}".replace("\n", newline + indent)
    else:
        space = " " if last else ""
        item = space + label + json.dumps(value, ensure_ascii=False)

    if last is None:
        return _insert(text, position, item)
    if last.comma is not None:  # the file uses trailing commas
        return _insert(text, position, f"{item},")
    text = _insert(text, position, item)
    return _insert(text, last.end, ",")


def remove(text: str, parent: Node, child: Node) -> str:
    """Takes out a child, with the comma and the white space that came with it. Comments beside it stay."""
    before = text[: child.item_start]
    after = text[child.end :]
    if child.comma is not None:
        after = text[child.end : child.comma] + text[child.comma + 1 :]

    starts_its_line = before.rstrip(_BLANKS).endswith(LINE_END_CHARACTERS)
    ends_its_line = after.lstrip(_BLANKS).startswith(LINE_END_CHARACTERS)
    if starts_its_line and ends_its_line:
        before = before.rstrip(_BLANKS).removesuffix("\n").removesuffix("\r")
    elif not starts_its_line and child is not parent.children[0]:
        before = before.removesuffix(" ")

    if child.comma is None and len(parent.children) > 1:
        # It was the last child, so the comma before it would now be a trailing one.
        comma = parent.children[-2].comma
        assert comma is not None
        before = before[:comma] + before[comma + 1 :]
    return before + after


def is_blank(text: str, node: Node) -> bool:
    """Returns whether an object or a list holds only white space, and not even a comment."""
    return not text[node.start + 1 : node.end - 1].strip()


def close_up(text: str, node: Node) -> str:
    """Takes out all that is between the node's brackets."""
    return text[: node.start + 1] + text[node.end - 1 :]


def _insert(text: str, position: int, addition: str) -> str:
    return text[:position] + addition + text[position:]


def _after_last_child(parent: Node) -> int:
    """Returns the position after the last child and its comma, or else after the opening bracket."""
    if not parent.children:
        return parent.start + 1
    last = parent.children[-1]
    return last.end if last.comma is None else last.comma + 1


def _indent_for_child(text: str, parent: Node) -> str:
    """Returns the last child's indent if it is on a later line than the parent, or else one level more."""
    if parent.children:
        last_start = parent.children[-1].item_start
        if "\n" in text[parent.start : last_start]:
            return _indent_at(text, last_start)
    return _indent_at(text, parent.start) + _indent_unit(text)


def _indent_at(text: str, position: int) -> str:
    line_start = text.rfind("\n", 0, position) + 1
    line = text[line_start:position]
    return line.removesuffix(line.lstrip(_BLANKS))


def _indent_unit(text: str) -> str:
    found = _INDENTED_LINE.search(text)
    return found[1] if found else _USUAL_INDENT
