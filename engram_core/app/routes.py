"""Says which route this process has, and which sessions may be digested by it.

A process calls a model only with what it has inherited, from a session or from the user's shell. It never
takes an endpoint, a key or a command from the project of a job, so a job on another route has to wait.
"""

import os
from contextlib import closing, suppress

from engram_core import project
from engram_core.agents import CLAUDE_CODE
from engram_core.agents.claude_code import config, launch_folder
from engram_core.app.core import Core
from engram_core.errors import Unavailable
from engram_core.llm.access import Access, Origin, access_for
from engram_core.llm.credentials import Sources
from engram_core.llm.route import endpoint_in, folder_in, names_credential
from engram_core.model.session import Session
from engram_core.settings import Settings
from engram_core.store import identity, inbox, opening, parts, session_routes
from engram_core.system.wake import ROUTE_VARIABLE

_ATTENDED_BY_FLAG = {"1": True, "0": False}


def current_access(
    core: Core, settings: Settings | None = None, seen_client: str = "", is_for_sessions: bool = False
) -> Access:
    """Returns what a model call from this process would be given. It works with a broken store too.

    `seen_client` is the `claude` that a session was seen to run in.
    `is_for_sessions` asks what a session that the user starts from here would get.
    """
    settings = settings or core.unchecked_settings
    if not config.is_in_session():
        origin = Origin(is_attended=True if is_for_sessions else None)
        return access_for(Sources(settings, ""), origin, core.folder, seen_client)

    is_attended = _ATTENDED_BY_FLAG.get(os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", ""))
    recorded_route = _recorded_route(core)
    sources = Sources(settings, folder_in(recorded_route))
    if names_credential(recorded_route) and endpoint_in(recorded_route) == endpoint_in(sources.route()):
        origin = Origin(recorded_route, is_attended=is_attended)
    else:
        origin = Origin(is_unknown=True, is_attended=is_attended)
        sources = Sources(settings, launch_folder() or _current_root())
    return access_for(sources, origin, core.folder, seen_client)


def _recorded_route(core: Core) -> str:
    """Returns the route that hooks have recorded for the session that runs this process, or ""."""
    if os.environ.get(ROUTE_VARIABLE):
        return os.environ[ROUTE_VARIABLE]
    db = inbox.open_if_current(core.folder)
    if db is None and opening.is_read_only(core.folder):
        with suppress(Unavailable):
            db = opening.connect(core.folder)
    if db is None:
        return ""
    with closing(db):
        return session_routes.route_of(db, CLAUDE_CODE, os.environ.get("CLAUDE_CODE_SESSION_ID", ""))


def _current_root() -> str:
    try:
        return project.locate(os.getcwd())["root"]
    except OSError:
        return ""  # the folder has been deleted


def is_on_route(core: Core, session: Session, route: str) -> bool:
    """Returns whether this is the session's route. Imported history has none."""
    if names_credential(session.route):
        return session.route == route
    is_same_endpoint = session.route == endpoint_in(route)  # all that an earlier release stored
    return is_same_endpoint and suits_its_project(core, session, route)


def suits_its_project(core: Core, session: Session, route: str) -> bool:
    """Returns whether a session whose credential is not on record may take this route.

    It takes any route that belongs to its own project, and a personal one only if its project has no
    settings that may have given it another.
    """
    if folder_in(route):
        return may_move_to(core, session, route)
    if session.agent != CLAUDE_CODE:
        return True
    folders = {session.worktree or session.root}
    began_in = parts.began_in(core.db, session)
    if began_in != session.root:  # it has moved, and ran with the settings of the folder that it began in
        folders.add(began_in)
    return not any(Sources(core.unchecked_settings, folder).project_has_a_say() for folder in folders)


def may_move_to(core: Core, session: Session, route: str) -> bool:
    """Returns False if the route is another project's, whose endpoint and key are not for this session."""
    folder = folder_in(route)
    return not folder or identity.find(core.db, project.locate(folder)) == session.project
