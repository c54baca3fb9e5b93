"""Splits a command's output into the lines that its programs wrote. Hooks import this, so it lacks `re`."""

_READ_FROM_EACH_END = 20_000  # characters of a long output
# In brackets at the start of a line, these are part of the message and name no task.
_NOT_TASKS = ("error", "err", "warn", "warning", "fatal", "info", "debug", "redacted", "forgotten", "private")
_PNPM_SCRIPTS = ("build", "check", "dev", "format", "lint", "test", "type")


def lines_of(output: str) -> list[str]:
    """Returns the lines that are not blank, with their indentation, but without colour or a task's name."""
    lines = [without_task(line) for line in plain_ends(output).splitlines()]
    return [line for line in lines if line.strip()]


def plain_ends(output: str) -> str:
    """Returns the output without colour, and a long one without its middle."""
    if len(output) > 2 * _READ_FROM_EACH_END:
        head, _, _ = output[:_READ_FROM_EACH_END].rpartition("\n")
        _, _, tail = output[-_READ_FROM_EACH_END:].partition("\n")
        output = f"{head}\n{tail}"
    # A terminal code is ESC [, some numbers and one letter.
    first, *rest = output.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;?")[1:] for piece in rest)


def without_task(line: str) -> str:
    """Removes what a task runner puts before each line of a task's output."""
    label, _, rest = line.partition(" ")
    if not label:
        return line
    if label[0] == "[" and label[-1] == "]":  # mise and concurrently: "[lint:go]"
        return line if label[1:-1].lower().startswith(_NOT_TASKS) else rest
    if label[-1] == ":":  # Turborepo: "web:lint:"
        return rest if _is_package_and_task(label[:-1]) else line
    if "/" in label and rest.startswith(_PNPM_SCRIPTS):  # pnpm: "packages/web lint:"
        script, _, message = rest.partition(" ")
        return message if script.endswith(":") and "." not in label else line
    if "-" in label and label[-1].isdecimal() and rest.lstrip().startswith("| "):  # Compose: "db-1  |"
        return rest.lstrip()[2:]
    return line


def _is_package_and_task(label: str) -> bool:
    if ":" not in label or "." in label or not label.islower():
        return False
    return all(part and not part.isdecimal() for part in label.split(":"))


def after_position(line: str) -> str:
    """Returns what follows a position such as "cart.go:12:3:" at the line's start, or "" without one."""
    position, _, message = line.partition(" ")
    if position[1:3] == ":\\":  # a Windows drive
        position = position[2:]
    file_name, _, numbers = position.partition(":")
    return message if "." in file_name and numbers[:1].isdecimal() else ""


def has_column(line: str) -> bool:
    """Returns whether the line starts with a position that has a column. A Go test's log has none."""
    position = line.partition(" ")[0]
    return "".join(position.rstrip(":").split(":")[-2:]).isdecimal()
