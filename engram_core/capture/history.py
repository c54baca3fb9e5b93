"""Finds the transcripts that no hook announced, and the project and session that each belongs to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from engram_core import agents, project
from engram_core.agents.common import jsonlines
from engram_core.agents.common.protocol import Transcripts
from engram_core.errors import Invalid, NotFound
from engram_core.model.plain import Place  # at run time too: `read_ahead` decodes an `Origin`
from engram_core.model.session import Session
from engram_core.model.transcript import Batch, Cursor
from engram_core.store import identity, parts, projects, sessions
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.strings import storable

# Why a transcript is left alone, as the user reads it.
NO_CONVERSATION = "no conversation of a known agent"
EXCLUDED = "project excluded"
_RAN_WITH_ENGRAM_OFF = "recorded with Engram off"

DATABASE_ENDINGS = (".db", ".sqlite")
_TRANSCRIPT_ENDINGS = (".jsonl", ".json", ".zst", ".txt", *DATABASE_ENDINGS)
# How much of a transcript is looked at for the folder that it ran in.
_OPENING_RECORDS = 200
_OPENING_BYTES = 2**16


class Source(NamedTuple):
    """One session's main transcript, and the agent that wrote it."""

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
    """Where a session ran, and whether a person was there."""

    place: Place
    attended: bool


class FileBatch(NamedTuple):
    file: Path
    batch: Batch

    @property
    def path(self) -> str:
        """Returns the file's path in the form that the store keeps."""
        return storable(str(self.file))


def read_session(source: Source, cursors: Mapping[str, Cursor]) -> Iterator[FileBatch]:
    """Yields the raw batches of the main transcript and then its subagents', each file from its cursor."""
    reader = source.reader
    for file in [source.path, *reader.subagent_files(source.path)]:
        cursor = cursors.get(storable(str(file)), Cursor())
        for batch in reader.read(file, cursor, subagent=file != source.path):
            yield FileBatch(file, batch)


def whole_history() -> list[Path]:
    """Returns the folders and files on this machine where any agent keeps transcripts."""
    paths = []
    for agent in agents.every():
        paths += [path for path in agent.transcripts().history() if path.exists()]
    return paths


def every_reader() -> dict[str, Transcripts]:
    """Returns each agent's reader by the agent's name, in the order in which they are asked about a file."""
    return {agent.name: agent.transcripts() for agent in reversed(agents.every()) if agent.leaves_transcripts}


def known_agents() -> str:
    """Returns the names of the agents whose transcripts can be read, for a message."""
    return ", ".join(agent.label for agent in agents.every() if agent.leaves_transcripts)


def collect(given: Iterable[Path], history: Iterable[Path] = ()) -> list[Source]:
    """Returns the sources in these files and folders, oldest first, so that a parent precedes its fork.

    `given` are the paths that the user named, which must exist. `history` is from `whole_history`.
    """
    readers = every_reader()
    to_search = list(history)
    sources: set[Source] = set()
    for path in given:
        if path.is_dir():
            to_search.append(path)
        elif path.is_file():
            sources.update(_sources_in_named_file(path.absolute(), readers))
        else:
            raise NotFound(f"{path} is not a file or folder", "give a transcript, a folder of them, or --all")
    for path in to_search:
        for file in files_in(path):
            sources.update(sources_in(file, readers) or [])

    def last_changed(source: Source) -> float:
        _, changed_at = readers[source.agent].stamp(source.path)
        return changed_at

    return sorted(sources, key=lambda source: (last_changed(source), source.path.parts))


def unreadable_databases(history: Iterable[Path]) -> dict[str, str]:
    """Returns why `collect` finds nothing in some of the agents' databases, by their paths."""
    readers = every_reader()
    files = [file for path in history for file in files_in(path) if file.suffix in DATABASE_ENDINGS]
    reasons = {}
    for file in files:
        try:
            sources_in(file, readers, insist=True)
        except Invalid as error:
            reasons[str(file)] = error.cause
    return reasons


def _sources_in_named_file(file: Path, readers: dict[str, Transcripts]) -> list[Source]:
    """Returns its sources, whatever the file is called. An unknown format is tried as Claude Code's."""
    sources = sources_in(file, readers, insist=True)
    if sources is None:
        return [Source(agents.CLAUDE_CODE, file)]
    return sources


def files_in(path: Path) -> list[Path]:
    """Returns the files at or under a path that could be transcripts, going by their names."""
    top = path.absolute()
    files = []
    if path.is_dir():
        for folder, _, names in os.walk(top):
            files += [os.path.join(folder, name) for name in names]
    else:
        files.append(str(top))
    return [Path(file) for file in files if file.endswith(_TRANSCRIPT_ENDINGS) and os.path.isfile(file)]


