"""Importing transcripts that no hook announced."""

import os
from collections.abc import Callable, Iterable, Sequence
from glob import escape
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from engram_core import agents, project
from engram_core.agents.common import jsonlines
from engram_core.agents.common.protocol import Transcripts
from engram_core.errors import EngramError
from engram_core.model.plain import Place
from engram_core.model.session import Session
from engram_core.model.transcript import Batch, Cursor
from engram_core.store import identity, projects, sessions
from engram_core.store.connection import Connection
from engram_core.text.strings import storable

NO_CONVERSATION = "no conversation of a known agent"
_ENDINGS = (".jsonl", ".json", ".zst", ".db", ".txt")
_OPENING = 200  # records


class Source(NamedTuple):
    agent: str
    path: Path

    @property
    def reader(self) -> Transcripts:
        return agents.get(self.agent).transcripts()

    @property
    def session_id(self) -> str:
        return storable(self.reader.session_id(self.path))

    def exists(self) -> bool:
        return any(self.reader.stamp(self.path))


class Origin(NamedTuple):
    place: Place
    attended: bool


def whole_history() -> list[Path]:
    return [path for agent in agents.every() for path in agent.transcripts().history() if path.exists()]


def files_in(path: Path) -> list[Path]:
    top = path.absolute()
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
    found = inside if path.is_dir() else [str(top)]
    return [Path(file) for file in found if file.endswith(_ENDINGS) and os.path.isfile(file)]


def collect(given: Iterable[Path], history: Iterable[Path] = ()) -> list[Source]:
    """The main transcripts among files and folders, oldest first so that a parent precedes its fork."""
    searched, found, readers = list(history), set[Source](), every_reader()
    for path in given:
        if path.is_dir():
            searched.append(path)
        elif not path.is_file():
            raise EngramError(
                f"{path} is not a file or folder; give a transcript, a folder of them, or --all"
            )
        else:  # whatever it is called
            known = sources_in(path.absolute(), readers, insist=True)
            found.update([Source(agents.CLAUDE_CODE, path.absolute())] if known is None else known)
    files = (file for path in searched for file in files_in(path))
    found.update(source for file in files for source in sources_in(file, readers) or ())
    return sorted(found, key=lambda source: (readers[source.agent].stamp(source.path)[1], source.path.parts))


def sources_in(file: Path, readers: dict[str, Transcripts], insist: bool = False) -> list[Source] | None:
    """None where no agent knows the format. With `insist`, a file that cannot be read is refused."""
    try:
        opening = {} if file.suffix == ".db" else jsonlines.opening(file)
        for name, reader in readers.items():
            if (found := reader.sessions_in(file, opening)) is not None:
                return [Source(name, path) for path in found]
    except OSError as error:
        if insist and not error.errno:
            raise EngramError(f"{file} cannot be read ({error.strerror})") from None
        if file.suffix == ".jsonl":
            return [Source(agents.CLAUDE_CODE, file)]  # whose reading will report it
    return None


def every_reader() -> dict[str, Transcripts]:
    """In the order in which they are asked about a file."""
    return {agent.name: agent.transcripts() for agent in reversed(agents.every()) if agent.leaves_transcripts}


def known_agents() -> str:
    return ", ".join(agent.label for agent in agents.every() if agent.leaves_transcripts)


def origin_of(source: Source, known: Sequence[str]) -> Origin | None:
    return origin_in(source.reader.read(source.path, Cursor(), batch_bytes=2**16), source, known)


def origin_in(
    batches: Iterable[Batch],
    source: Source,
    known: Sequence[str],
    locate: Callable[[str], Place] = project.locate,
) -> Origin | None:
    """By the first of its opening records that names a folder, or else its first. None if it has none."""
    for batch in batches:
        if entries := list(islice((record for record in batch.records if record.key is not None), _OPENING)):
            first = next((record for record in entries if record.cwd), entries[0])
            place = locate((first.cwd or source.reader.folder(source.path, known)).replace("\0", ""))
            return Origin(place, not first.unattended)
    return None


def known_folders(db: Connection) -> list[str]:
    return list(projects.roots(db).values())


def known_session(db: Connection, source: Source) -> Session | None:
    return sessions.find(db, source.agent, source.session_id, storable(str(source.path)))


def session_for(db: Connection, source: Source, origin: Origin | None = None) -> Session | str:
    """The session that a transcript belongs to, made if need be, or why it is left alone."""
    name, session = storable(str(source.path)), known_session(db, source)
    if session is None:
        if not (origin := origin or origin_of(source, known_folders(db))):
            return NO_CONVERSATION
        if identity.is_excluded(db, origin.place):
            return "project excluded"
        return sessions.add_imported(db, source.agent, source.session_id, name, *origin)
    if session.off:
        return "recorded with Engram off"
    if session.project in projects.hidden(db):
        return "project excluded"
    if not Source(source.agent, Path(session.transcript)).exists():
        sessions.set_transcript(db, session.n, name)
    return session


def with_transcript(db: Connection, session: Session) -> Session:
    """Some agents' hooks do not always name it."""
    if session.transcript or not session.id.replace("-", "").isalnum():
        return session
    folders = agents.get(session.agent).transcripts().history()
    if found := next((file for top in folders for file in top.rglob(f"*{escape(session.id)}.jsonl")), None):
        sessions.set_transcript(db, session.n, storable(str(found)))
    return sessions.get(db, session.n)
