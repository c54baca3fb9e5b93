"""Importing transcripts that no hook announced."""

from collections.abc import Iterable
from pathlib import Path

from engram_core import project
from engram_core.agents.claude_code import transcripts
from engram_core.agents.claude_code.events import AGENT
from engram_core.errors import EngramError
from engram_core.model import Cursor, Record, Session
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


def session_for(db: Connection, transcript: Path) -> Session | str:
    """The session that a transcript belongs to, made if need be, or why it is left alone."""
    name, session_id = storable(str(transcript)), storable(transcripts.session_id(transcript))
    session = sessions.find(db, AGENT, session_id, name)
    if session is None:
        first = _first_record(transcript)
        if first is None:
            return NO_CONVERSATION
        place = project.locate(first.cwd.replace("\0", "") or transcript.parent.name)
        if identity.is_excluded(db, place):
            return "project excluded"
        return sessions.add_imported(db, AGENT, session_id, name, place, attended=not first.unattended)
    if session.off:
        return "recorded with Engram off"
    if session.project in projects.hidden(db):
        return "project excluded"
    if not Path(session.transcript).is_file():
        sessions.set_transcript(db, session.n, name)
    return session


def _first_record(transcript: Path) -> Record | None:
    """The first that names its folder, or failing that the first."""
    for batch in transcripts.read(transcript, Cursor(), batch_bytes=2**16):
        if entries := [record for record in batch.records if record.key is not None]:
            return next((record for record in entries if record.cwd), entries[0])
    return None
