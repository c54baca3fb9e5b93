"""What a secret looks like, by its shape or by what stands around it. In doubt, a rule masks.

Most text holds no secret, so a rule is compiled and tried only where one of its cues stands. Every
rule runs in linear time: it either consumes what it scans or scans a bounded length.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

Span = tuple[int, int]

TOKEN_SHAPES = {
    "anthropic, openai and alike": r"sk-(?=[\w-]{0,60}(?:[A-Z]|[a-z0-9]{16}))[\w-]{20,}|sk-ant-[\w-]{8,}",
    "stripe, clerk": r"sk_(?:live|test|prod)_\w{10,}|rk_(?:live|test|prod)_\w{10,}|whsec_[\w+/=]{16,}",
    "github": r"gh[pousr]_\w{20,}|github_pat_\w{20,}",
    "gitlab": r"gl(?:pat|rtr?|dt|ptt|cbt|ft|ffct|imt|agent|oas|soat)-[\w.-]{16,}|GR1348941[\w-]{20,}",
    "aws": r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}\b|ABSK[\w+/=]{60,}|bedrock-api-key-[\w+/=]{28,}",
    "google": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|1//0[\w-]{40,}",
    "azure": r"[\w~.-]{3}\dQ~[\w~.-]{31,}",
    "alibaba, tencent, yandex": r"LTAI\w{12,}|AKID\w{32}|AQVN[\w-]{35,}",
    "slack": r"xox(?:e\.xox)?[a-eoprs]-[\w%+/-]{10,}|xapp-\d[\w-]{10,}",
    "discord": r"[MNO][\w-]{22,27}\.[\w-]{6}\.(?=[\w-]{0,26}[A-Z\d])[\w-]{27,}",
    "telegram": r"(?:bot)?\d{8,12}:AA[\w-]{30,}",
    "meta, square, x": r"EAA[A-Z][\w-]{56,}|sq0(?:atp|csp)-[\w-]{22,}|A{21}(?=\w{0,9}[B-Za-z])[\w%]{60,}",
    "registries": r"npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|dckr_[po]at_[\w-]{20,}|oy2[a-z0-9]{43}\b",
    "model hosts": r"(?:hf_|api_org_|gsk_|xai-|pplx-|r8_|csk-|tvly-(?:dev-|prod-)?)[A-Za-z0-9]{30,}",
    "sendgrid": r"SG\.[\w-]{16,40}\.[\w-]{16,}",
    "twilio, databricks, mailgun": r"(?:SK|dapi|key-|fc-)[0-9a-f]{32}(?:-\d)?\b",
    "mailchimp": r"[0-9a-f]{32}-us\d{1,2}\b",
    "vault, terraform": r"hv[sbr]\.[\w-]{24,}|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
    "doppler, dynatrace": r"d(?:p\.(?:pt|st|ct|sa|scim|audit)|t0[cs]\d\d)\.[\w.-]{40,}",
    "dropbox": r"sl\.[\w.-]{99,}",
    "airtable, harness": r"pat\w{14}\.[0-9a-f]{64}|[ps]at\.[\w-]{22}\.\w{24}\.\w{20}",
    "atlassian": r"AT(?:ATT3|CTT3|BB)[\w=-]{28,}",
    "new relic, octopus": r"NR(?:AK|II|JS|AA)-[\w-]{19,}|API-[A-Z0-9]{26,}\b",
    "hubspot, plaid": r"(?:pat-(?:na|eu)\d|access-(?:sandbox|development|production))-[0-9a-f-]{36}",
    "1password, age": r"A3-[A-Z0-9]{6}-[A-Z0-9-]{29,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "cloudflare": r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}",
    "a prefix and base64": r"(?:ops_eyJ|sntrys_|glc_|fm[12][ar]?_|eyJrIjoi)[\w+/=]{32,}",
    "a prefix and hex": (
        r"(?:do[opr]_v1|shp(?:at|ca|pa|ss)|sbp|rubygems|CLOJARS|sntryu|shippo_(?:live|test)"
        r"|sq[apu]|bk[a-z]{2}"
        r"|sgp(?:_\w{5,16})?|lsv2_(?:pt|sk)|jina|sk|rdme)_(?=[a-z]{0,99}[A-Z\d])[A-Za-z0-9]{30,}\w*"
    ),
    "a prefix and anything": (
        r"(?:lin_(?:api|oauth)_|ntn_|figd_|sb_secret_|glsa_|pscale_(?:tkn|pw|oauth)_|PMAK-|pul-|pnu_|HRKU-"
        r"|fo1_|x(?:key|smtp)sib-|nf[pcou]_|CCIP[AR][TJ]_|tskey-|nvapi-|pcsk_|duffel_(?:live|test)_|CFPAT-"
        r"|tfp_|p8e-|EZ[AT]K|AKCp|cmVmd|FLWSECK|ph[xs]_|rnd_|AVNS_|npg_|sha256~|fio-u-|tk-us-|dnkey-"
        r"|pdl_(?:live|sdbx)_)"
        r"(?=[\w-]{0,60}(?:[a-z][A-Z]|\d[A-Za-z]))[\w.=-]{11,}[\w=-]"
    ),
    "jwt, mapbox": r"(?:[ps]k\.)?eyJ[\w-]{8,2000}+\.[\w-]*+(?:\.[\w-]+){0,3}",
}
# A token may follow an escape, as in `\nghp_…` or `%3Dghp_…`.
_TOKEN = rf"(?a)(?<![A-Za-z0-9](?<!\\[nrt])(?<!%[0-9A-F]{{2}}))(?:{'|'.join(TOKEN_SHAPES.values())})"
_RANDOM_WORD = r"(?a)(?<![\w/\\.+~-])(?:[\w+/]{40}|[\w+/]{42,86}==?|[\w-]{32,200})(?![\w/\\+=-]|\.\w)"
_HASH_OR_ID = (
    r"(?i).*(?:sha-?\d{1,3}|md5|h1|base64|integrity|checksum|digest|hash|etag|nonce|[\W_]id)\W{1,4}\Z"
)
_PUBLIC_PREFIX = (
    r"sha\d|AAAA|Qm|0x|pk_|_Z|[a-z_]*(?:toolu|msg|req|call|resp|run|file|chatcmpl|session|thread)[_-]|\D*\Z"
)
_IN_TOKENS, _IN_RUNS = (
    bytes(ord("x" if chr(code).isalnum() or chr(code) in marks else " ") for code in range(128)).ljust(256)
    for marks in ("_-+~./=:%", "_-+~")
)
_SHORTEST_RUN = b"x" * 14  # every token has one, and few paths do

_PLACEHOLDER = (
    r"\$[A-Z_][A-Z_\d]*|\$\d|\$\{\w+(?::\?.*|:?-)?\}?|\$\([\w<]+(?:[ )].*)?"
    r"|[$#]?\{\{(?:[ .].*|[\w.]*(?:\}\})?)"
    r"|[$#]?\{[a-z_A-Z.]*(?:[(\[].*)?\}|%[sdv]|%[A-Z_]+%|<[A-Za-z_ -]*>|<[a-z]+|[*•xX.…]+"
    r"|\W{0,3}|\W?\[redacted\](?:\W*|[;,&].*)"
    r"|(?i:\$[a-z_:]*(?:pass|pw|secret|token|key)[a-z_]*|your[_-][a-z_-]+|yes|no|!(?:vault|secret|ref|sub)"
    r"|true|false|null|none|nil|undefined|str|string|bytes|int|bool(?:ean)?|required|optional|password)"
)
_CODE = (
    r"(?:self|this|os|env|process|req|request|config|settings|args|form|params|props|z|var|models)[.\[].*"
    r"|(?:[a-z]+_[a-z_]+|get\w*|input|Optional|Option|Mapped)[(\[<].*|[A-Za-z_.:]+\((?:[\"'].*|\)(?:\..*)?)?"
    r"|[a-z]+[A-Z.][A-Za-z.]+\([A-Za-z_.]*|[a-z_]+\[(?:\d\]|[\"'].*)|await|new|SecretStr"
    r"|(?:[a-z_]{3,}\d{0,2}\.)+[a-z_][a-z_\d]{2,}\(.*|[a-z_]{3,}\)\.[a-z_]{3}.*"
    r"|[A-Z][a-z]+\[(?:str|bytes)\b.*"
    r"|[A-Z][a-z]\w+\.[A-Z]+_[A-Z_]+|[A-Za-z_.?]+\.(?i:[a-z_]*(?:password|token|secret|key|value|creds))"
)
_ARGUMENT_OR_PORTS = (
    r"[A-Za-z_]*(?i:pass(?:word)?|pwd?|token|secret|key)(?:[,)}][,;:)]?)|\d{2,5}:\d{2,5}|id=.*,src=.*"
)
_TECHNICAL = r"(?i)(?:argon|base|sha|md|pbkdf|utf|oauth|aes|rsa|[her]s|ed)-?\d[\w-]{0,9}|\d{4}-\d\d-\d\d.*"
_HASH = r"[0-9a-f]{7,12}|[0-9a-f]{40}|[0-9a-f]{64}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_FUNCTION_WORD = (
    r"an?|the|is|are|was|be|to|in|on|at|of|for|by|as|or|and|but|if|so|not|no|it|we|you|i|via|using|every|too"
    r"|still|always|never|only|also|just|then|that|this|your|their|what|when|where|from|with|must|being"
    r"|should|does|will|now|please|because|after|before|there|here|again|over|into|than|sorry"
)
# What follows "the password is" when it is not the password.
_PREDICATE = (
    r"(?i)\w+(?:ed|ing|ly|[ai]ble|ad[oa]|id[oa])|.{1,3}|wrong|(?:in)?(?:correct|valid)[oa]?|empty|blank"
    r"|weak|strong|short|long|plain(?:text)?|secret|same|fine|right|sent|shown|kept|read|reset|hidden|given"
    rf"|part|flag|option|{_FUNCTION_WORD}"
)
_PROGRAM = (
    r"psql|pg_\w+|mysql\w*|mongo\w*|redis-\w+|docker|podman|kubectl|helm|terraform|ansible\S*|np[mx]|pnpm"
    r"|yarn|node|bun|deno|python[\d.]*|pytest|uv|poetry|make|cargo|go|java|mvn|gradle|dotnet|bundle|rails"
    r"|rake|php|sudo|(?:ba|z|s)?sh|sshpass|curl|git|gh|aws|restic|borg|createdb|dropdb|claude"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _is(pattern: str, value: str) -> bool:
    return compiled(pattern).fullmatch(value) is not None


def is_path(value: str) -> bool:
    return _is(
        r"(?:(?:~|\.{0,2})/|https?://|[A-Z]:\\)[\w./\\:@ -]*|[\w./\\-]+\.[a-z]{1,4}(?::\d+){0,2}\W?", value
    )


def _is_no_placeholder(value: str) -> bool:
    return not (_is(_PLACEHOLDER, value) or _is(_PLACEHOLDER, value.rstrip(",;:).\\")))


def _is_literal(value: str) -> bool:
    is_file = _is(r"(?:~|\.{0,2})/[\w.-]+/[\w./-]*", value) and _is_file(value)
    is_code = _is(_CODE, value.rstrip(",;:)}")) or _is(_ARGUMENT_OR_PORTS, value)
    return _is_no_placeholder(value) and not (is_file or is_code)


def _is_no_predicate(value: str) -> bool:
    word = value.strip(".,;:!?()*")
    is_ordinary = word.isalpha() and (word[1:].islower() or len(word) < 4) and _is(_PREDICATE, word)
    return _is_literal(value) and not (is_ordinary or _is(_TECHNICAL, word) or is_path(value))


def _is_no_word(value: str) -> bool:
    """A plain word or a name follows as often as a secret does: "the token: expired", `token = new_token`."""
    word = value.strip(".,;:?()[]{}<>&")
    is_words = _is(r"(?:(?:[A-Z]?[a-z]{2,14}+|[A-Z]{2,14}+(?![a-z])|v\d|[a-z](?=_))[_. -]{0,2})++", word)
    is_short = len(word) < (10 if word.replace(",", "").isdecimal() else 6)
    is_named = (is_words and not _is_scrambled(word)) or _is(_TECHNICAL, word)
    return _is_literal(value) and not (is_named or is_short or _is_file(word))


def _is_file(value: str) -> bool:
    """A path, and not base64 that starts with a slash."""
    return is_path(value) and ("." in value or not _is_scrambled(value))


def _has_digits(value: str) -> bool:
    return (
        _is_no_word(value) and any(map(str.isdigit, value)) and not _is(r"\w*[(\[].*[,\])]|[\d.:-]+", value)
    )


def _is_chosen(value: str) -> bool:
    """A password as people make one up: a word or two, with a digit or a symbol."""
    word = value.rstrip(".,;:")
    has_symbol = (
        _is(r"[A-Za-z]+[!@#$%^&*]+[A-Za-z]*", word) and _is_no_word(value) and not _is(r"[a-z]+!", word)
    )
    return (has_symbol or _has_digits(value)) and not (_is(_HASH, word) and not word.isdecimal())


def _looks_generated(value: str) -> bool:
    """For the weakest contexts: letters and digits that alternate as no name does."""
    changes = compiled(r"\d[A-Za-z]|[a-z][A-Z0-9]").findall(value)
    return (
        len(value) >= 10
        and len(changes) > 3
        and " " not in value
        and not _is_spelled(value)
        and _is_no_word(value)
    )


def _is_no_hash(value: str) -> bool:
    holds_a_hash = compiled(rf"\b(?:{_HASH})\b|-[\w.]+-[0-9a-f]{{13}}").search(value)
    return _looks_generated(value) and not holds_a_hash


def _is_scrambled(value: str) -> bool:
    """Both cases, and too few syllables for a name or a path."""
    return (
        len(value) >= 16
        and value.upper() != value != value.lower()
        and not _is_spelled(value, "|[0-9a-f]{6,}")
    )


def _is_spelled(value: str, or_else: str = "") -> bool:
    """Whether most of it is words, as in `TestFallsBackToV2`."""
    words = compiled(
        rf"[A-Z]?(?=[a-z]{{0,2}}[aeiouy]|(?<=[AEIOU]))[a-z]{{3,}}|[A-Z]{{5,}}|[_/-]{or_else}"
    ).findall(value)
    return sum(map(len, words)) >= 0.68 * len(value)


def _is_passphrase(value: str) -> bool:
    words = value.split()
    is_sentence = any(_is(_FUNCTION_WORD, word) for word in words) or words[0].endswith("ed")
    return not is_sentence and _is_literal(words[0])


def _is_whole_value(value: str) -> bool:
    """Whether all these words are one value, and not code, or a variable and the command that it is for."""
    first, *rest = value.split() or [""]
    is_command = any(_is(r"--?[A-Za-z].*|[|&;>\\]+|[.~]?/.*|\w*=.*|\[redacted\]\W*", word) for word in rest)
    return bool(rest) and _is_literal(first) and not (is_command or _is(_PROGRAM, rest[0]))


class Rule(NamedTuple):
    """Masks the pattern's named group that matched, or else the whole match."""

    name: str
    cues: str  # in lower case, between spaces; each is a literal and perhaps a lookahead
    # Matched where the cue starts. Steps match one after the other, so that rules share what is compiled.
    pattern: str | tuple[str, ...]
    is_secret: Callable[[str], bool] = _is_literal
    if_quoted: Callable[[str], bool] | None = None  # in place of `is_secret`
    before: str = ""  # what the line holds before the cue
    anywhere: bool = False  # the pattern starts before its cue, so the whole text is searched


