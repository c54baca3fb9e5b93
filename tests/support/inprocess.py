"""The worker's own steps, called directly, for tests of many small cases."""

import os
import time
from contextlib import closing

from engram_core.app import search as searching
from engram_core.app.core import Core
from engram_core.app.wiki import update_patterns
from engram_core.brief import deliver, draft
from engram_core.brief.wording import Reader
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.data_folder import users_folder
from engram_core.digest.commit import commit
from engram_core.digest.prompt import build_prompt
from engram_core.digest.reply import validate
from engram_core.digest.undigested import read_undigested
from engram_core.memories import gate
from engram_core.model.memory import Memory, words_evidence
from engram_core.project import locate
from engram_core.redaction.redactor import Redactor
from engram_core.settings import read_settings
from engram_core.store import changelog, identity, indexing, patterns


def core_of(db):
    """A Core with the settings as they are now, on the test's own connection."""
    core = Core.open(db.folder)
    core._db = db
    return core


def read(db, path, keep_turns=False):
    session = history.session_for(db, history.collect([path])[0])
    ingest(db, session, Redactor(), keep_turns=keep_turns)
    draft.refresh(db, session.n)
    return session


def learn(db, *transcripts):
    """Returns the patterns of the last one's project."""
    sessions = [read(db, transcript.path) for transcript in transcripts]
    update_patterns(core_of(db))
    return patterns.of_project(db, sessions[-1].project)


def prompt_for(db, transcript):
    return build_prompt(
        db,
        read_settings(users_folder()),
        read_undigested(db, read(db, transcript.path), Redactor()),
        Redactor(),
    )


def digest(db, transcript, reply):
    session = read(db, transcript.path)
    undigested = read_undigested(db, session, Redactor())
    commit(
        db,
        undigested,
        validate(reply),
        build_prompt(db, read_settings(users_folder()), undigested, Redactor()).shown,
        Redactor(),
    )
    draft.refresh(db, session.n)
    return session


def brief(db, folder, later=0, size=1400, agent="claude-code"):
    """What a session in that folder would be told, `later` seconds from now."""
    reader = Reader(agent, locate(str(folder)), time.time() + later, users_folder(), size)
    return deliver.for_place(users_folder(), db, reader).text


def remember(db, text, folder=None, kind="fact", days_old=0, origin="user", topic="", **fields):
    """Returns its id. Without a folder it is global."""
    project = identity.register(db, locate(str(folder))) if folder else ""
    when, evidence = time.time() - days_old * 86400, [words_evidence(text)]
    memory = Memory(changelog.new_id(), kind, project, topic, text, "", origin, "", when, evidence, **fields)
    gate.add_copy(db, memory)
    indexing.catch_up(db)
    return memory.id


def search(db, query, **filters):
    """The texts found, best first."""
    with closing(Core.open(db.folder)) as core:
        found = searching.search(
            core, searching.Query(query, locate(os.getcwd()), all_projects=True, **filters)
        )
    return [hit.text for hit in found.hits]
