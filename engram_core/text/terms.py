"""Splits text into the terms that it is indexed and searched by. Hooks import this, so it does without `re`.

SQLite only stems the terms. Everything else happens here, so that a document and a query are treated alike.
"""

_STOP_WORD_LIST = (
    "a about after again all also am an and any are aren as at be because been before being both but by can"
    " could couldn d did didn do does doesn doing don during each for from had hadn has hasn have haven"
    " having he her here hers him his how i if in into is isn it its just ll m may me might mine more most my"
    " no nor not of on once only or other our ours out over re s same she should shouldn so some such t than"
    " that the their theirs them then there these they this those through to too until up us ve very was wasn"
    " we were weren what when where which while who whom whose why will with would wouldn you your yours"
    " al como con cual cuando de del donde el en es esta este la las lo los para por que se su un una y"
)
STOP_WORDS = frozenset(_STOP_WORD_LIST.split())

# The stemmer only takes endings off, and "what broke" should find "breaks".
_IRREGULAR_FORMS = (
    "became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build"
    " came:come caught:catch children:child chose:choose chosen:choose drawn:draw drew:draw drove:drive"
    " fell:fall felt:feel forgot:forget forgotten:forget found:find froze:freeze frozen:freeze gave:give"
    " given:give gone:go got:get grew:grow held:hold hid:hide hidden:hide hung:hang indices:index kept:keep"
    " knew:know known:know led:lead lost:lose made:make meant:mean met:meet overwritten:overwrite"
    " overwrote:overwrite paid:pay ran:run rebuilt:rebuild rewritten:rewrite rewrote:rewrite said:say saw:see"
    " seen:see sent:send shown:show sold:sell spent:spend spoke:speak stuck:stick taken:take taught:teach"
    " thought:think threw:throw thrown:throw told:tell took:take understood:understand went:go"
    " written:write wrote:write"
)
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR_FORMS.split())

_LONGEST_TERM = 64  # more is data, not a word
_LONGEST_DOTTED = 200
_SHORTEST_NAME_BEFORE_A_NUMBER = 3  # s3 and v2 stay whole
_LANGUAGES_WITH_SYMBOLS = {"c++": "cplusplus", "c#": "csharp", "f#": "fsharp"}
# Unicode does not count the stroke of these letters as an accent.
_STROKED_TO_PLAIN = str.maketrans("øØłŁđĐı", "oOlLdDi")
_ASCII_PUNCTUATION_TO_SPACES = {
    code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) in "_-.")
}
_DIGITS = "0123456789"
_JOINERS_TO_SPACES = str.maketrans("_-.", "   ")
# The first and last character of scripts that put no spaces between words.
_UNSPACED_SCRIPTS = (
    ("\u0e00", "\u0eff"),  # Thai and Lao
    ("\u1000", "\u109f"),  # Burmese
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3005", "\u3007"),  # ideographic marks
    ("\u3040", "\u9fff"),  # Japanese and Chinese
    ("\uac00", "\ud7af"),  # Korean, which has no space between a word and its particles
    ("\uf900", "\ufaff"),  # variant ideographs
    ("\U00020000", "\U0003ffff"),  # rare ideographs
)
_FIRST_UNSPACED = "\u0e00"
_FIRST_ACCENT = "\u0300"
_LAST_ACCENT = "\u036f"
# A combining mark before this is part of a word, as Hindi's vowels are. Later ones mostly adorn symbols.
_FIRST_SYMBOL = "\u2000"


def of_text(text: str) -> list[str]:
    """Returns the terms under which a document is indexed, with their repeats."""
    return _terms(text, with_single_characters=True)


def of_query(text: str) -> list[str]:
    """Returns the terms to search for: each once, and without stop words unless there is nothing else."""
    distinct = list(dict.fromkeys(_terms(text, with_single_characters=False)))
    meaningful = [term for term in distinct if term not in STOP_WORDS]
    return meaningful or distinct


def is_version(term: str) -> bool:
    return "." in term and term.replace(".", "").isdecimal()


def folded(word: str) -> str:
    """Returns the term for a word of letters alone."""
    return (word if word.isascii() else _simplified(word)).casefold()


def folded_in_place(text: str) -> str:
    """Returns the text without case and accents, with each character where it was."""
    if text.isascii():
        return text.lower()
    return text.translate({ord(char): folded(char)[:1] or " " for char in set(text)})


