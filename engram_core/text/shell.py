"""Tells from its words what a shell command is for. Hooks import this, so it does without `re`."""

from functools import lru_cache

_LOOKUP_PROGRAM_NAMES = (
    "[ [[ ack ag awk cat cd cmp command cut date diff du echo egrep fd fgrep file find grep head jq less ls"
    " lsof pgrep printenv printf ps pwd rg sleep sort stat tail test tr tree true type uniq wc whereis which"
)
_LOOKUP_PROGRAMS = frozenset(_LOOKUP_PROGRAM_NAMES.split())
_GIT_LOOKUPS = frozenset(
    ("blame", "diff", "grep", "log", "ls-files", "ls-tree", "rev-parse", "show", "status")
)
# After a pipe, these only trim or copy the output.
_FILTERS = frozenset(("cat", "cut", "grep", "head", "less", "rg", "sed", "sort", "tail", "tee", "uniq", "wc"))
# Redirections that write no file, and the mark of a command that was clipped.
_IGNORED_WORDS = ("2>&1", "2>/dev/null", ">/dev/null", "&>/dev/null", "…")
_WRAPPERS = ("sudo", "time", "env")


def pieces(command: str) -> list[tuple[str, str]]:
    """Splits a command line into pairs of an operator and the simple command after it.

    `make && ls | wc` gives ("", "make"), ("&&", "ls") and ("|", "wc"). Quoted text is not split.
    """
    if "|" not in command and ";" not in command and "&&" not in command:
        return [("", command.strip())] if command.strip() else []
    return list(_split(command))


@lru_cache(maxsize=256)  # a command is asked about several times, and run again and again
def _split(command: str) -> tuple[tuple[str, str], ...]:
    pairs = []
    operator = ""
    open_quote = ""
    piece_start = 0
    position = 0
    while position < len(command):
        char = command[position]
        if char not in "\\'\"|;&":
            position += 1
            continue
        step = 1
        if char == "\\":
            step = 2
        elif open_quote:
            if char == open_quote:
                open_quote = ""
        elif char in "'\"":
            open_quote = char
        elif char in "|;" or command.startswith("&&", position):
            pairs.append((operator, command[piece_start:position].strip()))
            if command.startswith(("&&", "||"), position):
                step = 2
            operator = command[position : position + step]
            piece_start = position + step
        position += step
    pairs.append((operator, command[piece_start:].strip()))
    return tuple((operator, piece) for operator, piece in pairs if piece)


def words(piece: str) -> list[str]:
    """Returns a simple command's program and arguments, without variables, `sudo` or `2>&1`."""
    kept = [word for word in piece.strip("()").split() if word not in _IGNORED_WORDS]
    while kept and ("=" in kept[0] or kept[0] in _WRAPPERS):
        del kept[0]
    return kept


def is_lookup_program(name: str) -> bool:
    """Returns whether it is one of the system's programs that only read. `scripts/test` is the project's."""
    directory, _, program = name.rpartition("/")
    return program in _LOOKUP_PROGRAMS and directory in ("", "/bin", "/usr/bin")


def only_looks(command: str) -> bool:
    """Returns whether the command only searches or reads, and changes nothing."""
    return all(_is_lookup(piece) for _, piece in pieces(command))


def ends_in_lookup(command: str) -> bool:
    """Returns whether a lookup runs last, so that the exit code may only mean that nothing matched."""
    pairs = pieces(command)
    if not pairs:
        return False
    _, last_piece = pairs[-1]
    return _is_lookup(last_piece)


def may_print_a_file(command: str) -> bool:
    return any(_is_lookup(piece) and not piece.startswith("cd ") for _, piece in pieces(command))


def hides_exit_code(command: str) -> bool:
    """Returns whether a lookup replaces the exit code: `pytest | tail` succeeds whatever the tests do."""
    return any(operator in ("|", "||", ";") and _is_lookup(piece) for operator, piece in pieces(command))


def essence(command: str) -> str:
    """Returns the command without what only frames it or trims its output, so that two runs compare equal.

    `cd web && npm test 2>&1 | tail` gives `npm test`.
    """
    is_one_subshell = command.startswith("(") and command.endswith(")") and command.count("(") == 1
    if is_one_subshell:
        command = command[1:-1]

    kept = ""
    for operator, piece in pieces(command):
        program = _program_of(piece)
        trims_output = operator == "|" and program in _FILTERS
        is_framing = program in ("cd", "echo", "true") and _is_lookup(piece)
        if trims_output or is_framing:
            continue
        if kept:
            kept += f" {operator} "
        kept += " ".join(word for word in piece.split() if word not in _IGNORED_WORDS)
    return kept.replace(" ; ", "; ")


def folder(command: str) -> str:
    """Returns the folder that the command starts by changing to, or "" if it runs wherever the shell is."""
    pairs = pieces(command)
    if not pairs:
        return ""
    _, first_piece = pairs[0]
    if _program_of(first_piece) != "cd":
        return ""
    path = " ".join(words(first_piece)[1:])
    return path.removeprefix("./").rstrip("/")


def _program_of(piece: str) -> str:
    piece_words = words(piece)
    return piece_words[0] if piece_words else ""


def _is_lookup(piece: str) -> bool:
    piece_words = words(piece)
    if not piece_words:
        return is_lookup_program(piece)
    program, *arguments = piece_words

    if any(word.startswith(">") or word == "-delete" for word in arguments):
        return False
    if "-exec" in arguments:
        return _runs_a_lookup(arguments[arguments.index("-exec") + 1 :])
    if program == "xargs":
        return _runs_a_lookup(arguments)
    if program == "sed":
        return not any(word.startswith("-i") for word in arguments)
    if program == "git":
        return _git_subcommand(arguments) in _GIT_LOOKUPS
    return is_lookup_program(program) or arguments in (["--help"], ["--version"])


def _runs_a_lookup(arguments: list[str]) -> bool:
    """Returns whether the program that `xargs` or `find -exec` is given only reads."""
    for word in arguments:
        if not word.startswith("-"):
            return is_lookup_program(word)
    return False


def _git_subcommand(arguments: list[str]) -> str:
    if arguments and arguments[0] == "-C":
        arguments = arguments[2:]  # past the option and its folder
    return arguments[0] if arguments else ""
