"""Lists the paths that a tool call evidently reached. It errs towards too many, and runs nothing."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from urllib.parse import unquote

import msgspec

from engram_core.model.transcript import ToolCall, ToolResult

# Among a tool's arguments, by their names.
_PATH_NAME = re.compile(r"path|file|dir|folder|cwd|root|repo|glob|ur[il]|source|destination", re.IGNORECASE)
_FOLDER_NAMES = ("workdir", "working_directory", "cwd", "directory", "dir_path")
_COMMAND_NAMES = ("command", "cmd", "script", "code", "chars")
_TASK_NAMES = ("prompt", "message", "task", "description")  # what another agent is asked to do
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
_INNERMOST_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")  # as in `{a,b}`
_QUOTED_PATH = re.compile(r"""["'`]([/~.][^"'`\n]*)""")
# The folder of the file that starts a line of output, as in `client/a.py:1:x`. A bare `client/` has none.
_LISTED_FOLDER = re.compile(r"^((?:[A-Za-z]:)?[^:\t\n]{1,1000})[/\\][^:/\\\s]", re.MULTILINE)

_CHANGES_FOLDER = ("cd", "pushd", "-C", "Set-Location")
_BEFORE_A_COMMAND = ("-c", "-lc", "eval", "-Command")
_BEFORE_A_LOOP = ("do", "then", "else", "while", "{")
_ONLY_PRINTS = ("echo", "printf")

_LONGEST_PATH = 1000
_MOST_FOLDERS = 8  # that one command is followed into at a time
_MOST_MATCHES = 200  # of a wildcard
_MOST_EXPANSIONS = 200  # of the braces in one word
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
        elif name in _TASK_NAMES:
            for path in _paths_in_prose(text):
                yield from _matches(path, cwd)


class Outputs:
    """Finds the folders whose files a call's output lists, as that of a search does."""

    def __init__(self) -> None:
        self._paths_by_call: dict[str, set[str]] = {}

    def expect(self, call: ToolCall, paths: set[str]) -> None:
        """Notes the paths that a call named, since its output may be relative to any of them."""
        self._paths_by_call[call.id] = paths

    def folders_in(self, result: ToolResult, cwd: str) -> set[str]:
        named = self._paths_by_call.pop(result.id, None)
        if named is None:  # reading began after the call
            named = {str(parent) for parent in PurePath(cwd).parents}
        listed: set[str] = set()
        for _, text in _texts_in(_parsed(result.output)):
            listed.update(_LISTED_FOLDER.findall(text))
        if not listed:
            return set()

        folders = {_resolved(folder, cwd) for folder in listed}
        for start in filter(os.path.isdir, named):
            candidates = (_resolved(folder, start) for folder in listed)
            folders.update(filter(os.path.isdir, candidates))
        return folders


def _paths_in_prose(text: str) -> set[str]:
    pieces = _INSIDE_A_WORD.split(text) + _QUOTED_PATH.findall(text)
    return {piece.strip("*[]").rstrip(".!?") for piece in pieces if _has_slash(piece)}


def _parsed(value: object) -> object:
    if not isinstance(value, msgspec.Raw):
        return value
    try:
        return msgspec.json.decode(value)
    except (ValueError, RecursionError):
        return None


def _arguments_of(call: ToolCall) -> dict[str, object]:
    arguments = _parsed(call.arguments)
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
    """Yields the path, and what its braces and wildcards stand for."""
    if not path or len(path) > _LONGEST_PATH:
        return
    for alternative in _alternatives(path):
        resolved = _resolved(alternative, folder)
        yield resolved
        if _WILDCARD.search(alternative):
            yield from _wildcard_matches(resolved)


def _alternatives(word: str) -> list[str]:
    """Returns `a/c` and `b/c` for `{a,b}/c`."""
    words = [word]
    finished = []
    expansions = 0
    while words and expansions < _MOST_EXPANSIONS:
        current = words.pop(0)
        braces = _INNERMOST_BRACES.search(current)
        if braces is None:
            finished.append(current)
            continue
        expansions += 1
        for choice in braces[1].split(","):
            words.append(current[: braces.start()] + choice + current[braces.end() :])
    return list(dict.fromkeys(finished + words))[:_MOST_MATCHES]


def _wildcard_matches(pattern: str) -> Iterator[str]:
    """Yields what each part matches, from the first with a wildcard on."""
    first, *parts = PurePath(pattern).parts
    paths = [first]
    follows_wildcard = False
    for part in parts:
        if _WILDCARD.search(part):
            follows_wildcard = True
            paths = list(islice(_children_matching(part, paths), _MOST_MATCHES))
        else:
            paths = [os.path.join(path, part) for path in paths]
        if follows_wildcard:
            yield from paths


def _children_matching(part: str, folders: list[str]) -> Iterator[str]:
    for folder in folders:
        yield from glob.iglob(os.path.join(glob.escape(folder), part))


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
        words: list[str] = []
        for quoted_word in _WORD_OR_END.findall(command.replace("$(pwd)", "$PWD")):
            if quoted_word in _COMMAND_ENDS:
                self._note_loop_variables(words)
                words = []
                program = ""
                previous = ""
                continue
            word = self._expanded(_QUOTING.sub("", quoted_word))
            words.append(word)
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

    def _note_loop_variables(self, words: list[str]) -> None:
        """Gives a loop's variable all its values in braces, or a wildcard where they are not known."""
        while words and words[0] in _BEFORE_A_LOOP:
            words = words[1:]
        match words:
            case ["for", name, "in", *values]:
                self._variables[name] = _any_of(values)
            case ["read", *names] | ["IFS=", "read", *names]:
                self._variables.update(dict.fromkeys(names, "*"))

    def _enter(self, folder: str) -> None:
        current = self._folders[-1]
        for alternative in _alternatives(folder[:_LONGEST_PATH]):
            self._folders.append(os.path.normpath(_resolved(alternative, current)))
        while len(self._folders) > _MOST_FOLDERS:
            del self._folders[1]  # the one that the command started in stays

    def _expanded(self, word: str) -> str:
        if "$" not in word:
            return word
        values = {**self._variables, "PWD": self._folders[-1]}
        return _VARIABLE.sub(lambda match: values.get(match[1] or match[2], match[0]), word)


def _any_of(values: list[str]) -> str:
    """Returns one word that stands for each of the values."""
    joined = ",".join(" ".join(values).split())
    if not joined or "$" in joined or len(joined) > _LONGEST_PATH // 2:
        return "*"
    if "," not in joined:
        return joined
    return "{" + joined + "}"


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
