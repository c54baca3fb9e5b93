"""Counts how often each request about how to work was made. A hook may import this."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import RequestTally
    from engram_core.store.connection import Connection

REPEATED_FROM = 2  # sessions

# With max(), SQLite takes the other columns from the newest row.
_TALLIES = """
    SELECT id, topic, text, quote, max(time), count(DISTINCT session) AS sessions,
        EXISTS (
            SELECT 1 FROM requests other WHERE other.project = ?1 AND other.topic = requests.topic
            AND other.state = 'dropped'
        ),
        EXISTS (
            SELECT 1 FROM memories WHERE memories.project IN ('', ?1) AND memories.topic = requests.topic
            AND memories.topic != '' AND memories.state = 'active' AND kind = 'preference'
        )
    FROM requests WHERE project = ?1 AND state IN ('active', 'dropped')
    GROUP BY topic ORDER BY sessions DESC, 5 DESC
"""


def request_tallies(db: Connection, project: str) -> list[RequestTally]:
    """Returns each of the project's requests in its latest wording, the most often made first."""
    tallies: list[RequestTally] = []
    for row in db.execute(_TALLIES, (project,)):
        request_id, topic, text, quote, time, sessions, is_dropped, has_preference = row
        tallies.append(
            {
                "id": request_id,
                "topic": topic,
                "text": text,
                "quote": quote,
                "time": time,
                "sessions": sessions,
                "state": _state_of(sessions, is_dropped, has_preference),
            }
        )
    return tallies


def _state_of(sessions: int, is_dropped: bool, has_preference: bool) -> str:
    if is_dropped:
        return "dropped"
    if has_preference:
        return "ruled"
    return "repeated" if sessions >= REPEATED_FROM else "candidate"
