"""Whether a prompt corrects the agent or only tells it to go on, in English and Spanish.

The rules prefer missing a correction to inventing one: a rejection or an interrupt is counted anyway.
"""

import re
import unicodedata
from typing import Literal

Reaction = Literal["", "correction", "continue"]

_OPENING = 240  # a correction comes first; further on is explanation or pasted text
_NOT_THEIR_WORDS = re.compile(r"(?ms)```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|^\s*>[^\n]*")


def _any_of(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


_LEAD_IN = r"\W*(?:(?:ok|okay|hmm+|ugh|oh|wait|actually|sorry|but|please|espera|pero|oye|que|por favor)\W+)*"
_REFUSAL = re.compile(
    _LEAD_IN
    + _any_of(
        r"(?:no+|nope|nah)(?:\s*[,.!:;—–]|\s+-|-\s|\s*$"
        r"| (?:no|not|don'?t|do not|that|this|it'?s|i|you|we|use|wait)\b)",
        r"(?:don'?t|do not) (?:do|use|add|change|touch|edit|delete|remove|commit|push|run|create|put)\b",
        r"no (?:uses|hagas|toques|cambies|borres|pongas|anadas|agregues|edites|ejecutes)\b",
    )
)
_HARMLESS = re.compile(
    r"\W*no\W+(?:thanks|thank you|worries|problem|need|gracias|pasa nada|esta bien"
    r"|(?:that|it)(?:'?s| is) (?:fine|ok|okay|all|it|good|great|enough))\b"
)
_OBJECTION_FIRST = re.compile(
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
_OBJECTION = re.compile(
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
_GO_ON = re.compile(
    _LEAD_IN
    + r"(?:continue|keep going|go on|carry on|keep at it|don'?t stop|continua|sigue|prosigue|続けて|继续)"
    r"(?:\W+(?:please|working|then|por favor|adelante))?\W*"
)


def reaction_in(prompt: str, answers_a_question: bool) -> Reaction:
    """A plain "no" is an answer, not a correction, when the agent has just asked something."""
    own = _NOT_THEIR_WORDS.sub(" ", prompt[: 10 * _OPENING]).strip()[:_OPENING]
    text = " ".join(_without_accents(own).lower().replace("’", "'").split())
    if _GO_ON.fullmatch(text):
        return "continue"
    refuses = not answers_a_question and _REFUSAL.match(text) and not _HARMLESS.match(text)
    return "correction" if refuses or _OBJECTION_FIRST.match(text) or _OBJECTION.search(text) else ""


def _without_accents(text: str) -> str:
    return text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
