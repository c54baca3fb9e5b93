"""Lists the rules for secrets in shell commands and in SQL statements."""

from engram_core.redaction.likeness import is_likely_password
from engram_core.redaction.rules.names import LOGIN_CUES, NAME_CUES, PASS_CUE, PASSWORD_OR_KEY, REST_OF_NAME
from engram_core.redaction.rules.rule import Rule
from engram_core.redaction.rules.syntax import OTHER_ARGUMENTS, QUOTED, VALUE
from engram_core.redaction.values import is_no_description, is_no_placeholder, is_no_word_and_has_digits

# An argument that is no option, with the spaces after it.
_ONE_ARGUMENT = r"""(?!-)(?>"[^"\n]{0,200}"|'[^'\n]{0,200}'|\S{1,200}) +"""
# A command that sets a variable with no equals sign, and the start of the name.
_SET_COMMAND = r"(?:.*\s)?(?:ENV|setx|setenv|set -\w+|config(?:ure)? (?:set|--\w+)) [\w./:@-]*"
# This value is searched for in the whole text, so its length needs a bound to keep the time linear.
_BOUNDED_VALUE = VALUE.replace("++", "{1,200}+")


def _flag_rule(name: str, example: str, cues: str, program: str, flag: str) -> Rule:
    """Returns the rule for a flag that takes a secret, but only in certain programs."""
    return Rule(
        name=name,
        example=example,
        cues=cues,
        steps=(f"(?:{program}) ", rf"{OTHER_ARGUMENTS}(?<!\S)(?:{flag})(?=\S)", VALUE),
        is_secret_if_quoted=is_no_placeholder,
    )


def _user_and_password(separator: str) -> str:
    """Returns the pattern for `bob:secret`, as a whole in double quotes, in single quotes, or in none."""
    return (
        rf"""(?:"[^\s"{separator}]{{0,100}}{separator}(?P<in_double>(?:\\.|[^"\n]){{1,500}}+)\""""
        rf"""|'[^\s'{separator}]{{0,100}}{separator}(?P<in_single>(?:'\\''|'"'"'|[^'\n]){{1,500}}+)'"""
        rf"|[^\s{separator}]{{0,100}}{separator}{VALUE})"
    )


