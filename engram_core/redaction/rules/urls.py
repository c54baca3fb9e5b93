"""Lists the rules for secrets in URLs and in HTTP headers."""

from engram_core.redaction.rules.names import AUTH_CUE, KEY, KEY_CUES
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.rules.syntax import EQUALS_OR_COLON, OTHER_ARGUMENTS, VALUE
from engram_core.redaction.values import is_no_description, is_no_placeholder, is_no_word

RULES = (
    Rule(
        name="webhook",
        example="https://hooks.slack.com/services/Zq8vLm2xT9wKp4Rs",
        cues=r"hooks(?=\.slack|\.zapier|/\d) hookb2",
        steps=(r"(?:hooks\.(?:slack|zapier)\.com/\w+|(?<=/api/web)hooks|hookb2)/(?P<path>[\w/@-]{16,})",),
    ),
    # A port, as in http://localhost:8080/a@b, is no password. Nor is the tag before an image's @sha256.
    Rule(
        name="password in a URL",
        example="postgres://app:hunter22@db/shop",
        cues=r"://(?=[^\s:/]{0,200}:)",
        steps=(
            r"""://[^\s:/\[]{0,200}:(?!\d{1,5}(?:[/?]|["',)]\W)|\$\{?\w+\}?/)"""
            r"(?P<password>[^\s]{1,256}?)@(?=[\w\[$/{%])(?![^\s/\"']{0,256}@)(?!sha256:)"
            # A password may hold @ and then /. So a later @ ends it, unless a host plainly starts here.
            r"""(?:(?=[\w.-]{1,200}(?:\.[a-z]{2,}|\.\d+|:\d+)/)|(?![^\s"',;]{0,80}[^\s/"',;=]@[\w\[]))""",
        ),
        is_secret=is_no_placeholder,
    ),
    # That is for the web. A database's path holds no host.
    Rule(
        name="password that starts like a port",
        example="postgres://app:12/ab@db.example.com/shop",
        cues=r"://(?=[^\s:/]{0,200}:)",
        steps=(r"(?<!http)(?<!https)://[\w-]{1,60}:(?P<password>\d{1,5}[/?][^\s=]{1,200})@[\w-]{1,60}[.:/]",),
    ),
    Rule(
        name="token in a URL",
        example="https://Zq8vLm2xT9wKp4Rs7YbN@example.com/shop.git",
        cues=r"://(?=[\w.~-]{20})",
        steps=(r"://(?P<token>[\w.~-]{20,512}+):?(?:x-oauth-basic)?@",),
        is_secret=is_no_word,
    ),
    Rule(
        name="password in a DSN",
        example="app:hunter22@tcp(db:3306)/shop",
        cues="@tcp @unix",
        steps=(r":(?P<password>\S{1,128}?)@(?:tcp|unix)\(",),
        is_secret=is_no_placeholder,
        anywhere=True,
    ),
    Rule(
        name="signed URL",
        example="https://example.com/report?sig=Zq8vLm2xT9wKp4Rs",
        cues=f"sig(?==|nature=) code(?==) key(?![a-z]) {AUTH_CUE}",
        steps=(r"(?i)(?:sig(?:nature)?|(?<=[?&])(?:key|code|auth))=(?P<value>[\w%.~+/=-]{12,})",),
        before=r".*[?&;][\w-]{0,10}",
    ),
    # Where an application's id is this long, it is all that the service asks for.
    Rule(
        name="application id in a URL",
        example=f"https://example.com/weather?appid={'5e' * 16}",
        cues="appid=",
        steps=(r"(?i)(?<=[?&])appid=(?P<value>[\da-f]{32})\b",),
    ),
    Rule(
        name="header",
        example="Authorization: Basic Zq8vLm2xT9wKp4Rs",
        cues="authoriz",
        steps=(
            rf"""(?i)authorization(?:{EQUALS_OR_COLON}|["'], ?)\\?["'`]?"""
            r"(?:bearer|basic|token|bot|ssws|api-?key|key|ntlm) +"
            r"""(?P<value>[^\s"'`]+)""",
        ),
        is_secret=is_no_description,
    ),
    Rule(
        name="bearer token",
        example="Bearer Zq8vLm2xT9wKp4Rs",
        cues="bearer authoriz",
        steps=(
            rf"""(?i)(?:bearer +|authorization{EQUALS_OR_COLON}["']?(?:[\w-]{{1,20}} )?)"""
            r"(?P<value>[\w.~+/=:|-]{12,})",
        ),
        is_secret=is_no_word,
    ),
    Rule(
        name="secret header",
        example="curl -H 'X-Api-Key: hunter22'",
        cues=KEY_CUES,
        steps=(KEY, ": ?", VALUE),
        before=r""".*(?:-H|--header)[ =]?["'][\w-]*""",
    ),
    Rule(
        name="session cookie",
        example="JSESSIONID=Zq8vLm2xT9wKp4Rs",
        cues="jsessionid= phpsessid=",
        steps=(r"(?i:[a-z]{7,8}id)=(?P<value>[\w%.]{16,})",),
    ),
    Rule(
        name="cookie flag",
        example="curl -b session=Zq8vLm2xT9wKp4Rs",
        cues="curl",
        steps=("curl ", rf"""{OTHER_ARGUMENTS}-b (?=\S{{1,80}}=)""", VALUE),
    ),
    # The value runs to the end of the line or the quote, as one header may hold several cookies.
    Rule(
        name="cookie",
        example="Cookie: session=Zq8vLm2xT9wKp4Rs",
        cues="cookie",
        steps=(
            r"""(?i)cookie(?:["']?: ?["']?| ["'])"""
            r"""(?!SameSite|Path|Max-Age|Domain|Expires|name=value)"""
            r"""(?P<value>[\w.-]{1,80}=(?:[^\n"']|(?<==)"[^\n" ]{1,500}")+)""",
        ),
    ),
)
