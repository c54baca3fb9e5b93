"""What each MCP tool does and answers. Answers are short plain text, with ids that lead to more."""

import time
from dataclasses import dataclass

from engram_core import agents, limits, settings
from engram_core.app import apply
from engram_core.app.old_core import core_of
from engram_core.app.semantic import by_meaning
from engram_core.brief import assemble, deliver
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.memories import details, lookup, write
from engram_core.memories.timeline import around
from engram_core.model.plain import Document, Place
from engram_core.search import find, present
from engram_core.store import identity, indexing
from engram_core.store.connection import Connection
from engram_core.text import moments
from engram_core.text.strings import clip, defang, one_line, plain_lines

MOST_HITS = 50
_SNIPPET = 200
_PAGE = 8000


@dataclass(frozen=True)
class Call:
    db: Connection
    place: Place
    agent: str

    def require_on(self) -> None:
        if settings.load().off or identity.is_excluded(self.db, self.place):
            raise EngramError(
                f"the user has switched Engram off for {self.place['root']}; carry on without it"
            )

    def search(self, query: str, most: int, all_projects: bool, given: dict[str, str | None]) -> str:
        limits.check("the query", query, limits.QUERY)
        filters = find.filters_for(None if all_projects else identity.find(self.db, self.place), given)
        indexing.catch_up(self.db)
        nearest, warning = by_meaning(core_of(self.db))
        hits = find.find(self.db, query, filters, min(max(most, 1), MOST_HITS), time.time(), nearest)
        listed = _notes([_line(hit["document"], query) for hit in hits]) or "Nothing matches."
        return f"{listed}\n{warning}".strip()

    def get(self, typed_id: str, offset: int) -> str:
        shown = details.of_document(self.db, lookup.document(self.db, typed_id))
        end = max(offset, 0) + _PAGE
        text = [f"> {line}" for line in plain_lines(shown["text"][end - _PAGE : end]).split("\n")]
        more = [f"[more: offset={end}]"] if len(shown["text"]) > end else []
        return _notes([*(f"{label}: {one_line(v)}" for label, v in details.lines(shown) if v), *text, *more])

    def timeline(self, anchor: str) -> str:
        found, anchor_id = around(self.db, anchor, identity.find(self.db, self.place), 5)
        lines = ["» " * (each["id"] == anchor_id) + _line(each, "") for each in found]
        return _notes(lines) or "Nothing has happened here yet."

    def resume(self, typed_agent: str) -> str:
        only = agents.named(typed_agent).name if typed_agent else ""
        body, _ = deliver.for_place(users_folder(), self.db, self.place, time.time(), self.agent, only)
        whose = only and f"{agents.get(only).label} "
        return assemble.wrap(body) or f"{self.place['root']} has no {whose}session in the last 7 days."

    def remember(self, wording: write.Wording, is_global: bool) -> str:
        with apply.changing(self.db, "add", self.agent) as redact:
            project = "" if is_global else apply.project_to_write(self.db, self.place)
            added = write.add(self.db, wording, project, self.agent, redact)
        lines = [f"Already known as {added.id}." if added.is_duplicate else f"Saved as {added.id}."]
        if wording.kind == "preference" and not added.is_duplicate:
            promote = f"{users_folder().command()} edit {added.id} --kind preference"
            lines.append(f"It is kept as a fact. Only the user can make it a preference: `{promote}`.")
        lines += [f"Similar: {defang(_line(each, ''))}" for each in added.similar]
        return "\n".join(lines)

    def update(self, typed_id: str, wording: write.Wording) -> str:
        with apply.changing(self.db, "edit", self.agent) as redact:
            memory = lookup.memory(self.db, lookup.document(self.db, typed_id)["id"])
            changed = write.edit(self.db, memory, wording, self.agent, redact)
        return f"Changed {memory.id}." if changed else f"No change to {memory.id}."

    def forget(self, typed_id: str) -> str:
        erased, warnings = apply.forget(self.db, lookup.document(self.db, typed_id)["id"], self.agent)
        return "\n".join([f"Forgot {erased.id}.", *warnings])

    def handoff(self, text: str) -> str:
        with apply.changing(self.db, "handoff", self.agent) as redact:
            project = apply.project_to_write(self.db, self.place)
            left = write.leave_handoff(self.db, text, project, self.place["branch"], self.agent, redact)
        return f"Saved as {left.id}. The next session's brief leads with it."


def _line(document: Document, query: str) -> str:
    about = [
        present.short_id(document),
        document["kind"],
        moments.day(document["time"]),
        clip(document["agent"], 30),
    ]
    return f"{one_line(' '.join(about))}: {present.snippet(document, query, _SNIPPET)}"


def _notes(lines: list[str]) -> str:
    return assemble.wrap(defang("\n".join(lines)))
