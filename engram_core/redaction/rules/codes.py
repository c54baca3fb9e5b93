"""Lists the rules for seed phrases, PINs, one-time codes and the like, which are plain words or digits."""

from engram_core.redaction.regexes import compiled, matches
from engram_core.redaction.rules.languages import pattern_of
from engram_core.redaction.rules.names import PASSWORD, PASSWORD_CUES, PIN_CUE, WORD_START
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.rules.syntax import VALUE
from engram_core.redaction.values import is_no_description
from engram_core.redaction.vocabulary import FUNCTION_WORDS, is_ordinary

_SEED_WORDS = r"mnemonic seed(?=.?(?:phrase|words)) recovery(?=.?(?:phrase|words)) 助记词 シード"
_WALLET_WORDS = (
    r"seed(?![a-z]) phrase(?![a-z]) frase wallet words(?=:|\sare|(?<=\d\d.words)) metamask trezor сид(?!\w)"
)
_EXAMPLE_SEED = "walrus pickle quartz meadow goblin tundra waffle cobalt ginger lagoon nutmeg falcon"
_LEAD_TO_A_SEED = (
    r"""(?:[^\n]{0,60}?(?:[:：=\n"'`是]|\b(?:is|are|from|with|es|ist|est)\b)|(?i:.?phrase|.?words)?)"""
    r"""[\s"'`*\[]{0,12}+"""
)
# Twelve or more short words, perhaps numbered, quoted or on lines of their own.
_NUMBER_OF_A_WORD = r"(?:\d{1,2}[.):]? {0,3})?"
_SEED_PHRASE = (
    rf"(?<![\w'])(?P<words>{_NUMBER_OF_A_WORD}[a-z]{{3,8}}\b"
    rf"""(?:[\s,"'-]{{1,12}}+{_NUMBER_OF_A_WORD}[a-z]{{3,8}}\b){{11,29}}+)"""
)
_BARE_SEED_PHRASE = r"(?:[a-z]{3,8} ){11}(?:(?:[a-z]{3,8} ){12})?[a-z]{3,8}\n?"
_MOST_FUNCTION_WORDS_IN_A_SEED = 0.25  # of its words; the lists that wallets draw from have a few
_MOST_ORDINARY_WORDS_IN_A_SEED = 0.34

_PIN_WORDS = (
    rf"{PIN_CUE} puk(?![a-z]) otp(?![a-z]) 2fa(?![\w-]) mfa(?![a-z]) cvv cvc"
    r" geheimzahl пин(?!\w) 验证码 暗証番号"
)
_KINDS_OF_CODE = (
    "door|gate|alarm|lock|safe|entry|access|keypad|building|garage|security|verification|auth|login|sms"
    "|time|backup|recovery|factor|authenticator|lockbox|pairing|activation|wifi"
)
# What leads from the name to the value: " for the side door is ", ": " or " code ".
_LEAD = (
    r"""(?i:[ _-]?(?:codes?|number|код))?["'*]{0,3}"""
    r"(?: (?:for|of|on|to|de|der|des|du|del|do|da|für|от) "
    r"[^\d\n.,;=]{1,40}?(?=[:=→]| (?:is|was|es|est|ist|é)\b))?"
    r""" ?(?:[:=→是为は는은]|->|(?:is now|is|was|es|est|ist|lautet|é|è)\b:?)?[\s"'`*(]{0,4}"""
)
# It is not part of a longer number or a date, nor a count of something.
_END_OF_A_NUMBER = (
    r"(?![A-Za-z\d%]|[.,:/-]\d| ?(?:ms|s|sec\w*|min\w*|hours|days|times|digits|char\w*|bytes|bits|it\w*ions"
    r"|users|rows|rounds|attempts)\b)"
)
_DIGITS = (
    rf"(?!\d{{4}}-\d\d-\d\d\b)(?P<digits>\d{{3,4}}(?:[ -]\d{{3,4}}){{1,3}}|\d{{4,12}}){_END_OF_A_NUMBER}"
)
# Groups of letters and digits, as on a sheet of backup codes or a licence.
_GROUP = r"(?=[\w-]{0,20}\d)[A-Za-z\d]{4,8}(?:-[A-Za-z\d]{4,8}){1,9}\b"
_GROUPS = rf"(?P<groups>{_GROUP}(?:[\s,]{{1,6}}{_GROUP}){{0,20}})"


def _is_no_sentence(value: str) -> bool:
    words = compiled("[a-z]+").findall(value)
    function_words = [word for word in words if word in FUNCTION_WORDS]
    return len(function_words) <= _MOST_FUNCTION_WORDS_IN_A_SEED * len(words)


def _is_seed_phrase(value: str) -> bool:
    """Accepts words that are neither a sentence nor a list of terms of programming."""
    words = compiled("[a-z]+").findall(value)
    ordinary_words = [word for word in words if is_ordinary(word)]
    return _is_no_sentence(value) and len(ordinary_words) <= _MOST_ORDINARY_WORDS_IN_A_SEED * len(words)


