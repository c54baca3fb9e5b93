"""Deletes the answers to MCP forms that no digest will read, or may."""

import time

from engram_core import paths
from engram_core.app.core import Core
from engram_core.capture.exclusions import Exclusions
from engram_core.capture.reach import Follower
from engram_core.digest.forms import is_digested
from engram_core.model.session import Session
from engram_core.model.transcript import Record, Speech
from engram_core.store import facts, form_answers, jobs, parts, projects, sessions
from engram_core.store.connection import Connection
from engram_core.store.form_answers import Answer

_ANSWERS_KEPT_SECONDS = 30 * 86400  # as long as Claude Code keeps the transcript that a digest needs
_QUESTIONS_KEPT_SECONDS = 86400


def prune_answers(core: Core) -> None:
    now = time.time()
    form_answers.prune(core.folder, now - _ANSWERS_KEPT_SECONDS, now - _QUESTIONS_KEPT_SECONDS)
    for answer in form_answers.waiting(core.folder):
        session = sessions.find(core.db, answer.agent, answer.session)
        if session is None:
            continue
        its_parts = parts.every(core.db, session)  # the answer may be of any
        is_done_with = all(_is_done_with(core.db, part, answer) for part in its_parts)
        if is_done_with or any(_is_excluded(core.db, part, answer) for part in its_parts):
            paths.remove(answer.path)


def _is_done_with(db: Connection, session: Session, answer: Answer) -> bool:
    if session.off or is_digested(db, session, answer):
        return True
    has_ended_since = session.ended_at is not None and session.ended_at > answer.time
    known = facts.load(db, session.n)
    return has_ended_since and 0 < known.seq == known.digested_seq and not jobs.has(db, session.n)


def _is_excluded(db: Connection, session: Session, answer: Answer) -> bool:
    if session.project in projects.hidden(db):
        return True
    exclusions = Exclusions(db)
    if not exclusions.may_cover(answer.time, answer.time):
        return False
    reach = Follower().reach_of(Record(None, [Speech("answer", answer.text)]), session.root)
    return exclusions.of_reach(reach).covers(answer.time, answer.time)
