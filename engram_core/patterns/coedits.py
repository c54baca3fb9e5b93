"""Detects groups of files that change together far more often than chance would have it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

from engram_core.model.pattern import FilePair, Pattern
from engram_core.patterns import coedit_worth, own_tests
from engram_core.store import sightings, tallies
from engram_core.store.connection import Connection
from engram_core.store.tallies import LEAST_PAIR_SESSIONS
from engram_core.text.strings import fingerprint, some_of

_NEARLY_EVERY_SESSION = 0.8  # a file that changes in this share of sessions goes with everything
_LEAST_LIFT = 1.5  # how many times more often the files must meet than unrelated ones would
_LEAST_OVERLAP = 0.5  # their shared sessions, over the geometric mean of each one's sessions
_FLUKES_ALLOWED = 0.5  # pairs this striking that chance alone is expected to give in the whole project
_FISHER_TERMS = 20  # the later terms of the sum are too small to matter
_MOST_PAIRS = 600
_MOST_GROUPS = 40
_MOST_FILES_IN_A_TITLE = 3


def detect(db: Connection, project: str, previous: Mapping[str, Pattern]) -> Iterator[Pattern]:
    """Yields a pattern for each group of files, and one for own tests. `previous` has the last, by key."""
    convention = own_tests.convention(db, project)
    if convention:
        yield convention
    previous_groups = {key: pattern for key, pattern in previous.items() if not pattern.is_convention}
    groups = list(_groups(db, project, previous_groups))
    yield from coedit_worth.judged(db, project, groups, has_convention=convention is not None)


def _groups(db: Connection, project: str, previous: Mapping[str, Pattern]) -> Iterator[Pattern]:
    changed_files = tallies.fresh_keys(db, project, "file")
    previous_groups = [set(pattern.files) for pattern in previous.values()]

    def change_all_at_once(files: list[str]) -> bool:
        if changed_files.isdisjoint(files) and any(group.issuperset(files) for group in previous_groups):
            return True  # they did before, and nothing has changed
        return sightings.were_edited_together(db, project, files, LEAST_PAIR_SESSIONS)

    groups = _grow_groups(_striking_pairs(db, project), change_all_at_once)
    for files, key in zip(groups, _keys_for(groups, previous), strict=True):
        old = previous.get(key)
        if old and old.files == files and changed_files.isdisjoint(files):
            yield old
        else:
            yield _group_pattern(db, project, key, files)


def _striking_pairs(db: Connection, project: str) -> list[FilePair]:
    """Returns the pairs that pass every test, most frequent first."""
    candidates = tallies.candidate_pairs(db, project)
    # Overlap rises only when a pair is seen again, and that makes it a candidate anew.
    tallies.drop_candidates(db, project, [pair for pair in candidates if not _overlaps_enough(pair)])

    sessions = tallies.get(db, project, "editing").sessions
    too_many_sessions = sessions * _NEARLY_EVERY_SESSION
    eligible_files = tallies.count_files(db, project, LEAST_PAIR_SESSIONS, too_many_sessions)
    possible_pairs = math.comb(eligible_files, 2)
    striking = [
        pair
        for pair in candidates
        if _overlaps_enough(pair)
        and max(pair.sessions_each) < too_many_sessions
        and _has_enough_lift(pair, sessions)
        and _chance_of(pair, sessions) * possible_pairs <= _FLUKES_ALLOWED
    ]
    return striking[:_MOST_PAIRS]


def _overlaps_enough(pair: FilePair) -> bool:
    return pair.sessions_together >= _LEAST_OVERLAP * math.sqrt(math.prod(pair.sessions_each))


def _has_enough_lift(pair: FilePair, sessions: int) -> bool:
    return pair.sessions_together * sessions >= _LEAST_LIFT * math.prod(pair.sessions_each)


def _chance_of(pair: FilePair, sessions: int) -> float:
    """Returns the chance that two unrelated files meet at least this often, by Fisher's exact test."""
    one, other = pair.sessions_each
    log_all_ways = _log_choose(sessions, other)
    terms = []
    for meetings in range(pair.sessions_together, min(one, other) + 1)[:_FISHER_TERMS]:
        log_ways = _log_choose(one, meetings) + _log_choose(sessions - one, other - meetings)
        terms.append(math.exp(log_ways - log_all_ways))
    return sum(terms)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _grow_groups(pairs: list[FilePair], change_all_at_once: Callable[[list[str]], bool]) -> list[list[str]]:
    """Grows each pair into a sorted group whose files are all paired with each other and change at once."""
    partners: dict[str, set[str]] = defaultdict(set)
    for pair in pairs:
        one, other = pair.files
        partners[one].add(other)
        partners[other].add(one)

    groups: list[set[str]] = []
    for pair in pairs:
        if len(groups) == _MOST_GROUPS:
            break
        if any(group.issuperset(pair.files) for group in groups):
            continue
        one, other = pair.files
        files = [one, other]
        for candidate in sorted(partners[one] & partners[other]):
            if partners[candidate].issuperset(files) and change_all_at_once([*files, candidate]):
                files.append(candidate)
        groups.append(set(files))
    return [sorted(group) for group in groups]


def _keys_for(groups: list[list[str]], previous: Mapping[str, Pattern]) -> Iterator[str]:
    """Yields each group's key.

    A group that gains or loses a file keeps its key, and with it its page, the user's text and its dismissal.
    """
    key_by_files = {frozenset(pattern.files): key for key, pattern in previous.items()}
    unchanged_keys = {key_by_files.get(frozenset(files)) for files in groups}
    unclaimed = [pattern for key, pattern in previous.items() if key not in unchanged_keys]
    for files in groups:
        if frozenset(files) in key_by_files:
            yield key_by_files[frozenset(files)]
        elif predecessor := _first_sharing_two_files(unclaimed, files):
            unclaimed.remove(predecessor)
            yield predecessor.key
        else:
            yield _new_key(files, previous)


def _first_sharing_two_files(patterns: list[Pattern], files: list[str]) -> Pattern | None:
    for pattern in patterns:
        if len(set(pattern.files) & set(files)) >= 2:
            return pattern
    return None


def _new_key(files: list[str], previous: Mapping[str, Pattern]) -> str:
    key = fingerprint("\n".join(files))
    while key in previous:  # a group that began as these files has kept their key
        key = fingerprint(key)
    return key


def _group_pattern(db: Connection, project: str, key: str, files: list[str]) -> Pattern:
    seen = sightings.occurrences(db, project, "file", files)
    return Pattern(
        project=project,
        kind="co-edit",
        key=key,
        title=_title(files),
        count=seen.sessions,
        first=seen.first,
        last=seen.last,
        sessions=seen.newest_sessions,
        files=files,
    )


def _title(files: list[str]) -> str:
    """Returns the files' names, with the whole path wherever two have the same name."""
    names = [PurePosixPath(path).name for path in files]
    labels = [name if names.count(name) == 1 else path for name, path in zip(names, files, strict=True)]
    if len(labels) > _MOST_FILES_IN_A_TITLE:
        return some_of(labels, _MOST_FILES_IN_A_TITLE)
    return " + ".join(labels)
