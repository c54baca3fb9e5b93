"""The editor for a member of an object, or an element of a list, in a JSON file."""

from engram_core.agents.common.entries import Element, Member, Required
from engram_core.data_folder import DataFolder
from engram_core.setup import blocks, jsonc, jsonc_edits
from engram_core.setup.editors.ownership import state_of
from engram_core.setup.editors.protocol import Additions, State
from engram_core.setup.jsonc import Node


class JsonEditor:
    def __init__(self, folder: DataFolder, entry: Member, additions: Additions | None) -> None:
        self._folder = folder
        self._entry = entry
        self._keys = list(entry.keys)
        self._additions = additions

    def state(self, text: str) -> State:
        nodes = self._nodes_along_keys(text)
        if len(nodes) <= len(self._keys):
            return "missing"
        if isinstance(self._entry, Required):
            return "current"
        if not isinstance(self._entry, Element):
            return self._state_of(nodes[-1])
        ours = self._our_elements(nodes[-1])
        return self._state_of(ours[0]) if ours else "missing"

    def add(self, text: str) -> str:
        additions = self._additions or Additions()
        if not self._nodes_along_keys(text):
            text = _with_empty_object(text)
            additions.made.append([])

        nodes = self._nodes_along_keys(text)
        parent = nodes[-1]
        depth = len(nodes) - 1  # how many of the keys exist
        key = self._keys[depth] if depth < len(self._keys) else None
        value = self._wrapped_value(depth, additions)

        is_tight = text[parent.start : parent.end] in ("{}", "[]")
        stays_on_one_line = depth > 0 and "\n" not in text.strip()
        spread = is_tight and not stays_on_one_line
        if spread:
            additions.tight.append(self._keys[:depth])
        return jsonc_edits.append(text, parent, key, value, spread)

    def _wrapped_value(self, depth: int, additions: Additions) -> object:
        """Returns the entry's value inside the list and the objects that are missing below `depth`."""
        value = self._entry.value
        if isinstance(self._entry, Element) and depth < len(self._keys):
            value = [value]
            additions.made.append(self._keys)
        elif isinstance(self._entry, Required):
            additions.made.append(self._keys)
        for level in reversed(range(depth + 1, len(self._keys))):
            value = {self._keys[level]: value}
            additions.made.append(self._keys[:level])
        return value

    def remove(self, text: str) -> str:
        nodes = self._nodes_along_keys(text)
        if isinstance(self._entry, Element):
            text = self._remove_element(text, nodes[-1])
        elif not isinstance(self._entry, Required) or self._is_last_addition(nodes[0]):
            text = jsonc_edits.remove(text, nodes[-2], nodes[-1])
        for depth in reversed(range(len(self._keys) + 1)):
            text = self._restore_if_empty(text, depth)
        return text

    def _remove_element(self, text: str, elements: Node) -> str:
        ours = self._our_elements(elements)[0]
        hooks = ours.child("hooks")
        if hooks and len(hooks.children) > 1:  # the user has put a hook of theirs into our group
            return jsonc_edits.remove(text, hooks, self._our_elements(hooks)[0])
        return jsonc_edits.remove(text, elements, ours)

    def _is_last_addition(self, root: Node) -> bool:
        """Returns whether Engram added this required key, and all else that it added is gone."""
        added_keys = [member.key for member in root.children if self._was_added([str(member.key)])]
        return added_keys == self._keys

    def _restore_if_empty(self, text: str, depth: int) -> str:
        """Puts the object or list at this depth back as it was before setup, if it is now empty."""
        nodes = self._nodes_along_keys(text)
        if len(nodes) <= depth:
            return text
        node = nodes[depth]
        if node.value not in ({}, []) or not jsonc_edits.is_blank(text, node):
            return text

        keys = self._keys[:depth]
        if self._was_added(keys):
            if depth == 0:
                return _without_root(text, node)
            return jsonc_edits.remove(text, nodes[depth - 1], node)
        if self._additions and keys in self._additions.tight:
            return jsonc_edits.close_up(text, node)
        return text

    def _was_added(self, keys: list[str]) -> bool:
        """Returns whether Engram added the value. With no record, all but the root is taken to be added."""
        if self._additions is None:
            return bool(keys)
        return keys in self._additions.made

    def _state_of(self, node: Node) -> State:
        return state_of(self._folder, self._entry, node.value)

    def _our_elements(self, elements: Node) -> list[Node]:
        return [element for element in elements.children if self._state_of(element) != "theirs"]

    def _nodes_along_keys(self, text: str) -> list[Node]:
        """Returns the root and then the node under each of the entry's keys, as far as they exist."""
        node = jsonc.parse(text, self._entry.json5)
        if node is None:
            return []
        nodes = [node]
        for key in self._keys:
            if not isinstance(node.value, dict):
                raise ValueError(f"{node.key or 'it'} is not an object")
            node = node.child(key)
            if node is None:
                return nodes
            nodes.append(node)
        if isinstance(self._entry, Element) and not isinstance(node.value, list):
            raise ValueError(f"{node.key} is not a list")
        return nodes


def _with_empty_object(text: str) -> str:
    """Adds `{}` to a text that holds only comments, if anything."""
    line = "{}" + blocks.line_end(text)
    if not text or text.endswith("\n"):
        return text + line
    return line + text  # at the end, it would become a part of the last comment


def _without_root(text: str, root: Node) -> str:
    after = text[root.end :]
    return text[: root.start] + after.removeprefix(blocks.line_end(after))
