"""Groups what the user said by what it is about.

Two remarks are alike if they share most of their telling words. A word that any remark may have counts for
nothing, one that any remark about programming may have counts for little, and synonyms count as one.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations
from statistics import mean

from engram_core.text import languages, stems, terms
from engram_core.text.regexes import regex
from engram_core.text.synonyms import FIRM_GROUPS
from engram_core.text.word_forms import Prose

# Takes the positions of two remarks, and returns their likeness. From ALIKE on, they say the same.
Likeness = Callable[[int, int], float]
ALIKE = 0.5

# Models differ widely in the cosine that they give unrelated texts, so it is measured on these.
UNRELATED = (
    "no, keep the old colour for the button",
    "stop retrying when the server is down",
    "you forgot to bump the version",
    "that is the wrong time zone",
    "I told you to sort the invoices by amount",
)
_ALIKE_BY_VECTORS = 0.55  # of the way from there to 1

# A branch, a path, an address or an identifier. It is one word, however many parts it has.
_NAME = regex(r"[a-z0-9]+(?:(?:[-_./]+|://)[a-z0-9]+)+")
_PROHIBITION = regex(r"\b(?:don['’]?t|do not|never|stop|quit|avoid|without|nunca|deja de|no \w+[ae]s)\b")

_MOST_WORDS = 12  # the point comes first, and explanation or pasted text after it
_MOST_READ = 1000  # characters
_WEAK_WEIGHT = 0.5
_DISCOUNT_FOR_ONE_WORD = 0.8
_REMEMBERED_WORDS = 4096

_EMPTY = (
    "dont use using instead please always never said told wrong stop let lets want need first last next "
    "now still already actually really maybe think mean like thing things something anything everything way "
    "ok okay yes yeah nope wait hmm ah oh sorry right correct good fine better sure one two time times "
    "add put make keep get go going take try look see know tell say forgot remember must many much less "
    "off every few back well even ever yet rather without quit avoid new thanks thats cant wont didnt doesnt "
    "eso esto dije pedi usa uses usar vez mal nunca siempre primero antes te le mi favor hagas deja ya otra "
    "nein bitte immer nie kein keine ich doch mal erst zuerst non jamais toujours ne tu ca ce il faut "
    "нет пожалуиста никогда всегда сначала надо нужно я ты же так больше لا ابدا دايما"
)
_WEAK = (
    "file code test commit branch change fix run create edit write touch remove function method line check "
    "work issue error bug project repo folder database command message name read update call move set "
    "user case part start revert undo script step main "
    "archivo codigo prueba rama cambio"
)
_PHRASES = {
    "pull request": "pr",
    "merge request": "pr",
    "over-engineer": "overengineer",
    "check with me": "ask",
    "i asked": "",
}


@lru_cache(_REMEMBERED_WORDS)
def _stem(word: str) -> str:
    language, *_ = stems.languages_of(word)
    if language in ("russian", "arabic", "greek"):  # the script tells which stemmer fits
        return min(stems.stems_of(word, language), key=lambda stem: (len(stem), stem))
    return "".join(Prose(word).words) or word


_EMPTY_STEMS = frozenset(map(_stem, _EMPTY.split()))
_WEAK_STEMS = frozenset(map(_stem, _WEAK.split()))
_FIRST_SYNONYM = {_stem(word): _stem(words.split()[0]) for words in FIRM_GROUPS for word in words.split()}


def by_words(texts: Sequence[str]) -> Likeness:
    weights = [_weighted_words(text) for text in texts]
    forbids = [_PROHIBITION.search(text.casefold()) is not None for text in texts]
    lengths = [math.hypot(*each.values()) for each in weights]

    def likeness(one: int, other: int) -> float:
        shared = [weights[one][word] for word in weights[one].keys() & weights[other].keys()]
        if not shared:
            return float(texts[one].casefold() == texts[other].casefold())
        cosine = sum(weight**2 for weight in shared) / (lengths[one] * lengths[other])
        if shared == [_WEAK_WEIGHT] and not (forbids[one] and forbids[other]):
            return 0  # "commit" only names a subject, while "don't commit" says something
        if len(shared) > 1 or weights[one] == weights[other]:
            return cosine
        return cosine * shared[0] * _DISCOUNT_FOR_ONE_WORD

    return likeness


def by_vectors(cosines: Sequence[Sequence[float]]) -> Likeness:
    """`cosines` has a model's for every two texts, the last of which must be the UNRELATED ones."""
    unrelated = range(len(cosines) - len(UNRELATED), len(cosines))
    floor = mean(cosines[one][other] for one, other in combinations(unrelated, 2))
    alike_from = floor + _ALIKE_BY_VECTORS * (1 - floor)
    return lambda one, other: ALIKE + cosines[one][other] - alike_from


def _weighted_words(text: str) -> dict[str, float]:
    plain = text.casefold()
    for phrase, word in _PHRASES.items():
        plain = plain.replace(phrase, word)
    plain = _NAME.sub(lambda name: "".join(filter(str.isalnum, name[0])), plain[:_MOST_READ])
    weights: dict[str, float] = {}
    for term in terms.of_query(plain):
        stem = _stem(term)
        if languages.is_function_word(term) or stem in _EMPTY_STEMS or len(weights) == _MOST_WORDS:
            continue
        stem = _FIRST_SYNONYM.get(stem, stem)
        weights[stem] = _WEAK_WEIGHT if stem in _WEAK_STEMS else 1
    return weights


def grouped(known_groups: list[list[int]], others: list[int], likeness: Likeness) -> list[list[int]]:
    """Adds each of the `others` to the group that it is most like, or else starts a group with it.

    It must be like half of a group's members, so that a chain of near misses does not make a group.
    """
    groups = [list(group) for group in known_groups]
    for remark in others:
        fits = [_fit(remark, group, likeness) for group in groups]
        best_fit = max(fits, default=0)
        if best_fit >= ALIKE:
            groups[fits.index(best_fit)].append(remark)
        else:
            groups.append([remark])
    return groups


def _fit(remark: int, group: list[int], likeness: Likeness) -> float:
    highest_first = sorted((likeness(remark, member) for member in group), reverse=True)
    return highest_first[(len(group) - 1) // 2]
