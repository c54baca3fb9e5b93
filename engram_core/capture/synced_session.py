"""Handles a transcript that turns up for a session known only by its synced summary, as after a reinstall.

The summary stands, as it knows what was digested and forgotten. Only the transcript's later turns are added.
Where an agent's records carry their own times, "later" goes by time. Otherwise it goes by position.
"""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from engram_core import project
from engram_core.capture import history
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Source
from engram_core.capture.tally import Tallied, tally
from engram_core.model.session import Facts, Session
from engram_core.model.transcript import Batch, Record
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, forgetting, identity, projects, sessions, sightings, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


@dataclass(frozen=True)
class _Comparison:
    """How a transcript compares with the summary."""

    recount: Tallied  # of the records up to the summary's last time, or of all where they have no times
    goes_on: bool  # the transcript has more than the summary
    later_folder: str  # where it goes on, which on another machine is another clone


def continue_from_summary(
    db: Connection, session: Session, source: Source, batches: Iterable[Batch], redact: Redactor
) -> bool:
    """Marks what the summary has counted as read, so that an ingest adds only the rest.

    Returns False, with nothing changed, if the transcript has nothing to add.
    """
    origin = history.origin_of(source, history.known_folders(db))
    if origin is None or identity.is_excluded(db, origin.place):
        return False

    summary = facts.load(db, session.n)
    has_own_times = source.reader.has_own_times
    excerpt = Excerpter(origin.place["root"], redact, open_calls={})
    comparison = _compare(db, summary, batches, excerpt, has_own_times)
    recount = comparison.recount
    counts_agree = recount.facts.seq == summary.seq
    if session.device and not counts_agree and not comparison.goes_on:
        return False  # it is only a part of what the other device has read

    if comparison.later_folder:
        root = project.locate(comparison.later_folder)["root"]
    else:
        root = session.root or _folder_here(db, session, origin.place["root"])
    device = "" if comparison.goes_on else session.device

    with transaction(db):
        if facts.load(db, session.n) != summary:  # another reader or a sync was first
            return True
        facts.save(db, replace(summary, is_summary=False, secret_lines=recount.facts.secret_lines))
        if counts_agree or not has_own_times:
            _claim_summarised_records(db, summary, recount)
            read_from = session.read_from
        else:  # the positions do not line up, so only time tells which records are new
            read_from = math.nextafter(summary.last_at, math.inf)
        sessions.read_here(db, session.n, root, device, read_from)
        if forgetting.GAP in summary.title + summary.recap:
            forgetting.mark_scrubbed(db, {session.n})
    return True


def _folder_here(db: Connection, session: Session, began_in: str) -> str:
    """Returns where the session would go on: in this device's clone, if it began on another machine."""
    if os.path.isdir(began_in):
        return began_in
    return projects.root_of(db, session.project) or began_in


def _compare(
    db: Connection, summary: Facts, batches: Iterable[Batch], excerpt: Excerpter, has_own_times: bool
) -> _Comparison:
    end = summary.last_at if has_own_times else math.inf
    claimed_by_others: set[int] = set()  # the records that a fork repeats; it grows as the tally reads on
    has_later_records = False
    later_folder = ""

    def records_up_to_the_end() -> Iterator[Record]:
        nonlocal has_later_records, later_folder
        for batch in batches:
            earlier = []
            for record in batch.records:
                if (record.time or 0) <= end:
                    earlier.append(record)
                elif record.items:
                    has_later_records = True
                    later_folder = later_folder or record.cwd.replace("\0", "")
            keys = [record.key for record in earlier if record.key is not None]
            claimed_by_others.update(facts.claimed(db, keys, other_than=summary.session))
            yield from excerpt(Batch(earlier, batch.cursor, skipped_lines=0)).records

    recount = tally(records_up_to_the_end(), Facts(session=0), keep_turns=False, claimed=claimed_by_others)
    is_longer = not has_own_times and recount.facts.seq > summary.seq
    return _Comparison(recount=recount, goes_on=has_later_records or is_longer, later_folder=later_folder)


def _claim_summarised_records(db: Connection, summary: Facts, recount: Tallied) -> None:
    """Claims them, and stores their steps anew. That restores the commands and errors that sync omits."""
    claims = {key: seq for key, seq in recount.claims.items() if seq <= summary.seq}
    facts.claim(db, summary.session, claims)
    steps = [step for step in recount.steps if step.seq <= summary.seq]
    step_log.replace(db, summary.session, steps)
    sightings.look_again(db, summary.session)
