"""Judges whether what stands in a secret's place is one, or a placeholder, code, a path or prose.

Each rule names one of these functions. The less its context proves, the stricter the function that it names.
"""

import re

from engram_core.redaction.public_names import is_no_credential, is_standard
from engram_core.redaction.references import is_reference
from engram_core.redaction.regexes import compiled, matches
from engram_core.redaction.vocabulary import (
    FUNCTION_WORDS,
    TERM_WITH_A_DIGIT,
    describes,
    is_ordinary,
    words_of,
)

_PLACEHOLDER = (
    r"\$[A-Z_][A-Z_\d]*|\$\d"  # $DB_PASSWORD, $1
    r"|\$\{\w+(?::\?.*|:?-|:|(?:[.:][a-z_A-Z.-]+)(?=\}))?\}?"  # ${password}, ${password:?unset}
    r"|\$\([\w<]+(?:[ )].*)?"  # $(cat file)
    r"|[$#]?\{\{(?:[ .].*|[\w.]*(?:\}\})?)"  # {{ password }}, ${{ secrets.DB }}
    r"|[$#]?\{[a-z_A-Z.]*(?:[(\[].*)?\}|#\{[a-z_]+"  # {password}, #{user.password}
    r"|%[sdv]|%[A-Z_]+%"  # %s, %PASSWORD%
    r"|<[A-Za-z_ -]*>|<[a-z]+"  # <your password>, or its first word
    r"|<[\w .:/|-]+>|<%.*|\{%.*|\[[A-Za-z_ ]+\]|\([a-z ]+\)|__[A-Z_]+__|@[a-z_.]+@"  # <api-key-1>, [hidden]
    r"|[\w-]{0,16}(?:\.\.\.|…|\*{3,}|x{5,}|X{5,})\w{0,4}"  # sk-..., ghp_xxxxx
    r"|[*•●xX.…]+|[xX]{3,}(?:-[xX]{3,})+|\W{0,3}"  # ****, xxxx, or only punctuation
    r"|\W?\[redacted\](?:\W*|[;,&].*)"  # what is masked already
    r"|(?i:\$[a-z_:]*(?:pass|pw|secret|token|key)[a-z_]*"  # $db_pass, $env:token
    r"|(?:[a-z]+[_-]){0,2}your[a-z_ -]+|[a-z_-]+[_-]here"  # your-api-key, token_goes_here
    r"|(?:replace|insert|enter)[_-][a-z_-]+|redacted|yes|no"
    r"|!(?:vault|secret|ref|sub)"  # a YAML tag
    r"|true|false|null|none|nil|undefined|str|string|bytes|int|bool(?:ean)?|required|optional"
    r"|pass(?:word)?)"
)
_CODE = (
    # os.environ["KEY"]
    r"(?:self|this|os|env|process|req|request|config|settings|args|form|params|props|z|var|models)[.\[].*"
    r"|(?:[a-z]+_[a-z_]+|get\w*|input|Optional|Option|Mapped)[(\[<].*"  # read_secret(name), Option<String>
    r"|[A-Za-z_.:]+\((?:[\"'].*|\)(?:\..*)?)?"  # prompt("Password"), load().strip()
    r"|[a-z]+[A-Z.][A-Za-z.]+\([A-Za-z_.]*"  # readSecret(name
    r"|[a-z_]+\[(?:\d\]|[\"'].*)"  # keys[0], row["key"]
    r"|\(?(?:[a-z_][a-z_\d]{1,60}\.){2,}[a-z]+_[a-z_]+"  # data.db.secret_string
    r"|\[[ui]8|\([a-z]{2,}"  # [u8; 32], (leave blank)
    r"|&?(?:[a-z]{2,}\.)?[A-Za-z][a-z]{2}[A-Za-z]*+\{[A-Za-z]*"  # &http.BasicAuth{Username
    r"|await|new|SecretStr|/\^[(\[\\].*|\$[a-z_]{3,}(?:->|\[['\"]).*|\$_[A-Z]+\[.*"  # a pattern, $form->get
    r"|[A-Za-z][a-z]{2}[A-Za-z]*+(?:::[A-Za-z_]{3,})+(?:[(<].*)?"  # env::var("KEY")
    r"|(?:[a-z_]{3,}\d{0,2}\.)+[a-z_][a-z_\d]{2,}\(.*"  # secrets.token_hex(32)
    r"|i18n\.\w+\(.*|(?:required|nullable|sometimes)\|[a-z].*"  # a translation, or rules of validation
    r"|[a-z_]{3,}\)\.[a-z_]{3}.*"  # password).first()
    r"|[A-Z][a-z]+\[(?:str|bytes)\b.*"  # Required[str]
    r"|[A-Z][a-z]\w+\.[A-Z]+_[A-Z_]+"  # Config.DB_PASSWORD
    r"|[A-Za-z_.?]+\.(?i:[a-z_]*(?:password|token|secret|key|value|creds))"  # user?.password
    r"|!(?:[a-z]{4,}\.[a-z]{2}|(?:is|has|show)[A-Z])[A-Za-z]+"  # !state.isShown
    r"|[@:][a-z_]*(?:password|token|secret)"  # a Ruby attribute, or a parameter of a query
    r"|(?:len|str|int|cls|cast|\w*(?:en|de)code)\([A-Za-z_*]{2}.*"  # b64encode(pair)
    r"|[a-z_.]{4,}\[(?:-\d|\d{0,2}:\d{0,2}|\d\]\[\d)\]?"  # parts[-1], raw[:32]
    r"|re\.[a-z]+\(.*|(?:Get|Read|New|ConvertTo)-[A-Z][a-z]+(?:[A-Z][a-z]+)*"  # re.compile(, Read-Host
    r"|_?[a-z]{4,}\d?[(\[](?:[a-z_]{3,}(?:[.,(\[\])].*)?|\[\].*|\$\d|[\"'].*|True|False)"  # unquote(raw)
    r"|(?:[a-z]+\.)?[A-Z][a-z]{3,}\[(?:\[.*|(?:str|bytes|int|bool)\b.*|(?:[A-Z][a-z]{2,})*\]?)"  # Final[int]
    r"|_(?:[a-z]{2,}_?){1,6}+\(.*|_?(?:[A-Z][a-z]+)+(?:Buffer|Types?|Mgr|T)"  # _split(user), ReadableBuffer
    r"|(?:[a-z][a-z_\d]+\.)?(?!My|Super)_?[A-Z][A-Za-z\d]{1,30}"  # a module and a class of keys
    r"(?:Private|Public)Key(?:Types)?(?:[.(].*)?"
    r"|(?:[a-z][a-z_]{2,}\d{0,2}\.)+(?:[a-z]{2,}(?:_[a-z]{2,})+|[A-Z]{2,}(?:_[A-Z]{2,})+)"  # url.auth_part
    r"|[\[(]?['\"]?(?:[a-z_]{2,}\.){2,}(?:[A-Z]+[a-z]*+\d{0,3}+)++(?<=[a-z]{2})['\"\]]*"  # ['a.b.Hasher']
)
_ARGUMENT_OR_DOCKER_OPTION = (
    r"[A-Za-z_]*(?i:pass(?:word)?|pwd?|token|secret|key)(?:[,)}][,;:)]?)"  # db_password),
    r"|\d{2,5}:\d{2,5}"  # the ports of `-p 27017:27017`
    r"|id=.*,src=.*"  # the file of `--secret id=npm,src=.npmrc`
)
_DATE_OR_VERSION = r"\d{4}-\d\d-\d\d.*|[~^>=<v]{0,2}\d{1,3}\.\d{1,3}\.[\dx]{1,3}"
# A short or a full commit id, a SHA-256 or a UUID.
_HASH = r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
# Such a hash anywhere, or a generated name that ends in 13 hex digits.
_HASH_WITHIN = rf"\b(?:{_HASH})\b|-[\w.]+-[0-9a-f]{{13}}"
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
# A call, an index, a version, a time or an amount: retry(3), keys[0], 1.2.3, 10:30, 60*60, 10_000.
_CALL_OR_NUMBERS = r"\w*[(\[].*[,\])]|[\d.:*-]+|\d{1,3}(?:_\d{3})+,?"
# A digit before a letter, or a small letter before a capital or a digit.
_CHANGE_OF_CLASS = r"\d[A-Za-z]|[a-z][A-Z0-9]"
# Three or more small letters with an early vowel, a word in capitals, or a separator.
_READABLE_PART = r"[A-Z]?(?=[a-z]{0,2}[aeiouy]|(?<=[AEIOU]))[a-z]{3,}|[A-Z]{5,}|[_/-]"
_READABLE_PART_OR_HEX = _READABLE_PART + "|[0-9a-f]{6,}"

