"""Secrets that are told by what stands around them. In doubt, a rule masks.

Every rule runs in linear time: it either consumes what it scans or scans a bounded length.
"""

from collections.abc import Callable
from typing import NamedTuple

from engram_core.redaction.values import (
    has_digits,
    is_chosen,
    is_literal,
    is_no_hash,
    is_no_placeholder,
    is_no_predicate,
    is_no_word,
    is_passphrase,
    is_whole_value,
    looks_generated,
)


class Rule(NamedTuple):
    """Masks the pattern's named group that matched, or else the whole match."""

    name: str
    cues: str  # in lower case, between spaces; each is a literal and perhaps a lookahead
    # Matched where the cue starts. Steps match one after the other, so that rules share what is compiled.
    pattern: str | tuple[str, ...]
    is_secret: Callable[[str], bool] = is_literal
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
NAMES = (_PASSWORD, _SECRET, _KEY, _STRONG_NAME, _NAME, _ANY_NAME)  # most rules start with one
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
JUDGED = 300  # characters of a value, which bounds the time that judging it takes
RAREST_FIRST = "zqjxkwb:pcugfvymhdlsrnioate-_/"
_PLAIN_KEYS = (
    "cache|sort|primary|foreign|partition|idempotency|object|s3|public|pub|row|lookup|unique|dedupe?"
)
_SAME_COMMAND = r"""(?:(?>\\\n|"[^"\n]{0,400}+"|'[^'\n]{0,400}+'|[^\n;|&]){0,300}?\s)??"""
_ARGUMENT = r"""(?!-)(?>"[^"\n]{0,200}"|'[^'\n]{0,200}'|\S{1,200}) +"""


