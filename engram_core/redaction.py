"""Removes secrets and `<private>` text. All text passes here before it is stored or sent."""

import re
from collections.abc import Sequence

from engram_core.errors import EngramError
from engram_core.secret_rules import RULES, Rule, is_path

MASK = "[redacted]"

_PRIVATE_TAG = re.compile(r"<[ \t]{0,4}(/?)[ \t]{0,4}private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")


def compile_patterns(patterns: Sequence[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise EngramError(
            f"redact_patterns holds an invalid regular expression ({error}); correct it"
        ) from None


class Redactor:
    """Also masks a bare echo of a secret that it has met before, so use one for a whole session."""

    _MOST_REMEMBERED = 100

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = compile_patterns(patterns)
        self._met: set[str] = set()

    @property
    def secrets_met(self) -> int:
        return len(self._met)

    def __call__(self, text: str) -> str:
        text = self._drop_private(_TERMINAL_CODE.sub("", text))
        for pattern in self._patterns:
            text = pattern.sub(lambda match: MASK if match[0] else "", text)
        lowered = text.lower()
        for rule in RULES:
            if not rule.cues or any(cue in lowered for cue in rule.cues):
                text = self._apply(rule, text)
        for secret in sorted(self._met, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text

    def _apply(self, rule: Rule, text: str) -> str:
        def mask(match: re.Match[str]) -> str:
            start, end = match.span(match.lastgroup or 0)
            if not rule.is_secret(text[start:end]):
                return match[0]
            self._remember(text[start:end])
            return text[match.start() : start] + MASK + text[end : match.end()]

        return rule.pattern.sub(mask, text)

    def _drop_private(self, text: str) -> str:
        """Tags nest, and an unclosed one hides the rest."""
        kept, depth, position = [], 0, 0
        for tag in _PRIVATE_TAG.finditer(text):
            if depth:
                self._remember(text[position : tag.start()])
            else:
                kept.append(text[position : tag.start()])
            depth = max(depth - 1, 0) if tag[1] else depth + 1
            position = tag.end()
        return "".join(kept) + ("" if depth else text[position:])

    def _remember(self, secret: str) -> None:
        # Not an ordinary word or a path: `password=postgres` must not mask every "postgres".
        secret = secret.strip(" \n.,;:")
        is_word = secret.isalpha() and secret.islower() and len(secret) < 14
        distinctive = 8 <= len(secret) <= 200 and not (is_word or is_path(secret) or MASK in secret)
        if distinctive and len(self._met) < self._MOST_REMEMBERED:
            self._met.add(secret)
