"""Handles a transcript that turns up for a session known only by its synced summary, as after a reinstall.

The summary stands, as it knows what was digested and forgotten. Only the transcript's later turns are added.
Where an agent's records carry their own times, "later" goes by time. Otherwise, or where a clock has been
wrong, it goes by position.
"""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from engram_core import project
from engram_core.capture import history
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Source
from engram_core.capture.tally import Tallied, tally
from engram_core.model.session import Facts, Session
from engram_core.model.transcript import Record
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, forgetting, identity, projects, sessions, sightings, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


@dataclass(frozen=True)
class _Comparison:
    """How a transcript compares with the summary."""

    recount: Tallied  # of the records up to the summary's end, or of all where they have no times
    latest_time: float  # of those records, even if it is in the future
    final_time: float  # of the last of them that is no subagent's
    goes_on: bool  # the transcript has more than the summary
    later_folder: str  # where it goes on, which on another machine is another clone


def continue_from_summary(db: Connection, session: Session, source: Source, redact: Redactor) -> bool:
    """Marks what the summary has counted as read, so that an ingest adds only the rest.

    Returns False, with nothing changed, if the transcript has nothing to add.
    """
    origin = history.origin_of(source, history.known_folders(db))
    if origin is None or identity.is_excluded(db, origin.place):
        return False

    summary = facts.load(db, session.n)
    comparison = _compare(db, session, summary, source, origin.place["root"], redact)
    recount = comparison.recount
    counts_agree = recount.facts.seq == summary.seq
    if session.device and not counts_agree and not comparison.goes_on:
        return False  # it is only a part of what the other device has read

    root = _root_here(db, session, origin.place["root"], comparison.later_folder)
    device = "" if comparison.goes_on else session.device

    with transaction(db):
        if facts.load(db, session.n) != summary:  # another reader or a sync was first
            return True
        facts.save(db, replace(summary, is_summary=False, secret_lines=recount.facts.secret_lines))
        if counts_agree or not source.reader.has_own_times:
            _claim_summarised_records(db, summary, recount)
            read_from = session.read_from
        else:  # the positions do not line up, so only time tells which records are new
            read_from = math.nextafter(summary.last_at, math.inf)
        sessions.read_here(db, session.n, root, device, read_from)
        if forgetting.GAP in summary.title + summary.recap:
            forgetting.mark_scrubbed(db, {session.n})
    return True


def _root_here(db: Connection, session: Session, began_in: str, later_folder: str) -> str:
    """Returns its project's folder. The session may have begun in another project, or gone on to one."""
    likeliest = session.root or _folder_here(db, session, began_in)
    if later_folder:
        likeliest = project.locate(later_folder)["root"]
    if not os.path.isdir(likeliest):
        return likeliest
    for folder in (likeliest, session.root, began_in, projects.root_of(db, session.project)):
        if os.path.isdir(folder) and identity.find(db, project.locate(folder)) == session.project:
            return folder
    return likeliest


def _folder_here(db: Connection, session: Session, began_in: str) -> str:
    """Returns where the session would go on: in this device's clone, if it began on another machine."""
    if os.path.isdir(began_in):
        return began_in
    return projects.root_of(db, session.project) or began_in


def _compare(
    db: Connection, session: Session, summary: Facts, source: Source, root: str, redact: Redactor
) -> _Comparison:
    secret_lines: list[int] = []  # for every recount, as the redactor reports each secret only once

    def recount(last_time: float = math.inf, last_seq: float = math.inf) -> _Comparison:
        excerpt = Excerpter(root, redact, open_calls={})
        counted = Facts(session=session.n, secret_lines=secret_lines)
        return _recount(db, source, excerpt, counted, last_time, last_seq)

    if not source.reader.has_own_times:
        whole = recount()
        return replace(whole, goes_on=whole.recount.facts.seq > summary.seq)

    by_time = recount(last_time=summary.last_at)
    if by_time.recount.facts.seq == summary.seq and by_time.latest_time == summary.last_at:
        return by_time
    by_position = recount(last_seq=summary.seq)
    if _has_same_counts(by_position.recount.facts, summary) and _is_clock_off(by_position, session, summary):
        return by_position
    return by_time


def _has_same_counts(ours: Facts, summary: Facts) -> bool:
    counts = attrgetter("seq", "prompts", "requests", "edits", "recap_seq", "todos_seq")
    return bool(counts(ours) == counts(summary))


def _is_clock_off(beginning: _Comparison, session: Session, summary: Facts) -> bool:
    """Returns whether a clock explains why the transcript's beginning and the summary differ by time.

    A device stores no time that is later than its own clock. Without a sign of that, equal counts may come
    from two devices that have each continued the session.
    """
    if beginning.latest_time < summary.last_at:
        return False
    is_as_it_came = bool(session.device) and session.ended_at == 0  # no hook has seen it here
    made_at = session.seen_at if is_as_it_came else 0
    ends_before_summary_was_made = beginning.final_time <= max(made_at, summary.last_at)
    begins_after_summary_ends = beginning.recount.facts.first_at > summary.last_at
    reaches_the_future = beginning.latest_time > time.time()
    return ends_before_summary_was_made or begins_after_summary_ends or reaches_the_future


def _recount(
    db: Connection, source: Source, excerpt: Excerpter, counted: Facts, last_time: float, last_seq: float
) -> _Comparison:
    """Adds the transcript's records up to that time and position to `counted`."""
    claimed_by_others: set[int] = set()  # the records that a fork repeats; it grows as the tally reads on
    latest = final = 0.0
    has_later_records = False
    later_folder = ""

    def records_up_to_the_end() -> Iterator[Record]:
        nonlocal latest, final, has_later_records, later_folder
        for _, batch in history.read_session(source, cursors={}):
            keys = [record.key for record in batch.records if record.key is not None]
            claimed_by_others.update(facts.claimed(db, keys, other_than=counted.session))
            for record in excerpt(batch).records:
                seq_before = counted.seq
                is_later = (record.time or 0) > last_time or seq_before >= last_seq
                if is_later and record.items and record.time:
                    has_later_records = True
                    later_folder = later_folder or record.cwd.replace("\0", "")
                if is_later:
                    record.items = []  # the tally then notes only whether it has a secret
                yield record
                if counted.seq > seq_before and record.time:
                    latest = max(latest, record.time)
                    if not record.subagent:
                        final = record.time

    recount = tally(records_up_to_the_end(), counted, keep_turns=False, claimed=claimed_by_others)
    return _Comparison(recount, latest, final, goes_on=has_later_records, later_folder=later_folder)


def _claim_summarised_records(db: Connection, summary: Facts, recount: Tallied) -> None:
    """Claims them, and stores their steps anew. That restores the commands and errors that sync omits."""
    claims = {key: seq for key, seq in recount.claims.items() if seq <= summary.seq}
    facts.claim(db, summary.session, claims)
    steps = [step for step in recount.steps if step.seq <= summary.seq]
    step_log.replace(db, summary.session, steps)
    sightings.look_again(db, summary.session)