_QUOTED = (
    r'''"""(?P<quoted3>[^\n]{1,500}?)"""|\\"(?P<quoted_twice>[^\n]{1,500}?)(?<!\\\\)\\"'''
    r"""|"(?![,)]?\s)(?P<quoted2>(?:\\.|""|[^"\n]|(?<![\s=:(,])"(?=\w)){1,4000}+)\""""
    r"""|[“‘](?P<quoted>[^”’\n]{1,500})[”’]"""
    r"""|'(?![,)]?\s)(?P<quoted1>(?:'\\''|'"'"'|''|\\'(?=\S)|[^'\n]|(?<![\s=:(,])'(?=\w)){1,4000}+)'"""
    r"""|`(?![,)]?\s)(?P<quoted_code>[^`\n]{1,500})`(?!\w)"""
)
_WORD = r"""(?:\\ |[^\s"'`]|["'`](?=[\w!@#$%^*+=~?-]))++"""
_VALUE = rf"""(?:[bfr$]?(?:{_QUOTED})|["'`]?(?P<bare>{_WORD}))"""
_NAME_END = r"""\\?["'*`]{0,2}\]?(?:: ?&?(?:str|[sS]tring)(?= ?=))?[ \t]{0,40}+"""
_EQUALS = rf"{_NAME_END}(?:=>|[:?]=|=(?!=[ =]))(?:(?<=[ \t:?]=)[ \t]*+|(?<==>)[ \t]*+| (?![\w-]+=|-))?+"
_COLON = rf"{_NAME_END}(?::(?!:\w|=)|：)(?:\*\*(?= ))?[ \t]*+"
_IS = rf"(?:{_EQUALS}|{_COLON})"
_NEARBY = r"""(?:["']?, ?(?=["'])|:?\s{0,20}\n\s{0,20}(?:```\w{0,9}\s)?| ?[|\t] ?)"""
_OF_SOMETHING = r"(?: (?:for|of|de|on|to) [\w .@-]{1,40}?)?"
_EDGE = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
_PASSWORD = (
    r"(?:(?i:pass(?:word|wort|[_ -]?phrase|code)|(?<!etc/)passwd|(?<=de )passe|kennwort"
    r"|contraseña|пароль|パスワード|密码|비밀번호)"
    rf"|{_EDGE}(?i:pwd?(?!=[/~])|psk)|(?i:(?<=[a-z][_.-])|(?<=db)|(?<=ssh)|(?<=store)|(?<=key))(?i:pass)"
    r"|(?<=[a-z])Pass|(?<![A-Za-z])(?:PASS|pass)(?==)|(?<![A-Za-z])pass(?=[\"']?: ?[\"'])|(?<=bind|root)pw)"
    r"(?i:_?(?:\d|prod(?:uction)?|dev|test|staging|old|new|confirm(?:ation)?|value|plain)\b)?"
)
_SECRET = (
    r"(?i:secret(?:[_-]?(?:key|string))?"
    r"|(?:(?<=api)|(?<=api[_ -])|(?<=access[_ -])|(?<=access)|(?<=account)|(?<=private[_ -])|(?<=private)"
    r"|(?<=master[_-])|(?<=signing[_-])|(?<=cryption[_-]))key|(?<=auth-|vate-)token)"
)
_KEY = rf"(?:{_SECRET}|(?i:token|cred(?:ential)?s?|(?<=_)auth|_pat)|(?<=[A-Z]_)(?<!SORT_|ACHE_|BLIC_)KEY)"
_STRONG_NAME = rf"{_PASSWORD}|{_SECRET}|(?<![\w.-])pass"
_NAME = rf"(?:{_PASSWORD}|{_KEY})"
_ANY_NAME = rf"(?:{_NAME}|{_EDGE}(?i:pass|key|auth))"
# The rest of a longer name, unless it says that the value only refers to a secret.
_SUFFIX = (
    r"(?!(?i:[_.-]?(?:ids?|name|file|path|dir|ur[il]|arn|type|hash|sha\d*|at|ref|count|version))\b)"
    r"(?:[_.-][A-Za-z0-9]{1,12}|[A-Z][a-z]{1,12}|\d{1,2}){0,3}"
)
_PASS, _AUTH = "pass(?=w|ph|code|(?:in|out|e)?(?![a-z]))", "auth(?![a-z])"
_CRED = "cred(?=(?:ential)?s?(?![a-z]))"
_LOGIN = rf"login(?=[\s:(]) {_CRED}"
_PASSWORD_CUES = f"{_PASS} pw(?=d?(?![a-z])) psk(?![a-z]) contrase kennwort пароль パスワード 密码 비밀번호"
_KEY_CUES = f"secret token(?!s|iz) key(?![a-z]) {_CRED} {_AUTH} _pat(?![a-z])"
_CUES = f"{_PASSWORD_CUES} {_KEY_CUES}"
# Indentation, a list's or a diff's mark or a line's number, then the start of a name.
_LINE_START = r"""(?:[\w./-]*+:)?[\s\d→:#>+*-]*+(?:export |ENV |set )?["']?[\w.-]*"""
_REST_OF_LINE = r"""(?P<line>(?!["'`\[{|>])\S++(?:[ \t]++(?!#|//)\S++)*+)"""
_BLOCK = r"\r?\n(?P<indent>[ \t]++)(?P<lines>.+(?:\n(?P=indent).+)*)"
_JUDGED = 300  # characters of a value, which bounds the time that judging it takes
_RAREST_FIRST = "zqjxkwb:pcugfvymhdlsrnioate-_/"
_PLAIN_KEYS = (
    "cache|sort|primary|foreign|partition|idempotency|object|s3|public|pub|row|lookup|unique|dedupe?"
)
_SAME_COMMAND = r"""(?:(?>\\\n|"[^"\n]{0,400}+"|'[^'\n]{0,400}+'|[^\n;|&]){0,300}?\s)??"""
_ARGUMENT = r"""(?!-)(?>"[^"\n]{0,200}"|'[^'\n]{0,200}'|\S{1,200}) +"""


