"""Gathers what `model.twins` compares, and keeps which merges this device has offered or been refused."""

import os
import re
from collections.abc import Iterable

from engram_core import addresses
from engram_core.model.twins import History, Profile
from engram_core.project import (
    BIRTHMARK_KEY,
    FOLDER_KEY,
    MARKER_KEY,
    REMOTE_KEY,
    REPOSITORY_KEY,
    is_in_repository,
    locate,
    normalise_remote,
)
from engram_core.store import facts, first_sight, project_keys, projects, step_log, totals
from engram_core.store.connection import Connection
from engram_core.store.database import column
from engram_core.system import worktrees
from engram_core.text.regexes import regex

# Rows of `meta`. Each is followed by a pair of projects' ids.
DECLINED = "merge-declined"
TOLD = "merge-told"

_NEWEST_SESSIONS = 40  # of a project, which are all that is read of it
_SHORTEST_SUBJECT = 20  # "Initial commit" is in every repository
_COMMON_BRANCHES = ("", "HEAD", "main", "master", "trunk", "dev", "develop", "development", "staging")
# Files that unrelated repositories have in the same place, like those at the top.
_COMMON_FILE = regex(
    r"\.|(?:\w+/){1,2}"
    r"(?:index|main|app|lib|mod|page|layout|globals|utils|types|config|conftest|__init__|readme)\.",
    re.IGNORECASE,
)
# As in `git remote add origin URL`, `git push URL` and `gh api repos/OWNER/NAME/pulls`.
_GIT_URL = regex(r"\bgit (?:remote|push|fetch|pull)\b.*?((?:https?://|ssh://|git@)[^\s'\"]+)")
_GITHUB_NAME = regex(r"\bgh .*?(?:repos/|--repo[ =]|-R )([\w.-]+/[\w.-]+)")


def profiles(db: Connection) -> list[Profile]:
    """Returns those of all projects that hold something or have a folder, bar the hidden ones."""
    names = projects.names(db)
    session_counts = totals.sessions_by_project(db)
    hidden = projects.hidden(db)
    found = []
    for project, root in projects.roots(db).items():
        if project not in hidden and (root or not projects.is_empty(db, project)):
            found.append(_profile(db, project, names[project], root, session_counts.get(project, 0)))
    return found


def _profile(db: Connection, project: str, name: str, root: str, sessions: int) -> Profile:
    keys = project_keys.keys_of(db, project, "")
    clones = [folder for folder in _values(keys, REPOSITORY_KEY) if os.path.isdir(folder)]
    remotes = _values(keys, REMOTE_KEY)
    leads_to = set()
    for remote in remotes:
        leads_to |= addresses.of_remote(remote, clones)
    if not remotes:  # an `insteadOf` shorthand need not look like an address
        leads_to = {addresses.of_clone(clone) for clone in clones} - {""}

    is_only_a_path = bool(root) and all(key.startswith(FOLDER_KEY) for key in keys)
    is_gone = is_only_a_path and not os.path.exists(root)
    worktree = worktrees.by_layout(root) if is_gone else None
    return Profile(
        id=project,
        name=worktree.name if worktree and worktree.name else name,
        root=root,
        sessions=sessions,
        has_marker=bool(_values(keys, MARKER_KEY)),
        has_repository_here=bool(clones),
        remotes=set(remotes),
        addresses=leads_to,
        creation_times={birthmark.rpartition(":")[2] for birthmark in _values(keys, BIRTHMARK_KEY)},
        checkout_of=_checkouts_of(db, root) - {project} if is_gone else set(),
        pool_name=worktree.name if worktree else "",
    )


def _checkouts_of(db: Connection, gone_folder: str) -> set[str]:
    """Returns the projects of the checkout whose worktree the folder was."""
    checkout = locate(gone_folder).get("checkout")
    if checkout:
        return set(project_keys.matching_projects(db, locate(checkout))[:1])
    return set(first_sight.projects_listing(db, gone_folder))


def _values(keys: list[str], kind: str) -> list[str]:
    return [key.removeprefix(kind) for key in keys if key.startswith(kind)]


def history_of(db: Connection, project: str) -> History:
    history = History(files=set(), branches=set(), commit_ids=set(), commit_subjects=set(), addresses=set())
    query = """
        SELECT n, branch, head FROM sessions WHERE project = ? AND NOT off
        ORDER BY seen_at DESC, n DESC LIMIT ?
    """
    for session, branch, head in db.execute(query, (project, _NEWEST_SESSIONS)).fetchall():
        known = facts.load(db, session)
        history.branches.update({branch, known.branch}.difference(_COMMON_BRANCHES))
        if head:
            history.commit_ids.add(head)
        for made in known.made:
            if made.kind == "commit" and len(made.title) >= _SHORTEST_SUBJECT:
                history.commit_subjects.add(made.title)
        for step in step_log.read(db, session):
            if step.kind == "run":
                history.addresses.update(_addresses_in(step.target))
            elif step.tool and _is_telling_file(step.target):
                history.files.add(step.target)
    return history


def _is_telling_file(path: str) -> bool:
    return "/" in path and is_in_repository(path) and not _COMMON_FILE.match(path)


def _addresses_in(command: str) -> list[str]:
    remotes = [normalise_remote(url) for url in _GIT_URL.findall(command)]
    remotes += [f"github.com/{name}".lower() for name in _GITHUB_NAME.findall(command)]
    return [addresses.usual_form(remote) for remote in remotes]


def pairs(db: Connection, kind: str) -> set[frozenset[str]]:
    """Returns the DECLINED or the TOLD pairs, by the ids that the projects have now."""
    present = projects.present_ids(db)
    found = set()
    for key in column(db, "SELECT key FROM meta WHERE key GLOB ?", (f"{kind} *",)):
        found.add(frozenset(present.get(project, project) for project in key.split()[1:]))
    return found


def add_pairs(db: Connection, kind: str, new_pairs: Iterable[Iterable[str]]) -> None:
    rows = [(" ".join([kind, *sorted(pair)]),) for pair in new_pairs]
    db.executemany("INSERT OR IGNORE INTO meta VALUES (?, '')", rows)
