"""What readers are asked about a run, and their answers.

A question's key depends only on what is asked. So an answer still counts after the product has changed.
"""

import random
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from replaying.run import WAYS_OF_WORKING, Moment, Replayed, Run, Told, stable_name

_DECOY_DRAWS = 10  # of which the one most like a real pair is taken


class Group(Struct):
    """One request about how to work, wherever it was made."""

    request: str
    prompts: list[str]  # each "SESSION.MOMENT"
    matches: list[str]  # the names of the stored items that say it


class Labels(Struct, forbid_unknown_fields=True):
    """The answers, by their questions' keys."""

    sessions: dict[str, dict[str, list[int]]] = {}  # the moments of each relevant memory
    pairs: dict[str, bool] = {}
    requests: dict[str, list[Group]] = {}
    briefs: dict[str, list[str]] = {}  # the contradicted statements


@dataclass(frozen=True)
class Pair:
    session: Replayed
    moment: Moment
    memory: str

    @property
    def key(self) -> str:
        return stable_name("pair", self.session.id, self.moment.number, self.memory)


def read_labels(folder: Path) -> Labels:
    labels = Labels()
    for file in sorted(folder.glob("*.json")):
        try:
            found = msgspec.json.decode(file.read_bytes(), type=Labels)
        except msgspec.DecodeError as error:
            sys.exit(f"invalid labels: {file}: {error}")
        labels.sessions |= found.sessions
        labels.pairs |= found.pairs
        labels.requests |= found.requests
        labels.briefs |= found.briefs
    return labels


def session_key(session: Replayed) -> str:
    return f"session-{session.number}"


def brief_key(session: Replayed, brief: Told) -> str:
    return stable_name("brief", session.id, brief.moment, brief.text)


def requests_key(run: Run) -> str:
    return stable_name("requests", [session.id for session in run.sessions], ways_of_working(run))


def ways_of_working(run: Run) -> list[str]:
    """Returns the names of the requests and preferences, in an order that says nothing of their dates."""
    return sorted(name for name, item in run.items.items() if item.kind in WAYS_OF_WORKING)


def delivered_pairs(run: Run) -> list[Pair]:
    return [
        Pair(session, session.moments[told.moment - 1], name)
        for session in run.sessions
        for told in session.told
        if told.is_just_in_time
        for name in told.items
        if run.items[name].kind != "thread"
    ]


def decoys(run: Run) -> list[Pair]:
    """Returns an undelivered pair for each delivered one, from the same session and kind of moment."""
    found = {}
    for pair in delivered_pairs(run):
        session = pair.session
        told = {name for each in session.told if each.is_just_in_time for name in each.items}
        memories = [name for name in run.memories_before(session) if name not in told]
        moments = [moment for moment in session.moments if _sort_of(moment) == _sort_of(pair.moment)]
        if not memories:
            continue
        choose = random.Random(pair.key).choice
        drawn = [Pair(session, choose(moments), choose(memories)) for _ in range(_DECOY_DRAWS)]
        decoy = max(
            drawn, key=lambda each: len(_words(each.moment.text) & _words(run.items[each.memory].text))
        )
        found[decoy.key] = decoy
    return list(found.values())


def _sort_of(moment: Moment) -> str:
    """Returns the tool's name, or else the moment's kind."""
    return moment.text.split()[0] if moment.kind == "call" else moment.kind


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{5,}", text.lower()))
