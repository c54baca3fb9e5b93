"""What a secret looks like, by its shape or by what stands around it. In doubt, a rule masks.

Every rule runs in linear time: it starts at a literal or a word's edge, and either consumes what
it scans or scans a bounded length.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

TOKEN_SHAPES = {
    "anthropic, openai and alike": r"sk-(?=[\w-]{0,60}(?:[A-Z]|[a-z0-9]{16}))[\w-]{20,}|sk-ant-[\w-]{8,}",
    "stripe": r"[sr]k_(?:live|test)_\w{10,}|whsec_\w{16,}",
    "github": r"gh[pousr]_\w{20,}|github_pat_\w{20,}",
    "gitlab": r"gl(?:pat|rt|dt|ptt)-[\w.-]{16,}",
    "aws": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "google": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    "slack": r"xox[abeoprs]-[\w-]{10,}|xapp-[\w-]{10,}",
    "npm": r"npm_[A-Za-z0-9]{30,}",
    "pypi": r"pypi-Ag[\w-]{30,}",
    "hugging face": r"hf_[A-Za-z0-9]{30,}",
    "sendgrid": r"SG\.[\w-]{16,40}\.[\w-]{16,}",
    "twilio": r"SK[0-9a-f]{32}\b",
    "digitalocean": r"do[opr]_v1_[0-9a-f]{40,}",
    "shopify": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{30,}",
    "groq, xai, perplexity, replicate": r"(?:gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{30,}",
    "docker": r"dckr_pat_[\w-]{20,}",
    "vault": r"hv[sb]\.[\w-]{24,}",
    "linear, notion, figma": r"(?:lin_api_|ntn_|figd_)[\w-]{30,}",
    "supabase": r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{20,}",
    "atlassian": r"ATATT3[\w=-]{30,}",
    "databricks": r"dapi[0-9a-f]{32}",
    "telegram": r"\d{8,10}:AA[\w-]{30,}",
    "age": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "jwt": r"eyJ[\w-]{8,2000}+\.[\w-]{8,}+(?:\.[\w-]*)?",
}

_PLACEHOLDER = re.compile(
    r"\$\{?[A-Z_]+\}?|\$[({].*|\{\{.*|\{\w*\}|<[\w -]*>?|\*+|\.{3}|…|\[redacted\].*"
    r"|(?i:true|false|null|none|nil|undefined|str|string|bytes|int|bool|required|optional|password)"
)
_CODE = re.compile(
    r"(?:self|this|os|env|process|req|request|config|settings|args|form|params|props|z)[.\[].*"
    r"|(?:[a-z]+_[a-z_]+|get\w*|input|Optional)[(\[].*|[A-Za-z_.]+\(\)?"
)
_TECHNICAL = re.compile(
    r"(?i)(?:argon|base|sha|md|pbkdf|utf|oauth|aes|rsa|[her]s|ed)-?\d[\w-]{0,9}|[\d-]{10}"
)
# What follows "the password is" when it is not the password.
_PREDICATE = re.compile(
    r"(?i)\w+(?:ed|ing|ly|[ai]ble|ad[oa]|id[oa])|.{1,3}|wrong|(?:in)?(?:correct|valid)[oa]?|empty|blank"
    r"|weak|strong|short|long|plain(?:text)?|secret|being"
    r"|still|always|never|only|also|just|then|that|this|your|their|what|when|where|from|with|must"
    r"|should|does|will|same|fine|right|sent|shown|kept|read|reset|hidden|given|part"
)

_VALUE = (
    r"""(?:\\?["“](?P<double>[^"”\n]{1,2000}?)\\?["”]|'(?P<single>[^'\n]{1,2000})'"""
    r"""|["'`]?(?P<bare>[^\s"'`]+))"""
)
_NAME_END = r"""\\?["'*`]{0,2}\]?(?:: ?(?:str|string)(?= ?=))?[ \t]{0,8}"""
_EQUALS = rf"{_NAME_END}(?:=>|:=|=(?!=))[ \t]{{0,8}}"
_COLON = rf"{_NAME_END}(?::(?![:=])|：)[ \t*]{{0,8}}"
_NEARBY = r"""(?:["']?, ?(?=["'])|:?\s{0,20}\n\s{0,20}(?:```\w{0,9}\s|value: )?| ?[|\t] ?)"""
_OF_SOMETHING = r"(?: (?:for|of|de) [\w .-]{1,40}?)?"
_PASSWORD = (
    r"(?:pass(?:word|wort|wd|phrase)|contraseña|パスワード|密码|(?:\b|(?<=_))pwd?(?!=/)|(?<=db)_?pass)"
)
_KEY = (
    r"(?:secret|token|cred(?:ential)?s?"
    r"|(?:api|access|secret|private|account|auth|signing|encryption)[_ -]?key)"
)
_ANY_NAME = rf"(?:{_PASSWORD}|{_KEY}|(?:\b|(?<=_))(?:pass|key))"
_CUES = "pass pw contrase パスワード 密码 secret token key cred"
_SAME_COMMAND = r"(?:(?:[^\n;|&]|\\\n){0,400}?\s)?"