_PRONOUNCEABLE_WORD = r"(?:[A-Z]|(?<![A-Za-z]))(?=[a-z]{0,2}[aeiouy]|(?<=[AEIOU]))[a-z]{2,}"
# Four or more parts between separators, each of a few words, acronyms or numbers.
_SHORT_PART = r"(?>[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+)"
_SHORT_PARTS = rf"(?:{_SHORT_PART}{{1,3}}[_-]){{3,}}{_SHORT_PART}{{1,7}}"
_RARE_LETTER = r"[jqzJQZ]"
_WORDS_OF_PROSE = r"(?:[^\W\d_][^\W\d_A-Z]*|[A-Z]+)(?:[-/][A-Za-z][a-z]*)*"
# A small number, perhaps with a unit: 41, 8-64, 12-digit.
_MEASURE = r"[<>~]?\d{1,3}(?:\+|(?:\.\d+)?%|[-–/]\d{1,3}|\.\d+m?s?|-[a-z-]+|m?s|[kmhd]|chars?|bits?)?"
_CAPITALISED_SENTENCE = r"[^\W\d_a-z][^\W\dA-Z]+,? .*"
_ABOUT_A_SECRET = r"(?i).*\b(?:password|mot de passe|token|api key|characters|required|invalid)\b.*"
# Passwords that people do make of ordinary words: secret, dev_password, mySecretKey.
_ORDINARY_PASSWORD = (
    r"secret|test|redis|ubuntu|debian|user|dev|example|vault|staging"
    r"|(?:(?:my|super|top|dev|test|local|prod|staging)[_A-Z]|secretP)[A-Za-z_]*"
)
_EXPRESSION = r"[&*(]?([A-Za-z_][A-Za-z_.?]{2,})!?[(\[<][^!@#%^]*"
_VARIABLE = r"(?!my|super)[a-z]+(?:[A-Z][a-z]+)*(?:Password|Pwd|Token|Secret|Key|Value|Input|Hash|Field)"

