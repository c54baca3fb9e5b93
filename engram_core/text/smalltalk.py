"""Telling a prompt that asks for something from one that does not."""

import re

_GREETING = re.compile(
    r"hi|hello|hey|yo|there|claude|my|friend|good|morning|afternoon|evening|night|how|are|you|thanks?|thx|ty"
    r"|cheers|a|lot|so|much|great|cool|nice|perfect|bye|goodbye|exit|quit|ping|warmup"
    r"|hola|buen[oa]s|días|tardes|noches|qué|tal|muchas|gracias|adiós|bonjour|salut|merci|hallo|danke|ciao"
    r"|olá|oi|obrigad[oa]|привет|спасибо|こんにちは|おはよう|ありがとう(ございます)?|你好|谢谢|안녕(하세요)?"
)
_GO_AHEAD = re.compile(
    r"ok(ay)?|y(es|ep|eah)?|no|sure|please|go|on|ahead|continue|proceed|keep|going|carry|do|it"
    r"|looks?|lgtm|that|s|all|for|now|done|works?|fine|excellent|awesome|well|job|genial|perfecto|listo"
    r"|s[ií]|vale|dale|sigue|contin[uú]a|oui|ja|はい|続けて|继续|好的?"
)
_ASKING = re.compile(
    r"(?i)\W*(?:(?:so|ok|and|hi|hey)\W+)?(?:what|where|when|why|who|which|how|is|are|was|were|does|did"
    r"|do (?:we|you|i)|qu[eé]|d[oó]nde|cu[aá]ndo|cu[aá]l|c[oó]mo|qui[eé]n|(?:por|en) (?:qu[eé]|d[oó]nde))"
    r"\b[^.!\n]*"
)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def is_greeting(text: str) -> bool:
    return len(text) < 60 and all(_GREETING.fullmatch(word) for word in _words(text))


def is_small_talk(text: str) -> bool:
    """A greeting, thanks, or a go-ahead that only refers to an earlier request."""
    return len(text) < 60 and all(
        _GREETING.fullmatch(word) or _GO_AHEAD.fullmatch(word) for word in _words(text)
    )


def is_question(text: str) -> bool:
    """One short question that asks for an answer, not for work, such as "where did we leave off?"."""
    return len(text) < 120 and bool(_ASKING.fullmatch(text))
