"""`wiring.json`: the record of what `engram setup` has added to each agent's files, so that it can be undone.

It holds Engram's own entries and what was added around them, and nothing that the user wrote.
"""

import json
import os
from dataclasses import asdict
from typing import Any

from engram_core import paths
from engram_core.agents.common import entries
from engram_core.agents.common.entries import Entry
from engram_core.data_folder import DataFolder
from engram_core.setup.editors.protocol import Additions
from engram_core.setup.folders import remove_if_empty
from engram_core.text import jsontext

_JsonObject = dict[str, Any]


class Receipt:
    def __init__(self, folder: DataFolder) -> None:
        self._path = folder.file(paths.WIRING)
        try:
            stored = jsontext.read_object(self._path)
        except ValueError:
            stored = {}  # removing then takes out whatever it leaves empty
        self._entries_by_agent: dict[str, list[_JsonObject]] = stored.get("entries", {})
        self._additions_by_file: dict[str, _JsonObject] = stored.get("files", {})
        self._folders: list[str] = stored.get("folders", [])

    def entries_of(self, agent: str) -> list[Entry]:
        return [_entry_from(stored) for stored in self._entries_by_agent.get(agent, [])]

    def additions_to(self, path: str) -> Additions | None:
        stored = self._additions_by_file.get(path)
        return Additions(**stored) if stored else None

    def record_added(self, agent: str, added: list[Entry], additions_by_file: dict[str, Additions]) -> None:
        others = [entry for entry in self.entries_of(agent) if entry not in added]
        self._set_entries(agent, others + added)
        for path, additions in additions_by_file.items():
            self._additions_by_file[path] = asdict(additions)
        self._save()

    def record_removed(self, agent: str, removed: list[Entry]) -> None:
        """Also deletes the folders that setup made, where they are now empty."""
        if not os.path.exists(self._path):
            return
        others = [entry for entry in self.entries_of(agent) if entry not in removed]
        self._set_entries(agent, others)
        for path in reversed(self._created_paths()):  # the deepest first
            remove_if_empty(path)
        self._save()

    def _set_entries(self, agent: str, agents_entries: list[Entry]) -> None:
        self._entries_by_agent.pop(agent, None)
        if agents_entries:
            self._entries_by_agent[agent] = [_stored_form(entry) for entry in agents_entries]

    def _created_paths(self) -> list[str]:
        created = set(self._folders)
        for additions in self._additions_by_file.values():
            created.update(additions["new_paths"])
        return sorted(created)

    def _save(self) -> None:
        if not self._entries_by_agent:
            paths.remove(self._path)
            return
        files_in_use: set[str] = set()
        for agents_entries in self._entries_by_agent.values():
            files_in_use.update(entry["path"] for entry in agents_entries)
        content = {
            "entries": self._entries_by_agent,
            "files": {path: added for path, added in self._additions_by_file.items() if path in files_in_use},
            "folders": [path for path in self._created_paths() if os.path.isdir(path)],
        }
        paths.write_whole(self._path, json.dumps(content, indent=1) + "\n")


def _stored_form(entry: Entry) -> _JsonObject:
    return {"kind": type(entry).__name__, **asdict(entry)}


def _entry_from(stored: _JsonObject) -> Entry:
    fields = dict(stored)
    entry_class: type[Entry] = getattr(entries, fields.pop("kind"))
    if "keys" in fields:
        fields["keys"] = tuple(fields["keys"])
    return entry_class(**fields)
