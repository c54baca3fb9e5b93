"""Lists the rules for a word that looks like a password and stands near a mention of one.

They need no grammar, so they serve every language and layout. Three things add up to the evidence: what is
mentioned, what stands just before the word, and the word's own likeness to a password.
"""

import re
from functools import partial

from engram_core.redaction.likeness import likeness
from engram_core.redaction.public_names import is_known_name, may_be_a_version
from engram_core.redaction.regexes import Span, compiled, line_before, matches
from engram_core.redaction.rules.languages import LOGIN_WORDS, pattern_of
from engram_core.redaction.rules.names import AUTH_CUE, PASS_CUE, PASSWORD, PASSWORD_CUES, WORD_START
from engram_core.redaction.rules.rule import Findings, Rule

_ENOUGH_EVIDENCE = 4
# What a mention adds.
_OF_A_PASSWORD = 2
_OF_A_LOGIN = 1
_OF_A_KEY = 0
_OF_NOTHING = -1

# How many characters are read on each side of a mention.
_REACH_BEFORE = 60
_REACH_AFTER = 110
_REACH_FOR_AN_INTRODUCTION = 24

# A word with a digit or a symbol. An apostrophe may be part of it.
# Its letters are Latin, Greek or Cyrillic, as Chinese, Japanese and Thai put no space around it.
_LETTER = r"[!#-_a-{}~£§À-ԯ€]"
_CANDIDATE = rf"(?<!{_LETTER})(?={_LETTER}{{0,60}}?[\d!@#$%^&*+]){_LETTER}{{6,200}}+"
# That word without the punctuation around it, and without a name before it, as in `bob:x` or `db=x`.
_VALUE_IN_A_CANDIDATE = (
    r"(?:[\w.$:>-]*\((?='))?[(\[{<*_']*+(?:/?[\w.@\\-]{1,60}(?::(?!//|\d+/)|=|/(?=[A-Z])|(?<=admin)/|(?<=root)/|',')'?){0,2}"
    r"(?P<value>.+?)(?:\\[rn])?(?:[.,;:?)\]}>'\\_]|\*\*)*"
)
# What stands before a value: a sign, a quote, or "is", "with" and the like in several languages.
_INTRODUCTION = (
    r"""(?i)(?:.*(?:[:=>→⇒➜—–/|"'`“‘«„(]|\s-|\.\.|\*\*|[^\x00-\u036f])"""
    r"|(?:.*\W)?(?:is|was|are|s|be|to|now|still|with|and|use|using|try|type|enter|its|secret|send|pass\w*|pwd?"
    r"|es|est|ist|lautet|é|è|är|er|je|jest|este|adalah|là|con|com|avec|mit|met|y|e|et|und))?\s*"
)
# What stands before the name of something else: "for", "host=", "user".
_NAMING = (
    r"(?i)(?:.*[\W_])?(?:for|on|in|at|of|as|from|by|via|see|since|the|a|an|für|de|du|do|para|pour"
    r"|user(?:name)?|u|uid|host(?:name)?|server|ssid|account|role|id|name|branch|commit|tag|pod|image"
    r"""|version|ticket|file|bucket|project|region|database|fingerprint|sha\d*|h|n)[:=]?[ "'`*]*"""
)
# What follows a mention that is about something else: a part of a program, or the way to do a thing well.
_ANOTHER_SUBJECT = (
    r"(?i)(?<!secret)[ -](?:input|field|form|box|page|screen|dialog|modal|view|widget|component|button|toggle"
    r"|label|icon|flow|policy|rule|strength|meter|validat\w+|hash\w*|storage|library|module|generator"
    r"|autofill|paste|migration|feature|support|bug|changes|(?:reset|recovery)(?! to| done| gave))s?\b"
    r"|(?<=secret) (?:is (?:to|that|not|\w+ing)|sauce|weapon|ingredient|to (?!the|my|our)\w+ \w+ is)\b"
)
# What gives a value outright, as "with" and "to" do not.
_GIVES_A_VALUE = r"""(?i)(?:.*[:=>→"'`“‘«]|(?:.*\W)?(?:is|was|be|now|try|takes|wants|accepts|pass\w*))\s*"""
_TYPES_A_VALUE = (
    r"(?i)\b(?:typ(?:e|ed|ing)|enter|fill|put|(?<!to )use\b|pasted? \S*\d|(?:log(?:ged)?|sign) ?in with)"
)
# What stands before something that a program is made with or runs on.
_DEPENDS_ON = (
    r"(?i).*(?:\b(?:uses|needs|requires|supports|targets|follows|meets?|over|through|than"
    r"|(?:built|made|written|styled|compatible|renders|rendered) with|(?:ported|migrated|upgraded) to"
    r"|usa|utiliza|utilise|nutzt|verwendet|использует|в) |框使用 ?)"
)
_FINNISH_IS = r"(?i).*salasana\w* on "
# A line that leads on to the next one: a question, a label, or a label with a prompt.
_LEADS_ON = r"""(?i).*(?:[?:=>]|\bis|\bbelow|\bnext (?:line|message))[\s"'*)]*|\W*"""
_END_OF_REACH = r"\n| (?:;|&&|\|\|) "  # the line ends, or another command starts
_ENDS_AN_ELEMENT = r".*(?:</[\w:.-]{1,40}|/)>\s*"  # its ">" is no prompt
_NEXT_LINE = r"\s{1,20}(?:(?:```\w{0,9}|[=-]{3,80})\s{1,20})?.{1,80}"  # after any fence or underline


