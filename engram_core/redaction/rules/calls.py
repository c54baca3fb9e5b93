"""Lists the rules for secrets that code passes to a function, where only their position names them."""

from engram_core.redaction.likeness import is_possible_password
from engram_core.redaction.rules.names import (
    ANY_NAME,
    AUTH_CUE,
    LOGIN_CUES,
    NAME_CUES,
    PASSWORD,
    PASSWORD_CUES,
)
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.rules.syntax import QUOTED
from engram_core.redaction.values import is_no_description, is_quoted_secret, looks_generated_and_is_no_hash

# One argument, with the comma after it.
_ARGUMENT = (
    r"""\s{0,40}+(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|\{[^{}\n]{0,200}\}|[\w$.>\[\]-]{1,80}),\s{0,40}+"""
)
# A user's name, as far as it can be told from other arguments.
_USER = (
    r"""["'](?:root|admin|sa|postgres|\w{0,20}user"""
    r"""|(?:cn|uid)=[^"'\n]{1,80}|[\w.]{1,40}@[\w.]{1,40})["']"""
)

RULES = (
    Rule(
        name="only argument",
        example="setPassword('hunter22')",
        cues=PASSWORD_CUES,
        steps=(
            r"""(?i)(?:(?<=set)|(?<=set_)|(?<=with)|(?<=hash)|(?<=hash_)|(?<=\.))password\("""
            r"""|password_hash\(b?|(?<=hash|heck)pw\(b?|(?<=--)password["'], ?|(?<=:)password """,
            QUOTED,
        ),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="user and password",
        example="auth=('bob', 'hunter22')",
        cues=f"{AUTH_CUE} {LOGIN_CUES} authenticat",
        steps=(
            r"""(?i:auth|login|credentials?|authenticat(?:e|ion|ionToken))(?: ?= ?)?\("""
            r"""(?:"[^"\n]{1,80}"|'[^'\n]{1,80}'|\$?(?i:user\w{0,4}|email)), ?""",
            QUOTED,
        ),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="address, user and password",
        example='getConnection(url, "root", "swordfish")',
        cues=r"connect(?=(?:ion)?\() mysqli(?=\() pdo(?=\() ftp(?=\() sequelize(?=\() auth(?=\()",
        steps=(
            rf"(?:(?<=get)Connection|(?:(?<=mysqli_)|(?<=mysql_)|(?<=DBI->)|(?<=sql\.)|(?<=db\.))connect"
            rf"|mysqli|PDO|FTP|Sequelize|(?<=Plain)Auth)\((?:{_ARGUMENT}){{2}}",
            QUOTED,
        ),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="after the user, in any connection",
        example='connect("db", 22, "root", "swordfish")',
        cues=r"connect(?=\w{0,12}\() bind(?=(?:_s)?\() auth(?=\()",
        steps=(
            rf"(?i:connect\w{{0,12}}|bind(?:_s)?|auth)\((?:{_ARGUMENT}){{0,3}}?{_USER}, ?",
            QUOTED,
        ),
        is_secret=is_no_description,
    ),
    Rule(
        name="after an account's id",
        example='Client(account_sid, "Zq8vLm2xT9wKp4Rs")',
        cues=r"sid(?=,) client(?=_?id,) key(?=_?id,)",
        steps=(r"(?i:(?:(?<=account)|(?<=account_))sid|(?:client|key)_?id), ?", QUOTED),
        is_secret=looks_generated_and_is_no_hash,
        before=r".*\w\([\w$@.]*",
    ),
    Rule(
        name="characters for a key store",
        example='store.load(file, "swordfish7".toCharArray())',
        cues="tochar",
        steps=(r'"(?P<value>[^"\n]{1,200})"\.toCharArray',),
        is_secret=is_possible_password,
        anywhere=True,
    ),
    Rule(
        name="hashed in code",
        example='bcrypt.hash("swordfish", 10)',
        cues=r"crypt(?=\.) argon2(?=\.)",
        steps=(r"(?:crypt|argon2)\.(?:hash|compare|verify)(?:Sync)?\(", QUOTED),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="key as the second argument",
        example='jwt.sign(payload, "swordfish")',
        cues=r"jwt(?=\.) hmac(?=\() wifi(?=\.)",
        steps=(rf"(?i:jwt\.(?:sign|verify|encode|decode)|(?<=create)hmac|wifi\.begin)\({_ARGUMENT}", QUOTED),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="typed into a form",
        example="cy.get('#password').type('swordfish')",
        cues=PASSWORD_CUES,
        steps=(
            PASSWORD,
            r"""[\w\]"'/-]{1,12}(?:\){1,2}\.(?:type|fill|send_?[kK]eys|setValue)\(|, with: )""",
            QUOTED,
        ),
        is_secret=is_quoted_secret,
    ),
    Rule(
        name="filled into a form",
        example="page.fill('#password', 'swordfish')",
        cues=PASSWORD_CUES,
        steps=(PASSWORD, r"""[\w\]"'-]{1,12}, """, QUOTED),
        is_secret=is_quoted_secret,
        before=r".*\.(?:fill|type|put|setProperty)\([^,()]*",
    ),
    Rule(
        name="converted text",
        example='password = []byte("swordfish")',
        cues=NAME_CUES,
        steps=(
            ANY_NAME,
            r" :?= (?:\[\]byte|(?:new )?(?:Secret\w{0,6}|String)(?:::\w{3,4})?"
            r"|Buffer\.from|[\w.]{0,20}GetBytes)\(",
            QUOTED,
        ),
        is_secret=is_quoted_secret,
        # A bare "key" must be one that signs or encrypts.
        before=r"(?i).*(?:jwt|mac|aes|ing|secret|api|ion|private|db|admin)_?|\s*",
    ),
)
