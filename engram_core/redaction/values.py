"""Judges whether what stands in a secret's place is one, or a placeholder, code, a path or prose.

Each rule names one of these functions. The less its context proves, the stricter the function that it names.
"""

from engram_core.redaction.regexes import compiled, matches

_PLACEHOLDER = (
    r"\$[A-Z_][A-Z_\d]*|\$\d"  # $DB_PASSWORD, $1
    r"|\$\{\w+(?::\?.*|:?-)?\}?"  # ${password}, ${password:?unset}
    r"|\$\([\w<]+(?:[ )].*)?"  # $(cat file)
    r"|[$#]?\{\{(?:[ .].*|[\w.]*(?:\}\})?)"  # {{ password }}, ${{ secrets.DB }}
    r"|[$#]?\{[a-z_A-Z.]*(?:[(\[].*)?\}"  # {password}, #{user.password}
    r"|%[sdv]|%[A-Z_]+%"  # %s, %PASSWORD%
    r"|<[A-Za-z_ -]*>|<[a-z]+"  # <your password>, or its first word
    r"|[*•xX.…]+|\W{0,3}"  # ****, xxxx, or only punctuation
    r"|\W?\[redacted\](?:\W*|[;,&].*)"  # what is masked already
    r"|(?i:\$[a-z_:]*(?:pass|pw|secret|token|key)[a-z_]*"  # $db_pass, $env:token
    r"|your[_-][a-z_-]+|yes|no"  # your-api-key
    r"|!(?:vault|secret|ref|sub)"  # a YAML tag
    r"|true|false|null|none|nil|undefined|str|string|bytes|int|bool(?:ean)?|required|optional|password)"
)
_CODE = (
    # os.environ["KEY"]
    r"(?:self|this|os|env|process|req|request|config|settings|args|form|params|props|z|var|models)[.\[].*"
    r"|(?:[a-z]+_[a-z_]+|get\w*|input|Optional|Option|Mapped)[(\[<].*"  # read_secret(name), Option<String>
    r"|[A-Za-z_.:]+\((?:[\"'].*|\)(?:\..*)?)?"  # prompt("Password"), load().strip()
    r"|[a-z]+[A-Z.][A-Za-z.]+\([A-Za-z_.]*"  # readSecret(name
    r"|[a-z_]+\[(?:\d\]|[\"'].*)"  # keys[0], row["key"]
    r"|await|new|SecretStr"
    r"|(?:[a-z_]{3,}\d{0,2}\.)+[a-z_][a-z_\d]{2,}\(.*"  # secrets.token_hex(32)
    r"|[a-z_]{3,}\)\.[a-z_]{3}.*"  # password).first()
    r"|[A-Z][a-z]+\[(?:str|bytes)\b.*"  # Required[str]
    r"|[A-Z][a-z]\w+\.[A-Z]+_[A-Z_]+"  # Config.DB_PASSWORD
    r"|[A-Za-z_.?]+\.(?i:[a-z_]*(?:password|token|secret|key|value|creds))"  # user?.password
)
_ARGUMENT_OR_DOCKER_OPTION = (
    r"[A-Za-z_]*(?i:pass(?:word)?|pwd?|token|secret|key)(?:[,)}][,;:)]?)"  # db_password),
    r"|\d{2,5}:\d{2,5}"  # the ports of `-p 27017:27017`
    r"|id=.*,src=.*"  # the file of `--secret id=npm,src=.npmrc`
)
# An algorithm, an encoding or a date: argon2id, sha-256, utf8, 2026-03-01.
_TECHNICAL_TERM = (
    r"(?i)(?:argon|base|sha|md|pbkdf|utf|oauth|aes|rsa|[her]s|ed)-?\d[\w-]{0,9}|\d{4}-\d\d-\d\d.*"
)
# A short or a full commit id, a SHA-256 or a UUID.
_HASH = r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
# Such a hash anywhere, or a generated name that ends in 13 hex digits.
_HASH_WITHIN = rf"\b(?:{_HASH})\b|-[\w.]+-[0-9a-f]{{13}}"
_FUNCTION_WORD = (
    r"an?|the|is|are|was|be|to|in|on|at|of|for|by|as|or|and|but|if|so|not|no|it|we|you|i|via|using|every|too"
    r"|still|always|never|only|also|just|then|that|this|your|their|what|when|where|from|with|must|being"
    r"|should|does|will|now|please|because|after|before|there|here|again|over|into|than|sorry"
)
# What follows "the password is" when it is not the password: hashed, missing, wrong, cifrada.
_DESCRIPTION = (
    r"(?i)\w+(?:ed|ing|ly|[ai]ble|ad[oa]|id[oa])|.{1,3}|wrong|(?:in)?(?:correct|valid)[oa]?|empty|blank"
    r"|weak|strong|short|long|plain(?:text)?|secret|same|fine|right|sent|shown|kept|read|reset|hidden|given"
    rf"|part|flag|option|{_FUNCTION_WORD}"
)
# Programs that are often given a secret in a variable, as in `PGPASSWORD=x psql`.
_PROGRAM = (
    r"psql|pg_\w+|mysql\w*|mongo\w*|redis-\w+|docker|podman|kubectl|helm|terraform|ansible\S*|np[mx]|pnpm"
    r"|yarn|node|bun|deno|python[\d.]*|pytest|uv|poetry|make|cargo|go|java|mvn|gradle|dotnet|bundle|rails"
    r"|rake|php|sudo|(?:ba|z|s)?sh|sshpass|curl|git|gh|aws|restic|borg|createdb|dropdb|claude"
)
# An option, an operator, a path, an assignment or a mask.
_WORD_OF_A_COMMAND = r"--?[A-Za-z].*|[|&;>\\]+|[.~]?/.*|\w*=.*|\[redacted\]\W*"
_PATH = (
    r"(?:(?:~|\.{0,2})/|https?://|[A-Z]:\\)[\w./\\:@ -]*"  # told by its start: ~/keys, https://host, C:\keys
    r"|[\w./\\-]+\.[a-z]{1,4}(?::\d+){0,2}\W?"  # or by its suffix: src/auth.py:41
)
# A path with at least two parts: /run/secrets, ~/.ssh/id_ed25519.
_PATH_WITH_A_FOLDER = r"(?:~|\.{0,2})/[\w.-]+/[\w./-]*"
# One word or several: expired, new_token, NextToken, API_KEY, refresh-v2.
_WORDS_OR_NAME = r"(?:(?:[A-Z]?[a-z]{2,14}+|[A-Z]{2,14}+(?![a-z])|v\d|[a-z](?=_))[_. -]{0,2})++"
# A call, an index, a version or a time: retry(3), keys[0], 1.2.3, 10:30.
_CALL_OR_NUMBERS = r"\w*[(\[].*[,\])]|[\d.:-]+"
_WORDS_WITH_A_SYMBOL = r"[A-Za-z]+[!@#$%^&*]+[A-Za-z]*"  # Winter!, pass@word
_EXCLAMATION = r"[a-z]+!"  # again!
# A digit before a letter, or a small letter before a capital or a digit.
_CHANGE_OF_CLASS = r"\d[A-Za-z]|[a-z][A-Z0-9]"
# Three or more small letters with an early vowel, a word in capitals, or a separator.
_READABLE_PART = r"[A-Z]?(?=[a-z]{0,2}[aeiouy]|(?<=[AEIOU]))[a-z]{3,}|[A-Z]{5,}|[_/-]"
_READABLE_PART_OR_HEX = _READABLE_PART + "|[0-9a-f]{6,}"