def _search(weight: int, mention: re.Match[str]) -> Findings:
    """Returns the words near the mention for which there is enough evidence."""
    text = mention.string
    start = mention.start() - len(line_before(text, mention.start(), _REACH_BEFORE))
    following = text[mention.end() : mention.end() + _REACH_AFTER]
    rest_of_line = compiled(_END_OF_REACH).split(following, maxsplit=1)[0]
    end = mention.end() + len(rest_of_line)
    is_last_command = not text.startswith(" ", end)
    leads_on = weight == _OF_A_PASSWORD and matches(_LEADS_ON, rest_of_line)
    if leads_on and is_last_command and not matches(_ENDS_AN_ELEMENT, text[start:end]):
        next_line = compiled(_NEXT_LINE).match(text, end)
        if next_line:
            end = next_line.end()

    has_another_subject = compiled(_ANOTHER_SUBJECT).match(text, mention.end()) is not None
    spans = []
    for found in compiled(_CANDIDATE).finditer(text, start, end):
        value_start, value_end = _value_at(text, found.start())
        is_the_mention = value_start < mention.end() <= value_end
        # Only "password" says much about the words before it.
        precedes_a_weak_mention = value_end < mention.end() and weight < _OF_A_PASSWORD
        own_weight = min(weight, _OF_A_KEY) if is_the_mention or precedes_a_weak_mention else weight
        if own_weight + _evidence(text, value_start, value_end) < _ENOUGH_EVIDENCE:
            continue
        if not _reads_as_a_version(text, value_start, value_end, has_another_subject):
            spans.append((value_start, value_end))
    return Findings(spans, mention.end())


def _value_at(text: str, start: int) -> Span:
    """Returns the value in the candidate that starts there, which may reach beyond what was searched."""
    candidate = compiled(_CANDIDATE).match(text, start)
    assert candidate
    value = compiled(_VALUE_IN_A_CANDIDATE).fullmatch(text, start, candidate.end())
    return value.span("value") if value else candidate.span()


def _evidence(text: str, start: int, end: int) -> int:
    """Returns what the word and its position add to the evidence."""
    evidence = int(likeness(text[start:end]))
    if not evidence:
        return 0
    before = line_before(text, start, _REACH_FOR_AN_INTRODUCTION)
    if matches(_NAMING, before) and not matches(_FINNISH_IS, before):
        return evidence - 1
    if matches(_INTRODUCTION, before):
        return evidence + 1
    return evidence


def _reads_as_a_version(text: str, start: int, end: int, has_another_subject: bool) -> bool:
    """Returns whether the sentence uses the word as a product's name: "the password form needs Mantine7"."""
    word = text[start:end]
    if not may_be_a_version(word):
        return False
    before = line_before(text, start, _REACH_FOR_AN_INTRODUCTION)
    if matches(_DEPENDS_ON, before):
        return True
    if not has_another_subject:
        return False
    if is_known_name(word):
        return True
    is_typed_in = compiled(_TYPES_A_VALUE).search(line_before(text, end, _REACH_BEFORE)) is not None
    return not is_typed_in and not matches(_GIVES_A_VALUE, before)


RULES = (
    Rule(
        name="near a password",
        example="I changed the password of the mail account to hunter22",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, r"(?![a-z]{0,9}[_./-]\w|[A-Z][a-z])"),  # the word is no part of a longer name
        search=partial(_search, _OF_A_PASSWORD),
    ),
    Rule(
        name="near an abbreviation",
        example="try again with pass hunter22",
        cues=f"{PASS_CUE} p/w",
        steps=(r"(?i)(?<![\w-])(?<!--- )(?:p/w|pass(?=[:*]| is | for | \S{1,40}[\d!]))",),
        search=partial(_search, _OF_A_LOGIN),
    ),
    Rule(
        name="near a login",
        example="sign in with bob and hunter22",
        cues=LOGIN_WORDS,
        steps=(rf"(?:{WORD_START}|(?<=[A-Z]|\bx)|(?<=\ben|\bde)){pattern_of(LOGIN_WORDS)}",),
        search=partial(_search, _OF_A_LOGIN),
    ),
    Rule(
        name="near a key",
        example="the key that the staging server wants is Zq8vLm2xT9wKp4Rs",
        cues=rf"token(?=[\s:])(?!.usage|.count) key(?=[\s:]) {AUTH_CUE}",
        steps=(r"(?i)(?<![a-z])(?<!public )(?<!host )(?<!cache )(?<!potency.)(?:token|key|auth)[\s:]",),
        search=partial(_search, _OF_A_KEY),
    ),
    Rule(
        name="unmistakable password",
        example="try Hunter!22x",
        cues=(
            r"!(?<=[a-z\d]!)(?=[a-z\d]|(?<=\d!)) #(?=[a-z\d])(?<=[a-z\d]#)"
            r" @(?=\d\d|ss) $(?=[a-z]{1,9}\d|\d\d)(?<=[a-z]\$)"
        ),
        steps=(r"(?<=[A-Za-z\d]).",),
        search=partial(_search, _OF_NOTHING),
    ),
)
