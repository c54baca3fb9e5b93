"""Lists the paths that a tool call evidently reached. It errs towards too many, and runs nothing."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

import msgspec

from engram_core.model.transcript import ToolCall

# Among a tool's arguments, by their names.
_PATH_NAME = re.compile(r"path|file|dir|folder|cwd|root|repo|glob|ur[il]|source|destination", re.IGNORECASE)
_FOLDER_NAMES = ("workdir", "working_directory", "cwd", "directory", "dir_path")
_COMMAND_NAMES = ("command", "cmd", "script", "code", "chars")
_DEEPEST_ARGUMENT = 4

# A shell's word, with its quotes and escapes, or else one of the characters that end a command.
_WORD_OR_END = re.compile(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s;&|()<>`])+|[;&|()`\n]""", re.DOTALL)
_COMMAND_ENDS = frozenset(";&|()`\n")
_QUOTING = re.compile(r"""["']|\\(?=[ "'()&])""")
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
# What parts the paths inside one word: `--file=a/b`, `a/b:/mnt` or `open('a/b')`.
_INSIDE_A_WORD = re.compile(r"""[\s=,;'"`(){}<>|&@]+|:(?!\\)""")
_ATTACHED_FLAG = re.compile(r"^-[A-Za-z](?=.)")  # as in `-C../client`
_WILDCARD = re.compile(r"[*?\[]")

_CHANGES_FOLDER = ("cd", "pushd", "-C", "Set-Location")
_BEFORE_A_COMMAND = ("-c", "-lc", "eval", "-Command")
_ONLY_PRINTS = ("echo", "printf")

_LONGEST_PATH = 1000
_MOST_FOLDERS = 8  # that one command is followed into at a time
_MOST_MATCHES = 200  # of a wildcard
_DEEPEST_COMMAND = 3


def paths_of(call: ToolCall, cwd: str) -> Iterator[str]:
    """Yields absolute paths, if `cwd` is one. Many will not exist."""
    arguments = _arguments_of(call)
    for name in _FOLDER_NAMES:
        folder = arguments.get(name)
        if isinstance(folder, str) and folder:
            cwd = _resolved(folder, cwd)
            yield cwd
            break

    if call.action == "run":
        yield from _Shell(cwd).paths_in(call.target)
        return
    if call.target:
        yield from _matches(call.target, cwd)
    for name, text in _texts_in(arguments):
        is_file_pattern = name == "pattern" and "glob" in call.tool.lower()
        if name in _COMMAND_NAMES:
            yield from _Shell(cwd).paths_in(text)
        elif is_file_pattern or _PATH_NAME.search(name):
            yield from _matches(text, cwd)


def _arguments_of(call: ToolCall) -> dict[str, object]:
    arguments = call.arguments
    if isinstance(arguments, msgspec.Raw):
        try:
            arguments = msgspec.json.decode(arguments)
        except (ValueError, RecursionError):
            return {}
    return arguments if isinstance(arguments, dict) else {}


def _texts_in(value: object, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yields each text among a tool's arguments, after its name."""
    if isinstance(value, str):
        yield name, value
    elif depth > _DEEPEST_ARGUMENT:
        return
    elif isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _texts_in(inner, inner_name, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts_in(inner, name, depth + 1)


def _resolved(path: str, folder: str) -> str:
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    if path == "~" or path.startswith(("~/", "~\\")):
        path = os.path.expanduser(path)
    return os.path.join(folder, path).replace("\0", "")


def _matches(path: str, folder: str) -> Iterator[str]:
    """Yields the path, and what the first of its parts with a wildcard matches."""
    if not path or len(path) > _LONGEST_PATH:
        return
    resolved = _resolved(path, folder)
    yield resolved
    wildcard = _WILDCARD.search(resolved)
    if wildcard and _WILDCARD.search(path):
        end_of_part = resolved.find("/", wildcard.start())
        pattern = resolved if end_of_part < 0 else resolved[:end_of_part]
        yield from islice(glob.iglob(pattern), _MOST_MATCHES)


class _Shell:
    """Follows a command line's folders and variables.

    A `cd` may fail or be undone, so a relative path counts from each folder that the command has been in.
    """

    def __init__(self, cwd: str) -> None:
        self._folders = [cwd]
        self._variables = {"HOME": os.path.expanduser("~"), "CLAUDE_PROJECT_DIR": cwd}

    def paths_in(self, command: str, depth: int = 0) -> Iterator[str]:
        program = ""
        previous = ""
        for quoted_word in _WORD_OR_END.findall(command.replace("$(pwd)", "$PWD")):
            if quoted_word in _COMMAND_ENDS:
                program = ""
                previous = ""
                continue
            word = self._expanded(_QUOTING.sub("", quoted_word))
            if assignment := _ASSIGNMENT.fullmatch(word):
                self._variables[assignment[1]] = assignment[2][:_LONGEST_PATH]

            is_argument = bool(program) and program not in _ONLY_PRINTS
            for path in _paths_in_word(word, self._expanded(quoted_word), is_argument or bool(assignment)):
                for folder in self._folders:
                    yield from _matches(path, folder)
            holds_a_command = previous in _BEFORE_A_COMMAND or "$(" in word
            if holds_a_command and word != quoted_word and depth < _DEEPEST_COMMAND:
                yield from self.paths_in(quoted_word[1:-1], depth + 1)

            if previous in _CHANGES_FOLDER and word.startswith("-"):
                continue  # an option of `cd`, whose folder is still to come
            if previous in _CHANGES_FOLDER:
                self._enter(word)
            program = program or word
            previous = word

    def _enter(self, folder: str) -> None:
        entered = os.path.normpath(_resolved(folder[:_LONGEST_PATH], self._folders[-1]))
        self._folders.append(entered)
        if len(self._folders) > _MOST_FOLDERS:
            del self._folders[1]  # the one that the command started in stays

    def _expanded(self, word: str) -> str:
        if "$" not in word:
            return word
        values = {**self._variables, "PWD": self._folders[-1]}
        return _VARIABLE.sub(lambda match: values.get(match[1] or match[2], match[0]), word)


def _paths_in_word(word: str, quoted_word: str, may_be_a_name: bool) -> set[str]:
    """Returns what may be a path in a word. Inside a sentence, only what has a slash is taken for one."""
    is_sentence = len(word.split()) > 1
    paths = {word}
    for piece in _INSIDE_A_WORD.split(quoted_word):
        if not is_sentence or _has_slash(piece):
            paths.add(_ATTACHED_FLAG.sub("", piece))
    if may_be_a_name:
        return paths
    return {path for path in paths if _has_slash(path)}


def _has_slash(text: str) -> bool:
    return "/" in text or "\\" in text
