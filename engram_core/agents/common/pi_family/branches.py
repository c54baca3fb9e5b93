"""Finds the entries that the user has abandoned, by going back in the session's tree.

Nothing is deleted: the next entry names an earlier one as its parent. `Thread` notices cheaply that this may
have happened, and `Tree` works it out from the whole session. OpenClaw adds two things. A `leaf` entry says
where the conversation goes on, and a side entry is no part of the conversation.
"""

from engram_core.agents.common.fields import Json, first_text

_MOST_TIPS = 8
_LONGEST_ID = 64
_ROOT = -1


class Thread:
    """`tips` are the ids that an entry can name without going back: the last, and the side ones after it."""

    def __init__(self, tips: list[str]) -> None:
        self.tips = tips

    def goes_back_at(self, entry: Json) -> bool:
        """Takes the next entry."""
        entry_id = first_text(entry, "id")[:_LONGEST_ID]
        if not entry_id or entry.get("type") == "session":
            return False
        parent = _parent_of(entry)
        has_parent = "parentId" in entry and not _is_side(entry)
        goes_back = has_parent and bool(self.tips) and parent[:_LONGEST_ID] not in self.tips
        is_beside = _is_side(entry) or entry.get("type") == "leaf"
        if is_beside and not goes_back:
            self.tips = [*self.tips[: _MOST_TIPS - 1], entry_id]
        elif entry.get("type") == "leaf":
            self.tips = [parent[:_LONGEST_ID], entry_id]
        else:
            self.tips = [entry_id]
        return goes_back


class Tree:
    """Give it each entry in order, with the key of its record if it has one."""

    def __init__(self) -> None:
        self._number_by_id: dict[str, int] = {}
        self._parents: list[int] = []  # by an entry's number
        self._keys: list[int | None] = []
        self._summarised: dict[int, int] = {}  # by a summary: the end of the branch that it tells of
        self._leaf = _ROOT

    def add(self, entry: Json, key: int | None) -> None:
        entry_id = first_text(entry, "id")
        if entry.get("type") == "session":
            return
        if _is_side(entry):
            self._number_by_id[entry_id] = self._leaf
            return
        number = len(self._parents)
        self._parents.append(self._parent_number(entry))
        self._keys.append(key)
        if entry.get("type") == "branch_summary":  # the user has chosen to keep what that branch found
            self._summarised[number] = self._leaf
        if entry_id:
            self._number_by_id[entry_id] = number
        self._leaf = number

    def abandoned_keys(self) -> tuple[int, ...]:
        kept: set[int] = set()
        unvisited = [self._leaf]
        while unvisited:
            number = unvisited.pop()
            if number != _ROOT and number not in kept:
                kept.add(number)
                unvisited += [self._parents[number], self._summarised.get(number, _ROOT)]
        kept_keys = {self._keys[number] for number in kept}  # a rewrite has copies on both sides
        return tuple(key for key in self._keys if key is not None and key not in kept_keys)

    def _parent_number(self, entry: Json) -> int:
        """Where the parent is missing, as after a damaged line, the entry continues the one before it."""
        if "parentId" not in entry or entry.get("type") == "reset":
            return self._leaf
        parent = _parent_of(entry)
        if not parent:
            return _ROOT
        return self._number_by_id.get(parent, self._leaf)


def _parent_of(entry: Json) -> str:
    return first_text(entry, "targetId" if entry.get("type") == "leaf" else "parentId")


def _is_side(entry: Json) -> bool:
    return entry.get("appendMode") == "side" and entry.get("type") != "leaf"
