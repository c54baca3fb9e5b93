"""Picks the line of a failure's output that says what went wrong, and gives the failure a signature.

The hint hook and the worker must agree on both. Hooks import this, so it does without `re`.
Signatures are stored: a change in how they are made parts an error from its known fix.
"""

from engram_core.text import line_weights, shell
from engram_core.text.stable_words import LONGEST_LINE, SHELLS, stable_words
from engram_core.text.strings import fingerprint

SHELL_TOOLS = ("Bash", "PowerShell")
HARMLESS = "-"  # the signature of what is no error at all, such as a search with no match

_READ_FROM_EACH_END = 20_000  # characters of a long output
_MOST_SHORT_OUTPUT_LINES = 2
_LONGEST_TEST_NAME = 100
_MOST_SIGNATURE_WORDS = 30
_MOST_COMMAND_WORDS = 3  # in the signature of a timeout

_TRACEBACK = "Traceback (most recent call last):"
# Claude Code's own refusals say nothing about the project.
_CLIENT_REFUSALS = (
    "requires approval", "require approval", "permission to use", "requested permissions", "was blocked",
    "inputvalidationerror", "operation blocked", "hook error",
)  # fmt: skip
# A line of only these words could come from any test.
_ASSERTION_VOCABULARY = (
    "assert assertion assertionerror error failed expect expected received actual got want to be equal deeply"
    " strictly tobe toequal not is in true false none null undefined left right len thread main panicked at"
)
_ASSERTION_WORDS = frozenset(_ASSERTION_VOCABULARY.split())
# What test runners print before the name of a test that failed.
_FAILED_TEST_MARKS = ("FAILED ", "FAIL ", "--- FAIL: ", "FAIL: ", "● ", "___")


def telling_line(output: str, command: str) -> str:
    """Returns the line that says what went wrong, or "" if none does."""
    output = _without_colour(_both_ends(output))
    indented_lines = [line for line in output.splitlines() if line.strip()]
    lines = [line.strip() for line in indented_lines]
    if not lines:
        return ""
    if _is_client_refusal(lines[0]):
        return lines[0]

    reason = _last_python_exception(indented_lines, lines)
    if not reason:
        reason = _likeliest_reason(lines, command)

    if _is_bare_assertion(reason):
        test_name = _first_failed_test(lines)
        if test_name:
            assertion = reason.removeprefix("E  ").strip()
            return f"{test_name}: {assertion}"
    return reason


def signature(tool: str, command: str, line: str) -> str:
    """Returns a hash that is the same whenever this error recurs, given its telling line.

    Returns HARMLESS for what is no error, and "" for a real failure that cannot be told from others.
    """
    lowered = line.lower()
    if _is_client_refusal(line):
        return HARMLESS
    if tool in SHELL_TOOLS and _only_found_nothing(command, lowered):
        return HARMLESS
    if tool not in SHELL_TOOLS and not tool.startswith("mcp__"):
        return ""  # a missing file or a stale edit is the agent's slip, and alike wherever it happens

    if lowered.startswith("command timed out"):
        words = _timeout_words(command)
    else:
        words = stable_words(lowered[:LONGEST_LINE], most=_MOST_SIGNATURE_WORDS)
    if not words or _is_bare_assertion(line):
        return ""
    return fingerprint(" ".join(words))


def _both_ends(output: str) -> str:
    """Returns a long output without its middle, in whole lines."""
    if len(output) <= 2 * _READ_FROM_EACH_END:
        return output
    head, _, _ = output[:_READ_FROM_EACH_END].rpartition("\n")
    _, _, tail = output[-_READ_FROM_EACH_END:].partition("\n")
    return f"{head}\n{tail}"


def _without_colour(text: str) -> str:
    """Removes terminal codes, each of which is ESC [, some numbers and one letter."""
    first, *rest = text.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;?")[1:] for piece in rest)


def _is_client_refusal(line: str) -> bool:
    lowered = line.lower()
    return any(refusal in lowered for refusal in _CLIENT_REFUSALS)


