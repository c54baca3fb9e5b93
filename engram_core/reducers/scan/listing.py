"""Lists a project's own files: not those that are ignored, generated, vendored or excluded."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from engram_core.errors import Invalid, TooLarge
from engram_core.reducers import file_kinds
from engram_core.reducers.checkout import Checkout

_MOST_FILES_WITHOUT_GIT = 100_000
_NOT_ENTERED = (".git", ".hg", ".svn", ".jj")


def files_of(checkout: Checkout) -> list[str]:
    """Returns their paths from the project's top, sorted."""
    found = _known_to_git(checkout) if checkout.is_in_git else _on_disk(checkout)
    return sorted(path for path in found if not file_kinds.is_generated(path))


def _known_to_git(checkout: Checkout) -> set[str]:
    listed = checkout.git_list(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard", *checkout.pathspec
    )
    deleted = checkout.git_list("ls-files", "-z", "--deleted", *checkout.pathspec)
    return set(listed).difference(deleted)


def _on_disk(checkout: Checkout) -> set[str]:
    if Path.home().resolve().is_relative_to(checkout.root):
        raise Invalid(f"{checkout.root} is not a project", "scan a project's folder")
    found = set(islice(_walk(checkout), _MOST_FILES_WITHOUT_GIT + 1))
    if len(found) > _MOST_FILES_WITHOUT_GIT:
        cause = f"{checkout.root} is over the limit of {_MOST_FILES_WITHOUT_GIT:,} files outside git"
        raise TooLarge(cause, "scan a project's folder")
    return found


def _walk(checkout: Checkout) -> Iterator[str]:
    for folder, subfolders, names in os.walk(checkout.root):
        here = Path(folder).relative_to(checkout.root)
        subfolders[:] = [name for name in subfolders if _is_part_of(checkout, here / name)]
        yield from ((here / name).as_posix() for name in names)


def _is_part_of(checkout: Checkout, folder: Path) -> bool:
    """A repository inside the folder is a project of its own."""
    path = folder.as_posix()
    if folder.name in _NOT_ENTERED or path in checkout.excluded or file_kinds.is_generated(f"{path}/"):
        return False
    return not os.path.lexists(checkout.root / folder / ".git")
