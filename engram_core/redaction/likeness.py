"""Grades how much a word looks like a password by itself, whatever stands around it."""

from enum import IntEnum

from engram_core.redaction.public_names import is_known_name
from engram_core.redaction.regexes import compiled, matches
from engram_core.redaction.values import (
    has_a_hash,
    is_literal,
    is_path,
    is_scrambled,
    looks_generated,
)
from engram_core.redaction.vocabulary import TERM_WITH_A_DIGIT, describes, is_ordinary, words_of


class Likeness(IntEnum):
    NONE = 0  # prose, code, a path, a number, a version or a hash
    POSSIBLE = 1  # as much like a name: backup-db-02, Angular17
    LIKELY = 2  # words with digits: marmot58, Blue-heron-7
    STRONG = 3  # generated, or with a symbol: Zq8vLm2xT9wK, marmot#58
    UNMISTAKABLE = 4  # with capitals, small letters, a digit and a symbol: Blue!heron7


_SOMETHING_ELSE = (
    r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?::.*)?"  # an email address
    r"|[a-z][\w.-]*@(?:v?\d{1,2}(?:\.[\dx]+)*|[\d.]{7,}|[a-z][a-z\d-]*)"  # node@18, root@db1
    r"|.*(?:://|->|=>|::|&&|\$[{(]|\{\{|\(\)|\\[dwsnt]|\]\(|\(\?|\.\*).*"  # a URL, code or a pattern
    r"|[^\W\d][\w.]*[(\[<{][^)\]>}]*(?:[)\]>}]\W*|[)\]>}]\.\w.*)?"  # a call, an index or a type
    r"|[-/\\~^<>%].*|[@#&*!.:]+[\w./-]+|#?\$[\w./-]+(?<!\d\d)"  # an option, a path, a mention or a variable
    r"|\W?\d{1,4}(?:[.,]\d+)?(?:[-_+][^\W\d]+|[^\W\d]{1,2}|(?i:bit|byte|char|digit|day|min|sec|hour|[kmg]ib)s?)"
    r"(?:[-/][^\W\d]+)*"  # a measure: 3600s, 12-character
    r"|(?:\d+[a-zA-Z]{1,2}){2,3}|[vV]?\d+(?:[.:-]\d+)+\S*"  # a duration, a version or a date
    r"|[A-Z][A-Z\d]{0,9}[-#]\d+(?:-[\w-]+)?|(?i:issue|bug|pr|gh|line)s?\W?\d+|[a-z/-]+#\d{1,3}"  # a ticket
    r"|[A-Z]{1,5}\d{3,5}|[A-Z\d]+(?:_[A-Z\d]+)+|0x[\da-fA-F]+"  # an error's code, or a constant
    r"|[\w=(]+![A-Z]{1,2}\d{1,4}(?::.*)?|[\w.]+\$[A-Z][a-z][\w$.]*"  # Sheet1!A1, Map$Entry
    r"|(?i:[a-z_]*passw[a-z]+\d)|&\{.*"  # the field password2, or a struct as Go prints it
    r"|[\w.@-]+:\d+(?:/.*)?"  # a host and its port
    r"|[\w.-]*(?:/[\w.@*-]*){2,}|[a-z][\w.-]*/[a-z\d_.-]+"  # a path, a branch or an image
    r"|[\w-]+(?:\.[\w-]+)*\.(?:internal|local|example|localhost)"  # a host
    r"|[a-z]+\d?\.(?:Request|Response|Client|Auth)|[a-z]+\d?\.[A-Z][a-z]+(?:[A-Z][a-z]+)+"  # a module's class
    r"|(?:self|this|cls)\.\w+|\$[A-Za-z_]+[{\[].*|.*\.html#[a-z-]+"  # an attribute, an element or an anchor
    r"|(?:secretsmanager|ssm|kms|iam):[\w-]*:.*"  # a part of an ARN
    r"|.*[aA]-[zZ](?:[aA]-[zZ]|\\?-?0-9).*"  # a class of characters
    r"|[A-Za-z]+[?!]+[?!.]|[a-z]+!|[A-Za-z]+(?:[&+*][A-Z]{1,2}|\+\+|#)|(?i:ctrl|cmd|alt|shift)\+.*"  # prose
)
# A symbol that names seldom have, within the word or at its end.
_SYMBOL = r"[!@#$%^&*+?~]"
_ID_WITH_A_PREFIX = r"[A-Za-z]{1,5}[_-][A-Za-z\d]{12,}"  # cus_…, i-…
_COUNTED_UP = r"[a-f]+12345?\d*|12345?\d*[a-f]+"  # hex by chance: abc12345
_MODEL_OR_HOST = r"[A-Z\d]{6,12}|[a-z]{2,12}(?:-[a-z]{1,12}){0,3}-?0\d"  # RTL8821CE, gw-east01
_NAME_AND_VERSION = r"[A-Za-z]+[@#$]\d\d?"  # React@18
_BASE32 = r"[A-Z2-7]{16,}"
_WORD_AND_DIGITS = r"(?!user|line|port|node|python)[A-Za-z]+\d{3,}"  # test1234