_SHORTEST_SECRET = 6
_SHORTEST_SECRET_NUMBER = 10
_SHORTEST_GENERATED = 10
_FEWEST_CHANGES_OF_CLASS = 4
_SHORTEST_SCRAMBLED = 16
_READABLE_SHARE = 0.68  # of a name's characters


def is_path(value: str) -> bool:
    return matches(_PATH, value)


def is_no_placeholder(value: str) -> bool:
    """Accepts anything but a stand-in for a secret, such as `$TOKEN`, `<password>` or `****`."""
    without_punctuation = value.rstrip(",;:).\\")
    return not matches(_PLACEHOLDER, value) and not matches(_PLACEHOLDER, without_punctuation)


def is_literal(value: str) -> bool:
    """Accepts anything but a placeholder, a file that holds the secret, or code that computes it."""
    if matches(_PATH_WITH_A_FOLDER, value) and _is_file(value):
        return False
    if matches(_CODE, value.rstrip(",;:)}")) or matches(_ARGUMENT_OR_DOCKER_OPTION, value):
        return False
    return is_no_placeholder(value)


def is_no_description(value: str) -> bool:
    """Accepts a literal, unless it only describes the secret, as in "the password is hashed"."""
    word = value.strip(".,;:!?()*")
    is_written_as_a_word = word.isalpha() and (word[1:].islower() or len(word) < 4)
    if is_written_as_a_word and matches(_DESCRIPTION, word):
        return False
    return is_literal(value) and not matches(_TECHNICAL_TERM, word) and not is_path(value)


