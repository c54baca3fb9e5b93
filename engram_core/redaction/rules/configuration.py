"""Lists the rules for secrets in configuration files and in code."""

from engram_core.redaction.rules.names import (
    ANY_NAME,
    AUTH_CUE,
    KEY,
    KEY_CUES,
    NAME_CUES,
    NO_PLAIN_KEY,
    PASS_CUE,
    PASSWORD,
    PASSWORD_CUES,
    PASSWORD_OR_KEY,
    PASSWORD_OR_SECRET,
    REST_OF_NAME,
    SECRET,
    WORD_START,
)
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.rules.syntax import COLON, EQUALS, EQUALS_OR_COLON, NO_REMARK, QUOTED, VALUE
from engram_core.redaction.values import (
    is_name_with_a_number,
    is_no_description,
    is_no_word,
    is_no_word_and_has_digits,
    is_one_value_with_spaces,
    is_quoted_secret,
    looks_generated_and_is_no_hash,
)

# Indentation, a list's or a diff's mark or a line's number, then the start of a name.
_LINE_START = r"""(?:[\w./-]*+:)?[\s\d→:#>+*-]*+(?:export |ENV |set )?["']?[\w.-]*"""
# The words up to a comment or the end of the line, unless they open a string, a list or a block.
_REST_OF_LINE = r"""(?P<line>(?!["'`\[{|>])\S++(?:[ \t]++(?!#|//)\S++)*+)"""
# The lines below, for as long as they keep the first one's indent.
_INDENTED_BLOCK = r"\r?\n(?P<indent>[ \t]++)(?P<lines>.+(?:\n(?P=indent).+)*)"
# What leads to the next item of a list, the next line or the next cell of a table.
_NEARBY = r"""(?:["']?, ?(?=["'])|:?\s{0,20}\n\s{0,20}(?:```\w{0,9}\s)?| ?[|\t] ?)"""


def _is_key_and_no_name(value: str) -> bool:
    """Accepts `hunter22` and a hex key, but not the name of a key, such as `deploy-key-2024`."""
    return is_no_word_and_has_digits(value) and not is_name_with_a_number(value)


