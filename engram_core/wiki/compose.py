"""What each page says."""

import os
import re
import time
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any, get_args

import jinja2

from engram_core.model.memory import MemoryKind
from engram_core.model.pattern import Pattern
from engram_core.store import handoffs, memories, patterns, projects, resume, sessions
from engram_core.store.forgetting import GAP
from engram_core.text import rendering
from engram_core.text.strings import clip, counted, fingerprint
from engram_core.wiki import markdown
from engram_core.wiki.markdown import Markdown
from engram_core.wiki.site import HOME, Site, overview_id, page_id
from engram_core.wiki.writer import Page

_GLOBAL, _TABLE = "global", "table"
_MOST_OF_A_KIND = 150
_LONGEST_MEMORY = 1000  # a longer one is shown cut short, and cannot be edited in the wiki
_MOST_HANDOFFS = 15
_MOST_EDGES = 40
_FOLDERS = {"co-edit": "co-edits/", "error": "errors/"}
_HEADINGS = {
    "preference": "Preferences", "decision": "Decisions", "bugfix": "Bug fixes",
    "fact": "Facts", "discovery": "Discoveries", "reference": "References",
}  # fmt: skip


@cache
def _environment() -> jinja2.Environment:
    def finalize(value: object) -> str:
        return value if isinstance(value, Markdown) else markdown.escape(str(value))

    environment = rendering.environment().overlay(finalize=finalize)
    environment.filters = {**environment.filters, "code": markdown.code, "mermaid": markdown.mermaid_label}
    environment.filters |= {"day": date.fromtimestamp, "counted": counted, "clip": clip}
    return environment


def _render(site: Site, template: str, **values: Any) -> str:
    return _environment().get_template(f"wiki/{template}.j2").render(values, link=site.link).strip()


def place_shared(site: Site) -> None:
    site.place(HOME, "", "Engram")
    site.place(_GLOBAL, "", "Global memories")
    site.place(_TABLE, "", "Patterns", ".base")


def shared_pages(site: Site, names: dict[str, str], last_active: dict[str, float]) -> Iterator[Page]:
    counts, home = patterns.counts_by_project(site.db), os.path.expanduser("~/")
    folders = {p: re.sub(f"^{re.escape(home)}", "~/", root) for p, root in projects.roots(site.db).items()}
    listed = [
        (overview_id(p), names[p], folders[p], last, counts.get(p, 0))
        for p, last in last_active.items()
        if overview_id(p) in site.records
    ]
    table = Markdown(site.records[_TABLE].path.replace(" ", "%20"))
    yield Page(site.records[_TABLE], _render(site, "table.base"))
    yield _memory_page(site, _GLOBAL, "", get_args(MemoryKind), title="Global memories", name="")
    yield Page(site.records[HOME], _render(site, "home.md", projects=listed, table=table), "engram/home")


def _memory_page(site: Site, page: str, project: str, kinds: tuple[str, ...], title: str, name: str) -> Page:
    found = {kind: memories.newest(site.db, project, kind, _MOST_OF_A_KIND + 1) for kind in kinds}
    sections = [
        (_HEADINGS[kind], kind, listed[:_MOST_OF_A_KIND], len(listed) > _MOST_OF_A_KIND)
        for kind, listed in found.items()
        if listed
    ]
    values = {"title": title, "sections": sections, "name": name, "overview": overview_id(project)}
    properties = {"project": markdown.label(name)} if project else {}
    text = _render(site, "memories.md", longest=_LONGEST_MEMORY, **values)
    return Page(site.records[page], text, "engram/memories", properties)