def _flag(name: str, cues: str, program: str, flag: str) -> Rule:
    steps = (f"(?:{program}) ", rf"{_SAME_COMMAND}(?<!\S)(?:{flag})(?=\S)", _VALUE)
    return Rule(name, cues, steps, _is_literal, _is_no_placeholder)


def _after_user(separator: str) -> str:
    return (
        rf"""(?:"[^\s"{separator}]{{0,100}}{separator}(?P<in_double>(?:\\.|[^"\n]){{1,500}}+)\""""
        rf"""|'[^\s'{separator}]{{0,100}}{separator}(?P<in_single>(?:'\\''|'"'"'|[^'\n]){{1,500}}+)'"""
        rf"|[^\s{separator}]{{0,100}}{separator}{_VALUE})"
    )


RULES = (
    Rule(
        "private key",
        "-begin",
        r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
        bool,
        anywhere=True,
    ),
    Rule(
        "putty key",
        "private-lines",
        r"Private-Lines: \d+\s+(?P<key>(?:[\w+/=]{64}\r?\n(?!Private))*[\w+/=]+)",
    ),
    # In URLs and headers.
    Rule(
        "webhook",
        r"hooks(?=\.slack|\.zapier|/\d) hookb2",
        r"(?:hooks\.(?:slack|zapier)\.com/\w+|(?<=/api/web)hooks|hookb2)/(?P<path>[\w/@-]{16,})",
    ),
    Rule(
        "password in a URL",
        r"://(?=[^\s:/]{0,200}:)",
        r"""://[^\s:/\[]{0,200}:(?!\d{1,5}(?:[/?]|["',)]\W)|\$\{?\w+\}?/)"""
        r"(?P<password>[^\s]{1,256}?)@(?=[\w\[$/{%])(?![^\s/\"']{0,256}@)(?!sha256:)",
        _is_no_placeholder,
    ),
    Rule(
        "token in a URL",
        r"://(?=[\w.~-]{20})",
        r"://(?P<token>[\w.~-]{20,512}+):?(?:x-oauth-basic)?@",
        _is_no_word,
    ),
    Rule(
        "password in a DSN",
        "@tcp @unix",
        r":(?P<password>\S{1,128}?)@(?:tcp|unix)\(",
        _is_no_placeholder,
        anywhere=True,
    ),
    Rule(
        "signed URL",
        f"sig(?==|nature=) code(?==) key(?![a-z]) {_AUTH}",
        r"(?i)(?:sig(?:nature)?|(?<=[?&])(?:key|code|auth))=(?P<value>[\w%.~+/=-]{12,})",
        before=r".*[?&;][\w-]{0,10}",
    ),
    Rule(
        "header",
        "authoriz",
        rf"""(?i)authorization(?:{_IS}|["'], ?)\\?["'`]?(?:bearer|basic|token|bot|ssws|api-?key|key|ntlm) +"""
        r"""(?P<value>[^\s"'`]+)""",
        _is_no_predicate,
    ),
    Rule(
        "bearer token",
        "bearer authoriz",
        rf"""(?i)(?:bearer +|authorization{_IS}["']?(?:[\w-]{{1,20}} )?)(?P<value>[\w.~+/=:|-]{{12,}})""",
        _is_no_word,
    ),
    Rule("secret header", _KEY_CUES, (_KEY, ": ?", _VALUE), before=r""".*(?:-H|--header)[ =]?["'][\w-]*"""),
    Rule("cookie flag", "curl", ("curl ", rf"""{_SAME_COMMAND}-b (?=\S{{1,80}}=)""", _VALUE)),
    Rule(
        "cookie",
        "cookie",
        r"""(?i)cookie(?:["']?: ?["']?| ["'])(?P<value>[\w.-]{1,80}=(?:[^\n"']|(?<==)"[^\n" ]{1,500}")+)""",
    ),
    # In configuration and code.
    Rule("password assignment", _PASSWORD_CUES, (_PASSWORD, _EQUALS, _VALUE), if_quoted=_is_no_placeholder),
    Rule("password field", _PASSWORD_CUES, (_PASSWORD, _COLON, _VALUE), _is_no_predicate, _is_no_placeholder),
    Rule(
        "password line",
        f"{_PASSWORD_CUES} secret",
        (_STRONG_NAME, _IS, _VALUE),
        if_quoted=_is_no_placeholder,
        before=_LINE_START,
    ),
    Rule(
        "passphrase line",
        f"{_PASSWORD_CUES} secret",
        (_STRONG_NAME, _IS, _REST_OF_LINE),
        _is_whole_value,
        before=_LINE_START,
    ),
    Rule("block of lines", _CUES, (_NAME, rf": [|>][+-]?{_BLOCK}")),
    Rule(
        "connection string",
        _PASSWORD_CUES,
        r"""(?i)(?:password|pwd)=(?P<value>\{[^\n]{1,200}?\}(?!\})|[^\n;"']{1,200}(?=[;"']|(?m:$)))""",
        before=r".*\w=[^;]+;",
    ),
    Rule(
        "key variable",
        _KEY_CUES,
        (rf"(?:SECRET|(?<!MAX_)TOKEN|(?<=CLI_)AUTH|(?=KEY){_SECRET}|SECRET_?KEY)=", _VALUE),
        if_quoted=_is_no_placeholder,
    ),
    Rule("quoted secret", _KEY_CUES, (_SECRET, _IS, _QUOTED), _is_no_placeholder),
    Rule("key assignment", _KEY_CUES, (_KEY, _IS, _VALUE), _is_no_word),
    Rule("longer name", _CUES, (_NAME, rf"{_SUFFIX}{_IS}", _VALUE), _has_digits),
    Rule(
        "named key",
        _KEY_CUES,
        (rf"(?:(?<=\w[_.-])(?i:key)|(?<=[a-z])Key){_SUFFIX}{_IS}", _VALUE),
        _has_digits,
        before=rf"(?i)(?!.*(?<![a-z])(?:{_PLAIN_KEYS})[_.-]?\Z).*",
    ),
    Rule("plain key", _CUES, (rf"{_EDGE}(?:(?i:key|auth)|[Pp]ass){_IS}", _VALUE), _is_no_hash),
    Rule(
        "element",
        _CUES,
        (
            _NAME,
            r"""\"?(?: [^<>\n]{1,80})?>(?:<!\[CDATA\[)?\s{0,40}+""",
            r"(?P<value>[^\n]{1,1000}?)(?:\]\]>)?\s{0,40}+</",
        ),
        _is_no_placeholder,
        before=r""".*<(?:[\w:.-]*|\w+ (?:name|key)="[\w.-]*)""",
    ),
    Rule(
        "name and value",
        _CUES,
        (_NAME, r"""(?:["']?,?\s{1,40}+|",)"?(?i:value)"?[:=] ?""", _VALUE),
        if_quoted=_is_no_placeholder,
    ),
    Rule(
        "setting",
        _CUES,
        (
            r"""(?:PASS(?:WORD)?|SECRET|(?:TOKEN|(?<=_)KEY)(?!["'], ?["']\w{1,20} ))"""
            r"""["'], ?(?!["'][A-Z_]+["'])""",
            _QUOTED,
        ),
        _is_no_placeholder,
    ),
    Rule(
        "argument",
        _PASSWORD_CUES,
        (r"""(?i)(?:(?<=set)|(?<=set_)|(?<=with)|(?<=\.))password\(|(?<=--)password["'], ?""", _QUOTED),
        _is_no_placeholder,
    ),
    Rule(
        "user and password",
        f"{_AUTH} {_LOGIN}",
        (r"""(?i:auth|login|credentials?)(?: ?= ?)?\((?:"[^"\n]{1,80}"|'[^'\n]{1,80}'), ?""", _QUOTED),
        _is_no_placeholder,
    ),
    Rule(
        "default or comparison", _CUES, (_STRONG_NAME, r"""["']?[\])]? (?:\|\||\?\?|or|[!=]==?) """, _QUOTED)
    ),
    Rule(
        "password below",
        _PASSWORD_CUES,
        (_PASSWORD, r"(?: is)?:[ \t]?\n\s{0,9}(?=\S{1,200}+(?m:$))", _VALUE),
        _is_chosen,
    ),
    Rule("value nearby", _CUES, (_ANY_NAME, _NEARBY, _VALUE), _is_no_hash),
    Rule(
        "kubernetes secret",
        r"kind(?=:\ssecret)",
        rf"kind: Secret\r?\n(?:(?!---).{{0,200}}\n){{0,20}}? {{0,8}}(?:stringData|data):{_BLOCK}",
    ),
    Rule(
        "kubernetes secret, as printed",
        r"kind(?=:\ssecret)",
        r"(?m)^data:\r?\n ++(?P<lines>.++(?:\n .++){0,50}+)\nkind: Secret",
        anywhere=True,
    ),
    Rule("netrc", _PASS, (r"password[ \t]+", _VALUE), before=r".*\b(?:machine|login) \S+[ \t]+"),
    Rule(
        "directive",
        f"{_PASSWORD_CUES} {_AUTH}",
        (
            r"(?:password|(?<=require)pass|(?<=master)auth|(?<=_)pass|(?<=bind|root)pw|AUTH)[ \t]++"
            r"(?!\w+://)(?=[\"']|\S{1,200}+\r?(?m:$))",
            _VALUE,
        ),
        _is_no_predicate,
        before=r"\s*[a-z_]*",
    ),
    Rule(
        "pgpass",
        r":(?=\d{4,5}:[a-z_*]|\*:)",
        r""":(?:\d{4,5}|\*):(?:[A-Za-z_][\w-]{0,62}|\*):(?:[A-Za-z_][\w.@-]{0,62}|\*):"""
        r"""(?P<password>(?:[^\n"']|["'](?=\S))+)""",
        before=r"""(?:.*[\s"'])?(?![\w.-]*\.(?:py|[jt]sx?|rs|go|[ch](?:pp)?|java|rb|php|log|txt|md|ya?ml"""
        r"""|json)\Z)[\w.*-]+""",
    ),
    # In commands.
    Rule(
        "flag",
        _CUES,
        (
            r"(?i:pass(?:word|wd|phrase)?|pwd?|token|secret|(?<=api-|ess-|ret-)key|(?<=api)key) +(?!-"
            r"|[|&;<>]+\s)",
            _VALUE,
        ),
        _is_no_predicate,
        _is_no_placeholder,
        before=r"(?i)(?:.*[\s\"'`])?(?:--?[a-z-]{0,30}+(?<!-no-)(?<!-ask-))",
    ),
    Rule(
        "set command",
        _CUES,
        (_NAME, r" +(?![=-]|[|&;<>]+\s)", _VALUE),
        _is_no_predicate,
        before=r"(?:.*\s)?(?:ENV|setx|setenv|set -\w+|config(?:ure)? (?:set|--\w+)) [\w./:@-]*",
    ),
    Rule(
        "here-string", "<<<", ("<<< ?", _VALUE), before=r".*(?:sudo -k?S|passwd|-stdin|--with-token)\b[^|;&]*"
    ),
    Rule("openssl", _PASS, (r"(?<=-)pass(?:in|out|word)? (?:pass:|(?=.pass:))", _VALUE)),
    _flag("mysql", "mysql mariadb 7z", r"(?:mysql|mariadb)[\w-]{0,10}|7z[az]?", "-p"),
    _flag(
        "login",
        f"{_LOGIN} mongo cqlsh cypher-shell twine useradd usermod",
        r"(?:(?<=docker )|(?<=podman )|(?<=az )|(?<=oc )|(?<=cf )|(?<=registry )|(?<=skopeo )|"
        r"(?<=oras ))login"
        r"|mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|twine|user(?:add|mod)",
        "-p ?(?!-)",
    ),
    Rule("sshpass", _PASS, (r"(?<=ssh)pass (?:-[a-oq-z] ){0,3}-p ?", _VALUE)),
    _flag(
        "capital P",
        "sqlcmd bcp(?=\\s) zip(?=\\s) ipmitool mosquitto_ keygen",
        r"sqlcmd|bcp|zip|ipmitool|mosquitto_[ps]ub|keygen",
        "-P ?",
    ),
    _flag("ssh-keygen", "keygen", "keygen", "-N ?"),
    _flag("redis", "redis-cli valkey-cli", "(?:redis|valkey)-cli", "-a |(?i:auth) (?:default )?"),
    _flag("ldap, keychain", "ldap -password", r"ldap[a-z]{3,8}|(?<=generic|nternet)-password", "-w ?(?!-)"),
    _flag("openssl enc", "openssl", "openssl", "-[kK] "),
    _flag("stored secret", "secret", "secret (?:set|put)", "-b |--(?:body|value)[ =]"),
    _flag("powershell", "securestring", "SecureString", r"""(?:-String )?(?=["'])"""),
    _flag("subcommand", "nmcli mysql", "nmcli|mysqladmin", "password "),
    Rule(
        "htpasswd",
        _PASS,
        (
            r"(?:(?<=ht)|(?<=mosquitto_))passwd (?=(?:-\w{1,9} ){0,4}-\w{0,5}b)(?:-(?:\w{0,5}C \d+"
            r"|\w+) ){1,5}+"
            rf"(?:{_ARGUMENT}){{1,2}}(?![|>&;]+\s)",
            _VALUE,
        ),
    ),
    Rule("rabbitmq", "rabbitmqctl", (rf"rabbitmqctl (?:add_user|change_password) {_ARGUMENT}", _VALUE)),
    Rule("vault", _LOGIN, ("(?<=vault )login (?!-)", _VALUE), _has_digits),
    Rule(
        "windows",
        r"user(?=[\s:])",
        (rf"(?:(?<=net )user |(?<=/)user:){_ARGUMENT}(?!/)", _VALUE),
        before=r"(?i).*\bnet .*",
    ),
    Rule(
        "curl",
        "curl",
        (
            "curl ",
            rf"{_SAME_COMMAND}(?<!\S)(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])",
            _after_user(":"),
        ),
    ),
    Rule("httpie", r"http(?=s?\s)", ("https? ", rf"{_SAME_COMMAND}(?:-a |--auth[ =])", _after_user(":"))),
    Rule("samba", "smbclient", (rf"smbclient {_SAME_COMMAND}(?:-U ?|--user=)", _after_user("%"))),
    Rule("lftp", "lftp", (rf"lftp {_SAME_COMMAND}-u ", _after_user(","))),
    Rule(
        "oracle",
        "sqlplus :thin:",
        r"(?:sqlplus (?:-\w+ ){0,3}|:thin:)\w{1,60}/(?P<password>\S{1,200}(?=@)|\S{1,200})",
    ),
    Rule(
        "piped in",
        "sudo(?=\\s-\\w?s) -stdin with-token sswd",
        rf"(?:echo(?: -[ne])?|printf(?: ['\"]?%s(?:\\n)?['\"]?)?) {_VALUE.replace('++', '{1,200}+')} ?\|"
        r"[^\n|]{0,200}?(?:sudo -k?S|-stdin|(?: |ch)passwd|--with-token)",
        anywhere=True,
    ),
    Rule(
        "sql",
        f"identified {_PASS}",
        (r"(?i:identified (?:with \w{1,40} )?by|password(?: for \S{1,80} =)?) |PASSWORD\(", _QUOTED),
        _is_no_placeholder,
        before=r"(?i).*\b(?:create|alter|grant|set|with|encrypted|login)\b.*|\s*",
    ),
    Rule("oracle user", "identified", ("IDENTIFIED BY (?!PASSWORD|RANDOM)", _VALUE)),
    # In sentences.
    Rule(
        "password in prose",
        _PASSWORD_CUES,
        (_PASSWORD, rf"(?i:{_OF_SOMETHING}(?: (?:is now|is|was|es|ist|should be):?|'s|:)) ", _VALUE),
        _is_no_predicate,
    ),
    Rule(
        "passphrase in prose",
        _PASSWORD_CUES,
        (_PASSWORD, rf"(?:{_OF_SOMETHING} is:? |{_IS})(?P<words>\w{{1,20}}(?: \w{{1,20}}){{3,11}})(?! ?\w)"),
        _is_passphrase,
    ),
    Rule(
        "password mentioned", _PASSWORD_CUES, (_PASSWORD, r"(?: (?:to|-))? ", _VALUE), _is_chosen, _is_no_word
    ),
    Rule("secret in prose", _KEY_CUES, (_SECRET, rf"{_OF_SOMETHING} is:? ", _VALUE), _is_chosen),
    Rule(
        "user and password in prose",
        _LOGIN,
        (r"(?i:cred(?:ential)?s?|login)(?::| are| is| with| as) [\w.@-]{1,60}+(?::| ?/ ?)", _VALUE),
        _is_chosen,
    ),
    Rule(
        "key in prose",
        _KEY_CUES,
        (_KEY, rf"(?i:{_OF_SOMETHING}(?: (?:is|are|was|es|to):?)?) ", _VALUE),
        _looks_generated,
    ),
    Rule(
        "plain key in prose",
        _CUES,
        (rf"{_EDGE}(?i:(?:key|pass){_OF_SOMETHING}(?: (?:is|was|es|to):?)?) ", _VALUE),
        _is_no_hash,
    ),
    Rule(
        "named afterwards",
        _CUES,
        r"(?i)\s(?P<value>\S{6,200}+) as (?:the|my|a) (?:pass|secret|token|api|key)",
        _has_digits,
        before=r".* as (?:the|my|a) (?:(?i:api) ?)?",
        anywhere=True,
    ),
)


