"""Puts one entry into the text of a file, or takes it out. Each raises ValueError for text that is broken."""

import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from engram_core import paths
from engram_core.agents.common.entries import Element, Entry, Member, OwnFile, Required, Section
from engram_core.setup import blocks, jsonc
from engram_core.setup.launcher import is_launcher

State = Literal["missing", "current", "stale", "theirs"]

_MARK = "Written by `engram setup`, whose --remove takes it out."
_VERBS = {"hooks": "hook", "mcp": "mcp", "statusline": "statusline"}
_SECTION = re.compile(r"<!-- engram:start\b.*?<!-- engram:end -->", re.DOTALL)


@dataclass
class Memo:
    """What a file lacked before, which its later text cannot tell."""

    made: list[list[str]] = field(default_factory=list)  # by their keys
    tight: list[list[str]] = field(default_factory=list)  # were written {} or []
    new_paths: list[str] = field(default_factory=list)  # the file itself, and folders above it


class _Editor:
    def __init__(self, entry: Any, memo: Memo | None) -> None:
        self.entry, self.memo = entry, memo

    def state(self, text: str) -> State:
        raise NotImplementedError

    def add(self, text: str) -> str:
        raise NotImplementedError

    def remove(self, text: str) -> str:
        raise NotImplementedError

    def _state_of(self, value: Any) -> State:
        """Ours is what runs our launcher in our way. The user may have added to it."""
        words = list(_words(value))
        launcher = next(filter(is_launcher, words), "")
        if not launcher or _VERBS[self.entry.part] not in words:
            return "theirs"
        return "current" if launcher in _words(self.entry.value) else "stale"


def editor_for(entry: Entry, memo: Memo | None) -> _Editor:
    """Without a memo, removing also takes out whatever it leaves empty."""
    if isinstance(entry, Member):
        return (_Toml if entry.path.endswith(".toml") else _Json)(entry, memo)
    return (_Section if isinstance(entry, Section) else _Whole)(entry, memo)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
        with suppress(ValueError):
            yield from shlex.split(value) if paths.LAUNCHER in value else ()
    elif isinstance(value, (list, dict)):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _words(each)


class _Whole(_Editor):
    entry: OwnFile

    def state(self, text: str) -> State:
        if _MARK not in text:
            return "theirs" if text else "missing"
        return "current" if text == self.add("") else "stale"

    def add(self, text: str) -> str:
        mark = f"// {_MARK}" if self.entry.path.endswith(".js") else f"<!-- {_MARK} -->"
        return f"{self.entry.text}\n{mark}\n"

    def remove(self, text: str) -> str:
        return ""


class _Section(_Editor):
    entry: Section

    def state(self, text: str) -> State:
        found = _SECTION.search(text)
        return "missing" if not found else "current" if self.entry.text.strip() in found[0] else "stale"

    def add(self, text: str) -> str:
        return blocks.append(text, f"<!-- engram:start. {_MARK} -->\n{self.entry.text}<!-- engram:end -->")

    def remove(self, text: str) -> str:
        return blocks.cut(text, *found.span()) if (found := _SECTION.search(text)) else text


class _Toml(_Editor):
    """tomlkit regroups tables that stand out of order, so it rewrites a file only for an inline table."""

    entry: Member

    def state(self, text: str) -> State:
        group, name = self.entry.keys
        if not isinstance(found := tomllib.loads(text).get(group, {}), dict):
            raise ValueError(f"{group} is not a table")
        return self._state_of(found[name]) if name in found else "missing"

    def add(self, text: str) -> str:
        import tomlkit

        group, name = self.entry.keys
        added = blocks.append(text, tomlkit.dumps({group: {name: self.entry.value}}))
        try:
            tomllib.loads(added)
        except ValueError:
            document: Any = tomlkit.parse(text)
            document[group][name] = self.entry.value
            return tomlkit.dumps(document)
        return added

    def remove(self, text: str) -> str:
        group, name = self.entry.keys
        others = tomllib.loads(text)
        del others[group][name]
        # From its header to its last key, as the comments after that belong to what follows.
        line = r"[^\r\n]*"
        own = rf"""^[ \t]*\[{group}\.["']?{name}["']?[.\]]{line}"""
        table = re.compile(rf"{own}(?:(?:\r?\n[ \t]*(?:#{line})?)*\r?\n[ \t]*[^\s#\[]{line})*", re.MULTILINE)
        shorter = text
        while found := table.search(shorter):
            shorter = blocks.cut(shorter, *found.span())
        with suppress(ValueError):
            if {group: {}, **tomllib.loads(shorter)} == others:
                return shorter
        import tomlkit

        document: Any = tomlkit.parse(text)
        del document[group][name]
        return tomlkit.dumps(document)


