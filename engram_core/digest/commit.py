"""Stores a valid reply and moves the digest cursor, in one transaction."""

import time

from engram_core.digest.remember import remember
from engram_core.digest.reply import Reply
from engram_core.digest.undigested import Undigested
from engram_core.model.memory import Handoff
from engram_core.redaction.redactor import Redactor
from engram_core.store import changelog, handoffs
from engram_core.store import facts as stored
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, one_line


def commit(
    db: Connection, undigested: Undigested, reply: Reply, shown: frozenset[str], redact: Redactor
) -> int:
    """Returns how many memories were kept."""

    def clean(text: str, limit: int = 320) -> str:
        return clip(one_line(redact(text)), limit)

    session = undigested.session
    with changelog.action(db, "digest", session.agent):
        earlier = handoffs.latest_of(db, session)
        has_content = bool(undigested.facts.request) and not reply.trivial
        handoff = Handoff(
            id=changelog.new_id(),
            project=session.project,
            agent=session.agent,
            session=session.id,
            branch=session.branch or undigested.facts.branch,
            status=clean(reply.status),
            last_change=clean(reply.last_change),
            next=clean(reply.next),
            text=clean(reply.handoff, 1200),
            substantial=has_content or bool(undigested.facts.edits) or bool(earlier and earlier.substantial),
            as_of=undigested.facts.last_at,
            created_at=time.time(),
        )
        handoffs.add(db, handoff)
        facts = stored.load(db, session.n)
        facts.digested_seq = undigested.facts.seq
        facts.digested_offset, facts.digested_check = undigested.end
        stored.save(db, facts)
        return remember(db, undigested, reply, shown, redact)
