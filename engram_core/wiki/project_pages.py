"""Composes one project's pages: its overview, memories and handoffs, and one for each pattern and file."""

import time
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from engram_core.model.pattern import Pattern
from engram_core.store import handoffs, patterns, resume, session_pages, sessions, threads
from engram_core.store.forgetting import GAP
from engram_core.text.strings import clip, fingerprint
from engram_core.wiki import compose, markdown
from engram_core.wiki.markdown import Markdown
from engram_core.wiki.session_pages import month_links
from engram_core.wiki.site import Site, overview_id, page_id
from engram_core.wiki.writer import Page

_PATTERN_FOLDERS = {"co-edit": "co-edits/", "error": "errors/"}
_OTHER_PATTERNS_FOLDER = "habits/"
_DEEPEST_FILE_FOLDERS = 3  # a file's page mirrors this many of the folders above the file
_LONGEST_LINK_LABEL = 110
_MOST_HANDOFFS = 15
_LATEST_SESSIONS = 8
_MOST_THREADS = 50
_MOST_GRAPH_EDGES = 40


class _GraphGroup(NamedTuple):
    sessions: int
    nodes: list[int]


class _Graph(NamedTuple):
    """The overview's picture of the files that change together."""

    nodes: dict[str, int]  # a number for each file
    groups: list[_GraphGroup]


