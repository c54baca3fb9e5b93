"""The editor for a table such as `[mcp_servers.engram]` in a TOML file.

tomlkit regroups tables that stand out of order. So the table is added and cut out as lines of text, and
tomlkit rewrites the file only where that fails, as with an inline table.

tomlkit is imported late, because this module must load before the environment exists.
"""

import re
import tomllib
from typing import Any

from engram_core.agents.common.entries import Member
from engram_core.data_folder import DataFolder
from engram_core.setup import blocks
from engram_core.setup.editors.ownership import state_of
from engram_core.setup.editors.protocol import State

_REST_OF_LINE = r"[^\r\n]*"
_BLANK_OR_COMMENT_LINE = rf"\r?\n[ \t]*(?:#{_REST_OF_LINE})?"
_KEY_LINE = rf"\r?\n[ \t]*[^\s#\[]{_REST_OF_LINE}"


class TomlEditor:
    def __init__(self, folder: DataFolder, entry: Member) -> None:
        self._folder = folder
        self._entry = entry
        self._group, self._name = entry.keys

    def state(self, text: str) -> State:
        group = tomllib.loads(text).get(self._group, {})
        if not isinstance(group, dict):
            raise ValueError(f"{self._group} is not a table")
        if self._name not in group:
            return "missing"
        return state_of(self._folder, self._entry, group[self._name])

    def add(self, text: str) -> str:
        import tomlkit

        table = tomlkit.dumps({self._group: {self._name: self._entry.value}})
        longer = blocks.append(text, table)
        if _parse_or_none(longer) is not None:
            return longer

        document: Any = tomlkit.parse(text)
        document[self._group][self._name] = self._entry.value
        return tomlkit.dumps(document)

    def remove(self, text: str) -> str:
        expected = tomllib.loads(text)
        del expected[self._group][self._name]

        shorter = self._cut_tables(text)
        remaining = _parse_or_none(shorter)
        if remaining is not None:
            remaining.setdefault(self._group, {})  # it is gone if Engram's table was its only one
        if remaining == expected:
            return shorter

        import tomlkit

        document: Any = tomlkit.parse(text)
        del document[self._group][self._name]
        return tomlkit.dumps(document)

    def _cut_tables(self, text: str) -> str:
        """Cuts out the entry's table and the tables under it.

        Each ends with its last key, as the comments after that belong to what follows.
        """
        header = rf"""^[ \t]*\[{self._group}\.["']?{self._name}["']?[.\]]{_REST_OF_LINE}"""
        pattern = re.compile(rf"{header}(?:(?:{_BLANK_OR_COMMENT_LINE})*{_KEY_LINE})*", re.MULTILINE)
        while table := pattern.search(text):
            text = blocks.cut(text, table.start(), table.end())
        return text


def _parse_or_none(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except ValueError:
        return None