def spelled_words(text: str) -> list[str]:
    """Returns the words of letters alone, in lower case and with their accents, of scripts with spaces."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
        signs = [char for char in set(text) if unicodedata.category(char)[0] in "PSZC" or _is_unspaced(char)]
        text = text.translate(dict.fromkeys(map(ord, signs), " "))
    words = text.lower().translate(_ASCII_PUNCTUATION_TO_SPACES).translate(_JOINERS_TO_SPACES).split()
    return [word for word in words if word.isalpha() or not (word.isascii() or _has_digit(word))]


def _has_digit(word: str) -> bool:
    return any(char.isdigit() for char in word)


def _terms(text: str, with_single_characters: bool) -> list[str]:
    terms: list[str] = []
    for with_dots in _words(text):
        word = with_dots.strip(".")
        if not word:
            continue
        is_ordinary = word.isalpha() and word.isascii() and (word.islower() or word.istitle())
        if is_ordinary:
            terms.append(word.lower())
        elif "." in word and len(word) <= _LONGEST_DOTTED:
            terms += _terms_of_dotted(word)
        elif "." in word:
            terms += _terms(word.replace(".", " "), with_single_characters)
        elif _is_unspaced(word[0]):
            terms += _terms_of_unspaced(word, with_single_characters)
        else:
            terms += _terms_of_identifier(word)

    if "+" in text or "#" in text:
        lowered = text.lower()
        for spelling, name in _LANGUAGES_WITH_SYMBOLS.items():
            # Its letter must be a term of its own, so that "abc++" is not C++.
            if spelling in lowered and spelling[0] in terms:
                terms.append(name)
    return [_BASE_FORMS.get(term, term) for term in terms if len(term) <= _LONGEST_TERM]


def _words(text: str) -> list[str]:
    """Splits at white space and at any punctuation but "_", "-" and a single "."."""
    if not text.isascii():
        chunks = [chunk if chunk.isascii() else _simplified(chunk) for chunk in text.split()]
        text = " ".join(chunks)
    return text.replace("..", " ").translate(_ASCII_PUNCTUATION_TO_SPACES).split()


def _simplified(text: str) -> str:
    """Drops accents and non-ASCII punctuation, and puts a space where an unspaced script starts or ends."""
    import unicodedata  # ASCII text, the usual case, is spared the import

    decomposed = unicodedata.normalize("NFKD", text)
    unaccented = "".join(char for char in decomposed if not _FIRST_ACCENT <= char <= _LAST_ACCENT)
    plain = unicodedata.normalize("NFC", unaccented).translate(_STROKED_TO_PLAIN)

    kept = []
    was_unspaced = False
    for char in plain:
        if char.isascii():
            is_unspaced = False
        elif char.isdecimal():  # Arabic's ٢ is 2
            char = str(int(char))
            is_unspaced = False
        elif char.isalnum() or (char < _FIRST_SYMBOL and unicodedata.category(char).startswith("M")):
            is_unspaced = _is_unspaced(char)
        else:
            char = " "
            is_unspaced = False
        if is_unspaced != was_unspaced:
            kept.append(" ")
        kept.append(char)
        was_unspaced = is_unspaced
    return "".join(kept)


def _is_unspaced(char: str) -> bool:
    return char >= _FIRST_UNSPACED and any(first <= char <= last for first, last in _UNSPACED_SCRIPTS)


def _terms_of_unspaced(run: str, with_single_characters: bool) -> list[str]:
    """Returns each pair of neighbouring characters, as nothing shows where the words end.

    A document is also indexed by its single characters, so that a query of one character finds it.
    """
    terms = [run[position : position + 2] for position in range(len(run) - 1)]
    if with_single_characters or len(run) == 1:
        terms.extend(run)
    return terms


def _terms_of_dotted(word: str) -> list[str]:
    """Returns a name such as settings.local.json whole and in its parts, and a version only whole."""
    terms = []
    rest = word
    start, end = _first_version_in(rest)
    while end:
        before = rest[:start]
        if before[-1:] in ("v", "V") and not before[-2:-1].isalnum():
            before = before[:-1]
        terms += [*_terms_of_name(before), rest[start:end]]
        rest = rest[end:]
        start, end = _first_version_in(rest)
    return terms + _terms_of_name(rest)


def _first_version_in(word: str) -> tuple[int, int]:
    """Returns where the first numbers with dots between them start and end, or 0 and 0."""
    dot = word.find(".", 1)
    while dot > 0 and not (word[dot - 1] in _DIGITS and word[dot + 1 : dot + 2].isdecimal()):
        dot = word.find(".", dot + 1)
    if dot < 0:
        return 0, 0
    end = dot + 1
    while end < len(word) and (word[end].isdecimal() or word[end] == "."):
        end += 1
    return len(word[:dot].rstrip(_DIGITS)), len(word[:end].rstrip("."))


def _terms_of_name(name: str) -> list[str]:
    pieces = [parts for piece in name.split(".") if (parts := _terms_of_identifier(piece))]
    terms = [term for parts in pieces for term in parts]
    joined_pieces = [parts[-1] for parts in pieces]
    if len(pieces) > 1 and any(len(piece) > 1 for piece in joined_pieces):  # "e.g." is no name
        terms.append(".".join(joined_pieces))
    return terms


def _terms_of_identifier(word: str) -> list[str]:
    """Returns the word's parts, and the parts joined.

    By the joined form, parse_order finds parseOrder, and PostgreSQL finds postgresql.
    """
    parts: list[str] = []
    for piece in word.replace("_", "-").split("-"):
        if piece:
            parts += _camel_case_parts(piece)
    if len(parts) > 1:
        parts.append("".join(parts))
    return [part.casefold() for part in parts]


def _camel_case_parts(piece: str) -> list[str]:
    """Returns parse, HTTP, Header and 2 for parseHTTPHeader2. A hash stays whole."""
    name = piece.rstrip(_DIGITS)
    number = piece[len(name) :]
    if len(piece) > _LONGEST_TERM or not name.isalpha() or (piece.islower() and not number):
        return [piece]

    parts = []
    start = 0
    for position in range(1, len(name)):
        if not name[position].isupper():
            continue
        rest = name[position + 1 :]
        # The H of HTTPHeader starts a word, but the L of URLs does not.
        follows_an_acronym = position - start > 1 and rest[:1].islower() and rest != "s"
        if name[position - 1].islower() or follows_an_acronym:
            parts.append(name[start:position])
            start = position

    last_part = name[start:]
    if number and len(last_part) >= _SHORTEST_NAME_BEFORE_A_NUMBER:
        return [*parts, last_part, number]
    return [*parts, last_part + number]
