"""Opens and closes threads as a digest's reply says."""

from engram_core.digest.reply import Reply
from engram_core.digest.undigested import Undigested
from engram_core.memories import gate, open_work
from engram_core.memories.wording import clipped_line
from engram_core.redaction.redactor import Redactor
from engram_core.store import forgetting, threads
from engram_core.store.connection import Connection

_MOST_PER_DIGEST = 5
_LONGEST_TEXT = 240


def track_threads(
    db: Connection, undigested: Undigested, reply: Reply, shown: frozenset[str], redact: Redactor
) -> None:
    """The reply can close only the threads that the model was `shown`."""
    session = undigested.session
    as_of = undigested.facts.last_at
    for thread_id in sorted(shown.intersection(reply.closed or ())):
        thread = threads.get(db, thread_id)
        if thread and thread.state == "active" and thread.time <= as_of:  # or a later session left it open
            gate.close_thread(db, thread, as_of)

    branch = session.branch or undigested.facts.branch
    for named in (reply.open or [])[:_MOST_PER_DIGEST]:
        text = clipped_line(named, redact, _LONGEST_TEXT)
        if not text or _was_forgotten(db, text, undigested):
            continue
        thread = open_work.find_open(db, text, session.project, branch, shown)
        if thread:
            gate.touch_thread(db, thread, as_of)
        elif not open_work.stays_closed(db, text, session.project, undigested.facts.first_at, as_of):
            source = gate.Provenance(origin=session.agent, time=as_of, session=session.id)
            gate.add_thread(db, text, session.project, branch, source)


def _was_forgotten(db: Connection, text: str, undigested: Undigested) -> bool:
    """A session that had begun by then still knows the thread. In a later one it is new work."""
    return forgetting.thread_forgotten_at(db, text) > undigested.facts.first_at
