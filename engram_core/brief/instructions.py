"""Tells what an agent's own instruction files say already, which a brief need not repeat. Hooks import this.

They are read when the brief is, as they change without Engram's knowledge. In doubt a thing is not said.
"""

from __future__ import annotations

import os

from engram_core import paths
from engram_core.agents import CLAUDE_CODE
from engram_core.text import gist

_LONGEST_READ = 100_000  # characters of all files together
_MOST_IMPORTS = 5
_STARTS_OF_A_BLOCK = ("-", "*", "+", "#", "|", ">", "`", *"0123456789")
_SENTENCE_ENDS = (". ", "! ", "? ")


class Instructions:
    def __init__(self, agent: str, root: str) -> None:
        self._text = _read_all(_files_of(agent, root))[:_LONGEST_READ].lower()
        self._sentences: list[str] | None = None

    def say(self, text: str) -> bool:
        """Returns whether each sentence of the text stands in one of theirs."""
        if not self._text:
            return False
        return all(self._have(gist.stems(sentence)) for sentence in _sentences_of(text))

    def _have(self, wanted: list[str]) -> bool:
        words = [stem for stem in wanted if stem != gist.NOT]
        if not words or not all(word in self._text for word in words):
            return False
        if self._sentences is None:
            self._sentences = _sentences_of(self._text)
        longest = max(words, key=len)
        return any(_states(gist.stems(said), wanted) for said in self._sentences if longest in said)


def _states(said: list[str], wanted: list[str]) -> bool:
    """The order and the negations must agree, as "uv, not pip" has the words of "pip, not uv"."""
    if said.count(gist.NOT) != wanted.count(gist.NOT):
        return False
    if len(said) > 2 * len(wanted) + 2:  # most of the sentence is about something else
        return False
    rest = iter(said)
    return all(stem in rest for stem in wanted)


def _sentences_of(markdown: str) -> list[str]:
    pieces = []
    for raw_line in markdown.splitlines():
        line = raw_line.strip()
        is_wrapped = bool(line) and not line.startswith(_STARTS_OF_A_BLOCK)
        pieces.append(f" {line}" if is_wrapped else f"\n{line}")
        if line.startswith("#"):
            pieces.append("\n")
    text = "".join(pieces)
    for end in _SENTENCE_ENDS:
        text = text.replace(end, "\n")
    return [sentence for sentence in text.split("\n") if sentence.strip()]


def _files_of(agent: str, root: str) -> list[str]:
    if agent == CLAUDE_CODE:
        own = [os.path.join(root, name) for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")]
        return [os.path.join(paths.claude_dir(), "CLAUDE.md"), *own]
    return [os.path.join(root, "GEMINI.md" if agent == "gemini" else "AGENTS.md")]


def _read_all(files: list[str]) -> str:
    """Includes the files that one names on a line of its own, as in `@AGENTS.md`."""
    texts = []
    for file in files:
        text = paths.read_text(file)
        texts.append(text)
        imports = [line[1:].strip() for line in text.splitlines() if line.startswith("@")]
        for name in imports[:_MOST_IMPORTS]:
            texts.append(paths.read_text(os.path.join(os.path.dirname(file), os.path.expanduser(name))))
    return "\n\n".join(text for text in texts if text)
