"""Finds the words of an error line that stay the same when the error recurs.

Hooks import this, so it does without `re`.
"""

LONGEST_LINE = 1000  # characters that are read of one line of output
SHELLS = ("bash", "sh", "zsh", "dash", "(eval)")

_CALENDAR = "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec am pm utc gmt"
_VARYING_WORDS = frozenset((*_CALENDAR.split(), *SHELLS, "line", "redacted", "ms"))
_PUNCTUATION_TO_SPACES = str.maketrans(dict.fromkeys("'\"`‘’“”()[]{}<>,;=|*", " "))
# Any other port is likely to be a different one each time.
_SERVICE_PORTS = ("1433", "3306", "5432", "5672", "6379", "9092", "9200", "11211", "27017")

# Ports, HTTP statuses and module names look like what varies, so they are told by the word before them.
_BEFORE_A_PORT = ("econnrefused", "port", "tcp")
_BEFORE_A_STATUS = ("http", "status", "error", "code")
_BEFORE_A_MODULE = ("named", "module", "package", "attribute")

_LONGEST_FILE_SUFFIX = 4
_SHORTEST_HASH = 6
_SHORTEST_HASH_WITHOUT_DIGITS = 7  # "facade" is a word
_MOST_DIGITS_IN_A_NAME = 4


def stable_words(lowered_line: str, most: int = 1000) -> list[str]:
    """Returns the line's words without its paths, positions, ids and times."""
    spaced = lowered_line.removeprefix("e  ").translate(_PUNCTUATION_TO_SPACES)  # pytest puts an E first
    tokens = [token.strip(".:!?-") for token in spaced.split()]
    is_about_a_module = "module" in tokens or "package" in tokens

    words: list[str] = []
    previous = ""
    for token in tokens:
        if len(words) == most:
            break
        port = token.rpartition(":")[2]
        is_status = previous in _BEFORE_A_STATUS and len(token) == 3 and token[0] in "45"
        is_module = is_about_a_module and previous in _BEFORE_A_MODULE and _may_name_a_module(token)
        if previous in _BEFORE_A_PORT and port in _SERVICE_PORTS:
            words.append(port)
        elif is_status or is_module or _is_stable(token):
            words.append(token)
        previous = token
    return words


def _may_name_a_module(token: str) -> bool:
    if not token or token.isdecimal():
        return False
    return not token.startswith((".", "/", "~"))


def _is_stable(token: str) -> bool:
    if not token or token in _VARYING_WORDS:
        return False
    if "/" in token or "\\" in token or token.startswith("tmp"):
        return False
    without_position = token.partition(":")[0]
    stem, _, suffix = without_position.rpartition(".")
    if stem and len(suffix) <= _LONGEST_FILE_SUFFIX:
        return False  # a file's name

    if not token.isalpha() and any(map(str.isdigit, token)):
        return _is_name_with_number(token)
    is_hash = len(token) >= _SHORTEST_HASH_WITHOUT_DIGITS and not token.strip("abcdef")
    return not is_hash and any(map(str.isalpha, token))


def _is_name_with_number(token: str) -> bool:
    """Returns whether it is a name or a code such as psycopg2 or ts2345, rather than an id."""
    letters = token.rstrip("0123456789")
    digit_count = len(token) - len(letters)
    is_hash = len(token) >= _SHORTEST_HASH and not token.strip("0123456789abcdef")
    return letters.isalpha() and digit_count <= _MOST_DIGITS_IN_A_NAME and not is_hash