def _is_literal(value: str) -> bool:
    bare = value.rstrip(",;:")
    return not any(
        pattern.fullmatch(text) for pattern in (_PLACEHOLDER, _CODE) for text in (bare, bare.rstrip(")"))
    )


def _is_no_predicate(value: str) -> bool:
    word = value.strip(".,;:!?()")
    is_ordinary = word.isalpha() and _PREDICATE.fullmatch(word)
    return _is_literal(value) and not (is_ordinary or _TECHNICAL.fullmatch(word) or is_path(value))


def _is_no_word(value: str) -> bool:
    """A plain word or a name follows as often as a secret does: "the token: expired", `token = new_token`."""
    word = value.strip(".,;:!?()")
    is_words = all(
        len(part) < 16 and re.fullmatch(r"[A-Za-z][a-z]*|v\d", part) for part in re.split("[_-]", word)
    )
    is_short = len(word) < (10 if word.isdecimal() else 6)
    return _is_literal(value) and not (is_words or is_short or _TECHNICAL.fullmatch(word))


def _has_digits(value: str) -> bool:
    return _is_no_word(value) and any(map(str.isdigit, value)) and not is_path(value)


def _looks_generated(value: str) -> bool:
    """For the weakest contexts: letters and digits that alternate as no name does."""
    return _has_digits(value) and len(value) >= 10 and len(re.findall(r"\d[A-Za-z]|[a-z][A-Z0-9]", value)) > 3


def is_path(value: str) -> bool:
    return value.startswith(("/", "./", "~/", "http")) or bool(re.search(r"\.[a-z]{1,4}(:\d+)?\W?$", value))


@dataclass(frozen=True)
class Rule:
    """Masks the pattern's named group that matched, or else the whole match."""

    name: str
    cues: tuple[str, ...]  # one of them, if any are given, is in the lower-cased text
    pattern: re.Pattern[str]
    is_secret: Callable[[str], bool] = _is_literal


def _rule(name: str, cues: str, pattern: str, is_secret: Callable[[str], bool] = _is_literal) -> Rule:
    return Rule(name, tuple(cues.split()), re.compile(pattern), is_secret)


def _is_no_placeholder(value: str) -> bool:
    return not _PLACEHOLDER.fullmatch(value)