@cache
def _cue_table() -> tuple[re.Pattern[str], dict[str, dict[str, list[Rule]]]]:
    """The pattern starts at each cue's rarest letter, so that the search skips most of the text.

    The rules are listed by what it matches, then by the whole literal.
    """
    rules: dict[str, dict[str, list[Rule]]] = {}
    branches: dict[str, dict[str, None]] = {}
    for rule in RULES:
        for cue in rule.cues.split():
            literal = cue.partition("(")[0]
            rarest = literal.index(min(literal, key=_RAREST_FIRST.find))
            rules.setdefault(literal[rarest:], {}).setdefault(literal, []).append(rule)
            branch = f"{literal[rarest + 1 :]}(?<={literal}){cue[len(literal) :]}"
            branches.setdefault(literal[rarest], {})[branch] = None
    return re.compile("|".join(f"{letter}(?:{'|'.join(rest)})" for letter, rest in branches.items())), rules


def find_secrets(text: str) -> list[Span]:
    """In no order, and perhaps overlapping."""
    spans = _tokens(text)
    cues, rules = _cue_table()
    lowered = text.replace("İ", "I").lower()  # the one letter that grows, and would shift the positions
    read_to: dict[str, int] = {}
    cue = cues.search(lowered)
    while cue:
        for literal, its_rules in rules[cue[0]].items():
            start = cue.end() - len(literal)
            for rule in its_rules if lowered.endswith(literal, 0, cue.end()) else ():
                if start >= read_to.get(rule.name, 0):
                    read_to[rule.name] = _apply(rule, text, start, spans)
        cue = cues.search(lowered, cue.start() + 1)
    return spans


