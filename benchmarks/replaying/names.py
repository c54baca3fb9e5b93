"""What differs from run to run, and its stable form: the ids of stored items, and the scratch folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from replaying.run import Item, stable_name

_ID = re.compile(r"\b[0-9a-f]{6,12}\b")  # whole, or its start
_NAME = re.compile(r"\b[mtr]-[0-9a-f]{7}\b")
_PREFIXES = {"thread": "t", "request": "r"}
_SHORTEST_CUT = 24  # letters and digits that a text must keep to count as told


class Paths:
    """Moves the recorded home folders into the scratch folder, and back."""

    def __init__(self, scratch: Path, checkouts: Iterable[str]) -> None:
        self._scratch = str(scratch)
        homes = {"/".join(checkout.split("/")[:3]) for checkout in checkouts}
        self._homes = re.compile("|".join(rf"{re.escape(home)}\b" for home in sorted(homes)))

    def moved(self, text: str) -> str:
        return self._homes.sub(lambda home: self._scratch + home[0], text)

    def recorded(self, text: str) -> str:
        return text.replace(self._scratch, "")


class Names:
    """An item is named after its text, which a recorded reply gives it in every run."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self.items: dict[str, Item] = {}
        self.active: list[str] = []

    def update(self, listed: Iterable[dict[str, Any]]) -> None:
        """Takes all the items that are active now."""
        active = {}
        for entry in listed:
            text = self._paths.recorded(entry["text"])
            name = stable_name(_PREFIXES.get(entry["kind"], "m"), text)
            active[name] = Item(entry["id"], entry["kind"], text, entry.get("cues") or [])
        self.items |= active
        self.active = sorted(active)

    def stable(self, text: str) -> str:
        def name_of(match: re.Match[str]) -> str:
            return next((name for name, item in self.items.items() if item.id.startswith(match[0])), match[0])

        return _ID.sub(name_of, self._paths.recorded(text))

    def live(self, text: str, request: str) -> str:
        """Reverses `stable`. An id comes back as the request showed it."""
        shown = {self.stable(found): found for found in _ID.findall(request)}
        return self._paths.moved(_NAME.sub(lambda name: shown.get(name[0], name[0]), text))

    def found_in(self, told: str) -> list[str]:
        """Returns the active items whose text is there: whole, or cut short with an ellipsis."""
        letters = _letters(self._paths.recorded(told))
        return [name for name in self.active if _holds(letters, _letters(self.items[name].text))]


def _letters(text: str) -> str:
    return re.sub(r"[^\w…]", "", text.casefold())


def _holds(told: str, text: str) -> bool:
    for match in re.finditer(re.escape(text[:_SHORTEST_CUT]), told):
        rest = told[match.start() :]
        shared = len(os.path.commonprefix([rest, text]))  # noqa: RUF071 - these are no paths
        if shared == len(text) or rest[shared:].startswith("…"):
            return True
    return False
