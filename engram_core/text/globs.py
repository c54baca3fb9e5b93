"""Matches paths against globs. Hooks import this, so it does without `fnmatch`, which imports `re`.

`*` and `?` stay within one name, and `**` stands for any number of folders.
"""

ANY_FOLDERS = "**"


def has_wildcard(glob: str) -> bool:
    return "*" in glob or "?" in glob


def matches(glob: str, path: str) -> bool:
    """A glob of one name, such as `*.sql`, matches in any folder. A folder matches all that is in it."""
    parts = glob.strip("/").split("/")
    if "/" not in glob and has_wildcard(glob):
        parts.insert(0, ANY_FOLDERS)
    if glob.endswith("/") or not has_wildcard(glob):
        parts.append(ANY_FOLDERS)

    names = path.split("/")
    reached = {0}  # how many of the names the parts so far can cover
    for part in parts:
        if part == ANY_FOLDERS:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and _matches_name(part, names[n])}
        if not reached:
            return False
    return len(names) in reached


def longest_literal(glob: str) -> str:
    """Returns a text that every matching path holds."""
    pieces = glob.replace("?", "*").split("*")
    return max((piece.strip("/") for piece in pieces), key=len)


def without_braces(glob: str, most: int) -> list[str]:
    """Returns `a.js` and `a.ts` for `a.{js,ts}`."""
    before, _, rest = glob.partition("{")
    choices, closing, after = rest.partition("}")
    if not closing or "," not in choices:
        return [glob]
    endings = without_braces(after, most)
    return [before + choice + ending for choice in choices.split(",") for ending in endings][:most]


def _matches_name(glob: str, name: str) -> bool:
    if not has_wildcard(glob):
        return glob == name
    reached = {0}  # how many of the name's characters the glob so far can cover
    for char in glob:
        if char == "*":
            reached = set(range(min(reached), len(name) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(name) and char in ("?", name[n])}
        if not reached:
            return False
    return len(name) in reached
