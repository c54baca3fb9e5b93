"""Hits as JSON and as short lines."""

from __future__ import annotations

from engram_core.text import moments, terms
from engram_core.text.strings import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Document, Hit


def describe(document: Document, project_names: dict[str, str]) -> dict[str, object]:
    return {
        "id": document["id"],
        "kind": document["kind"],
        "text": document["text"],
        "time": moments.iso_time(document["time"]),
        "project": project_names.get(document["project"]),
        "agent": document["agent"] or None,
        "state": document["state"],
        "session": document["session"] or None,
        **({"turn": document["turn"], "speaker": document["speaker"]} if document["speaker"] else {}),
    }


def describe_hit(hit: Hit, project_names: dict[str, str]) -> dict[str, object]:
    return {**describe(hit["document"], project_names), "score": rounded(hit["score"])}


def rounded(number: float) -> float:
    return float(f"{number:.4g}")


def short_id(document: Document) -> str:
    return document["id"][:13].rstrip("-")


def snippet(document: Document, query: str, room: int) -> str:
    """The stretch of its text that holds most of the query's words."""
    text = one_line(document["text"])
    lower, stems = text.lower(), [term[: max(len(term) - 3, 4)] for term in terms.of_query(query)[:30]]
    places = [place for stem in stems if (place := lower.find(stem)) >= 0]
    starts = [0, *(max(place - room // 5, 0) for place in sorted(places))] if len(text) > room else [0]
    start = max(starts, key=lambda start: sum(stem in lower[start : start + room - 10] for stem in stems))
    state = "" if document["state"] == "active" else f"({document['state']}) "
    state += document["speaker"] and f"{document['speaker']}: "
    if start:
        text = "…" + text[max(text.find(" ", start, start + room // 6) + 1, start) :]
    return clip(state + text, room)
