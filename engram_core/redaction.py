"""Removes secrets and `<private>` text. All text passes here before it is stored or sent.

Every rule runs in linear time: it starts at a literal or a word's edge, and either consumes what
it scans or scans a bounded length.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engram_core.errors import EngramError

MASK = "[redacted]"

_PRIVATE_TAG = re.compile(r"<[ \t]{0,4}(/?)[ \t]{0,4}private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")
_PLACEHOLDER = re.compile(
    r"\$\{?[A-Z_]+\}?|\$[({].*|\{\{.*|\{\w*\}|<[\w -]*>?|\*+|\.{3}|…|\[redacted\].*"
    r"|(?i:true|false|null|none|nil|undefined|str|string|bytes|int|bool|required|optional)"
)
_CODE = re.compile(r"[A-Za-z_.]+[(\[].*|[a-z_]+(\.[A-Za-z_]+)+")

TOKEN_SHAPES = {
    "anthropic, openai and alike": r"sk-(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}|sk-ant-[\w-]{8,}",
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

_VALUE = r"""(?:\\?"(?P<double>[^"\n]{1,2000}?)\\?"|'(?P<single>[^'\n]{1,2000})'|["'`]?(?P<bare>[^\s"'`]+))"""
_ASSIGNED = r"""\\?["'*`]{0,2}[ \t]{0,8}(?:=>|:=|=(?!=)|:(?!:))[ \t*]{0,8}""" + _VALUE
_PASSWORD = r"(?:pass(?:word|wd|phrase)|contraseña|(?<=_)(?:pass|pwd)|(?<=;)pwd)"
_KEY = r"(?:secret|token|credentials?|(?:api|access|secret|private|account|auth|signing|encryption)[_ -]?key)"


def _is_literal(value: str) -> bool:
    return not (_PLACEHOLDER.fullmatch(value.rstrip(",;:)")) or _CODE.fullmatch(value))


def _is_no_word(value: str) -> bool:
    """In prose a plain word follows as often as a secret does: "the token: expired"."""
    word = value.strip(".,;:!?()").replace("-", "")
    is_word = word.isalpha() and len(word) < 16 and word[1:] == word[1:].lower()
    return _is_literal(value) and len(word) >= 6 and not is_word and not word.isdecimal()


@dataclass(frozen=True)
class Rule:
    """Masks the pattern's named group that matched, or else the whole match."""

    name: str
    cues: tuple[str, ...]  # one of them, if any are given, is in the lower-cased text
    pattern: re.Pattern[str]
    is_secret: Callable[[str], bool] = _is_literal


def _rule(name: str, cues: str, pattern: str, is_secret: Callable[[str], bool] = _is_literal) -> Rule:
    return Rule(name, tuple(cues.split()), re.compile(pattern), is_secret)


