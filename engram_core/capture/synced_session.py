"""A transcript turns up for a session that is known by its synced summary, as after a reinstall.

The summary stands, as it knows what was digested and forgotten. Only later turns are added to it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import inf, nextafter

from engram_core import project
from engram_core.capture import history
from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Source
from engram_core.capture.tally import tally
from engram_core.model.session import Facts, Session
from engram_core.model.transcript import Batch, Record
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, forgetting, identity, sessions, sightings, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction


@dataclass
class _Seen:
    goes_on: bool = False
    later_folder: str = ""  # on another machine, it goes on in another clone
    of_others: set[int] = field(default_factory=set)  # the records that a fork repeats


def take_over(
    db: Connection, session: Session, main: Source, batches: Iterable[Batch], redact: Redactor
) -> bool:
    """Marks what the summary has counted as read. False if the transcript has nothing to add."""
    origin = history.origin_of(main, history.known_folders(db))
    if not origin or identity.is_excluded(db, origin.place):
        return False
    summary, seen, by_time = facts.load(db, session.n), _Seen(), main.reader.has_own_times
    excerpt = Excerpter(root := origin.place["root"], redact, {})
    earlier = _up_to(db, session.n, summary.last_at if by_time else inf, batches, excerpt, seen)
    counted = tally(earlier, Facts(0), keep_turns=False, known=seen.of_others)
    seen.goes_on |= not by_time and counted.facts.seq > summary.seq
    is_same = counted.facts.seq == summary.seq
    if session.device and not (is_same or seen.goes_on):
        return False
    root = project.locate(seen.later_folder)["root"] if seen.later_folder else session.root or root
    with transaction(db):
        if facts.load(db, session.n) != summary:  # another reader or a sync was first
            return True
        facts.save(db, replace(summary, is_summary=False, secret_lines=counted.facts.secret_lines))
        if is_same or not by_time:  # which brings back the commands and errors that stayed home
            claims = {key: seq for key, seq in counted.claims.items() if seq <= summary.seq}
            facts.claim(db, session.n, claims)
            step_log.replace(db, session.n, (step for step in counted.steps if step.seq <= summary.seq))
            sightings.look_again(db, session.n)
        read_from = session.read_from if is_same or not by_time else nextafter(summary.last_at, inf)
        sessions.read_here(db, session.n, root, "" if seen.goes_on else session.device, read_from)
        if forgetting.GAP in summary.title + summary.recap:
            forgetting.mark_scrubbed(db, {session.n})
    return True


def _up_to(
    db: Connection, session: int, end: float, batches: Iterable[Batch], excerpt: Excerpter, seen: _Seen
) -> Iterator[Record]:
    for batch in batches:
        earlier = [record for record in batch.records if (record.time or 0) <= end]
        for record in (record for record in batch.records if (record.time or 0) > end and record.items):
            seen.goes_on, seen.later_folder = True, seen.later_folder or record.cwd.replace("\0", "")
        keys = [record.key for record in earlier if record.key is not None]
        seen.of_others |= facts.claimed(db, keys, other_than=session)
        yield from excerpt(Batch(earlier, batch.cursor, 0)).records
