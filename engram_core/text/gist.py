"""Reduces a sentence to its telling words, quickly and roughly. Hooks import this."""

NOT = "not"

_FILLER_LIST = (
    "a all also always an and any are as at be by can do does for from i in is it its of on or our please"
    " prefer prefers s should than that the their them they this to use used user uses using wants we with"
    " you your"
)
_FILLERS = frozenset(_FILLER_LIST.split())
_NEGATIONS = frozenset(("not", "no", "never", "avoid", "avoids", "instead", "without", "over", "rather"))
_PUNCTUATION_TO_SPACES = dict.fromkeys(map(ord, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~“”—"), " ")
_STEM_LENGTH = 6


def stems(text: str) -> list[str]:
    """Returns the starts of its words, in order. Every way of saying no becomes NOT."""
    spelled_out = text.lower().replace("’", "'").replace("don't", "not").replace("n't", " not")
    found = []
    for word in spelled_out.translate(_PUNCTUATION_TO_SPACES).split():
        if word in _NEGATIONS:
            found.append(NOT)
        elif word in _FILLERS:
            continue
        elif word.isalpha():
            found.append(word.removesuffix("s")[:_STEM_LENGTH])
        else:
            found.append(word)  # a number or a name counts in full
    return found