def _flag(name: str, cues: str, program: str, flag: str) -> Rule:
    steps = (f"(?:{program}) ", rf"{_SAME_COMMAND}(?<!\S)(?:{flag})(?=\S)", _VALUE)
    return Rule(name, cues, steps, is_literal, is_no_placeholder)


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
        is_no_placeholder,
    ),
    Rule(
        "token in a URL",
        r"://(?=[\w.~-]{20})",
        r"://(?P<token>[\w.~-]{20,512}+):?(?:x-oauth-basic)?@",
        is_no_word,
    ),
    Rule(
        "password in a DSN",
        "@tcp @unix",
        r":(?P<password>\S{1,128}?)@(?:tcp|unix)\(",
        is_no_placeholder,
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
        is_no_predicate,
    ),
    Rule(
        "bearer token",
        "bearer authoriz",
        rf"""(?i)(?:bearer +|authorization{_IS}["']?(?:[\w-]{{1,20}} )?)(?P<value>[\w.~+/=:|-]{{12,}})""",
        is_no_word,
    ),
    Rule("secret header", _KEY_CUES, (_KEY, ": ?", _VALUE), before=r""".*(?:-H|--header)[ =]?["'][\w-]*"""),
    Rule("cookie flag", "curl", ("curl ", rf"""{_SAME_COMMAND}-b (?=\S{{1,80}}=)""", _VALUE)),
    Rule(
        "cookie",
        "cookie",
        r"""(?i)cookie(?:["']?: ?["']?| ["'])(?P<value>[\w.-]{1,80}=(?:[^\n"']|(?<==)"[^\n" ]{1,500}")+)""",
    ),
    # In configuration and code.
    Rule("password assignment", _PASSWORD_CUES, (_PASSWORD, _EQUALS, _VALUE), if_quoted=is_no_placeholder),
    Rule("password field", _PASSWORD_CUES, (_PASSWORD, _COLON, _VALUE), is_no_predicate, is_no_placeholder),
    Rule(
        "password line",
        f"{_PASSWORD_CUES} secret",
        (_STRONG_NAME, _IS, _VALUE),
        if_quoted=is_no_placeholder,
        before=_LINE_START,
    ),
    Rule(
        "passphrase line",
        f"{_PASSWORD_CUES} secret",
        (_STRONG_NAME, _IS, _REST_OF_LINE),
        is_whole_value,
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
        if_quoted=is_no_placeholder,
    ),
    Rule("quoted secret", _KEY_CUES, (_SECRET, _IS, _QUOTED), is_no_placeholder),
    Rule("key assignment", _KEY_CUES, (_KEY, _IS, _VALUE), is_no_word),
    Rule("longer name", _CUES, (_NAME, rf"{_SUFFIX}{_IS}", _VALUE), has_digits),
    Rule(
        "named key",
        _KEY_CUES,
        (rf"(?:(?<=\w[_.-])(?i:key)|(?<=[a-z])Key){_SUFFIX}{_IS}", _VALUE),
        has_digits,
        before=rf"(?i)(?!.*(?<![a-z])(?:{_PLAIN_KEYS})[_.-]?\Z).*",
    ),
    Rule("plain key", _CUES, (rf"{_EDGE}(?:(?i:key|auth)|[Pp]ass){_IS}", _VALUE), is_no_hash),
    Rule(
        "element",
        _CUES,
        (
            _NAME,
            r"""\"?(?: [^<>\n]{1,80})?>(?:<!\[CDATA\[)?\s{0,40}+""",
            r"(?P<value>[^\n]{1,1000}?)(?:\]\]>)?\s{0,40}+</",
        ),
        is_no_placeholder,
        before=r""".*<(?:[\w:.-]*|\w+ (?:name|key)="[\w.-]*)""",
    ),
    Rule(
        "name and value",
        _CUES,
        (_NAME, r"""(?:["']?,?\s{1,40}+|",)"?(?i:value)"?[:=] ?""", _VALUE),
        if_quoted=is_no_placeholder,
    ),
    Rule(
        "setting",
        _CUES,
        (
            r"""(?:PASS(?:WORD)?|SECRET|(?:TOKEN|(?<=_)KEY)(?!["'], ?["']\w{1,20} ))"""
            r"""["'], ?(?!["'][A-Z_]+["'])""",
            _QUOTED,
        ),
        is_no_placeholder,
    ),
    Rule(
        "argument",
        _PASSWORD_CUES,
        (r"""(?i)(?:(?<=set)|(?<=set_)|(?<=with)|(?<=\.))password\(|(?<=--)password["'], ?""", _QUOTED),
        is_no_placeholder,
    ),
    Rule(
        "user and password",
        f"{_AUTH} {_LOGIN}",
        (r"""(?i:auth|login|credentials?)(?: ?= ?)?\((?:"[^"\n]{1,80}"|'[^'\n]{1,80}'), ?""", _QUOTED),
        is_no_placeholder,
    ),
    Rule(
        "default or comparison", _CUES, (_STRONG_NAME, r"""["']?[\])]? (?:\|\||\?\?|or|[!=]==?) """, _QUOTED)
    ),
    Rule(
        "password below",
        _PASSWORD_CUES,
        (_PASSWORD, r"(?: is)?:[ \t]?\n\s{0,9}(?=\S{1,200}+(?m:$))", _VALUE),
        is_chosen,
    ),
    Rule("value nearby", _CUES, (_ANY_NAME, _NEARBY, _VALUE), is_no_hash),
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
        is_no_predicate,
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
        is_no_predicate,
        is_no_placeholder,
        before=r"(?i)(?:.*[\s\"'`])?(?:--?[a-z-]{0,30}+(?<!-no-)(?<!-ask-))",
    ),
    Rule(
        "set command",
        _CUES,
        (_NAME, r" +(?![=-]|[|&;<>]+\s)", _VALUE),
        is_no_predicate,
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
    Rule("vault", _LOGIN, ("(?<=vault )login (?!-)", _VALUE), has_digits),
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
        is_no_placeholder,
        before=r"(?i).*\b(?:create|alter|grant|set|with|encrypted|login)\b.*|\s*",
    ),
    Rule("oracle user", "identified", ("IDENTIFIED BY (?!PASSWORD|RANDOM)", _VALUE)),
    # In sentences.
    Rule(
        "password in prose",
        _PASSWORD_CUES,
        (_PASSWORD, rf"(?i:{_OF_SOMETHING}(?: (?:is now|is|was|es|ist|should be):?|'s|:)) ", _VALUE),
        is_no_predicate,
    ),
    Rule(
        "passphrase in prose",
        _PASSWORD_CUES,
        (_PASSWORD, rf"(?:{_OF_SOMETHING} is:? |{_IS})(?P<words>\w{{1,20}}(?: \w{{1,20}}){{3,11}})(?! ?\w)"),
        is_passphrase,
    ),
    Rule(
        "password mentioned", _PASSWORD_CUES, (_PASSWORD, r"(?: (?:to|-))? ", _VALUE), is_chosen, is_no_word
    ),
    Rule("secret in prose", _KEY_CUES, (_SECRET, rf"{_OF_SOMETHING} is:? ", _VALUE), is_chosen),
    Rule(
        "user and password in prose",
        _LOGIN,
        (r"(?i:cred(?:ential)?s?|login)(?::| are| is| with| as) [\w.@-]{1,60}+(?::| ?/ ?)", _VALUE),
        is_chosen,
    ),
    Rule(
        "key in prose",
        _KEY_CUES,
        (_KEY, rf"(?i:{_OF_SOMETHING}(?: (?:is|are|was|es|to):?)?) ", _VALUE),
        looks_generated,
    ),
    Rule(
        "plain key in prose",
        _CUES,
        (rf"{_EDGE}(?i:(?:key|pass){_OF_SOMETHING}(?: (?:is|was|es|to):?)?) ", _VALUE),
        is_no_hash,
    ),
    Rule(
        "named afterwards",
        _CUES,
        r"(?i)\s(?P<value>\S{6,200}+) as (?:the|my|a) (?:pass|secret|token|api|key)",
        has_digits,
        before=r".* as (?:the|my|a) (?:(?i:api) ?)?",
        anywhere=True,
    ),
)