class _Json(_Editor):
    entry: Member

    def state(self, text: str) -> State:
        nodes = self._descend(text)
        if len(nodes) <= len(self.entry.keys):
            return "missing"
        if isinstance(self.entry, Required):
            return "current"
        if not isinstance(self.entry, Element):
            return self._state_of(nodes[-1].value)
        return self._state_of(ours[0].value) if (ours := self._ours_in(nodes[-1])) else "missing"

    def add(self, text: str) -> str:
        keys, memo = list(self.entry.keys), self.memo or Memo()
        if not self._descend(text):
            memo.made.append([])
            newline = blocks.line_end(text)
            text = f"{text}{{}}{newline}" if text[-1:] in ("", "\n") else f"{{}}{newline}{text}"
        nodes = self._descend(text)
        parent, there, value = nodes[-1], len(nodes) - 1, self.entry.value
        if isinstance(self.entry, Element):
            if there < len(keys):
                value = [value]
                memo.made.append(keys)
        elif isinstance(self.entry, Required):
            memo.made.append(keys)
        for depth in range(len(keys) - 1, there, -1):
            value = {keys[depth]: value}
            memo.made.append(keys[:depth])
        if is_tight := parent.end - parent.start == 2 and (there == 0 or "\n" in text.strip()):
            memo.tight.append(keys[:there])
        return jsonc.append(text, parent, keys[there] if keys[there:] else None, value, spread=is_tight)

    def remove(self, text: str) -> str:
        keys, nodes = list(self.entry.keys), self._descend(text)
        if isinstance(self.entry, Element):
            parent, ours = nodes[-1], self._ours_in(nodes[-1])[0]
            if (group := ours.child("hooks")) and len(
                group.children
            ) > 1:  # the user has put theirs beside it
                parent, ours = group, self._ours_in(group)[0]
            text = jsonc.remove(text, parent, ours)
        elif not isinstance(self.entry, Required) or self._is_needless(nodes[0]):
            text = jsonc.remove(text, nodes[-2], nodes[-1])
        for depth in range(len(keys), -1, -1):
            text = self._tidy(text, keys[:depth])
        return text

    def _tidy(self, text: str, keys: list[str]) -> str:
        nodes = self._descend(text)[: len(keys) + 1]
        if len(nodes) <= len(keys) or nodes[-1].value not in ({}, []):
            return text
        node = nodes[-1]
        if not self._made(keys) or text[node.start + 1 : node.end - 1].strip():
            return jsonc.tighten(text, node) if self.memo and keys in self.memo.tight else text
        if keys:
            return jsonc.remove(text, nodes[-2], node)
        return text[: node.start] + text[node.end :].removeprefix(blocks.line_end(text[node.end :]))

    def _is_needless(self, root: jsonc.Node) -> bool:
        """We added it, and the user has put nothing into what we added with it."""
        return [each.key for each in root.children if self._made([str(each.key)])] == list(self.entry.keys)

    def _made(self, keys: list[str]) -> bool:
        return keys in self.memo.made if self.memo else bool(keys)

    def _ours_in(self, parent: jsonc.Node) -> list[jsonc.Node]:
        return [child for child in parent.children if self._state_of(child.value) != "theirs"]

    def _descend(self, text: str) -> list[jsonc.Node]:
        """The root, and the nodes under the keys as far as they exist."""
        node, nodes, name = jsonc.parse(text, self.entry.json5), list[jsonc.Node](), "it"
        for key in self.entry.keys:
            if node is None:
                return nodes
            if not isinstance(node.value, dict):
                raise ValueError(f"{name} is not an object")
            nodes.append(node)
            node, name = node.child(key), key
        if node and isinstance(self.entry, Element) and not isinstance(node.value, list):
            raise ValueError(f"{name} is not a list")
        return [*nodes, node] if node else nodes
