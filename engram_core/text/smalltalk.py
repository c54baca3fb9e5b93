"""Tells a prompt that asks for something from one that does not."""

import re

from engram_core.text.regexes import regex

_SMALL_TALK_IS_UNDER = 60  # characters
_A_QUESTION_IS_UNDER = 120

# One word of a greeting, thanks or a farewell, such as "good morning" or "thanks a lot".
_GREETING_WORD = regex(
    r"hi|hello|hey|yo|there|claude|my|friend|good|morning|afternoon|evening|night|how|are|you|thanks?|thx|ty"
    r"|cheers|a|lot|so|much|great|cool|nice|perfect|bye|goodbye|exit|quit|ping|warmup"
    r"|hola|buen[oa]s|días|tardes|noches|qué|tal|muchas|gracias|adiós|bonjour|salut|merci|hallo|danke|ciao"
    r"|olá|oi|obrigad[oa]|привет|спасибо|こんにちは|おはよう|ありがとう(ございます)?|你好|谢谢|안녕(하세요)?"
)
# One word of a go-ahead or of praise, such as "yes, do it" or "looks fine".
_GO_AHEAD_WORD = regex(
    r"ok(ay)?|y(es|ep|eah)?|no|sure|please|go|on|ahead|continue|proceed|keep|going|carry|do|it"
    r"|looks?|lgtm|that|s|all|for|now|done|works?|fine|excellent|awesome|well|job|genial|perfecto|listo"
    r"|s[ií]|vale|dale|sigue|contin[uú]a|oui|ja|はい|続けて|继续|好的?"
)
# A single sentence that opens with a question word: "so, what is left?", "¿dónde quedamos?".
_QUESTION = regex(
    r"(?i)\W*(?:(?:so|ok|and|hi|hey)\W+)?(?:what|where|when|why|who|which|how|is|are|was|were|does|did"
    r"|do (?:we|you|i)|qu[eé]|d[oó]nde|cu[aá]ndo|cu[aá]l|c[oó]mo|qui[eé]n|(?:por|en) (?:qu[eé]|d[oó]nde))"
    r"\b[^.!\n]*"
)


def is_greeting(text: str) -> bool:
    """Returns whether the text is nothing but a greeting, thanks or a farewell."""
    if len(text) >= _SMALL_TALK_IS_UNDER:
        return False
    return all(_GREETING_WORD.fullmatch(word) for word in _words(text))


def is_small_talk(text: str) -> bool:
    """Returns whether the text is a greeting, thanks, or a go-ahead that refers to an earlier request."""
    if len(text) >= _SMALL_TALK_IS_UNDER:
        return False
    return all(_GREETING_WORD.fullmatch(word) or _GO_AHEAD_WORD.fullmatch(word) for word in _words(text))


def is_question(text: str) -> bool:
    """Returns whether the text briefly asks for an answer, not for work: "where did we leave off?"."""
    return len(text) < _A_QUESTION_IS_UNDER and bool(_QUESTION.fullmatch(text))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