def _apply(rule: Rule, text: str, start: int, spans: list[Span]) -> int:
    """Returns how far the rule has read."""
    steps = (rule.pattern,) if isinstance(rule.pattern, str) else rule.pattern
    if rule.anywhere:
        if rule.before and not _is(rule.before, _line_before(text, start, 16)):
            return start
        spans += filter(None, (_secret_in(rule, match) for match in compiled(steps[0]).finditer(text)))
        return len(text)
    end = start
    for step in steps:
        # Not after the last step: it may read far, and a refusal would have that read again.
        if step is steps[-1] and rule.before and not _is(rule.before, _line_before(text, start, 160)):
            return start
        if not (match := compiled(step).match(text, end)):
            return start
        end = match.end()
    if match and (span := _secret_in(rule, match)):
        spans.append(span)
    return end


def _line_before(text: str, position: int, most: int) -> str:
    return text[max(position - most, 0) : position].rpartition("\n")[2]


def _secret_in(rule: Rule, match: re.Match[str]) -> Span | None:
    group = match.lastgroup or ""
    if group in ("bare", "line") and _repeats_its_name(match):
        return None
    is_secret = (group.startswith("quoted") and rule.if_quoted) or rule.is_secret
    return match.span(group or 0) if is_secret(match[group or 0][:_JUDGED]) else None