def is_no_word(value: str) -> bool:
    """Accepts a literal, unless it is short, a plain word or a name.

    After some names, those are as common as a secret: "the token: expired", `token = new_token`.
    """
    word = value.strip(".,;:?()[]{}<>&")
    is_number = word.replace(",", "").isdecimal()
    shortest = _SHORTEST_SECRET_NUMBER if is_number else _SHORTEST_SECRET
    if len(word) < shortest:
        return False
    if matches(_WORDS_OR_NAME, word) and not is_scrambled(word):
        return False
    return is_literal(value) and not matches(_TECHNICAL_TERM, word) and not _is_file(word)


def is_no_word_and_has_digits(value: str) -> bool:
    """Accepts a value such as `hunter22`, but no call, version or time."""
    return is_no_word(value) and any(map(str.isdigit, value)) and not matches(_CALL_OR_NUMBERS, value)


def looks_like_a_password(value: str) -> bool:
    """Accepts a password as people make one up: a word or two, with a digit or a symbol."""
    word = value.rstrip(".,;:")
    has_a_symbol = matches(_WORDS_WITH_A_SYMBOL, word) and not matches(_EXCLAMATION, word)
    looks_made_up = (has_a_symbol and is_no_word(value)) or is_no_word_and_has_digits(value)
    if not looks_made_up:
        return False
    return word.isdecimal() or not matches(_HASH, word)


def looks_generated(value: str) -> bool:
    """Accepts only letters and digits that alternate as no name does. It suits the weakest contexts."""
    if len(value) < _SHORTEST_GENERATED or " " in value:
        return False
    changes = compiled(_CHANGE_OF_CLASS).findall(value)
    if len(changes) < _FEWEST_CHANGES_OF_CLASS:
        return False
    return not _is_mostly(_READABLE_PART, value) and is_no_word(value)


def looks_generated_and_is_no_hash(value: str) -> bool:
    return looks_generated(value) and not compiled(_HASH_WITHIN).search(value)


def is_passphrase(value: str) -> bool:
    """Accepts several words, unless they read as a sentence."""
    words = value.split()
    if words[0].endswith("ed") or any(matches(_FUNCTION_WORD, word) for word in words):
        return False
    return is_literal(words[0])


def is_one_value_with_spaces(value: str) -> bool:
    """Accepts several words, unless they are code, or a variable's value and the command that it is for."""
    words = value.split()
    if len(words) < 2:
        return False
    first, *rest = words
    if any(matches(_WORD_OF_A_COMMAND, word) for word in rest):
        return False
    return is_literal(first) and not matches(_PROGRAM, rest[0])


def is_scrambled(value: str) -> bool:
    """Returns whether it is long, has both cases, and has too few syllables for a name or a path."""
    if len(value) < _SHORTEST_SCRAMBLED:
        return False
    has_both_cases = value != value.upper() and value != value.lower()
    return has_both_cases and not _is_mostly(_READABLE_PART_OR_HEX, value)


def _is_file(value: str) -> bool:
    """Returns whether it is a path, and not base64 that starts with a slash."""
    return is_path(value) and ("." in value or not is_scrambled(value))


def _is_mostly(readable_part: str, value: str) -> bool:
    """Returns whether such parts make up most of the value, as words do in `TestFallsBackToV2`."""
    parts = compiled(readable_part).findall(value)
    return sum(map(len, parts)) >= _READABLE_SHARE * len(value)
