"""Keeps a team with the clone that joined it, when the clone leaves a merged project for its own again."""

import os
import time

from msgspec.structs import replace

from engram_core.model import homes
from engram_core.model.plain import Place
from engram_core.project import BIRTHMARK_KEY, locate
from engram_core.store import identity, origins, projects
from engram_core.store.connection import Connection
from engram_core.sync import links
from engram_core.sync.links import Link
from engram_core.text.strings import fingerprint


def follow(db: Connection) -> None:
    """Links each such team to the project that its clone is in now. The caller holds the sync lock."""
    linked = links.load(db.folder)
    for position, link in enumerate(linked):
        project = links.project_of(db, link)
        if not link.is_team or not origins.is_merged(db, project):
            continue  # `app.remote_changes` moves any other project's team
        now_in = {identity.find(db, place) for place in _clones_at_home(db, link)}
        with_a_team = {links.project_of(db, each) for each in linked}
        if len(now_in) == 1 and now_in.isdisjoint(with_a_team):
            linked[position] = replace(link, project=now_in.pop())
            links.save(db, linked)


def _clones_at_home(db: Connection, link: Link) -> list[Place]:
    """Returns the clones that joined the team or set its rule, and have a remote that they had then."""
    accepted = origins.homes_of(db, link.id)
    folders = set()
    for project, root in projects.roots(db).items():
        folders.update([root, *origins.folders_of(db, project)])  # the root may be another clone's

    found = []
    for folder in folders:
        if not os.path.isdir(folder):
            continue
        place = locate(folder)
        has_joined = any(
            fingerprint(key) in accepted for key in place["keys"] if key.startswith(BIRTHMARK_KEY)
        )
        if has_joined and homes.accepts(accepted, homes.home_of(place["keys"]), time.time()):
            found.append(place)
    return found