def _repeats_its_name(value: re.Match[str]) -> bool:
    """As in `self.db_password = db_password`."""
    name = value[0].partition(" ")[0].rstrip(",;)")
    return "_" in name and _line_before(value.string, value.start(), 80).rstrip(" =:").endswith(name)


def _tokens(text: str) -> list[Span]:
    """Only a long word can be one, and finding those takes no regular expression."""
    encoded = text.encode("ascii", "replace")
    runs = encoded.translate(_IN_RUNS)
    if _SHORTEST_RUN not in runs:
        return []
    words, end = encoded.translate(_IN_TOKENS) + b" ", 0
    spans: list[Span] = []
    while (run := runs.find(_SHORTEST_RUN, end)) >= 0:
        start, end = words.rfind(b" ", end, run) + 1, words.index(b" ", run)
        spans += [token.span() for token in compiled(_TOKEN).finditer(text, start, end)]
        if end - start >= 32:
            spans += [
                word.span() for word in compiled(_RANDOM_WORD).finditer(text, start, end) if _is_key(word)
            ]
    return spans


def _is_key(word: re.Match[str]) -> bool:
    """Whether a word with no known prefix is too random to be anything else."""
    before = _line_before(word.string, word.start(), 16)
    return _is_scrambled(word[0]) and not (
        compiled(_PUBLIC_PREFIX).match(word[0]) or _is(_HASH_OR_ID, before)
    )
