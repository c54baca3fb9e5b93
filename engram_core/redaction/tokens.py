"""Finds keys and tokens that can be told by their form alone, wherever they stand."""

import re

from engram_core.redaction.issuers import TOKENS_BY_ISSUER
from engram_core.redaction.regexes import Span, compiled, line_before, matches
from engram_core.redaction.values import is_made_of_words, is_scrambled

# No letter or digit stands before a token, unless it ends an escape, as in `\nghp_…` or `%3Dghp_…`.
_TOKEN_START = r"(?<![A-Za-z0-9](?<!\\[nrt])(?<!%[0-9A-F]{2}))"
_KNOWN_TOKEN = rf"(?a){_TOKEN_START}(?:{'|'.join(TOKENS_BY_ISSUER.values())})"
_BLANKED_TOKEN = r"[\w-]{2,14}?[xX_-]{12,}|(?i:[a-z\d_-]{2,14}your[a-z_-]+)"  # ghp_xxxxxxxxxxxx
# A word that is long enough to be a key of an unknown issuer.
_LONG_WORD = (
    r"(?a)(?<![\w/\\.+~-])"  # it is not the end of a path
    r"(?:[\w+/]{40}|[\w+/]{42,86}==?|[\w-]{32,200})"  # base64 of 40 characters, with padding, or for URLs
    r"(?![\w/\\+=-]|\.\w)"  # nor is it the start of a path or of a file's name
)
_SHORTEST_LONG_WORD = 32
# A line that ends in the label of a value that is random but no secret: "sha256:", "request_id=".
_HASH_OR_ID_LABEL = (
    r"(?i).*(?:sha-?\d{1,3}|md5|h1|base64|integrity|checksum|digest|hash|etag|nonce|[\W_]id)\W{1,4}\Z"
)
_REACH_FOR_A_LABEL = 16  # characters
# The start of a hash, a public key, an address, a C++ symbol or an API's id; or a word without any digit.
_PUBLIC_WORD = (
    r"sha\d|AAAA|Qm|0x|pk_|_Z|[a-z_]*(?:toolu|msg|req|call|resp|run|file|chatcmpl|session|thread)[_-]|\D*\Z"
)

# Words that hold no token are remembered, within these bounds: identifiers recur in every session.
_plain_words: set[str] = set()
_MOST_PLAIN_WORDS = 20_000
_LONGEST_PLAIN_WORD = 200


def _outline_table(punctuation: str) -> bytes:
    """Returns a table that turns letters, digits and this punctuation into x, and the rest into spaces."""
    table = bytearray(b" " * 256)
    for code in range(128):
        if chr(code).isalnum() or chr(code) in punctuation:
            table[code] = ord("x")
    return bytes(table)


# A word is all that may belong to one token. A run is a part of it without dots, slashes and the like.
_WORD_OUTLINE = _outline_table("_-+~./=:%")
_RUN_OUTLINE = _outline_table("_-+~")
_LONG_RUN = b"x" * 14  # every token has one, and few paths do


def find_tokens(text: str) -> list[Span]:
    """Returns where the tokens are.

    Only a word with a long run can hold a token. Those words are found in outlines of the text, with x for
    each character of a word or a run, which is much quicker than a regular expression.
    """
    encoded = text.encode("ascii", "replace")  # one byte a character, so that positions agree
    runs = encoded.translate(_RUN_OUTLINE)
    run_start = runs.find(_LONG_RUN)
    if run_start < 0:
        return []

    words = encoded.translate(_WORD_OUTLINE) + b" "
    spans: list[Span] = []
    end = 0
    while run_start >= 0:
        start = words.rfind(b" ", end, run_start) + 1
        end = words.index(b" ", run_start)
        word = text[max(start - 1, 0) : end]  # with the character before it, on which the patterns depend
        if word not in _plain_words:
            tokens = list(compiled(_KNOWN_TOKEN).finditer(text, start, end))
            long_words = []
            if end - start >= _SHORTEST_LONG_WORD:
                long_words = list(compiled(_LONG_WORD).finditer(text, start, end))

            if tokens or long_words:
                spans += [token.span() for token in tokens if not matches(_BLANKED_TOKEN, token[0])]
                spans += [long_word.span() for long_word in long_words if _is_random_key(long_word)]
            elif len(word) <= _LONGEST_PLAIN_WORD and len(_plain_words) < _MOST_PLAIN_WORDS:
                _plain_words.add(word)
        run_start = runs.find(_LONG_RUN, end)
    return spans


def _is_random_key(word: re.Match[str]) -> bool:
    """Returns whether a word with no known prefix is too random to be anything but a key."""
    if not is_scrambled(word[0]) or is_made_of_words(word[0]) or compiled(_PUBLIC_WORD).match(word[0]):
        return False
    label = line_before(word.string, word.start(), _REACH_FOR_A_LABEL)
    return not matches(_HASH_OR_ID_LABEL, label)
