"""Holds the patterns for the names that secrets go by, and the cues at which such a name may start.

A pattern is matched where its cue starts. So the "api_" of "api_key", whose cue is "key", is a lookbehind.
"""

from engram_core.redaction.rules.languages import OTHER_WORDS_FOR_PASSWORD, pattern_of

# The start of a word, or of a part of a camelCase name.
WORD_START = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"

_NO_COUNT = r"(?![:=] ?\d{1,6}(?![\w!@#$&*-]))"  # as in "pass: 1204, fail: 3"

PASSWORD = (
    # The word in full, in several languages. /etc/passwd is a file.
    r"(?:(?i:pass(?:w[or]{2}d|wort|[_ -]?phrase|code)|pasword|(?<!etc/)passwd|(?<=de[ _]|ra-)passe)"
    rf"|{WORD_START}(?i:pwd?(?!=[/~])|psk)"  # pw, pwd and psk, but not PWD=/srv
    r"|(?i:(?<=[a-z][_.-])|(?<=db)|(?<=ssh)|(?<=store)|(?<=key))(?i:pass)"  # smtp_pass, storepass
    r"|(?<=[a-z])Pass"  # userPass
    rf"|(?<![A-Za-z])(?:PASS|pass)(?==){_NO_COUNT}"  # PASS=
    r"|(?<![A-Za-z])pass(?=[\"']?: ?[\"'])"  # pass: "
    r"|(?<=bind|root)pw)"  # LDAP's bindpw
    # Any of them may have an ending, as in password2 or PASSWORD_PROD.
    r"(?i:_?(?:\d|prod(?:uction)?|dev|test|staging|old|new|confirm(?:ation)?|value|plain)\b)?"
)
# The word in another language. Only the rules for text in those languages pay for its many forms.
OTHER_PASSWORD = (
    rf"(?:(?![A-Za-z])|{WORD_START}){pattern_of(OTHER_WORDS_FOR_PASSWORD)}(?:[a-zа-яά-ώ]{{1,3}}\b)?"
)
# Names that nearly always hold a secret: secret, secret_key, api_key, privateKey, auth-token.
SECRET = (
    r"(?i:(?<!existing)(?<!pull)(?<!tls)"  # these name a Secret of Kubernetes
    r"secret(?:[_-]?(?:key|string))?"
    r"|(?:(?<=api)|(?<=api[_ -])|(?<=access[_ -])|(?<=access)|(?<=account)|(?<=private[_ -])|(?<=private)"
    r"|(?<=master[_-])|(?<=signing[_-])|(?<=cryption[_-]))key|(?<=auth-|vate-)token)"
)
# Those, and names that often do: token, credentials, npm_auth, GITHUB_PAT, OPENAI_KEY (but not CACHE_KEY).
KEY = rf"(?:{SECRET}|(?i:token|cred(?:ential)?s?|(?<=_)auth|_pat)|(?<=[A-Z]_)(?<!SORT_|ACHE_|BLIC_)KEY)"
PASSWORD_OR_SECRET = rf"{PASSWORD}|{SECRET}|(?<![\w.-])pass{_NO_COUNT}"
PASSWORD_OR_KEY = rf"(?:{PASSWORD}|{KEY})"
# All of the above, and the bare words pass, key and auth, which seldom name a secret.
ANY_NAME = rf"(?:{PASSWORD_OR_KEY}|{WORD_START}(?i:pass|key|auth))"

# Words that make a name one for something about a secret: TOKEN_URL, PASSWORD_RESET_TIMEOUT.
_PROPERTY = (
    "id|name|prefix|suffix|re|rx|regexp?|pattern|policy|header|keyword|colou?r|label|field|endpoint|file|path|dir"
    "|ur[il]|arn|type|at|ref|count|ttl|timeout|expiry|lifetime|model|encoding|algo(?:rithm)?|hasher|validator"
    "|encoder|class|schema|template|standard|symbol|format|backend|engine|provider|widget|theme|style|icon"
    "|char|charset|alphabet|len|length|size|second|minute|day|iteration|round|audience|issuer|scope|hint"
    "|message|error|placeholder"
)
_PART_OF_A_NAME = r"(?:[_.-][A-Za-z0-9]{1,12}|[A-Z][a-z]{1,12}|\d{1,2})"
# The rest of a longer name, such as _FOR_CI, unless it ends in such a word.
REST_OF_NAME = (
    r"(?![a-z])(?!(?i:[_.-]?(?:hash|sha\d*|version|region))\b)"
    rf"(?!{_PART_OF_A_NAME}{{0,2}}[_.-]?{WORD_START}(?i:(?:{_PROPERTY})s?)\b(?![.-]))"
    rf"{_PART_OF_A_NAME}{{0,3}}"
)
# Keys that are no secret, such as a cache_key or a primaryKey.
PLAIN_KEYS = (
    "cache|sort|primary|foreign|partition|idempotency|object|s3|public|pub|row|lookup|unique|dedupe?"
    "|translation|i18n|message|routing|kms|shard|group|query|issue|project|flag|feature"
)
NO_PLAIN_KEY = rf"(?i)(?!.*(?<![a-z])(?:{PLAIN_KEYS})[_.-]?\Z).*"

STEPS_WITH_PASSWORD = (PASSWORD, PASSWORD_OR_SECRET, PASSWORD_OR_KEY, ANY_NAME)
# Most rules start with one of these, so the scan tries each once for all of its rules.
SHARED_FIRST_STEPS = (*STEPS_WITH_PASSWORD, OTHER_PASSWORD, SECRET, KEY)

# The lookaheads keep out words such as "passed", "author", "credit", "tokenizer" and "keyboard",
# and the commonest harmless phrases, such as "tests pass".
PASS_CUE = r"pass(?=w|ph|code|(?:in|out|e)?(?![a-z]|\.\s))(?<!tests\spass)(?<!bypass)"
PIN_CUE = "pin(?![a-z])"
AUTH_CUE = "auth(?![a-z])"
_CREDENTIALS_CUE = "cred(?=(?:ential)?s?(?![a-z]))"
LOGIN_CUES = rf"login(?=[\s:(]) {_CREDENTIALS_CUE}"
PASSWORD_CUES = f"{PASS_CUE} pw(?=d?(?![a-z])) psk(?![a-z]) pasword"
KEY_CUES = f"secret token(?!s|iz|.?usage|.?count) key(?![a-z]) {_CREDENTIALS_CUE} {AUTH_CUE} _pat(?![a-z])"
NAME_CUES = f"{PASSWORD_CUES} {KEY_CUES}"