class ProjectPages:
    """Places all of a project's pages first, so that any can link to any other."""

    def __init__(self, site: Site, project: str, name: str) -> None:
        self._site, self._project, self._name = site, project, name
        self._patterns = patterns.of_project(site.db, project)
        self._active = [pattern for pattern in self._patterns if not pattern.dismissed]
        self._files = {path: f"{project}/file/{fingerprint(path)}" for p in self._active for path in p.files}
        folder = site.project_folder(project, name)
        site.place(overview_id(project), folder, name)
        for part in ("preferences", "decisions", "handoffs"):
            site.place(f"{project}/{part}", folder, part.title())
        for pattern in self._patterns:
            wish = (page_id(pattern), folder + _FOLDERS.get(pattern.kind, "habits/"), _page_name(pattern))
            path = site.place(*wish).path
            if GAP in pattern.title and not path.startswith(wish[1] + markdown.file_name(wish[2])):
                site.rename(*wish)  # its name still holds what was forgotten
        for path, page in self._files.items():
            *parents, base = path.split("/")[-4:]
            site.place(page, f"{folder}files/" + "".join(f"{markdown.file_name(p)}/" for p in parents), base)

    def __iter__(self) -> Iterator[Page]:
        site, project, name = self._site, self._project, self._name
        labels = sessions.labels(site.db, {n for pattern in self._patterns for n in pattern.sessions})
        for pattern in self._patterns:
            yield self._pattern_page(pattern, [labels[n] for n in pattern.sessions])
        for path, page in self._files.items():
            naming = [pattern for pattern in self._active if path in pattern.files]
            yield self._page(page, "file", path=path, patterns=naming)
        kinds = tuple(kind for kind in _HEADINGS if kind != "preference")
        yield _memory_page(site, f"{project}/preferences", project, ("preference",), "Preferences", name)
        yield _memory_page(site, f"{project}/decisions", project, kinds, "Decisions and findings", name)
        points = handoffs.recent_points(site.db, project, _MOST_HANDOFFS)
        titles = sessions.labels(site.db, (point["session"] for point, _ in points))
        yield self._page(f"{project}/handoffs", "handoffs", points=points, titles=titles)
        now = time.time()
        yield self._page(
            overview_id(project),
            "project",
            point=points[0][0] if points else None,
            patterns=self._active,
            dismissed=[pattern for pattern in self._patterns if pattern.dismissed],
            friction=resume.standing_friction(resume.friction_times(site.db, project, now), now),
            **self._picture(),
        )

    def _text(self, template: str, **values: Any) -> str:
        def file(path: str) -> Markdown:
            return self._site.link(self._files[path], path) if path in self._files else markdown.code(path)

        def to(pattern: Pattern) -> Markdown:
            return self._site.link(page_id(pattern), clip(pattern.title, 110))

        own = {"project": self._project, "name": self._name, "overview": overview_id(self._project)}
        return _render(self._site, template, file=file, to=to, **own, **values)

    def _page(self, page: str, kind: str, **values: Any) -> Page:
        properties = {"project": markdown.label(self._name)}
        return Page(
            self._site.records[page], self._text(f"{kind}.md", **values), f"engram/{kind}", properties
        )

    def _pattern_page(self, pattern: Pattern, shown_by: list[sessions.Label]) -> Page:
        properties = {
            "kind": pattern.kind,
            "project": markdown.label(self._name),
            "count": pattern.count,
            "first_seen": date.fromtimestamp(pattern.first),
            "last_seen": date.fromtimestamp(pattern.last),
        }
        return Page(
            self._site.records[page_id(pattern)],
            self._text("pattern.md", pattern=pattern, sessions=shown_by),
            f"engram/pattern/{pattern.kind}",
            properties,
            "dismissed" if pattern.dismissed else "active",
        )

    def _picture(self) -> dict[str, Any]:
        """A pair is an edge. A group is a hub with a spoke to each file, which stays legible."""
        nodes: dict[str, int] = {}
        groups: list[tuple[int, list[int]]] = []
        for pattern in self._active:
            if pattern.kind == "co-edit" and sum(len(files) for _, files in groups) < _MOST_EDGES:
                groups.append((pattern.count, [nodes.setdefault(path, len(nodes)) for path in pattern.files]))
        return {"nodes": nodes, "groups": groups}


def _page_name(pattern: Pattern) -> str:
    """It outlasts the title, so it leaves out what changes."""
    if pattern.kind == "streak":
        return "Streak"
    if pattern.kind == "error":
        words = pattern.title.split()
        return " ".join(words[1:] if len(words) > 2 and "/" in words[0] else words)
    return pattern.title.rpartition("/")[2] if pattern.kind == "hot-file" else pattern.title