RULES = (
    _rule(
        "private key",
        "-----begin",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
    ),
    _rule("provider token", "", rf"(?a)(?<![A-Za-z0-9])(?:{'|'.join(TOKEN_SHAPES.values())})", bool),
    _rule("webhook", "hooks", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<path>[\w/-]+)"),
    _rule("password in a URL", "://", r"://[^\s:/]{0,200}:(?!\d{1,5}[/?#])(?P<password>[^\s\"']{1,256})@"),
    _rule("token in a URL", "://", r"://(?P<token>[\w.~-]{20,512})@"),
    _rule("signed URL", "sig key=", r"(?i)[?&](?:[\w-]{0,10}sig(?:nature)?|key)=(?P<value>[\w%.~+/=-]{12,})"),
    _rule(
        "header",
        "authorization",
        r"""(?i)authorization["']?[ \t]?[:=][ \t]{0,4}["']?(?:bearer|basic|token) +(?P<value>[^\s"']+)""",
    ),
    _rule("bearer token", "bearer", r"(?i)bearer +(?P<value>[\w.~+/=-]{12,})", _is_no_word),
    _rule("cookie", "cookie:", r"""(?i)cookie: ?(?P<value>[\w.-]{1,80}=[^\n"']+)"""),
    _rule("password assignment", "pass pwd contrase", rf"(?i){_PASSWORD}{_ASSIGNED}"),
    _rule("key variable", "secret token key credential", rf"(?:SECRET|TOKEN|_KEY|CREDENTIALS)={_VALUE}"),
    _rule("key assignment", "secret token key credential", rf"(?i){_KEY}{_ASSIGNED}", _is_no_word),
    _rule("flag", "--", rf"(?i)--[a-z-]{{0,20}}(?:pass(?:word|wd)?|token|secret|api-?key) +(?!-){_VALUE}"),
    _rule("mysql", "mysql mariadb", rf"\b(?:mysql|mariadb)\w{{0,10}} (?:[^\n]{{0,200}}? )?-p{_VALUE}"),
    _rule("login", "sshpass login mongo", rf"\b(?:sshpass|login|mongosh?) (?:[^\n]{{0,200}}? )?-p ?{_VALUE}"),
    _rule("redis", "redis-cli", rf"redis-cli (?:[^\n]{{0,200}}? )?-a {_VALUE}"),
    _rule(
        "curl",
        "curl",
        r"""curl (?:[^\n]{0,400}? )?(?:-u ?|--user[ =])["']?[^\s:]{0,100}:(?P<password>[^\s"']+)""",
    ),
    _rule("sql", "identified password", r"(?i)(?:identified by|with password) '(?P<password>[^'\n]{1,256})'"),
    _rule(
        "prose",
        "pass contrase secret token key",
        rf"(?i)(?:{_PASSWORD}|{_KEY})(?: (?:for|of|de) [\w .-]{{1,40}}?)?(?: (?:is|was|es|to):?)? {_VALUE}",
        lambda value: _is_no_word(value) and any(map(str.isdigit, value)) and not _is_path(value),
    ),
)


def _is_path(value: str) -> bool:
    return value.startswith(("/", "./", "~/", "http")) or bool(re.search(r"\.[a-z]{1,4}(:\d+)?\W?$", value))


def compile_patterns(patterns: Sequence[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise EngramError(
            f"redact_patterns holds an invalid regular expression ({error}); correct it"
        ) from None


class Redactor:
    """Also masks a bare echo of a secret that it has met before, so use one for a whole session."""

    _MOST_REMEMBERED = 100

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = compile_patterns(patterns)
        self._met: set[str] = set()

    def __call__(self, text: str) -> str:
        text = self._drop_private(_TERMINAL_CODE.sub("", text))
        for pattern in self._patterns:
            text = pattern.sub(lambda match: MASK if match[0] else "", text)
        lowered = text.lower()
        for rule in RULES:
            if not rule.cues or any(cue in lowered for cue in rule.cues):
                text = self._apply(rule, text)
        for secret in sorted(self._met, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return text

    def _apply(self, rule: Rule, text: str) -> str:
        def mask(match: re.Match[str]) -> str:
            start, end = match.span(match.lastgroup or 0)
            if not rule.is_secret(text[start:end]):
                return match[0]
            self._remember(text[start:end])
            return text[match.start() : start] + MASK + text[end : match.end()]

        return rule.pattern.sub(mask, text)

    def _drop_private(self, text: str) -> str:
        """Tags nest, and an unclosed one hides the rest."""
        kept, depth, position = [], 0, 0
        for tag in _PRIVATE_TAG.finditer(text):
            if depth:
                self._remember(text[position : tag.start()])
            else:
                kept.append(text[position : tag.start()])
            depth = max(depth - 1, 0) if tag[1] else depth + 1
            position = tag.end()
        return "".join(kept) + ("" if depth else text[position:])

    def _remember(self, secret: str) -> None:
        # Only what cannot be an ordinary word or a path: `password=postgres` must not mask every "postgres".
        secret = secret.strip(" \n.,;:)")
        distinctive = 8 <= len(secret) <= 200 and any(map(str.isdigit, secret)) and not _is_path(secret)
        if distinctive and len(self._met) < self._MOST_REMEMBERED:
            self._met.add(secret)
