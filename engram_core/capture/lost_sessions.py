"""Groups Claude Code's prompt history into the sessions whose transcripts are gone.

Early versions named no session. Their prompts are grouped by folder and by the pauses between them, and
those that were typed while a known session ran in that project are taken to be that session's.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from engram_core import project
from engram_core.agents import CLAUDE_CODE
from engram_core.agents.claude_code.prompt_history import Typed
from engram_core.capture.history import Source, known_folders, origin_of
from engram_core.model.keys import record_key, to_hex
from engram_core.model.plain import Place
from engram_core.model.session import Session
from engram_core.store import identity, prompts_only, sessions, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction

_LONGEST_PAUSE = 3600  # seconds between two prompts of one session


@dataclass(frozen=True)
class LostSession:
    id: str
    place: Place
    typed: list[Typed]


class _Spans:
    """When a project had a session whose transcript was read."""

    def __init__(self, db: Connection, project_id: str) -> None:
        spans = prompts_only.spans_read(db, CLAUDE_CODE, project_id)
        self._starts = [start for start, _ in spans]
        self._latest_ends = list(accumulate((end for _, end in spans), max))

    def cover(self, time: float) -> bool:
        second = int(time)  # as a stored step has it
        started = bisect_right(self._starts, second)
        return started > 0 and second <= self._latest_ends[started - 1]


def lost_sessions(db: Connection, history: Iterable[Typed]) -> list[LostSession]:
    by_session: dict[str, list[Typed]] = {}
    unnamed_by_folder: dict[str, list[Typed]] = {}
    for typed in history:
        if typed.session:
            by_session.setdefault(typed.session, []).append(typed)
        else:
            unnamed_by_folder.setdefault(typed.folder, []).append(typed)

    locate = cache(project.locate)
    for folder, unnamed in unnamed_by_folder.items():
        spans = _Spans(db, identity.find(db, locate(folder)))
        for sitting in _sittings(typed for typed in unnamed if not spans.cover(typed.time)):
            key = record_key(f"{folder} {sitting[0].time}".encode())
            by_session[to_hex(key) + prompts_only.UNNAMED] = sitting
    return [LostSession(name, locate(typed[0].folder), typed) for name, typed in by_session.items()]


def _sittings(history: Iterable[Typed]) -> list[list[Typed]]:
    sittings: list[list[Typed]] = []
    last = None
    for typed in history:
        if last is None or last.ends_session or typed.time - last.time > _LONGEST_PAUSE:
            sittings.append([])
        sittings[-1].append(typed)
        last = typed
    return sittings


def drop_found_again(db: Connection) -> None:
    """Drops each session without an id of its own that has a prompt of a transcript that was read since."""
    spans_of = cache(lambda project_id: _Spans(db, project_id))
    for session, project_id in prompts_only.unnamed(db):
        if any(spans_of(project_id).cover(step.time) for step in step_log.read(db, session)):
            with transaction(db):
                prompts_only.drop(db, session)


def replace_prompts(db: Connection, session: Session, source: Source) -> bool:
    """Makes way for the transcript of a prompts-only session. Returns False if that holds nothing to read."""
    origin = origin_of(source, known_folders(db))
    if origin is None or identity.is_excluded(db, origin.place):
        return False
    with transaction(db):
        prompts_only.drop(db, session.n)
        sessions.read_here(db, session.n, origin.place["root"], device="", read_from=session.read_from)
    return True
