"""Removes secrets and `<private>` text. All text passes here before it is stored or sent."""

import re
from collections.abc import Sequence

from engram_core.errors import EngramError
from engram_core.redaction.scan import find_secrets
from engram_core.redaction.values import compiled, is_path

MASK = "[redacted]"

_PRIVATE_TAG = r"(?i)<[ \t]{0,4}(/?)[ \t]{0,4}private(?:\s[^<>]{0,200})?>"
_TERMINAL_CODE = r"[\x00-\x08\x0e-\x1f\x7f](?:(?<=\x1b)\[[0-9;?]{0,40}[A-Za-z])?"
_MOST_PASSES = 4
_LONGEST_CLEAN = 300  # of the texts that are remembered as needing no change
_END = 60_000  # characters; no request holds more
_CUT = 3000  # a secret that is cut through is not recognised, so this much goes on each side of a cut


def compile_patterns(patterns: Sequence[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except (re.error, OverflowError, RecursionError) as error:
        raise EngramError(
            f"redact_patterns holds an invalid regular expression ({error}); correct it"
        ) from None


class Redactor:
    """Also masks a bare echo of a secret that it has met before, so use one for a whole session."""

    _MOST_REMEMBERED = 500
    _MOST_CLEAN = 5000

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = compile_patterns(patterns)
        self._met: set[str] = set()
        # A session names the same paths, commands and identifiers again and again.
        self._clean: set[str] = set()
        self._plain_words: set[str] = set()

    @property
    def secrets_met(self) -> int:
        return len(self._met)

    def __call__(self, text: str) -> str:
        if not text.isprintable():
            text = compiled(_TERMINAL_CODE).sub("", text)
        if "<" in text:
            text = self._drop_private(text)
        for pattern in self._patterns:
            text = pattern.sub(lambda match: MASK if match[0] else "", text)
        # A mask can bring a name and its value within a rule's reach.
        for _ in range(_MOST_PASSES):
            masked = self._mask(text)
            if masked == text:
                break
            text = masked
        return text

    def ends(self, text: str) -> str:
        """For a text of any size, of which only an excerpt is kept. The middle of a huge one is not read."""
        if len(text) <= _LONGEST_CLEAN and text in self._clean:
            return text
        if len(text) <= 2 * _END:
            redacted = self(text)
            if len(text) <= _LONGEST_CLEAN and redacted == text and len(self._clean) < self._MOST_CLEAN:
                self._clean.add(text)
            return redacted
        is_inside = "-----" in text or compiled(_PRIVATE_TAG).search(text)  # the end may be in what they open
        start, end = self(text[:_END]), "" if is_inside else self(text[-_END:])
        return f"{start[:-_CUT] or start[:100]} […] {end[_CUT:]}"

    def _mask(self, text: str) -> str:
        spans = find_secrets(text, self._plain_words)
        for start, end in spans:
            self._remember(text[start:end])
        for secret in self._met:
            start = text.find(secret)
            while start >= 0:
                spans.append((start, start + len(secret)))
                start = text.find(secret, start + len(secret))
        if not spans:
            return text
        kept: list[str] = []
        position = 0
        for start, end in sorted(spans):
            if start > position or not kept:
                kept += text[position:start], MASK
            position = max(position, end)
        return "".join(kept) + text[position:]

    def _drop_private(self, text: str) -> str:
        """Tags nest, and an unclosed one hides the rest."""
        kept, depth, position = [], 0, 0
        for tag in compiled(_PRIVATE_TAG).finditer(text):
            if depth:
                self._remember(text[position : tag.start()], is_private=True)
            else:
                kept.append(text[position : tag.start()])
            depth = max(depth - 1, 0) if tag[1] else depth + 1
            position = tag.end()
        if depth:
            self._remember(text[position:], is_private=True)
        return "".join(kept) + ("" if depth else text[position:])

    def _remember(self, secret: str, is_private: bool = False) -> None:
        secret = secret.strip(" \n.,;:")
        shortest = 5 if is_private else 8 if secret.isalpha() or secret.isdecimal() else 6
        if not shortest <= len(secret) <= 200 or len(self._met) >= self._MOST_REMEMBERED:
            return
        # Not an ordinary word or a path: `password=postgres` must not mask every "postgres".
        is_word = secret.isalpha() and secret[1:].islower() and len(secret) < 14
        overlaps_a_mask = MASK[1:-1] in secret or secret in MASK
        if (
            secret not in self._met
            and not overlaps_a_mask
            and (is_private or not (is_word or is_path(secret)))
        ):
            self._met.add(secret)
            self._clean.clear()  # any of them may echo it
