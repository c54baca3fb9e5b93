"""Files that change together far more often than chance would have it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from engram_core.model.pattern import Pair, Pattern
from engram_core.store import sightings
from engram_core.store.connection import Connection
from engram_core.text.strings import fingerprint, some_of

_NEARLY_EVERY = 0.8
_LEAST_LIFT = 1.5
_LEAST_OVERLAP = 0.5
_FLUKES_ALLOWED = 0.5  # pairs this striking that chance alone is expected to give in the whole project
_MOST_PAIRS = 600
_MOST_GROUPS = 40


def co_edits(db: Connection, project: str, known: Mapping[str, Pattern]) -> Iterator[Pattern]:
    """`known` has the earlier results by key."""
    changed, unclaimed = set(sightings.fresh_keys(db, project, "file")), dict(known)
    groups = list(
        _groups(db, project, _pairs(db, project), {frozenset(p.files) for p in known.values()}, changed)
    )
    exact = {frozenset(pattern.files): key for key, pattern in known.items()}
    reserved = {exact.get(frozenset(files)) for files in groups}
    for files in groups:
        # A group that gains or loses a file keeps its key, and with it its page, notes and dismissal.
        heirs = (k for k, old in unclaimed.items() if k not in reserved and len({*old.files} & {*files}) > 1)
        key = exact.get(frozenset(files)) or next(heirs, "") or _new_key(files, known)
        old = unclaimed.pop(key, None)
        if old and old.files == files and changed.isdisjoint(files):
            yield old
        else:
            seen = sightings.where_seen(db, project, "file", files)
            yield Pattern(project, "co-edit", key, _title(files), *seen, files=files)


def _new_key(files: list[str], taken: Mapping[str, Pattern]) -> str:
    key = fingerprint("\n".join(files))
    while key in taken:
        key = fingerprint(key)
    return key


def _pairs(db: Connection, project: str) -> list[Pair]:
    """Those that pass every test, most frequent first."""
    candidates = sightings.candidate_pairs(db, project)
    # Overlap rises only when a pair is seen again, and that makes it a candidate anew.
    loose = {pair for pair in candidates if pair.together < _LEAST_OVERLAP * math.sqrt(math.prod(pair.apart))}
    sightings.drop_candidates(db, project, loose)
    sessions = sightings.tally(db, project, "editing", "").sessions
    frequent = sightings.count_between(db, project, "file", sightings.PAIRED_IN, sessions * _NEARLY_EVERY)
    return [
        pair
        for pair in candidates
        if pair not in loose
        and max(pair.apart) < sessions * _NEARLY_EVERY
        and pair.together * sessions >= _LEAST_LIFT * math.prod(pair.apart)
        and _chance(pair, sessions) * math.comb(frequent, 2) <= _FLUKES_ALLOWED
    ][:_MOST_PAIRS]


def _chance(pair: Pair, sessions: int) -> float:
    """That two unrelated files of these frequencies meet at least this often (Fisher's exact test)."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    a, b = pair.apart
    meetings = range(pair.together, min(a, b) + 1)[:20]  # the terms shrink fast
    ways = (log_choose(a, k) + log_choose(sessions - a, b - k) for k in meetings)
    return sum(math.exp(way - log_choose(sessions, b)) for way in ways)


def _groups(
    db: Connection, project: str, pairs: list[Pair], known: set[frozenset[str]], changed: set[str]
) -> Iterator[list[str]]:
    """A group's files are all paired with each other, and changed all at once in enough sessions."""

    def holds(files: list[str]) -> bool:
        if changed.isdisjoint(files) and any(group.issuperset(files) for group in known):
            return True
        return sightings.count_together(db, project, files, sightings.PAIRED_IN) == sightings.PAIRED_IN

    partners: dict[str, set[str]] = defaultdict(set)
    for pair in pairs:
        partners[pair.files[0]].add(pair.files[1])
        partners[pair.files[1]].add(pair.files[0])
    groups: list[set[str]] = []
    for pair in pairs:
        if len(groups) == _MOST_GROUPS or any(group.issuperset(pair.files) for group in groups):
            continue
        files = list(pair.files)
        for other in sorted(partners[files[0]] & partners[files[1]]):
            if partners[other].issuperset(files) and holds([*files, other]):
                files.append(other)
        groups.append(set(files))
        yield sorted(files)


def _title(files: list[str]) -> str:
    names = [PurePosixPath(path).name for path in files]
    shown = [name if names.count(name) == 1 else path for name, path in zip(names, files, strict=True)]
    return " + ".join(shown) if len(shown) <= 3 else some_of(shown, 3)
