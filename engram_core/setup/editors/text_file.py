"""The editors for a file that is wholly Engram's, and for a section of the user's Markdown."""

import re

from engram_core.agents.common.entries import OwnFile, Section
from engram_core.setup import blocks
from engram_core.setup.editors.protocol import State

_MARK = "Written by `engram setup`, whose --remove takes it out."
_SECTION = re.compile(r"<!-- engram:start\b.*?<!-- engram:end -->", re.DOTALL)


class OwnFileEditor:
    def __init__(self, entry: OwnFile) -> None:
        is_script = entry.path.endswith((".js", ".json"))  # OpenClaw reads a plugin's manifest as JSON5
        comment = f"// {_MARK}" if is_script else f"<!-- {_MARK} -->"
        self._content = f"{entry.text}\n{comment}\n"

    def state(self, text: str) -> State:
        if not text:
            return "missing"
        if _MARK not in text:
            return "theirs"
        return "current" if text == self._content else "stale"

    def add(self, text: str) -> str:
        return self._content

    def remove(self, text: str) -> str:
        return ""


class SectionEditor:
    def __init__(self, entry: Section) -> None:
        self._entry = entry

    def state(self, text: str) -> State:
        section = _SECTION.search(text)
        if not section:
            return "missing"
        return "current" if self._entry.text.strip() in section[0] else "stale"

    def add(self, text: str) -> str:
        return blocks.append(text, f"<!-- engram:start. {_MARK} -->\n{self._entry.text}<!-- engram:end -->")

    def remove(self, text: str) -> str:
        section = _SECTION.search(text)
        if not section:
            return text
        return blocks.cut(text, section.start(), section.end())
