"""Lists the rules for secrets in sentences."""

from engram_core.redaction.likeness import is_likely_password, is_possible_password
from engram_core.redaction.public_names import is_known_name
from engram_core.redaction.rules.names import (
    KEY,
    KEY_CUES,
    LOGIN_CUES,
    NAME_CUES,
    PASSWORD,
    PASSWORD_CUES,
    PASSWORD_OR_SECRET,
    PLAIN_KEYS,
    SECRET,
    WORD_START,
)
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.rules.syntax import EQUALS_OR_COLON, NO_REMARK, VALUE
from engram_core.redaction.values import (
    has_a_hash,
    is_no_description,
    is_no_word,
    is_no_word_and_has_digits,
    is_passphrase,
    looks_generated,
    looks_generated_and_is_no_hash,
)

# The "for staging" of "the password for staging is".
_OF_SOMETHING = r"(?: (?:for|of|on|to|de|del|do|da|du|für) [\w .@-]{1,40}?| \([\w -]{1,20}\))?"
_IS = r"(?:(?:is|was)(?: now| still| just)?|(?:should|will) be|es|est|ist|lautet|é|è)"
_ARROW = r"(?:-{1,2}>|=>|[→⇒➜])"


def _is_possible_key(value: str) -> bool:
    """Accepts what may be a password or a key in hex, but not the advice in "the secret is Tailwind4"."""
    if is_known_name(value.rstrip(".,;:!")):
        return False
    return is_possible_password(value) or (has_a_hash(value) and is_no_word(value))


RULES = (
    Rule(
        name="password in prose",
        example="the password for staging is swordfish",
        cues=PASSWORD_CUES,
        steps=(
            PASSWORD,
            rf"(?i:{_OF_SOMETHING}(?: {_IS}:?|'s(?: still| now)?|:|(?<!> password) ?{_ARROW})) +"
            rf"{NO_REMARK}(?!\w+ {_ARROW})",
            VALUE,
        ),
        is_secret=is_no_description,
    ),
    Rule(
        name="passphrase in prose",
        example="the password is walrus pickle quartz meadow",
        cues=PASSWORD_CUES,
        steps=(
            PASSWORD,
            rf"(?:{_OF_SOMETHING} is:? |{EQUALS_OR_COLON})"
            r"(?P<words>\w{1,20}(?: \w{1,20}){3,11})(?! ?\w)",
        ),
        is_secret=is_passphrase,
    ),
    Rule(
        name="new password",
        example="I set the password to swordfish",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, rf"{_OF_SOMETHING} to {NO_REMARK}", VALUE),
        is_secret=is_no_description,
        before=r"(?i).*\b(?:(?:re)?set|changed?|updated?) (?:\w+ ){0,3}",
    ),
    Rule(
        name="password mentioned",
        example="I changed the password to hunter22",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, r"(?: (?:to|-))? (?!\()", VALUE),
        is_secret=is_possible_password,
        is_secret_if_quoted=is_no_word,
    ),
    Rule(
        name="password after a user",
        example="user bob, password swordfish",
        cues=PASSWORD_CUES,
        steps=(PASSWORD_OR_SECRET, r"(?::| (?=\w{8})) ?(?P<word>[A-Za-z]{6,40})(?=[.,]?(?m:$))"),
        is_secret=is_no_description,
        before=(
            r"(?i).*\b(?:user(?:name)?|login|wi-?fi|ssid|network|account)(?::| is)? "
            r"[\w.@-]+(?:,| and| with| /)? +"
        ),
    ),
    Rule(
        name="initials",
        example="u: bob p: hunter22",
        cues=r"p:(?<=\sp:) p=(?<=\sp=)",
        steps=(r"[pP][:=] ?", VALUE),
        is_secret=is_possible_password,
        before=r"(?i)(?:.*\s)?(?:u|l|user)[:=] ?\S+\s+(?:/ )?",
    ),
    Rule(
        name="secret in prose",
        example="the API key is hunter22",
        cues=KEY_CUES,
        steps=(SECRET, rf"{_OF_SOMETHING} is:? ", VALUE),
        is_secret=_is_possible_key,
    ),
    Rule(
        name="user and password in prose",
        example="login with admin / hunter22",
        cues=LOGIN_CUES,
        steps=(r"(?i:cred(?:ential)?s?|login)(?::| are| is| with| as) [\w.@-]{1,60}+(?::| ?/ ?)", VALUE),
        is_secret=is_possible_password,
    ),
    Rule(
        name="user and plain password",
        example="credentials: admin / swordfish",
        cues=LOGIN_CUES,
        steps=(
            r"(?i:cred(?:ential)?s?(?::| are)|login(?::| is| with)) [\w.@-]{1,60}+(?::| / )",
            r"(?P<word>[A-Za-z]{6,40})(?=[.,]?(?m:$))",
        ),
        is_secret=is_no_description,
    ),
    Rule(
        name="email address and password",
        example="bob@example.com / Hunter22",
        cues=r"@(?=[\w.-]{1,60}\.[a-z]{2,9}(?::|\s/\s))",
        steps=(r"@[\w.-]{1,60}(?::| / )(?=[^\s/]{0,40}[A-Z!#$])", r"(?P<value>[^\s/\"'`]{6,80}+)(?!/)"),
        is_secret=is_likely_password,
    ),
    Rule(
        name="key in prose",
        example="use the token Zq8vLm2xT9wKp4Rs",
        cues=KEY_CUES,
        steps=(KEY, rf"(?i:{_OF_SOMETHING}(?: (?:is|are|was|es|to):?)?) ", VALUE),
        is_secret=looks_generated,
    ),
    Rule(
        name="plain key in prose",
        example="the key for staging is Zq8vLm2xT9wKp4Rs",
        cues=NAME_CUES,
        steps=(rf"{WORD_START}(?i:(?:key|pass){_OF_SOMETHING}(?: (?:is|was|es|to):?|'s)?) ", VALUE),
        is_secret=looks_generated_and_is_no_hash,
        before=r"(?i)(?!.*\b(?:[rd]sa|e[cd]dsa|gpg|pgp|public|host|cache|primary|idempotency) \Z).*",
    ),
    Rule(
        name="named afterwards",
        example="use hunter22 as the password",
        cues=NAME_CUES,
        steps=(r"(?i)\s(?P<value>\S{6,200}+) as (?:the|my|a) (?:pass|secret|token|api|key)",),
        is_secret=is_no_word_and_has_digits,
        before=r".* as (?:the|my|a) (?:(?i:api) ?)?",
        anywhere=True,
    ),
    Rule(
        name="named afterwards, with its service",
        example="use Zq8vLm2xT9wKp4Rs as the weather key",
        cues=NAME_CUES,
        steps=(
            rf"(?i)\s(?P<value>\S{{6,200}}+) as (?:the|my|our) (?:(?!(?:{PLAIN_KEYS}) )\w{{1,16}} ){{1,2}}"
            r"(?:password|secret|token|key)\b",
        ),
        is_secret=looks_generated_and_is_no_hash,
        before=r".* as (?:the|my|our) (?:\w+ ){1,2}",
        anywhere=True,
    ),
    Rule(
        name="answer to a prompt",
        example="if it asks for a password, type swordfish",
        cues=PASSWORD_CUES,
        steps=(
            PASSWORD,
            r",? (?:just )?(?:use|type|enter|it's) (?P<word>[a-z]{6,40})[.!]?(?m:$)",
        ),
        is_secret=is_no_description,
        before=r"(?i).*\b(?:ask(?:s|ed)?|prompt(?:s|ed)?) (?:you )?for (?:\w+ ){0,3}",
    ),
)