def _last_python_exception(indented_lines: list[str], lines: list[str]) -> str:
    """Returns the line that ends the last traceback: the first that is no more indented than its heading."""
    if _TRACEBACK not in lines:
        return ""
    heading = len(lines) - 1 - lines[::-1].index(_TRACEBACK)
    indent = indented_lines[heading].index(_TRACEBACK)
    for line in indented_lines[heading + 1 :]:
        if not line[indent : indent + 1].isspace():
            return line.strip()
    return ""


def _likeliest_reason(lines: list[str], command: str) -> str:
    if command and shell.only_looks(command):
        # All that it printed is the content of some file, except for its own complaint.
        return _first_own_complaint(lines)

    heaviest = line_weights.heaviest(lines)
    if "panicked at" in heaviest and heaviest.endswith(":"):
        # Rust gives the message on the next line.
        position = lines.index(heaviest)
        return " ".join(lines[position : position + 2])
    if line_weights.weigh(heaviest) > line_weights.POSSIBLE:
        return heaviest
    return _message_of_short_output(lines, command)


def _first_own_complaint(lines: list[str]) -> str:
    """Returns the first line that a lookup or the shell wrote itself, such as "cat: x: Is a directory"."""
    for line in lines:
        speaker, colon, _ = line.partition(": ")
        if colon and _is_lookup_or_shell(speaker):
            return line
    return ""


def _is_lookup_or_shell(speaker: str) -> bool:
    if speaker in ("fatal", "error"):  # git does not give its name
        return True
    file_name = speaker.rpartition("/")[2]
    program = file_name.partition(":")[0]  # zsh adds a line number, as in "zsh:1"
    return program in SHELLS or shell.is_lookup_program(speaker)


def _message_of_short_output(lines: list[str], command: str) -> str:
    """Returns the last line of a short output, unless the command may have printed it from a file."""
    printed = [line for line in lines if not line.startswith("Exit code ")]
    if not printed or len(printed) > _MOST_SHORT_OUTPUT_LINES:
        return ""
    last_line = printed[-1]
    if line_weights.weigh(last_line) == line_weights.IRRELEVANT or shell.may_print_a_file(command):
        return ""
    return last_line


def _is_bare_assertion(line: str) -> bool:
    """Returns whether any test could have failed with this line, such as "assert 3 == 4"."""
    lowered = line[:LONGEST_LINE].lower()
    # Most lines are ruled out by their first words, which is quicker.
    if not _ASSERTION_WORDS.issuperset(stable_words(lowered, most=2)):
        return False
    words = stable_words(lowered)
    return bool(words) and _ASSERTION_WORDS.issuperset(words)


def _first_failed_test(lines: list[str]) -> str:
    for line in lines:
        name = _failed_test_in(line)
        if name:
            return name
    return ""


def _failed_test_in(line: str) -> str:
    """Returns "test_tax" for "FAILED cart.py::test_tax - assert 3 == 4", and "" for other kinds of line."""
    for mark in _FAILED_TEST_MARKS:
        if line.startswith(mark):
            test_id = line.removeprefix(mark).partition(" - ")[0]
            name = test_id.rpartition("::")[2]
            return name.strip("_ ")[:_LONGEST_TEST_NAME]
    return ""


def _only_found_nothing(command: str, lowered_line: str) -> bool:
    """Returns whether the command failed only because what it looked for is not there."""
    if "command not found" in lowered_line:
        return False
    if not lowered_line:
        return shell.ends_in_lookup(command)
    if "no matches found" in lowered_line:
        return True
    if "no such file" not in lowered_line:
        return False
    # The program may be named after the shell and a line number: "bash: line 1: cd: x: no such file".
    speakers = lowered_line.split(":")[:3]
    return any(shell.is_lookup_program(speaker.strip()) for speaker in speakers)


def _timeout_words(command: str) -> list[str]:
    """Returns words that name the command, as Claude Code words every timeout alike."""
    command_words = stable_words(shell.essence(command).lower(), most=_MOST_COMMAND_WORDS)
    if not command_words:
        return []
    return ["timed out", *command_words]
