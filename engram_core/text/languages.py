"""Tells English text from other text, and lists the words whose forms SQLite's English stemmer would miss.

`search --json` imports this, so it does without `re`.
"""

from __future__ import annotations

from engram_core.text import terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

# Function words of English that no other language here has.
_ENGLISH_LIST = (
    "the and with that this from are were you not why how what when where which who does did should would"
    " could have been they it its our their there into than then"
)
# Function words of German, Dutch, the Nordic languages, French, Spanish, Portuguese, Italian, Polish, Czech,
# Russian and Arabic, as terms. None is a likely word of an English question about code.
_OTHER_LIST = (
    "der die das den dem ein eine einen einem einer und ist sind nicht fur von zu zum zur auf aus bei wir"
    " wird werden wurde haben warum wie wann wenn dass auch nach im"
    " het een van niet zijn voor naar wordt worden waarom hoe"
    " och og att ikke inte det som pa til fran skal"
    " le les des une du est sont pas pour dans avec sur nous qui ont aux pourquoi"
    " el la las los del una que por para con como cuando donde se en de"
    " nao uma dos da em foi sao il gli di che della delle nel sono perche"
    " nie jest sie dla oraz przez dlaczego jak na je jsou"
    " и в во не на что с со как по из у за от для это мы почему когда где"
    " في من على الى إلى عن ما لماذا كيف متى هذا هذه"
)
_ENGLISH_WORDS = frozenset(_ENGLISH_LIST.split())
_OTHER_WORDS = frozenset(_OTHER_LIST.split())

_ENGLISH_PER_OTHER = 4  # English has a stray "die" or "en"
_SHORTEST_WORD = 3
_LONGEST_WORD = 40


def is_english(text_terms: Collection[str]) -> bool:
    """Returns whether the function words show it. A few words with none of them could be any language."""
    english = len(_ENGLISH_WORDS.intersection(text_terms))
    other = len(_OTHER_WORDS.intersection(text_terms))
    return english > _ENGLISH_PER_OTHER * other


def is_function_word(term: str) -> bool:
    return term in terms.STOP_WORDS or term in _OTHER_WORDS


def has_other_function_words(text_terms: Collection[str]) -> bool:
    return not _OTHER_WORDS.isdisjoint(text_terms)


def without_function_words(query_terms: list[str]) -> list[str]:
    """Drops those of other languages than English. A lone one may be a name, and stays."""
    telling = [term for term in query_terms if term not in _OTHER_WORDS]
    if telling and len(query_terms) - len(telling) > 1:
        return telling
    return query_terms


def foreign_words(text: str, in_english: bool) -> list[str]:
    """Returns the words that may not be English, each once, in lower case and with their accents."""
    if in_english and text.isascii():
        return []
    words = []
    for word in dict.fromkeys(terms.spelled_words(text)):
        if _SHORTEST_WORD <= len(word) <= _LONGEST_WORD and not (in_english and word.isascii()):
            words.append(word)
    return words


def is_arabic(word: str) -> bool:
    return "\u0600" <= word[0] <= "\u06ff"
