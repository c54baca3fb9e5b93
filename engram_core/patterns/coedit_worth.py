"""Judges which groups of files that change together are worth reading, and weighs them."""

from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename, dirname, splitext

from engram_core.model.pattern import Pattern
from engram_core.patterns import own_tests
from engram_core.store import sightings, tallies
from engram_core.store.connection import Connection
from engram_core.text.regexes import regex

# Files that change with everything, which is no news: "CHANGELOG.md", "uv.lock", "package-lock.json".
CHANGELOG_OR_LOCK_FILE = regex(
    r"(?i)(?:^|/)(?:change(?:s|log)|history|news)(?:\.(?:md|rst|txt))?$|[.-]lock(?:\.\w+)?$|go\.sum$"
)
_HEADER_EXTENSIONS = (".h", ".hh", ".hpp", ".mli", ".pyi")

_LEAST_RELIANCE = 0.6  # the share of its rarest file's sessions in which the whole group changed
_RECENT_SESSIONS = 100  # a group that none of these changed has gone out of use
_ONE_PIECE_OF_WORK = 3 * 86400  # seconds
_LONG_HISTORY = 4  # times as long as that
_FEW_SESSIONS = 4
_MANY_EDITING_SESSIONS = 40  # among these, a few sessions are a coincidence sooner than a rule
_WEIGHT_ACROSS_FOLDERS = 1.5  # a partner in another folder is the one that gets forgotten


def judged(db: Connection, project: str, groups: list[Pattern], has_convention: bool) -> Iterator[Pattern]:
    """Yields each group, weighed and perhaps folded. `has_convention` says that own tests are told apart."""
    recent_from = sightings.start_of_latest(db, project, _RECENT_SESSIONS)
    is_long_history = sightings.span(db, project) > _LONG_HISTORY * _ONE_PIECE_OF_WORK
    is_large_history = tallies.get(db, project, "editing").sessions >= _MANY_EDITING_SESSIONS

    def is_weak(group: Pattern) -> bool:
        was_one_piece_of_work = is_long_history and group.last - group.first < _ONE_PIECE_OF_WORK
        is_rare = is_large_history and group.count < _FEW_SESSIONS and not _spans_folders(group.files)
        is_unreliable = group.count < _LEAST_RELIANCE * group.out_of
        return was_one_piece_of_work or is_rare or is_unreliable or group.last < recent_from

    weighed = [_weighed(db, project, group) for group in groups]
    told: list[set[str]] = []
    for group in sorted(weighed, key=lambda group: (-group.weight * group.count, group.files)):
        subjects = _subjects(group.files, has_convention)
        is_told = any(len(subjects & other) > 1 for other in told)
        group.folded = len(subjects) < 2 or is_told or is_weak(group)
        if not group.folded:
            told.append(subjects)
        yield group


def _weighed(db: Connection, project: str, group: Pattern) -> Pattern:
    sessions_by_file = {path: tallies.get(db, project, "file", path).sessions for path in group.files}
    rarest = min(group.files, key=sessions_by_file.__getitem__)
    weight = group.count / sessions_by_file[rarest]
    if _spans_folders(group.files):
        weight *= _WEIGHT_ACROSS_FOLDERS
    return replace(group, weight=weight, subject=rarest, out_of=sessions_by_file[rarest])


def _spans_folders(files: list[str]) -> bool:
    return len({dirname(path) for path in files}) > 1


def _subjects(files: list[str], has_convention: bool) -> set[str]:
    """Returns the files without those that obviously go with another, such as a header or a lock file."""
    subjects = {path for path in files if not CHANGELOG_OR_LOCK_FILE.search(path)}
    if has_convention:
        subjects -= {test for _, test in own_tests.pairs_among(files)}
    sources = {_name(path) for path in subjects if not path.endswith(_HEADER_EXTENSIONS)}
    return {path for path in subjects if not (path.endswith(_HEADER_EXTENSIONS) and _name(path) in sources)}


def _name(path: str) -> str:
    return splitext(basename(path))[0]
