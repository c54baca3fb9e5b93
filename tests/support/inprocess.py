"""The worker's own steps, called directly, for tests of many small cases."""

from engram_core.brief import draft
from engram_core.capture import history
from engram_core.capture.ingest import ingest
from engram_core.digest.commit import commit
from engram_core.digest.prompt import build_prompt
from engram_core.digest.reply import validate
from engram_core.digest.stretch import read_stretch
from engram_core.redaction import Redactor
from engram_core.store import patterns
from engram_core.worker.learn import update_patterns


def read(db, path):
    session = history.session_for(db, path)
    ingest(db, session, Redactor())
    draft.refresh(db, session.n)
    return session


def learn(db, *transcripts):
    """Returns the patterns of the last one's project."""
    sessions = [read(db, transcript.path) for transcript in transcripts]
    update_patterns(db)
    return patterns.of_project(db, sessions[-1].project)


def prompt_for(db, transcript):
    return build_prompt(db, read_stretch(db, read(db, transcript.path), Redactor()), Redactor())


def digest(db, transcript, reply):
    session = read(db, transcript.path)
    stretch = read_stretch(db, session, Redactor())
    commit(db, stretch, validate(reply), build_prompt(db, stretch, Redactor()).shown, Redactor())
    draft.refresh(db, session.n)
    return session