RULES = (
    Rule(
        name="password assignment",
        example="connect(password=hunter22)",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, EQUALS, VALUE),
        is_secret_if_quoted=is_quoted_secret,
    ),
    Rule(
        name="password field",
        example="user: bob, password: hunter22",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, COLON + NO_REMARK, VALUE),
        is_secret=is_no_description,
        is_secret_if_quoted=is_quoted_secret,
    ),
    Rule(
        name="password line",
        example="export DB_PASSWORD=hunter22",
        cues=f"{PASSWORD_CUES} secret",
        steps=(PASSWORD_OR_SECRET, rf"{EQUALS}|{COLON}{NO_REMARK}", VALUE),
        is_secret_if_quoted=is_quoted_secret,
        before=_LINE_START,
    ),
    Rule(
        name="passphrase line",
        example="password: walrus pickle quartz",
        cues=f"{PASSWORD_CUES} secret",
        steps=(PASSWORD_OR_SECRET, EQUALS_OR_COLON, _REST_OF_LINE),
        is_secret=is_one_value_with_spaces,
        before=_LINE_START,
    ),
    Rule(
        name="block of lines",
        example="password: |\n  Zq8vLm2xT9wKp4Rs",
        cues=NAME_CUES,
        steps=(PASSWORD_OR_KEY, rf": [|>][+-]?{_INDENTED_BLOCK}"),
    ),
    Rule(
        name="connection string",
        example="Server=db;Password=walrus pickle;",
        cues=PASSWORD_CUES,
        steps=(
            r"""(?i)(?:password|pwd)=(?P<value>\{[^\n]{1,200}?\}(?!\})|[^\n;"']{1,200}(?=[;"']|(?m:$)))""",
        ),
        before=r".*\w=[^;]+;",
    ),
    Rule(
        name="key variable",
        example="API_TOKEN=swordfish",
        cues=KEY_CUES,
        steps=(rf"(?:SECRET|(?<!MAX_)TOKEN|(?<=CLI_)AUTH|(?=KEY){SECRET}|SECRET_?KEY)=", VALUE),
        is_secret_if_quoted=is_quoted_secret,
    ),
    Rule(
        name="quoted secret",
        example="api_key = 'swordfish'",
        cues=KEY_CUES,
        steps=(SECRET, EQUALS_OR_COLON, QUOTED),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="key assignment",
        example="token = Zq8vLm2xT9wKp4Rs",
        cues=KEY_CUES,
        steps=(KEY, EQUALS_OR_COLON, VALUE),
        is_secret=is_no_word,
        before=NO_PLAIN_KEY,
    ),
    Rule(
        name="longer name",
        example="PASSWORD_FOR_CI=hunter22",
        cues=NAME_CUES,
        steps=(PASSWORD_OR_KEY, rf"{REST_OF_NAME}{EQUALS_OR_COLON}", VALUE),
        is_secret=is_no_word_and_has_digits,
    ),
    Rule(
        name="named key",
        example="stripe_key: hunter22",
        cues=KEY_CUES,
        steps=(rf"(?:(?<=\w[_.-])(?i:key)|(?<=[a-z])Key){REST_OF_NAME}{EQUALS_OR_COLON}", VALUE),
        is_secret=_is_key_and_no_name,
        before=NO_PLAIN_KEY,
    ),
    Rule(
        name="plain key",
        example="key: Zq8vLm2xT9wKp4Rs",
        cues=NAME_CUES,
        steps=(rf"{WORD_START}(?:(?i:key|auth)|[Pp]ass){EQUALS_OR_COLON}", VALUE),
        is_secret=looks_generated_and_is_no_hash,
    ),
    Rule(
        name="element",
        example="<password>hunter22</password>",
        cues=NAME_CUES,
        steps=(
            PASSWORD_OR_KEY,
            r"""\"?(?: [^<>\n]{1,80})?>(?:<!\[CDATA\[)?\s{0,40}+""",
            r"(?P<value>[^\n]{1,1000}?)(?:\]\]>)?\s{0,40}+</",
        ),
        is_secret=is_quoted_secret,
        before=r""".*<(?:[\w:.-]*|\w+ (?:name|key)="[\w.-]*)""",
    ),
    Rule(
        name="name and value",
        example="- name: DB_PASSWORD\n  value: hunter22",
        cues=NAME_CUES,
        steps=(PASSWORD_OR_KEY, r"""(?:["']?[,:]?\s{1,40}+|",)"?(?i:value)"?[:=] ?""", VALUE),
        is_secret_if_quoted=is_quoted_secret,
    ),
    # It leaves a list of names alone, and help text, as in flag("GIT_TOKEN", "the token to use").
    Rule(
        name="setting",
        example="define('DB_PASSWORD', 'hunter22');",
        cues=NAME_CUES,
        steps=(
            r"""(?:PASS(?:WORD)?|SECRET|(?:TOKEN|(?<=_)KEY)(?!["'], ?["']\w{1,20} ))"""
            r"""["'], ?(?!["'][A-Z_]+["'])""",
            QUOTED,
        ),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="default or comparison",
        example="process.env.PASSWORD || 'hunter22'",
        cues=NAME_CUES,
        steps=(PASSWORD_OR_SECRET, r"""["']?[\])]? (?:\|\||\?\?|or|[!=]==?) """, QUOTED),
    ),
    Rule(
        name="password below",
        example="password:\nhunter22",
        cues=PASSWORD_CUES,
        steps=(
            PASSWORD,
            r"(?: is| for [\w.@-]{1,30}|\")?:[ \t]?\r?\n\s{0,9}(?=[^\s:=]{1,200}+\r?(?m:$))",
            VALUE,
        ),
        is_secret=is_no_description,
        before=r"(?!.*sudo\]|Enter ).*",
    ),
    Rule(
        name="value nearby",
        example="| password | Zq8vLm2xT9wKp4Rs |",
        cues=NAME_CUES,
        steps=(ANY_NAME, _NEARBY, VALUE),
        is_secret=looks_generated_and_is_no_hash,
    ),
    Rule(
        name="next element",
        example="<key>password</key>\n<string>hunter22</string>",
        cues=NAME_CUES,
        steps=(PASSWORD_OR_KEY, r":?</(?:key|t[dh]|dt)>\s{0,40}+<(?:string|[td]d)>(?P<value>[^<\n]{1,500})"),
        is_secret=is_no_description,
    ),
    Rule(
        name="hash of a password",
        example="bob:$apr1$Zq8vLm2x$T9wKp4RsZq8vLm2xT9wKp4",
        cues=r"$(?=(?:[156y]|2[aby]|apr1|argon2i?d?)\$)",
        steps=(r"\$\w{1,8}\$[\w./+=,$]{24,}",),
    ),
    Rule(
        name="row of a password",
        example="| password | swordfish |",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, r"\*{0,2} {0,40}+[|\t] {0,40}+`?(?P<value>[^\s|`]{1,200}+)`? {0,40}+\|?\r?(?m:$)"),
        is_secret=is_no_description,
        before=r"\|? *[*\w ]{0,20}",
    ),
    Rule(
        name="kubernetes secret",
        example="kind: Secret\ndata:\n  url: Zq8vLm2xT9wKp4Rs",
        cues=r"kind(?=:\ssecret)",
        steps=(
            r"kind: Secret\r?\n(?:(?!---).{0,200}\n){0,20}? {0,8}"
            rf"(?:stringData|data):{_INDENTED_BLOCK}",
        ),
    ),
    Rule(
        name="kubernetes secret, as printed",
        example="data:\n  url: Zq8vLm2xT9wKp4Rs\nkind: Secret",
        cues=r"kind(?=:\ssecret)",
        steps=(r"(?m)^data:\r?\n ++(?P<lines>.++(?:\n .++){0,50}+)\nkind: Secret",),
        anywhere=True,
    ),
    Rule(
        name="netrc",
        example="machine example.com login bob password hunter22",
        cues=PASS_CUE,
        steps=(r"password[ \t]+", VALUE),
        before=r".*\b(?:machine|login) \S+[ \t]+",
    ),
    Rule(
        name="directive",
        example="requirepass hunter22",
        cues=f"{PASSWORD_CUES} {AUTH_CUE}",
        steps=(
            r"(?:password|(?<=require)pass|(?<=master)auth|(?<=_)pass|(?<=bind|root)pw|AUTH)[ \t]++"
            r"(?!\w+://)(?=[\"']|\S{1,200}+\r?(?m:$))",
            VALUE,
        ),
        is_secret=is_no_description,
        before=r"\s*[a-z_]*",
    ),
    # A line of grep's output, such as app.py:1234:a:b:c, looks alike, so `before` refuses file names.
    Rule(
        name="pgpass",
        example="localhost:5432:shop:app:hunter22",
        cues=r":(?=\d{4,5}:[a-z_*]|\*:)",
        steps=(
            r""":(?:\d{4,5}|\*):(?:[A-Za-z_][\w-]{0,62}|\*):(?:[A-Za-z_][\w.@-]{0,62}|\*):"""
            r"""(?P<password>(?:[^\n"']|["'](?=\S))+)""",
        ),
        before=(
            r"""(?:.*[\s"'])?(?![\w.-]*\.(?:py|[jt]sx?|rs|go|[ch](?:pp)?|java|rb|php|log|txt|md|ya?ml"""
            r"""|json)\Z)[\w.*-]+"""
        ),
    ),
)