def is_bare_seed_phrase(text: str) -> bool:
    """Returns whether the whole text is twelve or twenty-four such words. No cue can tell that."""
    if not matches(_BARE_SEED_PHRASE, text):
        return False
    return FUNCTION_WORDS.isdisjoint(text.split()) and _is_seed_phrase(text)


def _is_code(value: str) -> bool:
    """Accepts any value, as its pattern has proved enough."""
    return True


RULES = (
    Rule(
        name="seed phrase",
        example=f"mnemonic: {_EXAMPLE_SEED}",
        cues=_SEED_WORDS,
        steps=(rf"{WORD_START}{pattern_of(_SEED_WORDS)}{_LEAD_TO_A_SEED}{_SEED_PHRASE}",),
        is_secret=_is_no_sentence,
    ),
    Rule(
        name="words of a wallet",
        example=f"restore my wallet from {_EXAMPLE_SEED}",
        cues=_WALLET_WORDS,
        steps=(rf"{WORD_START}{pattern_of(_WALLET_WORDS)}{_LEAD_TO_A_SEED}{_SEED_PHRASE}",),
        is_secret=_is_seed_phrase,
    ),
    Rule(
        name="wallet key",
        example=f"the deployer's key: 0x{'5e' * 32}",
        cues=r"0x(?=[0-9a-f]{64}\b)",
        steps=(r"0x[0-9a-fA-F]{64}",),
        before=r"(?i)(?!.*(?:hash|tx|public)).*(?:key|priv|accounts|wallet|signer|\bpk\b).*",
    ),
    # The pins of a chip have fewer than four digits.
    Rule(
        name="PIN",
        example="the PIN of the card is 4711",
        cues=_PIN_WORDS,
        steps=(rf"(?<!\d){WORD_START}{pattern_of(_PIN_WORDS)}", rf"(?:(?<=PIN) to)?{_LEAD}{_DIGITS}(?! is )"),
        is_secret=_is_code,
    ),
    Rule(
        name="card's security code",
        example="cvv 614",
        cues="cvv cvc",
        steps=(r"(?i:cv[vc]2?)", rf"{_LEAD}(?P<digits>\d{{3}}){_END_OF_A_NUMBER}"),
        is_secret=_is_code,
    ),
    Rule(
        name="bank account",
        example="IBAN: DE89 3704 0044 0532 0130 00",
        cues="iban(?![a-z])",
        steps=(
            r"(?i:iban)",
            rf"{_LEAD}(?P<number>[A-Z]{{2}}\d\d(?: ?[A-Z\d]{{4}}){{2,7}}(?: ?\d{{1,3}})?)\b",
        ),
        is_secret=_is_code,
    ),
    Rule(
        name="personal number",
        example="my social security number is 078-05-1120",
        cues=r"social(?=.security) bank(?=.account)",
        steps=(
            rf"{WORD_START}(?i:social.security|bank.account)",
            rf"{_LEAD}(?P<digits>\d{{3}}[ -]\d\d[ -]\d{{4}}|\d{{8,17}}){_END_OF_A_NUMBER}",
        ),
        is_secret=_is_code,
    ),
    Rule(
        name="password of digits",
        example="unlock it with password 208514",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, rf"(?![_.@/-]?[A-Za-z])(?<!(?i:pass)){_LEAD}{_DIGITS}"),
        is_secret=_is_code,
    ),
    Rule(
        name="app password",
        example="app password qvtn hxre mbko zuwa",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, rf"{_LEAD}(?P<groups>[a-z]{{4}}(?:[ -][a-z]{{4}}){{3}})\b"),
        is_secret=_is_seed_phrase,
        before=r"(?i).*app(?:.specific)? ",
    ),
    Rule(
        name="code",
        example="the door code is 4711",
        cues=r"code(?=s?\b[^\d.,]{0,50}+\d[\w-]{2})",
        steps=(r"(?i:codes?)", rf"{_LEAD}(?:{_GROUPS}|{_DIGITS})"),
        is_secret=_is_code,
        before=rf"(?i).*(?<![a-z])(?:{_KINDS_OF_CODE})[ _-]?",
    ),
    Rule(
        name="recovery or licence key",
        example="recovery key: 418253-090717-562834",
        cues="key(?![a-z])",
        steps=(r"(?i:key)", _LEAD + _GROUPS),
        is_secret=_is_code,
        before=r"(?i).*(?:recovery|licen[cs]e|product|activation|serial|backup|setup)[ _-]?",
    ),
    Rule(
        name="security answer",
        example="security answer: Mister Waffles",
        cues='answer(?=[\\s:="])',
        steps=(r"""(?i:answer)"?(?: is|:| ?=) ?""", rf"(?:(?P<words>[A-Z]\w+(?: [A-Z]\w+){{1,3}})|{VALUE})"),
        is_secret=is_no_description,
        before=r"(?i).*(?:security|secret|recovery)[ _]?(?:question.*)?",
    ),
)
