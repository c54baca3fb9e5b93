"""What a shell command is for, read from its words. Hooks import this, so it does without `re`."""

_LOOKUP_NAMES = (
    "[ [[ ack ag awk cat cd cmp command cut date diff du echo egrep fd fgrep file find grep head jq less ls"
    " lsof pgrep printenv printf ps pwd rg sleep sort stat tail test tr tree true type uniq wc whereis which"
)
_LOOKUPS = frozenset(_LOOKUP_NAMES.split())
_GIT_LOOKUPS = frozenset(
    ("blame", "diff", "grep", "log", "ls-files", "ls-tree", "rev-parse", "show", "status")
)
_FILTERS = frozenset(("cat", "cut", "grep", "head", "less", "rg", "sed", "sort", "tail", "tee", "uniq", "wc"))
_NO_OUTPUT = ("2>&1", "2>/dev/null", ">/dev/null", "&>/dev/null", "…")


def pieces(command: str) -> list[tuple[str, str]]:
    """Each simple command, with the operator before it. Quoted text is not split."""
    found, operator, start, quote, index = [], "", 0, "", 0
    while index < len(command):
        char, step = command[index], 1
        if char == "\\":
            step = 2
        elif quote or char in "'\"":
            quote = "" if char == quote else quote or char
        elif char in "|;" or command.startswith("&&", index):
            step = 2 if command[index : index + 2] in ("&&", "||") else 1
            found.append((operator, command[start:index].strip()))
            operator, start = command[index : index + step], index + step
        index += step
    return [piece for piece in (*found, (operator, command[start:].strip())) if piece[1]]


def words(piece: str) -> list[str]:
    """From the program on, without its variables and its redirections to nowhere."""
    parts = [word for word in piece.strip("()").split() if word not in _NO_OUTPUT]
    while parts and ("=" in parts[0] or parts[0] in ("sudo", "time", "env")):
        del parts[0]
    return parts


def is_lookup_program(name: str) -> bool:
    """`scripts/test` is the project's own, not the system's."""
    folder, _, program = name.rpartition("/")
    return program in _LOOKUPS and folder in ("", "/bin", "/usr/bin")


def _is_lookup(piece: str) -> bool:
    program, *rest = words(piece) or [piece]
    if any(word.startswith(">") or word == "-delete" for word in rest):
        return False
    if program == "xargs" or "-exec" in rest:  # it is whatever it runs
        runs = rest[rest.index("-exec") + 1 :] if "-exec" in rest else rest
        return is_lookup_program(next((word for word in runs if not word.startswith("-")), ""))
    if program == "sed":
        return not any(word.startswith("-i") for word in rest)
    if program == "git":
        return "".join(rest[2:3] if rest[:1] == ["-C"] else rest[:1]) in _GIT_LOOKUPS
    return is_lookup_program(program) or rest in (["--help"], ["--version"])


def only_looks(command: str) -> bool:
    """It searches or reads, and changes nothing."""
    return all(_is_lookup(piece) for _, piece in pieces(command))


def ends_in_lookup(command: str) -> bool:
    """So its exit code may only mean that nothing matched."""
    return any(_is_lookup(piece) for _, piece in pieces(command)[-1:])


def may_print_a_file(command: str) -> bool:
    return any(_is_lookup(piece) and not piece.startswith("cd ") for _, piece in pieces(command))


def hides_exit_code(command: str) -> bool:
    """`pytest | tail` succeeds whatever the tests do."""
    return any(operator in ("|", "||", ";") and _is_lookup(piece) for operator, piece in pieces(command))


def essence(command: str) -> str:
    """The same however its output is trimmed, so that two runs of one command compare equal."""
    kept, in_subshell = "", command.startswith("(") and command.endswith(")") and command.count("(") == 1
    for operator, piece in pieces(command[1:-1] if in_subshell else command):
        program = "".join(words(piece)[:1])
        is_trimming = operator == "|" and program in _FILTERS
        is_framing = program in ("cd", "echo", "true") and _is_lookup(piece)
        if not (is_trimming or is_framing):
            kept += f" {operator} " if kept else ""
            kept += " ".join(word for word in piece.split() if word not in _NO_OUTPUT)
    return kept.replace(" ; ", "; ")


def folder(command: str) -> str:
    """Where it changes to first; nothing if it runs wherever the shell is."""
    program, *rest = next((words(piece) for _, piece in pieces(command)), None) or [""]
    return " ".join(rest).removeprefix("./").rstrip("/") if program == "cd" else ""
