"""Lists the rules for secrets in sentences."""

from engram_core.redaction.rules.names import (
    KEY,
    KEY_CUES,
    LOGIN_CUES,
    NAME_CUES,
    PASSWORD,
    PASSWORD_CUES,
    SECRET,
    WORD_START,
)
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.rules.syntax import EQUALS_OR_COLON, VALUE
from engram_core.redaction.values import (
    is_no_description,
    is_no_word,
    is_no_word_and_has_digits,
    is_passphrase,
    looks_generated,
    looks_generated_and_is_no_hash,
    looks_like_a_password,
)

# The "for staging" of "the password for staging is".
_OF_SOMETHING = r"(?: (?:for|of|de|on|to) [\w .@-]{1,40}?)?"

RULES = (
    Rule(
        name="password in prose",
        example="the password for staging is swordfish",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, rf"(?i:{_OF_SOMETHING}(?: (?:is now|is|was|es|ist|should be):?|'s|:)) ", VALUE),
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
        name="password mentioned",
        example="I changed the password to hunter22",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, r"(?: (?:to|-))? ", VALUE),
        is_secret=looks_like_a_password,
        is_secret_if_quoted=is_no_word,
    ),
    Rule(
        name="secret in prose",
        example="the API key is hunter22",
        cues=KEY_CUES,
        steps=(SECRET, rf"{_OF_SOMETHING} is:? ", VALUE),
        is_secret=looks_like_a_password,
    ),
    Rule(
        name="user and password in prose",
        example="login with admin / hunter22",
        cues=LOGIN_CUES,
        steps=(r"(?i:cred(?:ential)?s?|login)(?::| are| is| with| as) [\w.@-]{1,60}+(?::| ?/ ?)", VALUE),
        is_secret=looks_like_a_password,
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
        steps=(rf"{WORD_START}(?i:(?:key|pass){_OF_SOMETHING}(?: (?:is|was|es|to):?)?) ", VALUE),
        is_secret=looks_generated_and_is_no_hash,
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
)
