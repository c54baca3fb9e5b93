"""Renders the templates in `templates/wiki`, and composes the pages that belong to no project."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import cache
from typing import NamedTuple, get_args

import jinja2

from engram_core import paths
from engram_core.data_folder import as_command
from engram_core.model.memory import Memory, MemoryKind
from engram_core.store import memories, patterns, projects
from engram_core.text import rendering
from engram_core.text.strings import clip, counted
from engram_core.wiki import markdown
from engram_core.wiki.markdown import Markdown
from engram_core.wiki.site import HOME, Site, overview_id
from engram_core.wiki.writer import Page

_GLOBAL_MEMORIES = "global"
_PATTERN_TABLE = "table"

_MOST_OF_A_KIND = 150
_LONGEST_MEMORY = 1000  # a longer one is shown cut short, and cannot be edited in the wiki
MEMORY_HEADINGS = {
    "preference": "Preferences",
    "decision": "Decisions",
    "bugfix": "Bug fixes",
    "fact": "Facts",
    "discovery": "Discoveries",
    "reference": "References",
}


class _ProjectEntry(NamedTuple):
    """A project's line on the front page."""

    overview: str  # the id of that page
    name: str
    folder: str
    last_active: float
    pattern_count: int


class _MemorySection(NamedTuple):
    heading: str
    kind: str
    memories: list[Memory]
    has_more: bool


@cache
def _environment() -> jinja2.Environment:
    environment = rendering.environment().overlay(finalize=_as_markdown)
    # An overlay shares its parent's filters, so these go in a copy.
    environment.filters = {
        **environment.filters,
        "code": markdown.code,
        "mermaid": markdown.mermaid_label,
        "day": date.fromtimestamp,
        "counted": counted,
        "clip": clip,
    }
    return environment


def _as_markdown(value: object) -> Markdown:
    """Escapes each value that a template prints, unless it is Markdown already."""
    return value if isinstance(value, Markdown) else markdown.escape(str(value))


def render(site: Site, template: str, **values: object) -> str:
    """Renders a wiki template, in which `link(page_id, text)` links to a page of the site."""
    page = _environment().get_template(f"wiki/{template}.j2")
    return page.render(values, link=site.link, session_link=site.session_link).strip()


def place_shared_pages(site: Site) -> None:
    """Gives the shared pages their paths, so that the projects' pages can link to them."""
    site.place(HOME, folder="", name="Engram")
    site.place(_GLOBAL_MEMORIES, folder="", name="Global memories")
    site.place(_PATTERN_TABLE, folder="", name="Patterns", suffix=".base")


def shared_pages(site: Site, names: Mapping[str, str], last_active: Mapping[str, float]) -> Iterator[Page]:
    """Yields the table of patterns, the global memories and the front page. Both mappings are by project."""
    table = site.records[_PATTERN_TABLE]
    yield Page(table, render(site, "table.base"))

    yield memory_page(site, _GLOBAL_MEMORIES, title="Global memories", kinds=get_args(MemoryKind))

    table_address = Markdown(table.path.replace(" ", "%20"))
    launcher = site.db.folder.file(paths.LAUNCHER)
    text = render(
        site,
        "home.md",
        projects=_project_entries(site, names, last_active),
        table=table_address,
        launcher=as_command(launcher) if os.path.exists(launcher) else "",
    )
    yield Page(site.records[HOME], text, tag="engram/home")


def _project_entries(
    site: Site, names: Mapping[str, str], last_active: Mapping[str, float]
) -> list[_ProjectEntry]:
    pattern_counts = patterns.counts_by_project(site.db)
    folders = projects.roots(site.db)
    return [
        _ProjectEntry(
            overview=overview_id(project),
            name=names[project],
            folder=_with_tilde(folders[project]),
            last_active=last_active[project],
            pattern_count=pattern_counts.get(project, 0),
        )
        for project in last_active
        if overview_id(project) in site.records
    ]


def _with_tilde(folder: str) -> str:
    home = os.path.expanduser("~/")
    if folder.startswith(home):
        return "~/" + folder.removeprefix(home)
    return folder


def memory_page(
    site: Site, page_id: str, title: str, kinds: Iterable[str], project: str = "", project_name: str = ""
) -> Page:
    """Returns a page of the newest memories of these kinds: the project's, or else the global ones."""
    sections = []
    for kind in kinds:
        newest = memories.newest(site.db, project, kind, _MOST_OF_A_KIND + 1)
        if newest:
            section = _MemorySection(
                heading=MEMORY_HEADINGS[kind],
                kind=kind,
                memories=newest[:_MOST_OF_A_KIND],
                has_more=len(newest) > _MOST_OF_A_KIND,
            )
            sections.append(section)

    text = render(
        site,
        "memories.md",
        title=title,
        sections=sections,
        project_name=project_name,
        overview=overview_id(project),
        longest=_LONGEST_MEMORY,
    )
    properties: dict[str, object] = {}
    if project:
        properties["project"] = markdown.label(project_name)
    return Page(site.records[page_id], text, tag="engram/memories", properties=properties)