def sources_in(file: Path, readers: dict[str, Transcripts], insist: bool = False) -> list[Source] | None:
    """Returns the sources in one file, or None if no agent knows its format.

    With `insist`, a file that a reader refuses raises Invalid.
    """
    try:
        opening = {} if file.suffix in DATABASE_ENDINGS else jsonlines.opening(file)
        for agent, reader in readers.items():
            paths = reader.sessions_in(file, opening)
            if paths is not None:
                return [Source(agent, path) for path in paths]
    except OSError as error:
        is_readers_refusal = not error.errno  # the system's own errors have a number
        if insist and is_readers_refusal:
            raise Invalid(f"{file} cannot be read ({error.strerror})") from None
        if file.suffix == ".jsonl":
            return [Source(agents.CLAUDE_CODE, file)]  # reading it will report the error
    return None


def known_folders(db: Connection) -> list[str]:
    """Returns the projects' folders, from which a reader can guess where a session ran."""
    return list(projects.roots(db).values())


def origin_of(source: Source, folders: Sequence[str]) -> Origin | None:
    """Returns where a session ran, or None if its transcript holds no conversation."""
    batches = source.reader.read(source.path, Cursor(), batch_bytes=_OPENING_BYTES)
    return origin_in(batches, source, folders)


def starting_folder(source: Source, folders: Sequence[str]) -> str:
    """Returns the folder that the agent was started in, which may lie below its project's root, or ""."""
    try:
        for batch in source.reader.read(source.path, Cursor(), batch_bytes=_OPENING_BYTES):
            for record in batch.records:
                if record.cwd:
                    return storable(record.cwd).replace("\0", "")
        guess = source.reader.folder(source.path, folders)
    except OSError:
        return ""
    return guess if os.path.isabs(guess) else ""


def origin_in(
    batches: Iterable[Batch],
    source: Source,
    folders: Sequence[str],
    locate: Callable[[str], Place] = project.locate,
) -> Origin | None:
    """Does what `origin_of` does, from batches that were read already.

    The first of the opening records that names a folder decides. If none does, the reader guesses.
    """
    for batch in batches:
        keyed_records = (record for record in batch.records if record.key is not None)
        opening = list(islice(keyed_records, _OPENING_RECORDS))
        if not opening:
            continue
        first = next((record for record in opening if record.cwd), opening[0])
        folder = first.cwd or source.reader.folder(source.path, folders)
        return Origin(place=locate(folder.replace("\0", "")), attended=not first.unattended)
    return None


def known_session(db: Connection, source: Source) -> Session | None:
    return sessions.find(db, source.agent, source.session_id, storable(str(source.path)))


def session_for(db: Connection, source: Source, origin: Origin | None = None) -> Session | str:
    """Returns the session that a transcript belongs to, added if need be, or else why it is left alone."""
    session = known_session(db, source)
    if session is None:
        return _add_session(db, source, origin)
    if session.off:
        return _RAN_WITH_ENGRAM_OFF
    if session.project in projects.hidden(db):
        with transaction(db):
            if not parts.send_back(db, session.n):
                return EXCLUDED
        session = sessions.get(db, session.n)
    has_moved = not Source(source.agent, Path(session.transcript)).exists()
    if has_moved:
        sessions.set_transcript(db, session.n, storable(str(source.path)))
    return session


def _add_session(db: Connection, source: Source, origin: Origin | None) -> Session | str:
    if origin is None:
        origin = origin_of(source, known_folders(db))
    if origin is None:
        return NO_CONVERSATION
    if identity.is_excluded(db, origin.place):
        return EXCLUDED
    return sessions.add_imported(
        db,
        agent=source.agent,
        session_id=source.session_id,
        transcript=storable(str(source.path)),
        place=origin.place,
        attended=origin.attended,
    )


def with_transcript(db: Connection, session: Session) -> Session:
    """Returns the session with its transcript looked up by id, as some agents' hooks may not name it."""
    id_is_safe_in_a_path = session.id.replace("-", "").isalnum()
    if session.transcript or not id_is_safe_in_a_path:
        return session
    if transcript := _find_transcript(session):
        sessions.set_transcript(db, session.n, storable(str(transcript)))
    return sessions.get(db, session.n)


def _find_transcript(session: Session) -> Path | None:
    import glob

    for folder in agents.get(session.agent).transcripts().history():
        for file in folder.rglob(f"*{glob.escape(session.id)}.jsonl"):
            return file
    return None
