"""The targets that this device syncs with. They are kept beside the database, so no backup holds a key."""

import os
import re
from itertools import takewhile
from pathlib import Path

import msgspec

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.errors import EngramError
from engram_core.store import projects
from engram_core.store.connection import Connection
from engram_core.sync.folder import Folder
from engram_core.sync.git import Git
from engram_core.sync.keys import Key
from engram_core.sync.store import channels
from engram_core.sync.transport import ROOT, Transport

_URL = re.compile(r"[a-z][a-z0-9+]+://|[\w.@-]{2,}:")


class Link(msgspec.Struct, frozen=True):
    target: str
    is_git: bool
    key_text: str = msgspec.field(name="key")
    name: str  # this device's, or for a team the user's
    project: str = ""  # a team's
    rule: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        return Key.parse(self.key_text, is_team=bool(self.project))

    @property
    def id(self) -> str:
        return self.key.id

    @property
    def shown(self) -> str:
        return shown(self.target)

    def transport(self, folder: DataFolder) -> Transport:
        return (
            Git(self.target, folder.file(paths.SYNC_CACHE, self.id)) if self.is_git else Folder(self.target)
        )


def shown(target: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", target)


def resolve(typed: str) -> tuple[str, bool]:
    """The target as it is stored, and whether it is git's."""
    typed = typed if os.path.exists(typed) else typed.strip()
    if _URL.match(typed) and not os.path.exists(typed):
        return typed, True
    path = os.path.abspath(os.path.expanduser(typed))
    if os.path.basename(path) == ROOT and any(
        Path(path).glob("*/*/*.seg")
    ):  # the folder that people see there
        path = os.path.dirname(path)
    if os.path.isfile(f"{path}/HEAD") and os.path.isdir(f"{path}/objects"):
        return path, True
    if os.path.exists(f"{path}/.git"):
        raise EngramError(
            f"{path} is a repository's work tree; give a bare repository, a git URL or a folder"
        )
    if not os.path.isdir(path) and (os.path.exists(path) or path.endswith(".git")):
        raise EngramError(f"{path} is no folder or bare repository; `git init --bare PATH` makes one")
    if not os.path.isdir(os.path.dirname(path)):
        raise EngramError(f"{os.path.dirname(path)} does not exist; check the path, or mount it")
    return path, False


def work_tree_above(folder: str) -> str:
    """A home folder that is a repository, as for dotfiles, does not count."""
    above = takewhile(lambda parent: parent != Path.home(), Path(folder).parents)
    return next((str(parent) for parent in above if os.path.exists(parent / ".git")), "")


def load(folder: DataFolder) -> list[Link]:
    """The user's own first."""
    text = paths.read_text(path := folder.file(paths.SYNC)).removeprefix("\ufeff")
    try:
        found = msgspec.json.decode(text, type=list[Link]) if text else []
    except ValueError:
        raise EngramError(f"{path} cannot be read; delete it, and join again with the key") from None
    return sorted(found, key=lambda link: link.project)


def save(db: Connection, links: list[Link]) -> None:
    if links:
        paths.write_whole(
            db.folder.file(paths.SYNC), msgspec.json.format(msgspec.json.encode(links)).decode() + "\n"
        )
    else:
        paths.remove(db.folder.file(paths.SYNC))
    opened(db)


def opened(db: Connection) -> list[Link]:
    """With the database's books brought into line, as it may be older or newer than the file."""
    links = load(db.folder)
    channels.keep_only(db, [link.id for link in links])
    for link in links:
        channels.open_channel(db, link.id, project_of(db, link), " ".join(link.rule))
    return links


def project_of(db: Connection, link: Link) -> str:
    return projects.local_id(db, link.project) or link.project
