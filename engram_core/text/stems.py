"""The stems of words in other languages than English, by Snowball. Nobody is asked which language it is."""

from functools import lru_cache

import snowballstemmer

from engram_core.text import languages, terms

_IN_LATIN_SCRIPT = (
    "german", "french", "spanish", "portuguese", "italian", "dutch", "swedish", "danish", "norwegian",
    "finnish", "polish", "czech", "romanian", "hungarian",
)  # fmt: skip
_ARABIC_PARTICLES = ("وال", "فال", "بال", "كال", "ولل", "لل", "ال")  # the article, and what is joined to it
_SHORTEST_ARABIC_WORD = 3
# The feminine plural and dual, and the feminine before a pronoun. Snowball leaves part of each.
_ARABIC_FEMININE_ENDINGS = (
    "ات", "اتي", "اتك", "اته", "اتها", "اتهم", "اتنا", "تان", "تين", "تي", "تها", "تهم", "تنا",
)  # fmt: skip
_ARABIC_FEMININE = "ة"
_ARABIC_FOR = "ل"


def languages_of(word: str) -> tuple[str, ...]:
    """Returns those that are written in the word's script."""
    if languages.is_arabic(word):
        return ("arabic",)
    if "\u0400" <= word[0] <= "\u04ff":
        return ("russian", "ukrainian")
    if "\u0370" <= word[0] <= "\u03ff":
        return ("greek",)
    return _IN_LATIN_SCRIPT


@lru_cache(maxsize=100_000)
def stems_of(word: str, language: str) -> frozenset[str]:
    """Returns the stem of the word as it is spelled, and as someone types it who leaves out the accents."""
    others = _arabic_bases(word) if language == "arabic" else {terms.folded(word)}
    stemmer = snowballstemmer.stemmer(language)  # a new one, as it holds state
    return frozenset(terms.folded(stemmer.stemWord(spelling)) for spelling in {word, *others})


def _arabic_bases(word: str) -> set[str]:
    """Returns what the word may be a form of."""
    bare = _without_article(word)
    bases = {bare}
    if bare == word and len(word) > _SHORTEST_ARABIC_WORD:
        bases.add(word.removeprefix(_ARABIC_FOR))
    singulars = {_feminine_singular(base) for base in bases}
    return bases | singulars


def _feminine_singular(word: str) -> str:
    for ending in _ARABIC_FEMININE_ENDINGS:
        singular = word.removesuffix(ending) + _ARABIC_FEMININE
        if word.endswith(ending) and len(singular) >= _SHORTEST_ARABIC_WORD:
            return singular
    return word


def _without_article(word: str) -> str:
    """Snowball leaves the article after a conjunction, and cuts fewer endings from a word that has one."""
    for particle in _ARABIC_PARTICLES:
        if word.startswith(particle) and len(word) - len(particle) >= _SHORTEST_ARABIC_WORD:
            return word.removeprefix(particle)
    return word
