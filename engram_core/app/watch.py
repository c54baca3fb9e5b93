"""Applies edits in the wiki and captures sessions as their files change, for as long as it is left to run."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engram_core import agents
from engram_core.app import follow
from engram_core.app.core import Core
from engram_core.app.sync.schedule import wake_sync_worker
from engram_core.app.wiki import refresh_wiki, wiki_root
from engram_core.store import pages
from engram_core.system.watching import changes


@dataclass(frozen=True)
class Started:
    wiki_root: str


@dataclass(frozen=True)
class EditApplied:
    description: str


@dataclass(frozen=True)
class PageProblem:
    description: str


@dataclass(frozen=True)
class Following:
    """A session was captured for the first time."""

    agent_label: str
    folder: str


Update = Started | EditApplied | PageProblem | Following


def watch(core: Core) -> Iterator[Update]:
    """Yields what happens, without end."""
    watcher = _Watcher(core)
    for round_number, changed in enumerate(changes(watcher.paths)):
        if round_number == 0:
            yield Started(str(watcher.wiki))
        core.reread_settings()
        yield from watcher.apply_wiki_edits()
        yield from watcher.capture_sessions(changed)
        watcher.wake_workers()


class _Watcher:
    """Remembers what has been reported, so that nothing is reported twice."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._db = core.db
        self._follower = follow.Follower(core)
        self._known_problems: set[str] = set()
        self._known_sessions: set[int] = set()
        self.wiki = Path(wiki_root(core))
        os.makedirs(self.wiki, 0o700, exist_ok=True)

    def paths(self) -> list[Path]:
        return [self.wiki, *follow.transcript_paths()]

    def apply_wiki_edits(self) -> Iterator[Update]:
        for edit in refresh_wiki(self._core, root=str(self.wiki)):
            yield EditApplied(edit)
        problems = set(pages.problems(self._db, str(self.wiki)))
        for problem in sorted(problems - self._known_problems):
            yield PageProblem(problem)
        self._known_problems = problems

    def capture_sessions(self, changed: set[Path]) -> Iterator[Update]:
        transcripts = [path for path in changed if not path.is_relative_to(self.wiki)]
        for session in self._follower.capture(transcripts):
            if session.n not in self._known_sessions:
                self._known_sessions.add(session.n)
                yield Following(agents.get(session.agent).label, session.root)

    def wake_workers(self) -> None:
        wake_sync_worker(self._core)
        self._follower.wake_worker_for_new_jobs()