_STARTS_OF_PASSPHRASES = ("the", "i", "correct")

_DESCRIBING_SHARE = 0.4  # of the words of a remark
_FIRST_EAST_ASIAN_LETTER = "\u3040"
_SHORTEST_PASSWORD = 4
_LONGEST_CHANCE_WORD = 2
_FEWEST_WORDS_OF_A_NAME = 3
_SHARE_OF_WORDS = 0.55  # of a long name's characters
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
    return not any(matches(_PLACEHOLDER, form) or is_reference(form) for form in {value, without_punctuation})


def is_literal(value: str) -> bool:
    """Accepts anything but a placeholder, a file that holds the secret, or code that computes it."""
    if matches(_PATH_WITH_A_FOLDER, value) and _is_file(value):
        return False
    if matches(_CODE, value.rstrip(",;:)}")) or matches(_ARGUMENT_OR_DOCKER_OPTION, value):
        return False
    if matches(_MEASURE, value.strip(".,;()}")):  # pass=41
        return False
    name = value.strip(".,;:!?()[]{}&*")
    if _is_ordinary_name(name) or matches(_VARIABLE, name) or _is_ordinary_expression(value):
        return False
    return is_no_placeholder(value) and not is_standard(name)


def is_no_description(value: str) -> bool:
    """Accepts a literal, unless it only describes the secret: "hashed", "case-sensitive", "256-bit"."""
    word = value.strip(".,;:!?()*")
    if len(word) < _SHORTEST_PASSWORD or matches(_MEASURE, word):
        return False
    if matches(_WORDS_OF_PROSE, word):
        parts = re.split("[-/]", word)
        describing = sum(map(describes, parts))
        if 2 * describing >= len(parts):
            return False
    return is_literal(value) and not _is_technical_term(word) and not is_path(value)


def is_quoted_secret(value: str) -> bool:
    """Accepts a value in quotes, unless it is a placeholder, a message or the name of a field."""
    return is_no_placeholder(value) and not _is_message(value) and not _is_ordinary_name(value)


def is_prose(value: str) -> bool:
    """Returns whether it is several words that read as a remark, unlike "my dog has fleas"."""
    words = [word.strip(".,;:!?()") for word in value.lower().split()]
    if len(words) < 2:
        return False
    if is_ordinary(words[0]) and words[0] not in _STARTS_OF_PASSPHRASES:
        return True
    describing = [word for word in words if describes(word) or matches(_MEASURE, word)]
    return len(describing) >= _DESCRIBING_SHARE * len(words)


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
    if _is_technical_term(word) or is_no_credential(word):
        return False
    return is_literal(value) and not _is_file(word)


def is_no_word_and_has_digits(value: str) -> bool:
    """Accepts a value such as `hunter22`, but no call, version or time."""
    return is_no_word(value) and any(map(str.isdigit, value)) and not matches(_CALL_OR_NUMBERS, value)


def is_name_with_a_number(value: str) -> bool:
    """Returns whether it is in small letters, has a separator, and names a key or a part of a program."""
    if not matches(r"[a-z]++(?:[_./-][a-z]*+\d{0,4}+)++", value):
        return False
    return any(map(is_ordinary, words_of(value)))


