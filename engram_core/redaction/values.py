"""Whether what stands in a secret's place is one, or a placeholder, code, a path or prose."""

import re
from functools import cache

_PLACEHOLDER = (
    r"\$[A-Z_][A-Z_\d]*|\$\d|\$\{\w+(?::\?.*|:?-)?\}?|\$\([\w<]+(?:[ )].*)?"
    r"|[$#]?\{\{(?:[ .].*|[\w.]*(?:\}\})?)"
    r"|[$#]?\{[a-z_A-Z.]*(?:[(\[].*)?\}|%[sdv]|%[A-Z_]+%|<[A-Za-z_ -]*>|<[a-z]+|[*•xX.…]+"
    r"|\W{0,3}|\W?\[redacted\](?:\W*|[;,&].*)"
    r"|(?i:\$[a-z_:]*(?:pass|pw|secret|token|key)[a-z_]*|your[_-][a-z_-]+|yes|no|!(?:vault|secret|ref|sub)"
    r"|true|false|null|none|nil|undefined|str|string|bytes|int|bool(?:ean)?|required|optional|password)"
)
_CODE = (
    r"(?:self|this|os|env|process|req|request|config|settings|args|form|params|props|z|var|models)[.\[].*"
    r"|(?:[a-z]+_[a-z_]+|get\w*|input|Optional|Option|Mapped)[(\[<].*|[A-Za-z_.:]+\((?:[\"'].*|\)(?:\..*)?)?"
    r"|[a-z]+[A-Z.][A-Za-z.]+\([A-Za-z_.]*|[a-z_]+\[(?:\d\]|[\"'].*)|await|new|SecretStr"
    r"|(?:[a-z_]{3,}\d{0,2}\.)+[a-z_][a-z_\d]{2,}\(.*|[a-z_]{3,}\)\.[a-z_]{3}.*"
    r"|[A-Z][a-z]+\[(?:str|bytes)\b.*"
    r"|[A-Z][a-z]\w+\.[A-Z]+_[A-Z_]+|[A-Za-z_.?]+\.(?i:[a-z_]*(?:password|token|secret|key|value|creds))"
)
_ARGUMENT_OR_PORTS = (
    r"[A-Za-z_]*(?i:pass(?:word)?|pwd?|token|secret|key)(?:[,)}][,;:)]?)|\d{2,5}:\d{2,5}|id=.*,src=.*"
)
_TECHNICAL = r"(?i)(?:argon|base|sha|md|pbkdf|utf|oauth|aes|rsa|[her]s|ed)-?\d[\w-]{0,9}|\d{4}-\d\d-\d\d.*"
_HASH = r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_FUNCTION_WORD = (
    r"an?|the|is|are|was|be|to|in|on|at|of|for|by|as|or|and|but|if|so|not|no|it|we|you|i|via|using|every|too"
    r"|still|always|never|only|also|just|then|that|this|your|their|what|when|where|from|with|must|being"
    r"|should|does|will|now|please|because|after|before|there|here|again|over|into|than|sorry"
)
# What follows "the password is" when it is not the password.
_PREDICATE = (
    r"(?i)\w+(?:ed|ing|ly|[ai]ble|ad[oa]|id[oa])|.{1,3}|wrong|(?:in)?(?:correct|valid)[oa]?|empty|blank"
    r"|weak|strong|short|long|plain(?:text)?|secret|same|fine|right|sent|shown|kept|read|reset|hidden|given"
    rf"|part|flag|option|{_FUNCTION_WORD}"
)
_PROGRAM = (
    r"psql|pg_\w+|mysql\w*|mongo\w*|redis-\w+|docker|podman|kubectl|helm|terraform|ansible\S*|np[mx]|pnpm"
    r"|yarn|node|bun|deno|python[\d.]*|pytest|uv|poetry|make|cargo|go|java|mvn|gradle|dotnet|bundle|rails"
    r"|rake|php|sudo|(?:ba|z|s)?sh|sshpass|curl|git|gh|aws|restic|borg|createdb|dropdb|claude"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def matches(pattern: str, value: str) -> bool:
    return compiled(pattern).fullmatch(value) is not None


def is_path(value: str) -> bool:
    return matches(
        r"(?:(?:~|\.{0,2})/|https?://|[A-Z]:\\)[\w./\\:@ -]*|[\w./\\-]+\.[a-z]{1,4}(?::\d+){0,2}\W?", value
    )


def is_no_placeholder(value: str) -> bool:
    return not (matches(_PLACEHOLDER, value) or matches(_PLACEHOLDER, value.rstrip(",;:).\\")))


def is_literal(value: str) -> bool:
    is_file = matches(r"(?:~|\.{0,2})/[\w.-]+/[\w./-]*", value) and _is_file(value)
    is_code = matches(_CODE, value.rstrip(",;:)}")) or matches(_ARGUMENT_OR_PORTS, value)
    return is_no_placeholder(value) and not (is_file or is_code)


def is_no_predicate(value: str) -> bool:
    word = value.strip(".,;:!?()*")
    is_ordinary = word.isalpha() and (word[1:].islower() or len(word) < 4) and matches(_PREDICATE, word)
    return is_literal(value) and not (is_ordinary or matches(_TECHNICAL, word) or is_path(value))


def is_no_word(value: str) -> bool:
    """A plain word or a name follows as often as a secret does: "the token: expired", `token = new_token`."""
    word = value.strip(".,;:?()[]{}<>&")
    is_words = matches(r"(?:(?:[A-Z]?[a-z]{2,14}+|[A-Z]{2,14}+(?![a-z])|v\d|[a-z](?=_))[_. -]{0,2})++", word)
    is_short = len(word) < (10 if word.replace(",", "").isdecimal() else 6)
    is_named = (is_words and not is_scrambled(word)) or matches(_TECHNICAL, word)
    return is_literal(value) and not (is_named or is_short or _is_file(word))


def _is_file(value: str) -> bool:
    """A path, and not base64 that starts with a slash."""
    return is_path(value) and ("." in value or not is_scrambled(value))


def has_digits(value: str) -> bool:
    return (
        is_no_word(value)
        and any(map(str.isdigit, value))
        and not matches(r"\w*[(\[].*[,\])]|[\d.:-]+", value)
    )


def is_chosen(value: str) -> bool:
    """A password as people make one up: a word or two, with a digit or a symbol."""
    word = value.rstrip(".,;:")
    has_symbol = (
        matches(r"[A-Za-z]+[!@#$%^&*]+[A-Za-z]*", word)
        and is_no_word(value)
        and not matches(r"[a-z]+!", word)
    )
    return (has_symbol or has_digits(value)) and not (matches(_HASH, word) and not word.isdecimal())


def looks_generated(value: str) -> bool:
    """For the weakest contexts: letters and digits that alternate as no name does."""
    changes = compiled(r"\d[A-Za-z]|[a-z][A-Z0-9]").findall(value)
    return (
        len(value) >= 10
        and len(changes) > 3
        and " " not in value
        and not _is_spelled(value)
        and is_no_word(value)
    )


def is_no_hash(value: str) -> bool:
    holds_a_hash = compiled(rf"\b(?:{_HASH})\b|-[\w.]+-[0-9a-f]{{13}}").search(value)
    return looks_generated(value) and not holds_a_hash


def is_scrambled(value: str) -> bool:
    """Both cases, and too few syllables for a name or a path."""
    return (
        len(value) >= 16
        and value.upper() != value != value.lower()
        and not _is_spelled(value, "|[0-9a-f]{6,}")
    )


def _is_spelled(value: str, or_else: str = "") -> bool:
    """Whether most of it is words, as in `TestFallsBackToV2`."""
    words = compiled(
        rf"[A-Z]?(?=[a-z]{{0,2}}[aeiouy]|(?<=[AEIOU]))[a-z]{{3,}}|[A-Z]{{5,}}|[_/-]{or_else}"
    ).findall(value)
    return sum(map(len, words)) >= 0.68 * len(value)


def is_passphrase(value: str) -> bool:
    words = value.split()
    is_sentence = any(matches(_FUNCTION_WORD, word) for word in words) or words[0].endswith("ed")
    return not is_sentence and is_literal(words[0])


def is_whole_value(value: str) -> bool:
    """Whether all these words are one value, and not code, or a variable and the command that it is for."""
    first, *rest = value.split() or [""]
    is_command = any(
        matches(r"--?[A-Za-z].*|[|&;>\\]+|[.~]?/.*|\w*=.*|\[redacted\]\W*", word) for word in rest
    )
    return bool(rest) and is_literal(first) and not (is_command or matches(_PROGRAM, rest[0]))
