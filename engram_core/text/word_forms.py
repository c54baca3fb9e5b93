"""Reads prose as words without their English endings, to find a phrase in it. Hooks import this."""

_PUNCTUATION_TO_SPACES = dict.fromkeys(map(ord, "!\"$%&'()*,-./:;<=>?@[\\]^_`{|}~“”„‘’«»–—¿¡…،؟।"), " ")
_VOWELS = "aeiouy"
_ENDINGS = ("ing", "ed", "s", "e", "y", "ll")
_SHORTEST_STEM = 3
_LONGEST_WITH_DOUBLE_L = 5  # "shell" keeps both


class Prose:
    def __init__(self, text: str) -> None:
        self.text = " ".join(word for word in text.split() if "://" not in word)
        self.words = _words_of(self.text)
        self._padded_words = _padded(self.words)

    def has(self, phrase: str) -> bool:
        wanted = _whole_words_of(phrase)
        if not wanted:
            return phrase.casefold() in self.text.casefold()
        return _padded(wanted) in self._padded_words

    def pieces(self) -> list[str]:
        """Returns what stands between spaces, and for `設計/a.mdを` also `設計/a.md` and `/a.md`."""
        pieces = self.text.split()
        for piece in [piece for piece in pieces if not piece.isascii()]:
            spaced = _without_unspaced(piece)
            pieces.append(piece[: len(spaced.rstrip())])
            pieces += spaced.split()
        return pieces


def anchor_of(phrase: str) -> str:
    """Returns one of the `words` of any prose that has the phrase, or "" if there is no such word."""
    return max(_whole_words_of(phrase), key=len, default="")


def _padded(words: list[str]) -> str:
    return f" {' '.join(words)} "


def _whole_words_of(phrase: str) -> list[str]:
    """Returns none for a phrase in a script that does not mark where its words end."""
    if any(_is_unspaced(char) for char in phrase.translate(_PUNCTUATION_TO_SPACES)):
        return []
    return _words_of(phrase)


def _is_unspaced(char: str) -> bool:
    """Scripts from Thai on may put no spaces between words. A block of Latin and Greek lies among them."""
    return char >= "\u0e00" and not "\u1e00" <= char <= "\u1fff"


def _without_unspaced(text: str) -> str:
    if text.isascii():
        return text
    return text.translate({ord(char): " " for char in set(text) if _is_unspaced(char)})


def _words_of(text: str) -> list[str]:
    spaced = _without_unspaced(text.casefold()).translate(_PUNCTUATION_TO_SPACES)
    return [stem_of(word) for word in spaced.split()]


def stem_of(word: str) -> str:
    """Returns the same for "query" and "queries", or "note" and "noting", but not for "note" and "not"."""
    if not word.endswith(_ENDINGS) or word == "news":
        return word
    word = _without_tense(_without_plural(word))
    if word.endswith("e") and len(word) > _SHORTEST_STEM and not _is_short(word[:-1]):
        word = _without_plural(word[:-1])  # as "alias" loses its s, so must "aliases"
    if word.endswith("y"):
        return word[:-1] + "i"
    if word.endswith("ll") and len(word) > _LONGEST_WITH_DOUBLE_L:  # "cancelled"
        return word[:-1]
    return word


def _without_plural(word: str) -> str:
    if word.endswith("ss") or len(word) <= _SHORTEST_STEM:
        return word
    return word.removesuffix("s")


def _without_tense(word: str) -> str:
    stem = word.removesuffix("ing") if word.endswith("ing") else word.removesuffix("ed")
    if stem == word or word.endswith("eed") or len(stem) < 2 or not any(char in _VOWELS for char in stem):
        return word
    if len(stem) > _SHORTEST_STEM and stem[-1] == stem[-2] and stem[-1] in "bdgmnprt":
        return _without_tense(stem[:-1])  # once more, as "embed" itself loses its -ed
    return stem + "e" if _is_short(stem) else _without_plural(stem)


def _is_short(stem: str) -> bool:
    """Returns whether an e after it makes another word, as after "not" or "plan"."""
    vowels_at = [position for position, char in enumerate(stem) if char in _VOWELS]
    return vowels_at == [len(stem) - 2] and stem[-1] not in "wx"