RULES = (
    # --no-password and --ask-pass take no value.
    Rule(
        name="flag",
        example="deploy --password hunter22",
        cues=NAME_CUES,
        steps=(
            r"(?i:pass(?:word|wd|phrase)?|pwd?|token|secret|(?<=api-|ess-|ret-)key|(?<=api)key) +(?!-"
            r"|[|&;<>]+\s)",
            VALUE,
        ),
        is_secret=is_no_description,
        is_secret_if_quoted=is_no_placeholder,
        before=r"(?i)(?:.*[\s\"'`])?(?:--?[a-z-]{0,30}+(?<!-no-)(?<!-ask-))",
    ),
    Rule(
        name="set command",
        example="ENV DB_PASSWORD hunter22",
        cues=NAME_CUES,
        steps=(PASSWORD_OR_KEY, r" +(?![=-]|[|&;<>]+\s)", VALUE),
        is_secret=is_no_description,
        before=_SET_COMMAND,
    ),
    Rule(
        name="set command, with a longer name",
        example="ENV PASSWORD_FOR_CI hunter22",
        cues=NAME_CUES,
        steps=(PASSWORD_OR_KEY, rf"{REST_OF_NAME} +(?![=-]|[|&;<>]+\s)", VALUE),
        is_secret=is_no_word_and_has_digits,
        before=_SET_COMMAND,
    ),
    Rule(
        name="here-string",
        example="sudo -S true <<< hunter22",
        cues="<<<",
        steps=("<<< ?", VALUE),
        before=r".*(?:sudo -k?S|passwd|-stdin|--with-token)\b[^|;&]*",
    ),
    Rule(
        name="openssl",
        example="openssl rsa -passin pass:hunter22",
        cues=PASS_CUE,
        steps=(r"(?<=-)pass(?:in|out|word)? (?:pass:|(?=.pass:))", VALUE),
    ),
    _flag_rule(
        name="mysql",
        example="mysql -u root -phunter22",
        cues="mysql mariadb 7z unrar",
        program=r"(?:mysql|mariadb)[\w-]{0,10}|7z[az]?|unrar",
        flag="-p",
    ),
    _flag_rule(
        name="login",
        example="docker login -u bob -p hunter22",
        cues=f"{LOGIN_CUES} mongo cqlsh cypher-shell twine useradd usermod",
        program=(
            r"(?:(?<=docker )|(?<=podman )|(?<=az )|(?<=oc )|(?<=cf )|(?<=registry )|(?<=skopeo )|"
            r"(?<=oras ))login"
            r"|mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|twine|user(?:add|mod)"
        ),
        flag="-p ?(?!-)",
    ),
    Rule(
        name="sshpass",
        example="sshpass -p hunter22 ssh host",
        cues=PASS_CUE,
        steps=(r"(?<=ssh)pass (?:-[a-oq-z] ){0,3}-p ?", VALUE),
    ),
    _flag_rule(
        name="capital P",
        example="sqlcmd -U sa -P hunter22",
        cues="sqlcmd bcp(?=\\s) zip(?=\\s) ipmitool mosquitto_ keygen",
        program=r"sqlcmd|bcp|zip|ipmitool|mosquitto_[ps]ub|keygen",
        flag="-P ?",
    ),
    _flag_rule(
        name="ssh-keygen",
        example="ssh-keygen -t ed25519 -N hunter22",
        cues="keygen",
        program="keygen",
        flag="-N ?",
    ),
    _flag_rule(
        name="redis",
        example="redis-cli -a hunter22",
        cues="redis-cli valkey-cli",
        program="(?:redis|valkey)-cli",
        flag="-a |(?i:auth) (?:default )?",
    ),
    _flag_rule(
        name="ldap, keychain",
        example="ldapsearch -x -w hunter22",
        cues="ldap -password",
        program=r"ldap[a-z]{3,8}|(?<=generic|nternet)-password",
        flag="-w ?(?!-)",
    ),
    _flag_rule(
        name="openssl enc",
        example="openssl enc -aes256 -k hunter22",
        cues="openssl",
        program="openssl",
        flag="-[kK] ",
    ),
    _flag_rule(
        name="stored secret",
        example="gh secret set DEPLOY --body hunter22",
        cues="secret",
        program="secret (?:set|put)",
        flag="-b |--(?:body|value)[ =]",
    ),
    _flag_rule(
        name="powershell",
        example="ConvertTo-SecureString 'hunter22'",
        cues="securestring",
        program="SecureString",
        flag=r"""(?:-String )?(?=["'])""",
    ),
    _flag_rule(
        name="subcommand",
        example="mysqladmin -u root password hunter22",
        cues="nmcli mysql",
        program="nmcli|mysqladmin",
        flag="password ",
    ),
    _flag_rule(
        name="keychain",
        example="security unlock-keychain -p hunter22",
        cues="keychain",
        program="(?<=-)keychain",
        flag="-p ",
    ),
    # In other programs, -p mostly takes a port, a folder or a package.
    Rule(
        name="short flag of any program",
        example="deploy -u bob -p hunter22",
        cues=r"-p(?=w?\s)",
        steps=(r"(?<= )-[pP]w? ", VALUE),
        is_secret=is_likely_password,
        before=r"(?!.*mysql)(?:.*\s)?(?:-[uUl]|--?user(?:name)?)[ =]\S+ [^|;&]*",
    ),
    Rule(
        name="last argument",
        example="wpa_passphrase Home hunter22",
        cues=f"{PASS_CUE} mc(?=\\salias)",
        steps=(rf"(?:(?<=wpa_)passphrase {_ONE_ARGUMENT}|mc alias set (?:{_ONE_ARGUMENT}){{3}})", VALUE),
    ),
    Rule(
        name="snmp",
        example="snmp-server community hunter22 RO",
        cues="community",
        steps=(r"(?:(?<=server )|(?<=\br[ow]))community ", VALUE),
    ),
    # Only with -b is the password an argument. It follows the user, and perhaps a file.
    Rule(
        name="htpasswd",
        example="htpasswd -b users bob hunter22",
        cues=PASS_CUE,
        steps=(
            r"(?:(?<=ht)|(?<=mosquitto_))passwd (?=(?:-\w{1,9} ){0,4}-\w{0,5}b)(?:-(?:\w{0,5}C \d+"
            r"|\w+) ){1,5}+"
            rf"(?:{_ONE_ARGUMENT}){{1,2}}(?![|>&;]+\s)",
            VALUE,
        ),
    ),
    Rule(
        name="rabbitmq",
        example="rabbitmqctl add_user bob hunter22",
        cues="rabbitmqctl",
        steps=(rf"rabbitmqctl (?:add_user|change_password) {_ONE_ARGUMENT}", VALUE),
    ),
    Rule(
        name="vault",
        example="vault login Zq8vLm2xT9wKp4Rs",
        cues=LOGIN_CUES,
        steps=("(?<=vault )login (?!-)", VALUE),
        is_secret=is_no_word_and_has_digits,
    ),
    Rule(
        name="windows",
        example="net user bob hunter22",
        cues=r"user(?=[\s:])(?<=net.user|.../user)",
        steps=(rf"(?:(?<=net )user |(?<=/)user:){_ONE_ARGUMENT}(?!/)", VALUE),
        before=r"(?i).*\bnet .*",
    ),
    Rule(
        name="curl",
        example="curl -u bob:hunter22 example.com",
        cues="curl",
        steps=(
            "curl ",
            rf"{OTHER_ARGUMENTS}(?<!\S)(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])",
            _user_and_password(":"),
        ),
    ),
    Rule(
        name="httpie",
        example="http -a bob:hunter22 example.com",
        cues=r"http(?=s?\s)",
        steps=("https? ", rf"{OTHER_ARGUMENTS}(?:-a |--auth[ =])", _user_and_password(":")),
    ),
    Rule(
        name="samba",
        example="smbclient //host/share -U bob%hunter22",
        cues="smbclient",
        steps=(rf"smbclient {OTHER_ARGUMENTS}(?:-U ?|--user=)", _user_and_password("%")),
    ),
    Rule(
        name="lftp",
        example="lftp -u bob,hunter22 example.com",
        cues="lftp",
        steps=(rf"lftp {OTHER_ARGUMENTS}-u ", _user_and_password(",")),
    ),
    Rule(
        name="oracle",
        example="sqlplus bob/hunter22@shop",
        cues="sqlplus :thin:",
        steps=(r"(?:sqlplus (?:-\w+ ){0,3}|:thin:)\w{1,60}/(?P<password>\S{1,200}(?=@)|\S{1,200})",),
    ),
    Rule(
        name="piped in",
        example="echo hunter22 | sudo -S true",
        cues="sudo(?=\\s-\\w?s) -stdin with-token sswd",
        steps=(
            rf"(?:echo(?: -[ne])?|printf(?: ['\"]?%s(?:\\n)?['\"]?)?) {_BOUNDED_VALUE} ?\|"
            r"[^\n|]{0,200}?(?:sudo -k?S|-stdin|(?: |ch)passwd|--with-token)",
        ),
        anywhere=True,
    ),
    Rule(
        name="sql",
        example="ALTER USER bob WITH PASSWORD 'hunter22'",
        cues=f"identified {PASS_CUE}",
        steps=(r"(?i:identified (?:with \w{1,40} )?by|password(?: for \S{1,80} =)?) |PASSWORD\(", QUOTED),
        is_secret=is_no_placeholder,
        before=r"(?i).*\b(?:create|alter|grant|set|with|encrypted|login)\b.*|\s*",
    ),
    Rule(
        name="oracle user",
        example="CREATE USER bob IDENTIFIED BY hunter22",
        cues="identified",
        steps=("IDENTIFIED BY (?!PASSWORD|RANDOM)", VALUE),
    ),
)
