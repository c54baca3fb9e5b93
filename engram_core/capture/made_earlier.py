"""Reads a session again for what it made, where its facts lack some of that.

They do if an older release read the session, or if one read had a call and a later one its result.
Nothing else of the session changes, apart from a title that came from a prompt, and its commands' errors.
"""

import math
from collections.abc import Iterator

from engram_core.capture.conversation import last_forgotten_at
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Source, read_session
from engram_core.capture.tally import REQUEST_TITLE_RANK, recount
from engram_core.model.parts import agents_id
from engram_core.model.session import Facts, Session
from engram_core.model.transcript import Record, Title
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, outbox, screenings
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


def complete(db: Connection, session: Session, source: Source, redact: Redactor) -> None:
    before = facts.load(db, session.n)
    if before.has_all_made or not before.seq:
        return
    # Few turns get here, and these are slow to import.
    from engram_core.capture import failures_earlier
    from engram_core.store import memories

    positions: dict[int, int] = {}
    fresh = recount(_counted_records(db, session, source, redact, positions), positions)
    with transaction(db):
        stored = facts.load(db, session.n)
        if stored != before:  # another reader or a forget was first, and the next read tries again
            return
        forgotten_at = last_forgotten_at(db, session, memories.forgotten(db))
        _take_from(fresh.facts, stored, forgotten_at)
        facts.save(db, stored)
        failures_earlier.update(db, session.n, fresh.steps, forgotten_at)
        if (stored.made, stored.title) != (before.made, before.title):
            outbox.queue_session(db, session.n)


def _counted_records(
    db: Connection, session: Session, source: Source, redact: Redactor, positions: dict[int, int]
) -> Iterator[Record]:
    """Yields the excerpted records, and notes the position of each that the session counts."""
    may_take_titles = agents_id(session.id) == session.id and not screenings.has_left_out_title(db, session.n)
    excerpt = Excerpter(session.root, redact, open_calls={})
    for _, batch in read_session(source, cursors={}):
        for record in excerpt(batch).records:
            if record.key is not None and (seq := facts.seq_of_record(db, record.key, session.n)):
                positions[record.key] = seq
            if record.items and (may_take_titles or not isinstance(record.items[0], Title)):
                yield record


def _take_from(fresh: Facts, stored: Facts, forgotten_at: float) -> None:
    """An old forget may have left no hash by which to cut its words, so what came before one is not read."""
    later = [made for made in fresh.made if made.time >= forgotten_at]
    read_from = max(forgotten_at, fresh.first_at or math.inf)  # the start may be known only from a summary
    later_titles = {made.title for made in later}
    earlier = [made for made in stored.made if made.time < read_from and made.title not in later_titles]
    stored.made = earlier + later
    stored.has_all_made = True
    is_whole = fresh.prompts >= stored.prompts and not forgotten_at
    if stored.title_rank <= REQUEST_TITLE_RANK and fresh.title and is_whole:
        stored.title = fresh.title
        stored.title_rank = fresh.title_rank
