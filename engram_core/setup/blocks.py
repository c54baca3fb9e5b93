"""Whole lines added at the end of a text file, and cut out again so that it is as it was."""

import re


def line_end(text: str) -> str:
    found = re.search(r"\r\n|\n|\r", text)
    return found[0] if found else "\n"


def append(text: str, block: str) -> str:
    """After a blank line. A file that has no last line end gets none."""
    newline = line_end(text)
    lines = block.strip("\n").replace("\n", newline)
    if not text or text.endswith(("\n", "\r")):
        return text + newline * bool(text) + lines + newline
    return text + newline * 2 + lines


def cut(text: str, start: int, end: int) -> str:
    """From the start of a line to the end of another."""
    newline, before, after = line_end(text), text[:start], text[end:]
    if not after:
        return before.removesuffix(newline).removesuffix(newline)
    if before.removesuffix(newline)[-1:] in ("", "\n", "\r"):
        before = before.removesuffix(newline)
    return before + re.sub(r"^(?:\r\n|\n|\r)", "", after)