# fmt: off
RULES = (
    _rule(
        "private key", "-----begin",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
    ),
    _rule("provider token", "", rf"(?a)(?<![A-Za-z0-9])(?:{'|'.join(TOKEN_SHAPES.values())})", bool),

    # In URLs and headers.
    _rule("webhook", "hooks", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<path>[\w/-]+)"),
    _rule(
        "password in a URL", "://",
        r"://[^\s:/]{0,200}:(?!\d{1,5}[/?])(?P<password>[^\s\"']{1,256})@", _is_no_placeholder,
    ),
    _rule("password in a DSN", "@tcp(", r":(?P<password>[^\s:]{1,256})@tcp\(", _is_no_placeholder),
    _rule("token in a URL", "://", r"://(?P<token>[\w.~-]{20,512})@"),
    _rule("signed URL", "sig key=", r"(?i)[?&](?:[\w-]{0,10}sig(?:nature)?|key)=(?P<value>[\w%.~+/=-]{12,})"),
    _rule(
        "header", "authorization",
        r"""(?i)authorization["']?[ \t]?[:=][ \t]{0,4}["']?(?:bearer|basic|token) +(?P<value>[^\s"']+)""",
    ),
    _rule(
        "bearer token", "bearer authorization:",
        r"(?i)(?:bearer|authorization:) +(?P<value>[\w.~+/=-]{12,})", _is_no_word,
    ),
    _rule("cookie", "cookie:", r"""(?i)cookie: ?(?P<value>[\w.-]{1,80}=[^\n"']+)"""),

    # In configuration and code.
    _rule("password assignment", _CUES, rf"(?:(?i:{_PASSWORD})|PASS){_EQUALS}{_VALUE}"),
    _rule("password field", _CUES, rf"(?:(?i:{_PASSWORD})|_PASS){_COLON}{_VALUE}", _is_no_predicate),
    _rule("key variable", _CUES, rf"(?:SECRET|(?<!MAX_)TOKEN|(?:API|SECRET|ACCESS)_?KEY)={_VALUE}"),
    _rule("key assignment", _CUES, rf"(?i){_KEY}(?:{_EQUALS}|{_COLON}){_VALUE}", _is_no_word),
    _rule(
        "longer name", _CUES,
        rf"(?i){_ANY_NAME}(?:_[a-z0-9]{{1,12}}){{0,2}}(?:{_EQUALS}|{_COLON}){_VALUE}", _has_digits,
    ),
    _rule("element", "</", rf"(?i)<\w{{0,20}}(?:{_PASSWORD}|{_KEY})>(?P<value>[^<\n]{{1,2000}})</"),
    _rule("value nearby", _CUES, rf"(?i){_ANY_NAME}{_NEARBY}{_VALUE}", _looks_generated),

    # In commands.
    _rule(
        "flag", "--",
        rf"(?i)--[a-z-]{{0,20}}(?:pass(?:word|wd)?|token|secret|api-?key) +(?!-|flag\b|option\b){_VALUE}",
        _is_no_predicate,
    ),
    _rule("mysql", "mysql mariadb", rf"\b(?:mysql|mariadb)\w{{0,10}} {_SAME_COMMAND}-p{_VALUE}"),
    _rule(
        "login", "sshpass login mongo sqlcmd",
        r"\b(?:sshpass|(?:docker|podman|az|oc|registry) login|mongosh|sqlcmd) "
        rf"{_SAME_COMMAND}-[pP] ?{_VALUE}",
    ),
    _rule("redis", "redis-cli", rf"redis-cli {_SAME_COMMAND}-a {_VALUE}"),
    _rule(
        "curl", "curl",
        rf"""curl {_SAME_COMMAND}(?:-u ?|--user[ =])["']?[^\s:]{{0,100}}:(?P<password>[^\s"']+)""",
    ),
    _rule(
        "piped in", "sudo -stdin",
        r"""echo (?:-n )?["']?(?P<password>[^\s"'|]{1,256})["']? ?\|"""
        r"""[^\n|]{0,200}?(?:sudo -S|--password-stdin)""",
    ),
    _rule("sql", "identified password", r"(?i)(?:identified by|with password) '(?P<password>[^'\n]{1,256})'"),

    # In sentences.
    _rule(
        "password in prose", _CUES,
        rf"(?i){_PASSWORD}{_OF_SOMETHING}(?: (?:is now|is|was|es|should be):?|'s) {_VALUE}",
        _is_no_predicate,
    ),
    _rule("password mentioned", _CUES, rf"(?i){_PASSWORD}(?: (?:to|-))? {_VALUE}", _has_digits),
    _rule(
        "key in prose", _CUES,
        rf"(?i){_ANY_NAME}{_OF_SOMETHING}(?: (?:is|are|was|es|to):?)? {_VALUE}",
        _looks_generated,
    ),
    _rule(
        "named afterwards", " as ",
        rf"(?i)\s(?P<value>\S{{6,200}}) as (?:the|my|a) {_ANY_NAME}", _has_digits,
    ),
)
# fmt: on
