"""Adds whole lines at the end of a text file, and cuts them out again so that the file is as it was."""

import re

LINE_END_CHARACTERS = ("\n", "\r")

_LINE_END = re.compile(r"\r\n|\n|\r")


def line_end(text: str) -> str:
    """Returns the line ending that the text uses."""
    found = _LINE_END.search(text)
    return found[0] if found else "\n"


def append(text: str, block: str) -> str:
    """Returns the text, a blank line and the block. If the text has no last line ending, it gets none."""
    newline = line_end(text)
    lines = block.strip("\n").replace("\n", newline)
    if not text:
        return lines + newline
    if text.endswith(LINE_END_CHARACTERS):
        return text + newline + lines + newline
    return text + newline + newline + lines


def cut(text: str, start: int, end: int) -> str:
    """Returns the text without a block and the blank line above it.

    `start` is the start of the block's first line, and `end` the end of its last, before the line ending.
    """
    newline = line_end(text)
    before = text[:start]
    after = text[end:]
    if not after:
        return before.removesuffix(newline).removesuffix(newline)

    without_blank_line = before.removesuffix(newline)
    if not without_blank_line or without_blank_line.endswith(LINE_END_CHARACTERS):
        before = without_blank_line
    return before + after.removeprefix(line_end(after))
