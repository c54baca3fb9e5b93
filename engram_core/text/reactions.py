"""Tells whether a prompt corrects the agent or only asks it to go on, in English and Spanish.

The rules prefer missing a correction to inventing one: a rejection or an interrupt is counted anyway.
"""

import re
import unicodedata
from typing import Literal

from engram_core.text.regexes import regex

Reaction = Literal["", "correction", "continue"]

# A correction comes first. What lies further on is explanation or pasted text.
_OPENING_LENGTH = 240
_MOST_READ = 10 * _OPENING_LENGTH  # leaves room for quoted text before the opening

# Code blocks, inline code, text in double quotes and lines that start with ">".
_QUOTED_TEXT = regex(r"(?ms)```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|^\s*>[^\n]*")


def _any_of(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


# The patterns below are matched against lower-case text without accents.

# Filler before the point: "ok, wait, ".
_LEAD_IN = r"\W*(?:(?:ok|okay|hmm+|ugh|oh|wait|actually|sorry|but|please|espera|pero|oye|que|por favor)\W+)*"
# An opening no: "no, use tabs", "don't touch that", "no uses mocks".
_REFUSAL = regex(
    _LEAD_IN
    + _any_of(
        r"(?:no+|nope|nah)(?:\s*[,.!:;—–]|\s+-|-\s|\s*$"
        r"| (?:no|not|don'?t|do not|that|this|it'?s|i|you|we|use|wait)\b)",
        r"(?:don'?t|do not) (?:do|use|add|change|touch|edit|delete|remove|commit|push|run|create|put)\b",
        r"no (?:uses|hagas|toques|cambies|borres|pongas|anadas|agregues|edites|ejecutes)\b",
    )
)
# A no that refuses nothing: "no thanks", "no, that's fine".
_HARMLESS_NO = regex(
    r"\W*no\W+(?:thanks|thank you|worries|problem|need|gracias|pasa nada|esta bien"
    r"|(?:that|it)(?:'?s| is) (?:fine|ok|okay|all|it|good|great|enough))\b"
)
# What is an objection only at the start: "wrong file.", "use pnpm, not npm", "stop adding comments".
_OPENING_OBJECTION = regex(
    _LEAD_IN
    + _any_of(
        r"(?:wrong|incorrect|incorrecto)(?: (?:file|branch|folder|directory|repo|one|approach|place))?"
        r"\s*(?:[,.!:;—–]|-\s|$)",
        r"(?:i mean (?!it\b)|quiero decir |me refiero a )",
        r"(?:undo|revert) (?:that|it)\b",
        r"(?:use|usa) [\w.+-]+, (?:not|no) [\w.+-]+\W*$",
        r"i (?:don'?t|do not) think (?:we|you) (?:need|should)\b",
        r"still (?:no|nothing|the same)\b",
        r"(?:stop|mal)\s*(?:[,.!]|$)|para\s*(?:[.!]|$)",
        r"stop (?:doing|using|adding|changing|editing|making|trying|asking|guessing)\b",
        r"not (?:that|this|there|quite|like)\b",
        r"deja de \w+r\b",
        r"(?:asi|eso|ese|esa|ahi) no\s*(?:[,.!:;]|$|es\b)",
    )
)
# What is an objection anywhere: "that's not what I asked", "you forgot the test", "sigue fallando".
_OBJECTION = regex(
    r"\b"
    + _any_of(
        r"(?:that|this)(?:'?s| is| was) (?:still |just |all |completely )?"
        r"(?:wrong|incorrect|not (?:right|correct|it))",
        r"(?:not|isn'?t|wasn'?t) what i (?:asked|meant|want|wanted|said)",
        r"(?<!as )(?<!like )i (?:already |just )?(?:said|told you|asked you|meant)",
        r"i asked for [^.!?]*\bnot",
        r"i (?:didn'?t|did not|never) (?:ask|say|tell you|want you)",
        r"(?<!if )you(?:'ve| have)? (?:just |also |still )?"
        r"(?:forgot|missed|broke|broken|ignored|misunderstood)",
        r"you(?:'re| are) (?:wrong|(?:editing|in|on|using|looking at) the wrong)",
        r"you (?:shouldn'?t|should not) have",
        r"you (?:edited|changed|used|deleted) the wrong",
        r"(?<!to )(?:undo|revert) (?:that|what you|your)",
        r"(?:that|it) (?:didn'?t|did not) (?:work|fix|help)",
        r"still (?:broken|wrong|failing|fails|not working|(?:does|did)(?:n'?t| not) work)",
        r"(?:eso|esto) (?:esta mal|es incorrecto|no (?:es (?:asi|correcto|eso)|esta bien|funciono))",
        r"no (?:es|era) (?:eso )?lo que (?:te )?(?:pedi|queria|quiero|dije|he pedido)",
        r"(?<!como )te (?:dije|he dicho|pedi|equivocaste|has equivocado|olvidaste|has olvidado)",
        r"(?:has roto|rompiste|olvidaste|deshaz|deshazlo|revierte eso)",
        r"sigue (?:sin funcionar|fallando|roto|mal)",
    )
    + r"\b"
)
# A whole prompt that asks for nothing new: "ok, keep going please".
_GO_ON = regex(
    _LEAD_IN
    + r"(?:continue|keep going|go on|carry on|keep at it|don'?t stop|continua|sigue|prosigue|続けて|继续)"
    r"(?:\W+(?:please|working|then|por favor|adelante))?\W*"
)
# A go-ahead with a reason: "continue, the network is back".
_GO_ON_BECAUSE = regex(_LEAD_IN + r"(?:continue|go on|carry on|keep going|proceed|sigue|continua)\b")
_RESERVATION = regex(r"\b(?:but|without|instead|don'?t|pero|sin)\b")
# How a prompt opens when the user stopped the agent only to agree, to add something or to paste output.
_ADDITION = regex(
    r"\W*(?:y(?:es|ep|eah)|sure|great|thanks|ah|oh|also|and"
    r"|btw|fyi|ok(?:ay)?|one more|question|sorry|(?:can|could) (?:you|we) (?:also|now)"
    r"|vale|tambien|ademas)\b"
    r"|(?:---|===|traceback|error:|fail|panic:|https?://|[$❯] )"
)
# A request to be told something: "how does it know?", "can you explain the second option".
_ENQUIRY = regex(
    r"\W*(?:(?:how|where|when|which|who|what|is|are|does|did|was|como|donde|cual)\b[^?]*\?"
    r"|(?:(?:can|could) you )?(?:explain|tell me|show me|summari[sz]e|write down|give me|explica)\b)"
)
# What makes either an objection after all.
_DISSENT = regex(
    r"\b(?:no|not|never|\w+n't|dont|stop|wait|but|instead|rather|why|wrong|revert|undo|remove|should|just"
    r"|you doing|pero|nunca|mal)\b"
)
_DISSENT_WITHIN = 80  # characters


def objects_to_nothing(prompt: str) -> bool:
    """Returns whether a prompt that follows an interrupt plainly only adds or asks something."""
    opening = _own_opening(prompt)
    if _GO_ON_BECAUSE.match(opening):
        return not _RESERVATION.search(opening)
    if _DISSENT.search(opening[:_DISSENT_WITHIN]):
        return False
    return bool(_ADDITION.match(opening) or _ENQUIRY.match(opening))


def reaction_in(prompt: str, answers_a_question: bool) -> Reaction:
    """Returns how the prompt reacts to the agent's work, or "" if it is an ordinary prompt.

    A plain "no" is an answer, not a correction, when the agent has just asked something.
    """
    opening = _own_opening(prompt)
    if _GO_ON.fullmatch(opening):
        return "continue"
    if not answers_a_question and _REFUSAL.match(opening) and not _HARMLESS_NO.match(opening):
        return "correction"
    if _OPENING_OBJECTION.match(opening) or _OBJECTION.search(opening):
        return "correction"
    return ""


def _own_opening(prompt: str) -> str:
    """Returns the first of the user's own words, in lower case and with single spaces."""
    own_words = _QUOTED_TEXT.sub(" ", prompt[:_MOST_READ])
    opening = own_words.strip()[:_OPENING_LENGTH]
    plain = _without_accents(opening).lower().replace("’", "'")
    return " ".join(plain.split())


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text)  # each accent becomes a character of its own
    return re.sub("[\u0300-\u036f]", "", decomposed)
