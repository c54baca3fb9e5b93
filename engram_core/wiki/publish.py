"""Writes the pages of the projects that are due, and retires the pages that are no longer needed."""

from collections.abc import Iterable

from engram_core.store import pages, projects
from engram_core.wiki import compose, writer
from engram_core.wiki.project_pages import ProjectPages
from engram_core.wiki.site import Site


def publish(site: Site, due_projects: set[str], mend: bool) -> None:
    """Writes these projects' pages, then the shared ones. `mend` is passed on to `writer.write`."""
    names = projects.names(site.db)
    last_active = projects.last_active(site.db)
    if not last_active and not site.records:
        return
    compose.place_shared_pages(site)

    projects_with_pages = {record.project for record in site.records.values()}
    gone_projects = projects_with_pages - last_active.keys()
    for project in sorted((due_projects | gone_projects) - {pages.SHARED}):
        if project in last_active:
            project_pages = ProjectPages(site, project, names[project])
            project_pages.place()
            _replace_pages(site, project, project_pages.compose(), mend)
        else:
            _replace_pages(site, project, [], mend)
    _replace_pages(site, pages.SHARED, compose.shared_pages(site, names, last_active), mend)


def _replace_pages(site: Site, project: str, new_pages: Iterable[writer.Page], mend: bool) -> None:
    """Writes the new pages, and retires the project's other ones."""
    page_ids = set()
    for page in new_pages:
        writer.write(site, page, mend)
        page_ids.add(page.record.id)
    for record in list(site.records.values()):
        if record.project == project and record.id not in page_ids:
            writer.retire(site, record)
