"""Importing transcripts that no hook announced."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from engram_core import project
from engram_core.agents.claude_code import transcripts
from engram_core.agents.claude_code.events import AGENT
from engram_core.errors import EngramError
from engram_core.model import Cursor, Session
from engram_core.shapes import Place
from engram_core.store import identity, projects, sessions
from engram_core.store.database import Connection
from engram_core.text import storable

NO_CONVERSATION = "no Claude Code conversation"


def collect(given: Iterable[Path]) -> list[Path]:
    """The main transcripts among files and folders, oldest first so that a parent precedes its fork."""
    found: set[Path] = set()
    for path in given:
        if path.is_dir():
            found.update(transcripts.find(path.absolute()))
        elif not path.is_file():
            raise EngramError(
                f"{path} is not a file or folder; give a transcript, a folder of them, or --all"
            )
        elif not path.name.startswith("agent-"):  # a subagent's file is read with its session
            found.add(path.absolute())
    return sorted(found, key=lambda path: (path.stat().st_mtime, path))


class Origin(NamedTuple):
    place: Place
    attended: bool


def origin_of(transcript: Path, locate: Callable[[str], Place] = project.locate) -> Origin | None:
    """By its first record that names a folder, or failing that its first. None if it has no record."""
    for batch in transcripts.read(transcript, Cursor(), batch_bytes=2**13):
        if entries := [record for record in batch.records if record.key is not None]:
            first = next((record for record in entries if record.cwd), entries[0])
            place = locate(first.cwd.replace("\0", "") or transcript.parent.name)
            return Origin(place, not first.unattended)
    return None


def known_session(db: Connection, transcript: Path) -> Session | None:
    return sessions.find(db, AGENT, storable(transcripts.session_id(transcript)), storable(str(transcript)))


def session_for(db: Connection, transcript: Path, origin: Origin | None = None) -> Session | str:
    """The session that a transcript belongs to, made if need be, or why it is left alone."""
    name, session = storable(str(transcript)), known_session(db, transcript)
    if session is None:
        if not (origin := origin or origin_of(transcript)):
            return NO_CONVERSATION
        if identity.is_excluded(db, origin.place):
            return "project excluded"
        return sessions.add_imported(db, AGENT, storable(transcripts.session_id(transcript)), name, *origin)
    if session.off:
        return "recorded with Engram off"
    if session.project in projects.hidden(db):
        return "project excluded"
    if not Path(session.transcript).is_file():
        sessions.set_transcript(db, session.n, name)
    return session
