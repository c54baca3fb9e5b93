"""Finds the paths that a command line names, and the folders that it searches."""

import os
import re
from collections.abc import Iterator

from engram_core.capture.reach.paths import (
    INSIDE_A_WORD,
    LONGEST_PATH,
    alternatives,
    has_slash,
    matches,
    resolved,
)
from engram_core.text.regexes import regex

# A shell's word, with its quotes and escapes, or else one of the characters that end a command.
_WORD_OR_END = regex(r"""(?:"[^"]*"|'[^']*'|\\.|[^\s;&|()<>`])+|[;&|()`\n]""", re.DOTALL)
_COMMAND_ENDS = frozenset(";&|()`\n")
_QUOTING = regex(r"""["']|\\(?=[ "'()&])""")
_VARIABLE = regex(r"\$\{(\w+)\}|\$(\w+)")
_ASSIGNMENT = regex(r"(\w+)=(.*)", re.DOTALL)
_ATTACHED_FLAG = regex(r"^-[A-Za-z](?=.)")  # as in `-C../client`

_CHANGES_FOLDER = ("cd", "pushd", "-C", "Set-Location")
_BEFORE_A_COMMAND = ("-c", "-lc", "eval", "-Command")
_BEFORE_A_LOOP = ("do", "then", "else", "while", "{")
_ONLY_PRINTS = ("echo", "printf")

_SEARCHES_FOLDERS = frozenset({"find", "fd", "fdfind", "rg", "ag", "ack"})
_SEARCHES_IF_TOLD = frozenset({"grep", "egrep", "fgrep"})
_RECURSIVE_FLAG = regex(r"-[A-Za-z]*[rR]|--(?:dereference-)?recursive")
# What keeps a search from printing the names of its files: an option, or a command that takes them over.
_NAMELESS_FLAG = regex(r"-(?:-?exec.*|ok|okdir|delete|-no-filename|[xXI]|[rRinoEFPwI]*h[a-zA-Z]*)")
_TAKES_NAMES = frozenset({"xargs", "parallel", "read", "cut", "awk", "sed"})
_SUBSTITUTED_SEARCH = regex(r"(?:[$<]\(|`)\s*(?:find|fd|fdfind|rg|ag|ack|[ef]?grep)\b")

_MOST_FOLDERS = 8  # that one command is followed into at a time
_DEEPEST_COMMAND = 3


class Shell:
    """Follows a command line's folders and variables.

    A `cd` may fail or be undone, so a relative path counts from each folder that the command has been in.
    """

    def __init__(self, cwd: str) -> None:
        self._folders = [cwd]
        self._variables = {"HOME": os.path.expanduser("~"), "CLAUDE_PROJECT_DIR": cwd}
        self._searched: set[str] = set()
        self._hides_names = False

    def paths_in(self, command: str, depth: int = 0) -> Iterator[str]:
        program = ""
        previous = ""
        words: list[str] = []
        self._hides_names |= bool(_SUBSTITUTED_SEARCH.search(command))
        for quoted_word in _WORD_OR_END.findall(command.replace("$(pwd)", "$PWD") + "\n"):
            if quoted_word in _COMMAND_ENDS:
                self._note_loop_variables(words)
                self._note_search(words)
                words = []
                program = ""
                previous = ""
                continue
            word = self._expanded(_QUOTING.sub("", quoted_word))
            words.append(word)
            if assignment := _ASSIGNMENT.fullmatch(word):
                self._variables[assignment[1]] = assignment[2][:LONGEST_PATH]

            is_argument = bool(program) and program not in _ONLY_PRINTS
            for path in _paths_in_word(word, self._expanded(quoted_word), is_argument or bool(assignment)):
                for folder in self._folders:
                    yield from matches(path, folder)
            holds_a_command = previous in _BEFORE_A_COMMAND or "$(" in word
            if holds_a_command and word != quoted_word and depth < _DEEPEST_COMMAND:
                yield from self.paths_in(quoted_word[1:-1], depth + 1)

            if previous in _CHANGES_FOLDER and word.startswith("-"):
                continue  # an option of `cd`, whose folder is still to come
            if previous in _CHANGES_FOLDER:
                self._enter(word)
            program = program or word
            previous = word

    def searched_unseen(self) -> set[str]:
        """Returns the folders that were searched, if the output need not say which files were found.

        Call it once `paths_in` has finished.
        """
        return self._searched if self._hides_names else set()

    def _note_search(self, words: list[str]) -> None:
        names = {os.path.basename(word) for word in words}
        if self._searched and names & _TAKES_NAMES:
            self._hides_names = True
        is_told_to = bool(names & _SEARCHES_IF_TOLD) and any(map(_RECURSIVE_FLAG.match, words))
        if not is_told_to and not names & _SEARCHES_FOLDERS:
            return
        self._hides_names |= any(map(_NAMELESS_FLAG.fullmatch, words))
        here = self._folders[-1]
        operands = [path for word in words for path in matches(word, here) if os.path.exists(path)]
        self._searched.update(operands or [here])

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
        for alternative in alternatives(folder[:LONGEST_PATH]):
            self._folders.append(os.path.normpath(resolved(alternative, current)))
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
    if not joined or "$" in joined or len(joined) > LONGEST_PATH // 2:
        return "*"
    if "," not in joined:
        return joined
    return "{" + joined + "}"


def _paths_in_word(word: str, quoted_word: str, may_be_a_name: bool) -> set[str]:
    """Returns what may be a path in a word. Inside a sentence, only what has a slash is taken for one."""
    is_sentence = len(word.split()) > 1
    paths = {word}
    for piece in INSIDE_A_WORD.split(quoted_word):
        if not is_sentence or has_slash(piece):
            paths.add(_ATTACHED_FLAG.sub("", piece))
    if may_be_a_name:
        return paths
    return {path for path in paths if has_slash(path)}
