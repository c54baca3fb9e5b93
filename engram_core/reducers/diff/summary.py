"""Words a diff: a headline, the commits, the largest changes one by one, and the rest folded."""

import posixpath
from collections import Counter, defaultdict

from engram_core import limits
from engram_core.model.reduction import Reduction
from engram_core.reducers import file_kinds
from engram_core.reducers.checkout import Checkout
from engram_core.reducers.diff import definitions
from engram_core.reducers.diff.changes import FileChange, patch_of
from engram_core.reducers.diff.ranges import SHORT_ID, Compared
from engram_core.text.strings import counted, some_of

_MOST_FILES = 10  # that get a line of their own
_ROOM_FOR_FILES = 900  # characters
_MOST_NAMES = 4  # of each sort in a file
_MOST_FOLDED = 3  # named in one fold
_MOST_FOLDERS = 4
_FOLDER_DEPTH = 2
_MOST_COMMITS = 8
_LONGEST_SUBJECT = 90
_STATES = ("staged", "unstaged", "untracked", "in conflict")


def of(checkout: Checkout, compared: Compared, changes: list[FileChange]) -> Reduction:
    folds: dict[str, list[FileChange]] = defaultdict(list)
    for change in sorted(changes, key=_importance):
        folds[_fold_of(change)].append(change)
    written = folds.pop("", [])

    file_lines = _file_lines(checkout, compared, written)
    lines = [_headline(checkout, compared, changes), *_commits(checkout, compared), *file_lines]
    if rest := written[len(file_lines) :]:
        lines.append(f"{counted(len(rest), 'more file')} in {_folders(checkout, rest)}.")
    for heading, folded in sorted(folds.items()):
        lines.append(f"{heading}: {_fold(checkout, folded)}.")

    findable = [*written, *folds.get("Renamed", []), *folds.get("Deleted", [])]
    return Reduction(
        "\n".join(lines),
        subject=compared.label if compared.is_range else f"working tree of {compared.label}",
        kind="reference",
        files=[change.path for change in findable[: limits.LABELS]],
    )


def _importance(change: FileChange) -> tuple[bool, bool, int, str]:
    """Code comes before other files and tests come last, and then the larger change first."""
    is_code = bool(file_kinds.language_of(change.path))
    return file_kinds.is_test(change.path), not is_code, -(change.added + change.removed), change.path


def _fold_of(change: FileChange) -> str:
    """Returns the heading under which it is folded, or "" if it may have a line of its own."""
    if file_kinds.is_generated(change.path):
        return "Generated"
    if file_kinds.is_lock_file(change.path):
        return "Lock files"
    if change.action == "deleted":
        return "Deleted"
    if change.action == "renamed" and not change.added and not change.removed:
        return "Renamed"
    return "Binary" if change.is_binary else ""


def _headline(checkout: Checkout, compared: Compared, changes: list[FileChange]) -> str:
    label = checkout.quote(compared.label, limits.LABEL)
    what = f"Diff of {label}" if compared.is_range else f"Diff of uncommitted changes on {label}"
    if not compared.head:
        what += ", before the first commit"
    elif compared.head[:SHORT_ID] not in label:
        what += f", at {compared.head[:SHORT_ID]}"

    size = counted(len(changes), "file")
    by_state = Counter(state for change in changes for state in change.states)
    if by_state:
        size += f" ({', '.join(f'{by_state[state]} {state}' for state in _STATES if by_state[state])})"
    by_hand = [change for change in changes if _fold_of(change) not in ("Generated", "Lock files")]
    if line_counts := _line_counts(by_hand):
        size += f", {line_counts}"
    return f"{what}: {size}."


def _line_counts(changes: list[FileChange]) -> str:
    added = sum(change.added for change in changes)
    removed = sum(change.removed for change in changes)
    return " ".join(f"{sign}{count}" for sign, count in (("+", added), ("-", removed)) if count)


def _commits(checkout: Checkout, compared: Compared) -> list[str]:
    if not compared.is_range or not compared.head:
        return []
    walk = ["rev-list", "--no-merges", "--full-history", compared.head, f"^{compared.old}"]
    count = int(checkout.git(*walk, "--count", *checkout.pathspec))
    if not count:
        return []
    shown = ["--format=%x00%s%x00", "--encoding=UTF-8", f"--max-count={_MOST_COMMITS}"]
    subjects = checkout.git(*walk, *shown, *checkout.pathspec).split("\0")[1::2]
    quoted = [f"“{checkout.quote(subject, _LONGEST_SUBJECT)}”" for subject in reversed(subjects)]
    heading = counted(count, "commit")
    if count > len(quoted):
        heading += f", of which the last {len(quoted)}"
    return [f"{heading}: {', '.join(quoted)}."]


def _file_lines(checkout: Checkout, compared: Compared, written: list[FileChange]) -> list[str]:
    lines = []
    room = _ROOM_FOR_FILES
    for change in written[:_MOST_FILES]:
        if room <= 0:
            break
        lines.append(_file_line(checkout, compared, change))
        room -= len(lines[-1])
    return lines


def _file_line(checkout: Checkout, compared: Compared, change: FileChange) -> str:
    about = []
    if change.action == "added":
        about.append("new")
    if change.old_path:
        about.append(f"was {checkout.quote_path(change.old_path)}")
    if line_counts := _line_counts([change]):
        about.append(line_counts)
    if "in conflict" in change.states:
        about.append("in conflict")
    line = f"- {checkout.quote_path(change.path)}"
    if about:
        line += f" ({', '.join(about)})"

    language = file_kinds.language_of(change.path)
    if not language:
        return line
    touched = definitions.touched_by(patch_of(checkout, compared, change), language)
    by_verb = {"adds": touched.added, "changes": touched.changed, "removes": touched.removed}
    clauses = [f"{verb} {some_of(names, _MOST_NAMES)}" for verb, names in by_verb.items() if names]
    return f"{line} {'; '.join(clauses)}".rstrip()


def _fold(checkout: Checkout, changes: list[FileChange]) -> str:
    if len(changes) > 2 * _MOST_FOLDED:
        return f"{counted(len(changes), 'file')} in {_folders(checkout, changes)}"
    names = []
    for change in changes:
        paths = [checkout.quote_path(path) for path in (change.old_path, change.path) if path]
        names.append(" → ".join(paths))
    return some_of(names, _MOST_FOLDED)


def _folders(checkout: Checkout, changes: list[FileChange]) -> str:
    counts = Counter(_folder_of(change.path) for change in changes)
    named = [
        f"{checkout.quote_path(folder)} ({count})" for folder, count in counts.most_common(_MOST_FOLDERS)
    ]
    if len(counts) > _MOST_FOLDERS:
        named.append(counted(len(counts) - _MOST_FOLDERS, "other folder"))
    return ", ".join(named)


def _folder_of(path: str) -> str:
    parts = posixpath.dirname(path).split("/")[:_FOLDER_DEPTH]
    return f"{'/'.join(parts) or '.'}/"
