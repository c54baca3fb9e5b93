"""Knows values that only refer to a secret: a variable, the place where it is kept, or its form."""

from engram_core.redaction.regexes import matches

_VARIABLE = (
    r"\$\{\w+(?::?-\$\{?[A-Z_]+\}?|[#%/^,\[].*)\}"  # ${A:-$B}, ${line#*=}
    r"|-\$\{?[A-Z_]+\}+"  # what follows the colon in ${PASSWORD:-$OTHER}
    r"|\$\{(?:[A-Za-z_]{3,}\.)*[A-Za-z_]{3,}\(.*"  # ${encode(user)}
    r"|\$?\{[a-z_A-Z.]+(?:![rs]\}?|\}(?:\\[rn])+)"  # {token!r}, {token}\n
    r"|%\([a-z_]+\)s|%?env\([\w:]+\)%?|(?:env:|os\.environ/)[A-Z_][A-Z_\d]+"  # %(pw)s, env(DB_PASS)
    r"|(?!MY|SUPER|TOP)(?:[A-Z]{2,}_)+(?:API_KEY|ACCESS_KEY|TOKEN)"  # the name of one
)
# The rest of a URL, where its user has a name such as x-access-token.
_VARIABLE_AND_HOST = (
    r"(?:\$[A-Z_][A-Z_\d]+|[$#]?\{[\w.]+\}|\$\(\w+\)|<[\w-]+>|%s|%\w+%|\*{3,}|\[redacted\])"
    r"@[\w${}-]+[./:][^@]+"
)
_PLACE = (
    r"(?:op|vault|ref\+\w+)://\S+|arn:aws[\w-]*:\S+"
    r"|projects/[\w${}-]+/secrets/[\w/${}-]+"  # Google's Secret Manager
    r"|@Microsoft\.KeyVault\(.*|\{\{resolve:.*"  # Azure and CloudFormation
    r"|(?:\$\{)?(?:ssm|vault|secretsmanager|file):[\w./-]*/[\w./#~-]+\}?"
    r"|(?:secrets?|kv)/[a-z\d_-]+/[a-z\d_/#-]+"  # a path in Vault
    r"|cat [~./$][\w./${}-]+"
)
# The page or the action: /auth/forgot-password, user/RESET_PASSWORD.
_ROUTE = r"[a-z/_-]*(?i:(?:forgot|reset|change|update|confirm)[-_/]password|password[-_/]reset)[a-z/]*"
_FORM = (
    r".*\[\^?(?:[aA]-[zZfF]|0-9).*|r?['\"/]?\^(?:\(\?[=:!]|\\[dwS]).*"  # a regular expression
    r"|-----BEGIN [A-Z ]+-----(?:\\n|[ .…])*+(?:-----END [A-Z ]+-----(?:\\n)?)?"  # a key file with no key
)


def is_reference(value: str) -> bool:
    return any(matches(kind, value) for kind in (_VARIABLE, _VARIABLE_AND_HOST, _PLACE, _ROUTE, _FORM))
