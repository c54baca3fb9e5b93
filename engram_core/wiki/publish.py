"""Writes the pages of the projects that are due, and retires the pages that are no longer needed."""

from collections.abc import Iterable

from engram_core.store import pages, projects, session_pages
from engram_core.wiki import compose, writer
from engram_core.wiki.project_pages import ProjectPages
from engram_core.wiki.session_pages import SessionPages
from engram_core.wiki.site import MONTH, SESSION, Site, kind_of


def publish(site: Site, due_projects: set[str], mend: bool) -> None:
    """Writes these projects' pages, then the shared ones. `mend` is passed on to `writer.write`."""
    names = projects.names(site.db)
    last_active = projects.last_active(site.db)
    if not last_active and not site.records:
        return
    compose.place_shared_pages(site)

    due_sessions = session_pages.due(site.db)
    projects_with_pages = {record.project for record in site.records.values()}
    for project in sorted(projects_with_pages - last_active.keys() - {pages.SHARED}):
        _retire_project(site, project)

    # The sessions' pages go first, as any other page may link to them.
    to_compose = {}
    for project in sorted((due_projects | due_sessions.sessions.keys()) & last_active.keys()):
        to_compose[project] = ProjectPages(site, project, names[project])
        to_compose[project].place()
        SessionPages(site, project, names[project]).publish(due_sessions.sessions.get(project, set()), mend)
    for project, project_pages in to_compose.items():
        _replace_pages(site, project, project_pages.compose(), mend)
    _replace_pages(site, pages.SHARED, compose.shared_pages(site, names, last_active), mend)
    session_pages.finish_due(site.db, due_sessions)


def _retire_project(site: Site, project: str) -> None:
    if session_pages.written_for(site.db, project):
        site.load_every_record()
    for record in list(site.records.values()):
        if record.project == project:
            writer.retire(site, record)
    session_pages.set_written_for(site.db, project, "")


def _replace_pages(site: Site, project: str, new_pages: Iterable[writer.Page], mend: bool) -> None:
    """Writes the new pages, and retires the project's other ones, apart from those of its sessions."""
    composed = list(new_pages)
    writer.write_many(site, composed, mend)
    page_ids = {page.record.id for page in composed}
    for record in list(site.records.values()):
        if (
            record.project == project
            and record.id not in page_ids
            and kind_of(record) not in (SESSION, MONTH)
        ):
            writer.retire(site, record)