_SHORTEST = 6
_LONGEST = 120
_SHORTEST_UNMISTAKABLE = 8
_FEWEST_WORDS_OF_A_LONG_NAME = 4


def likeness(word: str) -> Likeness:
    if not _SHORTEST <= len(word) <= _LONGEST or not any(map(str.isalpha, word)):
        return Likeness.NONE
    without_terms = compiled(TERM_WITH_A_DIGIT).sub("", word)
    has_a_digit = any(map(str.isdecimal, without_terms))
    has_a_symbol = compiled(_SYMBOL).search(without_terms) is not None
    if not has_a_digit and not has_a_symbol:
        return Likeness.NONE
    if matches(_SOMETHING_ELSE, word) or is_path(word) or not is_literal(word):
        return Likeness.NONE
    if has_a_hash(word):
        return Likeness.POSSIBLE if matches(_COUNTED_UP, word) else Likeness.NONE
    if matches(_MODEL_OR_HOST, word) or is_known_name(word):
        return Likeness.POSSIBLE

    if matches(_NAME_AND_VERSION, word):
        return Likeness.LIKELY
    if has_a_symbol:
        return _likeness_with_a_symbol(word, has_a_digit)
    if (looks_generated(word) or matches(_BASE32, word)) and not matches(_ID_WITH_A_PREFIX, word):
        return Likeness.STRONG
    if is_scrambled(word) or matches(_WORD_AND_DIGITS, word):
        return Likeness.LIKELY
    return _likeness_of_words_with_digits(without_terms)


def is_possible_password(word: str) -> bool:
    return likeness(word) >= Likeness.POSSIBLE


def is_likely_password(word: str) -> bool:
    return likeness(word) >= Likeness.LIKELY


def _likeness_with_a_symbol(word: str, has_a_digit: bool) -> Likeness:
    if not has_a_digit:
        if all(map(describes, words_of(word))):  # user+password, String!
            return Likeness.NONE
        is_exclamation = word.rstrip("!?").isalpha()
        return Likeness.POSSIBLE if is_exclamation else Likeness.LIKELY

    has_both_cases = word != word.lower() and word != word.upper()
    if has_both_cases and len(word) >= _SHORTEST_UNMISTAKABLE:
        return Likeness.UNMISTAKABLE
    return Likeness.STRONG


def _likeness_of_words_with_digits(word: str) -> Likeness:
    words = words_of(word)
    ordinary = sum(map(is_ordinary, words))
    if not ordinary:
        return Likeness.LIKELY
    if len(words) >= _FEWEST_WORDS_OF_A_LONG_NAME:
        return Likeness.NONE
    is_in_one_case = word.islower() or word.isupper()
    if ordinary == len(words):
        return Likeness.NONE if is_in_one_case and len(words) > 1 else Likeness.POSSIBLE
    return Likeness.POSSIBLE if is_in_one_case else Likeness.LIKELY
