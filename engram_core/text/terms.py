"""Text to the terms that it is indexed and searched by. Hooks import this, so it does without `re`.

SQLite only stems them. Everything else happens here, so that both sides agree.
"""

_STOP = (
    "a about after again all also am an and any are aren as at be because been before being both but by can"
    " could couldn d did didn do does doesn doing don during each for from had hadn has hasn have haven"
    " having he her here hers him his how i if in into is isn it its just ll m may me might mine more most my"
    " no nor not of on once only or other our ours out over re s same she should shouldn so some such t than"
    " that the their theirs them then there these they this those through to too until up us ve very was wasn"
    " we were weren what when where which while who whom whose why will with would wouldn you your yours"
    " al como con cual cuando de del donde el en es esta este la las lo los para por que se su un una y"
)
STOP_WORDS = frozenset(_STOP.split())

# The stemmer only takes endings off, and "what broke" should find "breaks".
_IRREGULAR = (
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
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())

_LONGEST = 64  # more is data, not a word
_SYMBOLS = (("c++", "cplusplus"), ("c#", "csharp"), ("f#", "fsharp"))
_STROKES = str.maketrans("øØłŁđĐı", "oOlLdDi")
_ASCII_BREAKS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) in "_-")}
# Scripts without spaces between words (in Korean, between a word and its particles).
_UNSPACED = (
    ("\u0e00", "\u0eff"), ("\u1000", "\u109f"), ("\u1780", "\u17ff"), ("\u3005", "\u3007"),
    ("\u3040", "\u9fff"), ("\uac00", "\ud7af"), ("\uf900", "\ufaff"), ("\U00020000", "\U0003ffff"),
)  # fmt: skip


def of_text(text: str) -> list[str]:
    return _terms(text, every_character=True)


def of_query(text: str) -> list[str]:
    """Each once, and without stop words unless there is nothing else."""
    found = list(dict.fromkeys(_terms(text, every_character=False)))
    return [term for term in found if term not in STOP_WORDS] or found


def _terms(text: str, every_character: bool) -> list[str]:
    found: list[str] = []
    spaced = text if text.isascii() else " ".join(w if w.isascii() else _spaced(w) for w in text.split())
    for word in spaced.translate(_ASCII_BREAKS).split():
        if word.isalpha() and word.isascii() and (word.islower() or word.istitle()):
            found.append(word.lower())
        elif _is_unspaced(word[0]):
            pairs = [word[index : index + 2] for index in range(len(word) - 1)]
            found += [*pairs, *(word if every_character or not pairs else ())]
        else:
            parts = [part for piece in word.replace("_", "-").split("-") for part in _parts(piece)]
            # The whole as well, by which parse_order and parseOrder meet, and PostgreSQL meets postgresql.
            found += [part.casefold() for part in (*parts, *(["".join(parts)] if parts[1:] else ()))]
    if "+" in text or "#" in text:
        lower = text.lower()
        found += [name for symbol, name in _SYMBOLS if symbol in lower and symbol[0] in found]
    return [_BASE_FORMS.get(term, term) for term in found if len(term) <= _LONGEST]


def _spaced(text: str) -> str:
    """Without accents and punctuation, and with a space wherever an unspaced script starts or ends."""
    import unicodedata

    bare = "".join(char for char in unicodedata.normalize("NFKD", text) if not "\u0300" <= char <= "\u036f")
    kept, was_unspaced = [], False
    for char in unicodedata.normalize("NFC", bare).translate(_STROKES):
        if char.isascii():
            unspaced = False
        elif char.isalnum() or (unicodedata.category(char)[0] == "M" and char < "\u2000"):
            unspaced = _is_unspaced(char)
        else:
            char, unspaced = " ", False
        kept.append(char if unspaced == was_unspaced else " " + char)
        was_unspaced = unspaced
    return "".join(kept)


def _is_unspaced(char: str) -> bool:
    return char >= "\u0e00" and any(low <= char <= high for low, high in _UNSPACED)


def _parts(piece: str) -> list[str]:
    """parse, HTTP, Header and 2 of parseHTTPHeader2. A hash stays whole."""
    name = piece.rstrip("0123456789")
    if len(piece) > _LONGEST or not name.isalpha():
        return [piece] if piece else []
    parts, start = [], 0
    for index in range(1, len(name)):
        ends_acronym = (
            index - start > 1 and name[index + 1 : index + 2].islower() and name[index + 1 :] != "s"
        )
        if name[index].isupper() and (name[index - 1].islower() or ends_acronym):
            parts.append(name[start:index])
            start = index
    if len(name) - start < 3:  # s3, v2
        return [*parts, piece[start:]]
    return [*parts, name[start:], *filter(None, [piece[len(name) :]])]
