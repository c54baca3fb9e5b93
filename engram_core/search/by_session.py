"""Keeps one session from crowding a list of matches.

A session's summary, its handoffs and its turns are all *accounts* of it. A memory is not one, whichever
session it came from: it is knowledge of its own.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Document, Filters, Match

ACCOUNTS = ("session", "handoff", "conversation")

_WORTH_OF_NEXT = 0.5  # each further match of a session counts this much of the one before
_MORE_FOR_SUMMARY = 0.5  # or a handoff: it says what the whole session was about
_MOST_LOST_TO_SESSION = 0.4  # by a turn, when nothing in its session matches well


def is_account(document: Document) -> bool:
    return document["source"] in ACCOUNTS and bool(document["session"])


def is_for_turns(filters: Filters) -> bool:
    return "conversation" in (filters.get("sources"), filters.get("kinds"))


def arranged(matches: list[Match], filters: Filters) -> list[Match]:
    """Gives each session one match, unless the search is for turns alone or for handoffs alone."""
    if "handoff" in (filters.get("sources"), filters.get("kinds")):
        return matches
    if is_for_turns(filters):
        return _weighed_turns(matches)
    return _best_of_each_session(matches)


def _best_of_each_session(matches: list[Match]) -> list[Match]:
    """Sessions rank by all their matches. The first gets the best account's score, so no memory is outbid."""
    others = []
    by_session: dict[str, list[Match]] = {}
    for match in sorted(matches, key=lambda match: -match["score"]):
        if is_account(match["document"]):
            by_session.setdefault(match["document"]["session"], []).append(match)
        else:
            others.append(match)

    evidence = {session: _evidence_of(accounts) for session, accounts in by_session.items()}
    most_evidence = max(evidence.values(), default=0)
    best_score = max((accounts[0]["score"] for accounts in by_session.values()), default=0)
    for session, (best, *_) in by_session.items():
        if best["score"]:
            score = best_score * evidence[session] / most_evidence
            best["factors"]["session"] = score / best["score"]
            best["score"] = score
        others.append(best)
    return others


def _evidence_of(best_first: list[Match]) -> float:
    together = sum(match["score"] * _WORTH_OF_NEXT**place for place, match in enumerate(best_first))
    summaries = [match["score"] for match in best_first if match["document"]["source"] != "conversation"]
    return together + _MORE_FOR_SUMMARY * max(summaries, default=0)


def _weighed_turns(turns: list[Match]) -> list[Match]:
    """A turn of the session that is about the query is likelier meant than a stray match in another."""
    best_by_session: dict[str, float] = {}
    for turn in turns:
        session = turn["document"]["session"]
        best_by_session[session] = max(turn["score"], best_by_session.get(session, 0))
    best_of_all = max(best_by_session.values(), default=0) or 1
    for turn in turns:
        share_of_best = best_by_session[turn["document"]["session"]] / best_of_all
        turn["factors"]["session"] = 1 - _MOST_LOST_TO_SESSION * (1 - share_of_best)
        turn["score"] *= turn["factors"]["session"]
    return turns
