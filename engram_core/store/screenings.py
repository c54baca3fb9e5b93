"""How each session's turns were last screened, and the rows that go when a stored turn is left out."""

from collections.abc import Iterable

import msgspec

from engram_core.model.handoff import Handoff
from engram_core.model.session import Session
from engram_core.store.connection import Connection
from engram_core.store.database import column, select
from engram_core.text import jsontext

NEVER_READ = 0  # the position of a record that is claimed only so that no session ever reads it


class Screening(msgspec.Struct, omit_defaults=True):
    """What a session's last survey found, as far as it bears on later records. Every text is a fingerprint.

    A turn is *in doubt* if it is left out, or would be if it went on.
    """

    exclusions: str = ""  # those that held; empty if there had never been any
    transcript: str = ""  # the path that was surveyed; empty if it must be surveyed again
    titles: dict[str, bool] = {}  # whether each is left out
    has_excluded_turn: bool = False
    has_excluded_todo: bool = False
    last_turn_start: float = 0
    ends_in_doubt: bool = False
    subagents_in_doubt: set[str] = set()  # the files of those that work for such a turn


def last_of(db: Connection, session: int) -> Screening | None:
    """Returns None for a session that was never surveyed."""
    row = db.execute("SELECT findings FROM screenings WHERE session = ?", (session,)).fetchone()
    return msgspec.json.decode(row[0], type=Screening) if row else None


def save(db: Connection, session: int, screening: Screening) -> None:
    findings = msgspec.json.encode(screening, order="deterministic").decode()
    db.execute("INSERT OR REPLACE INTO screenings VALUES (?, ?)", (session, findings))


def has_left_out_title(db: Connection, session: int) -> bool:
    """Returns whether a title in the session's transcript may tell of a turn that is left out."""
    last = last_of(db, session)
    return last is not None and (last.has_excluded_turn or any(last.titles.values()))


def has_read_any(db: Connection, session: int, keys: Iterable[int]) -> bool:
    query = (
        "SELECT 1 FROM json_each(?) CROSS JOIN records ON records.key = value"
        " WHERE session = ? AND seq LIMIT 1"
    )
    return bool(column(db, query, (jsontext.dumps(list(keys)), session)))


def is_never_read(db: Connection, key: int) -> bool:
    return bool(column(db, "SELECT 1 FROM records WHERE key = ? AND seq = ?", (key, NEVER_READ)))


def positions(db: Connection, session: int) -> dict[int, int]:
    """Returns the position of each record that the session has read, by its key. There is no index for it."""
    return dict(db.execute("SELECT key, seq FROM records WHERE session = ? AND seq", (session,)))


def release(db: Connection, keys: Iterable[int]) -> None:
    """Gives up the claims on these records."""
    db.execute(
        "DELETE FROM records WHERE key IN (SELECT value FROM json_each(?))", (jsontext.dumps(list(keys)),)
    )


def withdrawn_batches(db: Connection) -> set[str]:
    """Returns the batches of the digests that were taken back, and those that took them back."""
    query = """
        SELECT batch FROM changes WHERE action = 'digest' AND entity_id IN (
            SELECT entity_id FROM changes
            WHERE entity = 'handoffs' AND action = 'digest' AND json_extract(fields, '$.state') = 'retracted'
        )
    """
    return set(column(db, query))


def handoffs_since(db: Connection, session: Session, time: float) -> list[Handoff]:
    """Returns the session's handoffs that cover a turn of this time or later."""
    query = "SELECT * FROM handoffs WHERE session = ? AND agent = ? AND state = 'active' AND as_of >= ?"
    return select(db, Handoff, query, session.id, session.agent, time)