class ProjectPages:
    """One project's pages. Call `place` before `compose`, so that any page can link to any other."""

    def __init__(self, site: Site, project: str, name: str) -> None:
        self._site = site
        self._project = project
        self._name = name
        self._patterns = patterns.of_project(site.db, project)
        self._active_patterns = [pattern for pattern in self._patterns if not pattern.dismissed]
        self._shown_patterns = [pattern for pattern in self._patterns if pattern.is_shown]
        self._file_page_ids: dict[str, str] = {}  # by the file's path
        for pattern in self._active_patterns:
            for path in pattern.files:
                self._file_page_ids[path] = f"{project}/file/{fingerprint(path)}"

    def place(self) -> None:
        """Gives each page its path."""
        folder = self._site.project_folder(self._project, self._name)
        self._site.place(overview_id(self._project), folder, self._name)
        for part in ("preferences", "decisions", "handoffs"):
            self._site.place(f"{self._project}/{part}", folder, part.title())
        for pattern in self._patterns:
            self._place_pattern(pattern, folder)
        for path in self._file_page_ids:
            self._place_file(path, folder)

    def _place_pattern(self, pattern: Pattern, project_folder: str) -> None:
        folder = project_folder + _PATTERN_FOLDERS.get(pattern.kind, _OTHER_PATTERNS_FOLDER)
        name = _page_name(pattern)
        record = self._site.place(page_id(pattern), folder, name)
        has_forgotten_words = GAP in pattern.title or GAP in pattern.message
        if has_forgotten_words and not record.path.startswith(folder + markdown.file_name(name)):
            self._site.rename(record.id, folder, name)  # its old name still holds those words

    def _place_file(self, path: str, project_folder: str) -> None:
        *parents, name = path.split("/")
        folder = f"{project_folder}files/"
        for parent in parents[-_DEEPEST_FILE_FOLDERS:]:
            folder += f"{markdown.file_name(parent)}/"
        self._site.place(self._file_page_ids[path], folder, name)

    def compose(self) -> Iterator[Page]:
        yield from self._pattern_pages()
        yield from self._file_pages()
        yield self._memory_page("preferences", title="Preferences", kinds=["preference"])
        other_kinds = [kind for kind in compose.MEMORY_HEADINGS if kind != "preference"]
        yield self._memory_page("decisions", title="Decisions and findings", kinds=other_kinds)
        yield self._handoffs_page()
        yield self._overview_page()

    def _pattern_pages(self) -> Iterator[Page]:
        session_numbers = set()
        for pattern in self._patterns:
            session_numbers.update(pattern.sessions)
        labels = sessions.labels(self._site.db, session_numbers)

        for pattern in self._patterns:
            session_labels = [labels[number] for number in pattern.sessions]
            yield Page(
                record=self._site.records[page_id(pattern)],
                text=self._render("pattern", pattern=pattern, sessions=session_labels),
                tag=f"engram/pattern/{pattern.kind}",
                properties={
                    "kind": pattern.kind,
                    "project": markdown.label(self._name),
                    "count": pattern.count,
                    "first_seen": date.fromtimestamp(pattern.first),
                    "last_seen": date.fromtimestamp(pattern.last),
                },
                status="dismissed" if pattern.dismissed else "active",
            )

    def _file_pages(self) -> Iterator[Page]:
        for path, file_page_id in self._file_page_ids.items():
            its_patterns = [pattern for pattern in self._active_patterns if path in pattern.files]
            yield self._page(file_page_id, "file", path=path, patterns=its_patterns)

    def _memory_page(self, part: str, title: str, kinds: list[str]) -> Page:
        return compose.memory_page(
            self._site,
            f"{self._project}/{part}",
            title,
            kinds,
            project=self._project,
            project_name=self._name,
        )

    def _handoffs_page(self) -> Page:
        points = handoffs.recent_points(self._site.db, self._project, _MOST_HANDOFFS)
        labels = sessions.labels(self._site.db, [point["session"] for point, _ in points])
        return self._page(
            f"{self._project}/handoffs",
            "handoffs",
            points=points,
            session_labels=labels,
            threads=threads.open_at(self._site.db, self._project, time.time())[:_MOST_THREADS],
        )

    def _overview_page(self) -> Page:
        db = self._site.db
        points = [point for point, _ in handoffs.recent_points(db, self._project, _MOST_HANDOFFS)]
        now = time.time()
        return self._page(
            overview_id(self._project),
            "project",
            point=points[0] if points else None,
            errors=[pattern for pattern in self._shown_patterns if pattern.section == "error"],
            rules=[pattern for pattern in self._shown_patterns if pattern.section == "rule"],
            coedits=[pattern for pattern in self._shown_patterns if pattern.kind == "co-edit"],
            checks=[pattern for pattern in self._shown_patterns if pattern.kind == "command"],
            folded=[pattern for pattern in self._active_patterns if pattern.folded],
            dismissed=[pattern for pattern in self._patterns if pattern.dismissed],
            friction=resume.standing_friction(resume.friction_times(db, self._project, now), now),
            graph=self._graph(),
            latest=session_pages.latest(db, self._project, _LATEST_SESSIONS),
            months=month_links(self._site, self._project),
        )

    def _graph(self) -> _Graph:
        graph = _Graph(nodes={}, groups=[])
        edges = 0
        for pattern in self._shown_patterns:
            if pattern.kind != "co-edit" or pattern.is_convention or edges >= _MOST_GRAPH_EDGES:
                continue
            for path in pattern.files:
                graph.nodes.setdefault(path, len(graph.nodes))
            nodes = [graph.nodes[path] for path in pattern.files]
            graph.groups.append(_GraphGroup(sessions=pattern.count, nodes=nodes))
            edges += len(nodes)
        return graph

    def _page(self, page_id: str, template: str, **values: object) -> Page:
        """Returns a page that is tagged with its template's name, and has the project as its one property."""
        return Page(
            record=self._site.records[page_id],
            text=self._render(template, **values),
            tag=f"engram/{template}",
            properties={"project": markdown.label(self._name)},
        )

    def _render(self, template: str, **values: object) -> str:
        return compose.render(
            self._site,
            f"{template}.md",
            project=self._project,
            project_name=self._name,
            project_link=self._site.link(overview_id(self._project), self._name),
            file_link=self._file_link,
            pattern_link=self._pattern_link,
            **values,
        )

    def _file_link(self, path: str) -> Markdown:
        """Returns a link to the file's page, or the path as code if it has none."""
        if path not in self._file_page_ids:
            return markdown.code(path)
        return self._site.link(self._file_page_ids[path], path)

    def _pattern_link(self, pattern: Pattern) -> Markdown:
        return self._site.link(page_id(pattern), clip(pattern.title, _LONGEST_LINK_LABEL))


def _page_name(pattern: Pattern) -> str:
    """Returns the name for a pattern's page. It outlasts the title, so it leaves out what changes."""
    if pattern.kind == "streak":
        return "Streak"
    if pattern.kind == "hot-file":
        return pattern.title.rpartition("/")[2]
    if pattern.kind == "error":
        words = pattern.title.split()
        starts_with_a_path = len(words) > 2 and "/" in words[0]
        return " ".join(words[1:] if starts_with_a_path else words)
    return pattern.title
