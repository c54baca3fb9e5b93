"""Entries and hits as JSON and as short lines. `search --json` imports this."""

from __future__ import annotations

from engram_core.text import moments, terms
from engram_core.text.strings import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.app.entries import Entry, Hit

_SHORT_ID = 13
_MOST_STEMS = 30


def entry_as_json(entry: Entry) -> dict[str, object]:
    described: dict[str, object] = {
        "id": entry.id,
        "kind": entry.kind,
        "text": entry.text,
        "time": moments.iso_time(entry.timestamp),
        "project": entry.project,
        "agent": entry.agent,
        "state": entry.state,
        "session": entry.session,
    }
    if entry.speaker:
        described["turn"] = entry.turn
        described["speaker"] = entry.speaker
    return described


def hit_as_json(hit: Hit) -> dict[str, object]:
    return {**entry_as_json(hit), "score": rounded(hit.score)}


def rounded(number: float) -> float:
    """Returns the number to four significant digits."""
    return float(f"{number:.4g}")


def short_id(entry: Entry) -> str:
    return entry.id[:_SHORT_ID].rstrip("-")


def snippet(entry: Entry, query: str, room: int) -> str:
    """Returns the part of the entry's text that holds most of the query's words, in `room` characters."""
    text = one_line(entry.text)
    start = _best_start(text.lower(), query, room)
    if start:
        space = text.find(" ", start, start + room // 6)
        if space >= 0:
            start = space + 1  # so that it starts with a whole word
        text = "…" + text[start:]
    if entry.speaker:
        text = f"{entry.speaker}: {text}"
    if entry.state != "active":
        text = f"({entry.state}) {text}"
    return clip(text, room)


def _best_start(text: str, query: str, room: int) -> int:
    """Tries the text's start, and a little before each word of the query."""
    if len(text) <= room:
        return 0
    stems = [_stem(term) for term in terms.of_query(query)[:_MOST_STEMS]]
    positions = sorted(text.find(stem) for stem in stems if stem in text)
    starts = [0] + [max(position - room // 5, 0) for position in positions]

    def stems_shown(start: int) -> int:
        shown = text[start : start + room - 10]
        return sum(stem in shown for stem in stems)

    return max(starts, key=stems_shown)


def _stem(term: str) -> str:
    """Drops up to three letters of the ending, but keeps at least four."""
    return term[: max(len(term) - 3, 4)]
