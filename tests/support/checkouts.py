"""Filling a repository, and running a reducer on it in this process."""

from engram_core.api import Engram
from tests.support.world import git


def write(folder, files):
    for path, content in files.items():
        file = folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, subject, files=None):
    write(folder, files or {})
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", subject)


def captured(folder, *arguments, **options):
    with Engram.open() as engram:
        return engram.capture(*arguments, project=folder, **options)
