"""Each project's running counts of its sightings, so that detection need not read its history again.

A tally is `fresh` from a change until patterns are next detected. Pairs of files are tallied too. They
follow from a session's files, and a pair stays fresh for as long as it might be a pattern.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from engram_core.model.pattern import FilePair, Sighting, Tally
from engram_core.store.connection import Connection
from engram_core.store.database import column, select, select_one

LEAST_PAIR_SESSIONS = 3  # before a pair of files can be a pattern

_KindAndKey = tuple[str, str]
_NOT_TALLIED = ("start", "friction", "standing-out", "given-up", "correction")
_PAIR_SEPARATOR = "\0"

# Both take a project and a kind. Without INDEXED BY, SQLite reads all of the project's tallies.
_FRESH = "tallies INDEXED BY tallies_fresh WHERE fresh AND project = ? AND kind = ?"
_REPEATED = "tallies INDEXED BY tallies_repeated WHERE sessions > 1 AND project = ? AND kind = ?"

_ADD_TO_TALLY = f"""
    INSERT INTO tallies (project, kind, key, sessions, times, last, fresh)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?2 != 'pair' OR ?4 >= {LEAST_PAIR_SESSIONS})
    ON CONFLICT (project, kind, key) DO UPDATE SET
        sessions = sessions + excluded.sessions,
        times = times + excluded.times,
        last = max(last, excluded.last),
        fresh = kind != 'pair' OR sessions + excluded.sessions >= {LEAST_PAIR_SESSIONS}
"""


class Difference:
    """The change that a batch of sessions makes to the tallies, added up so that each is written once."""

    def __init__(self) -> None:
        self.sessions = Counter[_KindAndKey]()
        self.times = Counter[_KindAndKey]()
        self.last: dict[_KindAndKey, float] = {}
        self.withdrawn: set[_KindAndKey] = set()  # what some session showed before, and no longer does

    def add_session(self, old_counts: dict[_KindAndKey, int], new_sightings: list[Sighting]) -> None:
        """Adds one session, given how often it showed each thing before and what it shows now."""
        new_counts = {}
        for sighting in new_sightings:
            thing = (sighting.kind, sighting.key)
            new_counts[thing] = sighting.times
            self.last[thing] = max(sighting.last, self.last.get(thing, 0))

        old = _with_file_pairs(old_counts)
        new = _with_file_pairs(new_counts)
        self.withdrawn |= old.keys() - new.keys()
        for thing in old.keys() | new.keys():
            kind, _ = thing
            if kind in _NOT_TALLIED or old.get(thing) == new.get(thing):
                continue
            self.times[thing] += new.get(thing, 0) - old.get(thing, 0)
            if thing not in old:
                self.sessions[thing] += 1
            elif thing not in new:
                self.sessions[thing] -= 1


def _with_file_pairs(counts: dict[_KindAndKey, int]) -> dict[_KindAndKey, int]:
    files = sorted(key for kind, key in counts if kind == "file")
    pairs = {("pair", _PAIR_SEPARATOR.join(pair)): 1 for pair in combinations(files, 2)}
    return counts | pairs


def apply(db: Connection, project: str, difference: Difference) -> None:
    """Writes the difference in key order, so that each page of the table is visited once."""
    rows = []
    for thing in sorted(difference.times):
        kind, key = thing
        last = difference.last.get(thing, 0)
        rows.append((project, kind, key, difference.sessions[thing], difference.times[thing], last))
    db.executemany(_ADD_TO_TALLY, rows)
    db.executemany(
        "DELETE FROM tallies WHERE project = ? AND kind = ? AND key = ? AND NOT sessions",
        [(project, kind, key) for kind, key in difference.withdrawn],
    )
    if any(kind == "file" for kind, _ in difference.withdrawn):
        # A file that became rarer overlaps more with its partners, so every pair is a candidate again.
        db.execute(
            "UPDATE tallies SET fresh = 1 WHERE project = ? AND kind = ? AND sessions >= ?",
            (project, "pair", LEAST_PAIR_SESSIONS),
        )


def mark_detected(db: Connection, project: str) -> None:
    """Records that the project's patterns are up to date with its tallies."""
    db.execute(
        "UPDATE tallies INDEXED BY tallies_fresh SET fresh = 0"
        " WHERE fresh AND project = ? AND kind != 'pair'",
        (project,),
    )
    db.execute("UPDATE projects SET patterns_due = 0 WHERE id = ?", (project,))


def get(db: Connection, project: str, kind: str, key: str = "") -> Tally:
    """Returns the tally, which is zero for something that was never seen."""
    query = "SELECT * FROM tallies WHERE project = ? AND kind = ? AND key = ?"
    tally = select_one(db, Tally, query, project, kind, key)
    return tally or Tally(kind, key, sessions=0, times=0)


