"""Sets what a run delivered beside the readers' answers."""

import statistics
import sys
from dataclasses import dataclass

from replaying import questions
from replaying.questions import Group, Labels
from replaying.run import Replayed, Run

_REPEATED = 3  # sessions


@dataclass(frozen=True)
class Row:
    title: str
    figure: str
    details: list[str]
    unanswered: int = 0


def score(run: Run, labels: Labels) -> str:
    rows = [
        _reach(run, labels),
        _requests(run, labels),
        _pairs(run, labels),
        _briefs(run, labels),
        _size(run),
    ]
    lines = [f"{len(run.sessions)} sessions, model-labelled"]
    for row in rows:
        lines.append(f"{row.title}: {row.figure}")
        lines += [f"    {detail}" for detail in row.details]
        if row.unanswered:
            lines.append(f"    INCOMPLETE: {row.unanswered} unanswered; run `packets` again")
    return "\n".join(lines)


def _reach(run: Run, labels: Labels) -> Row:
    reached = []
    in_time = []
    preferences = []
    unanswered = 0
    for session in run.sessions:
        stored = run.memories_before(session)
        relevant = labels.sessions.get(questions.session_key(session))
        if relevant is None:
            unanswered += bool(stored)
            continue
        for name in relevant.keys() & stored:
            told_at = _first_told(session, [name])
            if run.items[name].kind == "preference":
                preferences.append(told_at is not None)
                continue
            reached.append(told_at is not None)
            in_time.append(told_at is not None and told_at <= min(relevant[name], default=0))
    details = [
        f"by the first moment that needed them: {_share(in_time)}",
        f"preferences, which are not counted above: {_share(preferences)}",
    ]
    return Row("Memories relevant to a later session that reached it", _share(reached), details, unanswered)


def _requests(run: Run, labels: Labels) -> Row:
    groups = labels.requests.get(questions.requests_key(run))
    told = []
    stored = []
    details = []
    for group in groups or []:
        occasions = _occasions(run, group)
        if len(occasions) < _REPEATED:
            continue
        third, moment = occasions[_REPEATED - 1]
        told_at = _first_told(third, group.matches)
        told.append(told_at is not None and told_at <= moment)
        stored.append(not set(group.matches).isdisjoint(third.stored))
        verdict = "told" if told[-1] else "not told"
        details.append(f"{verdict} in session {third.number}, the third of {len(occasions)}: {group.request}")
    unanswered = 1 if groups is None else 0
    title = "Requests made in three or more sessions that were known before the third"
    return Row(title, _share(told), [f"stored by then, told or not: {_share(stored)}", *details], unanswered)


def _occasions(run: Run, group: Group) -> list[tuple[Replayed, int]]:
    """Returns each session that made the request, with the moment at which it first did."""
    try:
        places = [tuple(map(int, prompt.split("."))) for prompt in group.prompts]
        first_moments = dict(sorted(places, reverse=True))
    except ValueError:
        sys.exit(f"invalid labels: the prompts of {group.request!r} are not all SESSION.MOMENT")
    return [
        (session, first_moments[session.number])
        for session in run.sessions
        if session.number in first_moments
    ]


def _pairs(run: Run, labels: Labels) -> Row:
    delivered = [pair.key for pair in questions.delivered_pairs(run)]
    relevant = [labels.pairs[key] for key in delivered if key in labels.pairs]
    decoys = [labels.pairs[pair.key] for pair in questions.decoys(run) if pair.key in labels.pairs]
    others = sum(told.is_just_in_time and not told.items for session in run.sessions for told in session.told)
    details = [
        f"undelivered decoys that were relevant: {_share(decoys)}",
        f"not judged, as they hold no memory (such as hints): {others}",
    ]
    return Row(
        "Just-in-time lines that were relevant", _share(relevant), details, len(delivered) - len(relevant)
    )


def _briefs(run: Run, labels: Labels) -> Row:
    keys = [
        (session, questions.brief_key(session, told))
        for session in run.sessions
        for told in session.told
        if told.is_brief
    ]
    judged = [(session, labels.briefs[key]) for session, key in keys if key in labels.briefs]
    details = [f"session {session.number}: {text}" for session, statements in judged for text in statements]
    figure = f"{len(details)} in {len(judged)} briefs"
    return Row("Statements in a brief that the history contradicts", figure, details, len(keys) - len(judged))


def _size(run: Run) -> Row:
    sizes = [session.characters for session in run.sessions]
    own = [sum(told.characters for told in each.told if not told.to_subagent) for each in run.sessions]
    details = [f"largest: {max(sizes):,}; median without subagents: {statistics.median(own):,.0f}"]
    return Row("Median characters added to a session, in all", f"{statistics.median(sizes):,.0f}", details)


def _first_told(session: Replayed, names: list[str]) -> int | None:
    """Returns the moment at which the session itself, not a subagent, was first told one of the items."""
    own = (told for told in session.told if not told.to_subagent)
    return next((told.moment for told in own if not set(names).isdisjoint(told.items)), None)


def _share(outcomes: list[bool]) -> str:
    counts = f"{sum(outcomes)} of {len(outcomes)}"
    return f"{counts} ({sum(outcomes) / len(outcomes):.0%})" if outcomes else counts
