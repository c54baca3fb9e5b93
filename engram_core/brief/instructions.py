"""Tells what an agent's own instruction files say already, which a brief need not repeat. Hooks import this.

They are read when the brief is, as they change without Engram's knowledge. In doubt a thing is not said:
it must stand as a sentence of its own, in a place where nothing can narrow or reverse it.
"""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents import CLAUDE_CODE

_LONGEST_READ = 100_000  # characters of all files together
_MOST_IMPORTS = 5
_STARTS_OF_A_BLOCK = ("- ", "* ", "+ ", "#", "|", ">", "@", *"0123456789")
_FENCES = ("```", "~~~")
_SENTENCE_ENDS = (". ", "! ")

_NOT = "not"
_NEGATIONS = frozenset(("no", "never", "avoid", "avoids", "don't", "doesn't", "over"))
_FILLER_LIST = "a always an do does i must please prefer prefers should the use user uses using we you"
_FILLERS = frozenset(_FILLER_LIST.split())
# A heading with any other word may say "never" or "only in legacy/".
_GENERAL_WORD_LIST = (
    "& about agent agents.md and claude claude.md code coding command commit convention critical dependencie"
    " development for gemini.md general git global guide guideline important instruction key management"
    " memory my note our overview package personal preference project repo repository rule setup standard"
    " style test testing this tool tooling workflow"
)
_GENERAL_WORDS = frozenset(_GENERAL_WORD_LIST.split())


class Instructions:
    def __init__(self, agent: str, root: str) -> None:
        self._files = [text.lower() for text in _read_all(_files_of(agent, root))]
        self._text = "\n".join(self._files)
        self._project_name = os.path.basename(root)
        self._sentences: list[str] | None = None

    def say(self, text: str) -> bool:
        """Returns whether each sentence of the text is one of theirs."""
        if not self._text:
            return False
        sentences = _sentences_of(" ".join(text.lower().split()))
        return all(self._have(_words_of(sentence)) for sentence in sentences)

    def _have(self, wanted: list[str]) -> bool:
        words = [word for word in wanted if word != _NOT]
        if not words or not all(word in self._text for word in words):
            return False
        if self._sentences is None:
            self._sentences = self._read_sentences()
        longest = max(words, key=len)
        return any(_words_of(said) == wanted for said in self._sentences if longest in said)

    def _read_sentences(self) -> list[str]:
        general_words = _GENERAL_WORDS.union(_words_of(self._project_name.lower()))
        sentences = []
        for text in self._files:
            for block in _unconditional(_blocks_of(text), general_words):
                sentences += _sentences_of(block)
        return sentences


def _words_of(sentence: str) -> list[str]:
    """Returns the words that carry its meaning, in order. Symbols count, as C++ is not C."""
    plain = sentence.replace("’", "'").replace("instead of", _NOT).replace("rather than", _NOT)
    words = []
    for written in plain.split():
        word = written.lstrip("*`\"'“(").rstrip("*`\"'”).,:;!")
        if word in _NEGATIONS:
            words.append(_NOT)
        elif word and word not in _FILLERS:
            is_inflected = word.isalpha() and len(word) > 3 and word != "https"
            words.append(word.removesuffix("s") if is_inflected else word)
    return words


def _sentences_of(block: str) -> list[str]:
    for end in _SENTENCE_ENDS:
        block = block.replace(end, "\n")
    return block.split("\n")


def _blocks_of(markdown: str) -> list[str]:
    """Returns each heading, list item and paragraph as one line, with its indent."""
    pieces = []
    is_in_block = False
    for raw_line in markdown.splitlines():
        line = raw_line.strip()
        is_wrapped = is_in_block and bool(line) and not line.startswith(_STARTS_OF_A_BLOCK)
        pieces.append(f" {line}" if is_wrapped else f"\n{raw_line.rstrip()}")
        is_in_block = bool(line) and not line.startswith(("#", "@"))
    return [block for block in "".join(pieces).split("\n") if block]


def _unconditional(blocks: list[str], general_words: frozenset[str]) -> list[str]:
    """Returns the items and paragraphs that depend on no heading, introduction or outer item."""
    found = []
    narrowed_at = 0  # the level of the outermost heading that is not general
    is_introduced = False
    follows_prose = False
    for block in blocks:
        marker, _, rest = block.partition(" ")
        if block.startswith("#"):
            if not narrowed_at or len(marker) <= narrowed_at:
                narrowed_at = 0 if general_words.issuperset(_words_of(rest)) else len(marker)
            is_introduced = False
            follows_prose = False
        elif narrowed_at or is_introduced or block.startswith((" ", "\t", "|", ">", "@")):
            continue
        elif marker in ("-", "*", "+") or marker.rstrip(".)").isdigit():
            is_introduced = follows_prose or rest.rstrip("*").endswith(":")
            if not is_introduced:
                found.append(rest)
        elif block.endswith(".") or not general_words.issuperset(_words_of(block)):
            follows_prose = True
            is_introduced = not block.endswith((".", "!"))
            if not block.endswith(":"):
                found.append(block)
    return found


def _files_of(agent: str, root: str) -> list[str]:
    if agent == CLAUDE_CODE:
        own = [os.path.join(root, name) for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")]
        return [os.path.join(paths.claude_dir(), "CLAUDE.md"), *own]
    if agent == "copilot":
        names = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
        return [os.path.join(root, name) for name in names]
    return [os.path.join(root, "GEMINI.md" if agent == "gemini" else "AGENTS.md")]


def _read_all(files: list[str]) -> list[str]:
    """Includes the files that one names on a line of its own, as in `@AGENTS.md`."""
    texts = []
    for file in files:
        text = _read_prose(file)
        texts.append(text)
        imports = [line[1:].strip() for line in text.splitlines() if line.startswith("@")]
        for name in imports[:_MOST_IMPORTS]:
            texts.append(_read_prose(os.path.join(os.path.dirname(file), os.path.expanduser(name))))

    kept = []
    room = _LONGEST_READ
    for text in filter(None, texts):
        kept.append(text[:room])
        room -= len(kept[-1])
    return kept


def _read_prose(file: str) -> str:
    """Leaves out comments and fenced code."""
    before, *commented = paths.read_text(file).removeprefix("\ufeff").split("<!--")
    text = before + "".join(piece.partition("-->")[2] for piece in commented)
    for fence in _FENCES:
        text = "\n".join(text.split(fence)[::2])
    return text