def of_kind(db: Connection, project: str, kind: str) -> list[Tally]:
    return select(db, Tally, "SELECT * FROM tallies WHERE project = ? AND kind = ?", project, kind)


def fresh_keys(db: Connection, project: str, kind: str) -> set[str]:
    return set(column(db, f"SELECT key FROM {_FRESH}", (project, kind)))


def keys_descending(db: Connection, project: str, kind: str) -> Iterator[str]:
    query = "SELECT key FROM tallies WHERE project = ? AND kind = ? ORDER BY key DESC"
    return (key for (key,) in db.execute(query, (project, kind)))


def most_repeated(db: Connection, project: str, kind: str, limit: int) -> list[Tally]:
    """Returns what was seen in more than one session, with the most sessions first."""
    query = f"SELECT * FROM {_REPEATED} ORDER BY sessions DESC, key DESC LIMIT ?"
    return select(db, Tally, query, project, kind, limit)


def commonest(db: Connection, project: str, kind: str, limit: int) -> list[Tally]:
    """Returns what was seen in the most sessions, even if that is one."""
    query = "SELECT * FROM tallies WHERE project = ? AND kind = ? ORDER BY sessions DESC, key LIMIT ?"
    return select(db, Tally, query, project, kind, limit)


def latest_repeated(db: Connection, project: str, kind: str, limit: int) -> list[Tally]:
    """Returns what was seen in more than one session, with the most recent first."""
    query = f"SELECT * FROM {_REPEATED} ORDER BY last DESC, key LIMIT ?"
    return select(db, Tally, query, project, kind, limit)


def commonest_fixes(
    db: Connection, project: str, signature: str, limit: int, kind: str = "fix"
) -> list[Tally]:
    """Returns an error's fixes, commonest first. Among equals, commands come before edits."""
    query = (
        "SELECT * FROM tallies WHERE project = ? AND kind = ? AND key > ? AND key < ?"
        " ORDER BY times DESC, key DESC LIMIT ?"
    )
    # The first line of a fix's key is the signature, and "\v" is the character after "\n".
    return select(db, Tally, query, project, kind, f"{signature}\n", f"{signature}\v", limit)


def count_files(db: Connection, project: str, least_sessions: int, below_sessions: float) -> int:
    """Returns how many files were edited in a number of sessions that lies in this range."""
    query = f"SELECT count(*) FROM {_REPEATED} AND sessions >= ? AND sessions < ?"
    (count,) = db.execute(query, (project, "file", least_sessions, below_sessions)).fetchone()
    return int(count)


def average_sessions(db: Connection, project: str, kind: str) -> float:
    query = "SELECT avg(sessions) FROM tallies WHERE project = ? AND kind = ?"
    (average,) = db.execute(query, (project, kind)).fetchone()
    return float(average or 0)


class ToolUse(NamedTuple):
    """The tallies of tools by name: in one project, and in all the others together."""

    here: dict[str, Tally]
    elsewhere: dict[str, Tally]


def tool_use(db: Connection, project: str) -> ToolUse:
    def totals(of_projects: str) -> dict[str, Tally]:
        query = (
            "SELECT kind, key, sum(sessions) AS sessions, sum(times) AS times FROM tallies"
            f" WHERE project IN ({of_projects}) AND kind = 'tool' GROUP BY key"
        )
        return {tally.key: tally for tally in select(db, Tally, query, project)}

    return ToolUse(
        here=totals("SELECT id FROM projects WHERE id = ?"),
        elsewhere=totals("SELECT id FROM projects WHERE id != ?"),
    )


def candidate_pairs(db: Connection, project: str) -> list[FilePair]:
    """Returns the pairs of files that might be patterns, most frequent first."""
    query = f"SELECT key, sessions FROM {_FRESH} ORDER BY sessions DESC, key"
    file_sessions: dict[str, int] = {}
    pairs = []
    for key, together in db.execute(query, (project, "pair")).fetchall():
        one, other = key.split(_PAIR_SEPARATOR)
        for path in (one, other):
            if path not in file_sessions:
                file_sessions[path] = get(db, project, "file", path).sessions
        each = (file_sessions[one], file_sessions[other])
        pairs.append(FilePair(files=(one, other), sessions_together=together, sessions_each=each))
    return pairs


def drop_candidates(db: Connection, project: str, pairs: Iterable[FilePair]) -> None:
    """Leaves these pairs out of `candidate_pairs` until they are seen again."""
    db.executemany(
        "UPDATE tallies SET fresh = 0 WHERE project = ? AND kind = ? AND key = ?",
        [(project, "pair", _PAIR_SEPARATOR.join(pair.files)) for pair in pairs],
    )