def looks_generated(value: str) -> bool:
    """Accepts only letters and digits that alternate as no name does. It suits the weakest contexts."""
    if len(value) < _SHORTEST_GENERATED or " " in value:
        return False
    changes = compiled(_CHANGE_OF_CLASS).findall(value)
    if len(changes) < _FEWEST_CHANGES_OF_CLASS:
        return False
    return not _is_mostly(_READABLE_PART, value) and is_no_word(value)


def looks_generated_and_is_no_hash(value: str) -> bool:
    return looks_generated(value) and not has_a_hash(value)


def has_a_hash(value: str) -> bool:
    return compiled(_HASH_WITHIN).search(value) is not None


def is_passphrase(value: str) -> bool:
    """Accepts several words, unless they read as a sentence."""
    words = value.split()
    if words[0].endswith("ed") or is_prose(value) or not FUNCTION_WORDS.isdisjoint(words):
        return False
    return not matches(_CODE, words[0]) and is_no_placeholder(words[0])


def is_one_value_with_spaces(value: str) -> bool:
    """Accepts several words, unless they are code, or a variable's value and the command that it is for."""
    words = value.split()
    if len(words) < 2 or is_prose(value) or matches(_CODE, words[0]):
        return False
    first, *rest = words
    if any(matches(_WORD_OF_A_COMMAND, word) for word in rest):
        return False
    starts_as_a_value = first.isalpha() or is_literal(first)
    return starts_as_a_value and not matches(_PROGRAM, rest[0])


def is_scrambled(value: str) -> bool:
    """Returns whether it is long, has both cases, and has too few syllables for a name or a path."""
    if len(value) < _SHORTEST_SCRAMBLED:
        return False
    has_both_cases = value != value.upper() and value != value.lower()
    return has_both_cases and not _is_mostly(_READABLE_PART_OR_HEX, value)


def is_made_of_words(value: str) -> bool:
    """Returns whether it is a long name, even one with acronyms and numbers: `WithoutUIKit-WithARM64e`."""
    words = compiled(_PRONOUNCEABLE_WORD).findall(value)
    if len(words) < _FEWEST_WORDS_OF_A_NAME:
        return False
    has_only_terms = not any(map(str.isdigit, compiled(TERM_WITH_A_DIGIT).sub("", value)))
    if has_only_terms or matches(_SHORT_PARTS, value):
        return True
    if len(compiled(_RARE_LETTER).findall(value)) > 1:
        return False
    return sum(map(len, words)) >= _SHARE_OF_WORDS * len(value)


def _is_technical_term(value: str) -> bool:
    """Returns whether it is a date, a range of versions, or words around a term such as sha-256."""
    if matches(_DATE_OR_VERSION, value):
        return True
    rest, terms = compiled(TERM_WITH_A_DIGIT).subn("", value)
    return terms > 0 and matches(r"(?:[-_/]|[a-z]{2,12}+(?![a-z])|[A-Z]{2,8}+(?![A-Za-z]))*+", rest)


def _is_ordinary_name(value: str) -> bool:
    """Returns whether it is a name made only of ordinary words: `userInput`, `NEW_PASSWORD`, `String`."""
    if matches(_ORDINARY_PASSWORD, value):
        return False
    if is_ordinary(value) or _is_unspaced_prose(value):
        return True
    if not matches(r"[A-Za-z_.]+", value):
        return False
    return all(map(is_ordinary, words_of(value)))


def _is_unspaced_prose(value: str) -> bool:
    """Returns whether it is Chinese, Japanese or Korean, in which passwords are not typed."""
    letters = [character for character in value if character.isalpha()]
    return bool(letters) and min(letters) >= _FIRST_EAST_ASIAN_LETTER


def _is_ordinary_expression(value: str) -> bool:
    """Returns whether it calls or indexes something with an ordinary word in its name: `hash(pw)`."""
    expression = compiled(_EXPRESSION).fullmatch(value)
    if not expression:
        return False
    return any(is_ordinary(word) for word in words_of(expression[1]) if len(word) > _LONGEST_CHANCE_WORD)


def _is_message(value: str) -> bool:
    """Returns whether it is a label or a sentence for people, such as "Enter your password"."""
    if not is_prose(value):
        return False
    if all(map(describes, value.split())):
        return True
    return matches(_CAPITALISED_SENTENCE, value) or matches(_ABOUT_A_SECRET, value)


def _is_file(value: str) -> bool:
    """Returns whether it is a path, and not base64 that starts with a slash."""
    return is_path(value) and ("." in value or not is_scrambled(value))


def _is_mostly(readable_part: str, value: str) -> bool:
    """Returns whether such parts make up most of the value, as words do in `TestFallsBackToV2`."""
    parts = compiled(readable_part).findall(value)
    return sum(map(len, parts)) >= _READABLE_SHARE * len(value)
