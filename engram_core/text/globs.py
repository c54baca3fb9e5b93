"""Matches paths against globs. Hooks import this, so it does without `fnmatch`, which imports `re`.

The rules are those of `.gitignore`: `*`, `?` and `[a-z]` stay within one name, and `**` stands for any number
of folders. Brackets also match themselves, as in `app/[id].tsx`.
"""

ANY_FOLDERS = "**"


def has_wildcard(glob: str) -> bool:
    return "*" in glob or "?" in glob or "[" in glob


def matches(glob: str, path: str) -> bool:
    """A glob of one name, such as `*.sql` or `Makefile`, matches in any folder. A folder covers its files."""
    parts = [*glob.strip("/").split("/"), ANY_FOLDERS]
    if "/" not in glob.rstrip("/"):
        parts.insert(0, ANY_FOLDERS)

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


def spells_name(glob: str, path: str) -> bool:
    """Returns whether the glob ends in the file's own name, and not merely in a wildcard that covers it."""
    name = glob.rpartition("/")[2].strip("*")
    return bool(name) and _matches_name(name, path.rpartition("/")[2])


def longest_literal(glob: str) -> str:
    """Returns a text that every matching path holds."""
    literal = "".join(token if len(token) == 1 else "*" for token in _tokens_of(glob))
    pieces = literal.replace("?", "*").split("*")
    return max((piece.strip("/") for piece in pieces), key=len)


def fixed_folders(glob: str) -> str:
    """Returns the path before the first name that has a wildcard or braces."""
    names = glob.split("/")
    for count, name in enumerate(names):
        if "*" in name or "?" in name or "{" in name:
            return "/".join(names[:count])
    return glob


def without_braces(glob: str, most: int) -> list[str]:
    """Returns `a.js` and `a.ts` for `a.{js,ts}`."""
    before, _, rest = glob.partition("{")
    choices, closing, after = rest.partition("}")
    if not closing or "," not in choices:
        return [glob]
    endings = without_braces(after, most)
    return [before + choice.strip() + ending for choice in choices.split(",") for ending in endings][:most]


def _tokens_of(glob: str) -> list[str]:
    """Returns its characters, with each pair of brackets and what it holds as one."""
    tokens = []
    while glob:
        length = max(glob.find("]"), 0) + 1 if glob.startswith("[") else 1
        tokens.append(glob[:length])
        glob = glob[length:]
    return tokens


def _matches_name(glob: str, name: str) -> bool:
    if not has_wildcard(glob):
        return glob == name
    reached = {0}  # how many of the name's characters the glob so far can cover
    for token in _tokens_of(glob):
        if token == "*":
            reached = set(range(min(reached), len(name) + 1))
        else:
            spelled = {n + len(token) for n in reached if name.startswith(token, n)}
            reached = spelled | {n + 1 for n in reached if n < len(name) and _stands_for(token, name[n])}
        if not reached:
            return False
    return len(name) in reached


def _stands_for(token: str, char: str) -> bool:
    if len(token) == 1:
        return token == "?"
    is_negated = token[1] in "!^"
    members = token[2:-1] if is_negated else token[1:-1]
    ranges = [members[n - 1 : n + 2] for n in range(1, len(members) - 1) if members[n] == "-"]
    is_member = char in members or any(span[0] <= char <= span[-1] for span in ranges)
    return is_member != is_negated
