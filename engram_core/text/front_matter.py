"""Parts a Markdown text from the YAML or TOML before it.

Neither is parsed: redaction leaves them broken, and a plan is read for every session that has one.
"""

import re
from typing import NamedTuple

from engram_core.text.regexes import regex

_BLOCK = regex(r"(---|\+\+\+)\r?\n(.{0,4000}?)\n\1\r?(?:\n|\Z)", re.DOTALL)
_TITLE = regex(r"^title ?[:=] *(?:[>|]-?\s+)?(.*)", re.MULTILINE | re.IGNORECASE)
_IN_QUOTES = regex(r"(['\"])(.*)\1")


class Parted(NamedTuple):
    title: str  # the one that the front matter gives, if any
    body: str


def parted(text: str) -> Parted:
    block = _BLOCK.match(text)
    if block is None:
        return Parted("", text)
    line = _TITLE.search(block[2])
    title = line[1].strip() if line else ""
    if quoted := _IN_QUOTES.fullmatch(title):
        title = quoted[2]
    return Parted(title, text[block.end() :])
