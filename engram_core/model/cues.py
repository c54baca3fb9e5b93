"""What a cue is, and when it comes up. Hooks import this.

`file:GLOB` names files, relative to the repository. `command:WORDS` is how a command starts. Anything else is
a phrase to look for in prompts.
"""

from engram_core.text import globs, shell

FILE = "file"
COMMAND = "command"
PHRASE = "phrase"

_MOST_GLOBS = 16  # that one cue's braces stand for
_LONGEST_READ = 6000  # characters of a prompt or a command
_LONGEST_PATH = 500
_MOST_PATHS = 40
_PUNCTUATION_TO_SPACES = dict.fromkeys(map(ord, "!\"$%&'()*,-./:;<=>?@[\\]^_`{|}~“”‘’—¿¡…"), " ")
_AROUND_A_PATH = "@\"'`()[]<>,;:!?*"
_ENDINGS = ("ing", "ed", "s", "e")
_SHORTEST_STEM = 3
_FIRST_UNSPACED = "\u0e00"  # scripts from Thai on may put no spaces between words
_SCRIPT_RUNNERS = ("sh", "bash", "zsh")


def parse(cue: str) -> tuple[str, str]:
    """Returns the cue's kind and what it looks for."""
    prefix, colon, rest = cue.partition(":")
    kind = prefix.strip().lower()
    if colon and kind == FILE:
        return FILE, rest.strip().replace("\\", "/").removeprefix("./")
    if colon and kind == COMMAND:
        return COMMAND, rest.strip()
    return PHRASE, cue.strip()


def stored_form(cue: str) -> str:
    """Returns "" for a cue that looks for nothing."""
    kind, subject = parse(cue)
    if kind == PHRASE or not subject:
        return subject
    return f"{kind}:{subject}"


class Moment:
    """What a prompt or a tool call brings up."""

    def __init__(self, prompt: str = "", command: str = "") -> None:
        self.paths: list[str] = []  # relative to the repository
        self.prose = " ".join(word for word in prompt[:_LONGEST_READ].split() if "://" not in word)
        self.words = _words_of(self.prose)
        self._padded_words = _padded(self.words)
        self.commands = _simple_commands(command[:_LONGEST_READ])

    def possible_paths(self) -> list[str]:
        """Returns the words of the prompt and the arguments of the commands that may name a file."""
        words = self.prose.split() + [word for command in self.commands for word in command]
        stripped = [word.strip(_AROUND_A_PATH).rstrip(".").partition(":")[0] for word in words]
        paths = [word for word in stripped if ("/" in word or "." in word) and len(word) <= _LONGEST_PATH]
        return list(dict.fromkeys(paths))[:_MOST_PATHS]

    def anchors(self) -> list[str]:
        """Returns the anchors of every phrase and command that can come up here."""
        programs = [_program_of(command) for command in self.commands]
        return ["", *dict.fromkeys(self.words + programs)]

    def brings_up(self, kind: str, subject: str) -> bool:
        if kind == FILE:
            return any(globs.matches(subject, path) for path in self.paths)
        if kind == COMMAND:
            return any(_starts_with(command, subject.split()) for command in self.commands)
        wanted = _words_of(subject)
        if not _are_spaced(wanted):
            return subject.casefold() in self.prose.casefold()
        return _padded(wanted) in self._padded_words


def triggers_of(cue: str) -> list[tuple[str, str, str]]:
    """Returns the kind, the subject and the anchor of each thing that the cue looks for.

    The anchor is a word by which it is looked up. For a file, it is a text that the path must hold.
    """
    kind, subject = parse(cue)
    if not subject:
        return []
    if kind == FILE:
        each_glob = globs.without_braces(subject, _MOST_GLOBS)
        return [(kind, glob, globs.longest_literal(glob)) for glob in each_glob]
    if kind == COMMAND:
        wanted = _without_runner(shell.words(subject.removesuffix("*"))) or subject.split()
        return [(kind, " ".join(wanted), _program_of(wanted))]
    words = _words_of(subject)
    anchor = max(words, key=len) if _are_spaced(words) else ""
    return [(kind, subject, anchor)]


def _padded(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _are_spaced(words: list[str]) -> bool:
    return bool(words) and max("".join(words)) < _FIRST_UNSPACED


def _words_of(text: str) -> list[str]:
    """Returns the words without their endings, so that "deploy" comes up in "deploying"."""
    return [_stem_of(word) for word in text.casefold().translate(_PUNCTUATION_TO_SPACES).split()]


def _stem_of(word: str) -> str:
    if not word.endswith(_ENDINGS):
        return word
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_STEM:
            word = word.removesuffix(ending)
    return word


def _simple_commands(script: str) -> list[list[str]]:
    """Returns the words of each command. A here-document's lines are text, and not commands."""
    before_document, _, rest = script.replace("\\\n", " ").partition("<<")
    runnable = before_document + rest.partition("\n")[0]
    # `pieces` leaves a semicolon alone inside quotes, as a shell does a line break.
    pieces = shell.pieces(runnable.replace("\n", ";"))
    commands = [_without_runner(shell.words(piece)) for _, piece in pieces]
    return [command for command in commands if command]


def _without_runner(words: list[str]) -> list[str]:
    """Returns what really runs in `bash deploy.sh`, `timeout 60 make` or `git -C web push`."""
    if len(words) > 1 and words[0] in _SCRIPT_RUNNERS and not words[1].startswith("-"):
        return words[1:]
    if len(words) > 2 and words[0] == "timeout":
        return words[2:]
    if words[:2] == ["git", "-C"]:
        return ["git", *words[3:]]
    return words


def _program_of(command: list[str]) -> str:
    return command[0].rpartition("/")[2]


def _starts_with(command: list[str], wanted: list[str]) -> bool:
    return _program_of(command) == _program_of(wanted) and command[1 : len(wanted)] == wanted[1:]
