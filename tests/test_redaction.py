"""Secrets and private text are removed, and ordinary text is left as it is."""

import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram_core.errors import Invalid
from engram_core.redaction.redactor import Redactor
from engram_core.redaction.rules import RULES
from engram_core.redaction.scan import RuleSet
from tests.support import secrets

HEX = "0123456789abcdef" * 4
UUID = "550e8400-e29b-41d4-a716-446655440000"
SECRET = "Zq8vLm2xT9wKp4Rs7YbN"


def test_every_providers_tokens():
    assert len(secrets.SHAPES) >= 40
    for sample in secrets.tokens(0):
        assert Redactor()(sample.text) == sample.text.replace(sample.secret, "[redacted]")


def test_every_style_of_password_in_every_place():
    for sample in secrets.passwords(0):
        redacted = Redactor()(f"before\n{sample.text}\nafter")
        assert sample.leaks_into(sample.text)
        assert not sample.leaks_into(redacted), sample.text
        assert redacted.startswith("before\n")
        assert redacted.endswith("\nafter")


def test_each_rule_by_itself_finds_a_secret_in_its_example():
    missed = [rule.name for rule in RULES if not RuleSet([rule]).find(rule.example)]
    assert missed == []


def test_a_long_random_word_needs_no_known_prefix():
    assert Redactor()(f"try acme_{SECRET}{SECRET[::-1]}.") == "try [redacted]."


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("PGPASSWORD=swordfish psql shop", "PGPASSWORD=[redacted] psql shop"),
        ("DB_PASSWORD=swordfish ./migrate up", "DB_PASSWORD=[redacted] ./migrate up"),
        ("password: walrus pickle quartz # rotate it", "password: [redacted] # rotate it"),
        ("the password is walrus pickle quartz meadow, ok?", "the password is [redacted], ok?"),
        ("sshpass -p swordfish ssh -p 22 host", "sshpass -p [redacted] ssh -p 22 host"),
        (f"password=a{'B' * 80}1 ", "password=[redacted] "),
        ("İİ password=swordfish", "İİ password=[redacted]"),
    ],
)
def test_a_mask_ends_where_the_secret_does(text, kept):
    assert Redactor()(text) == kept


@pytest.mark.parametrize(
    "place",
    ["postgres://app:{}@db/x", "export PASSWORD={}", "PASS={}", "password='{}'", "the db password is {}"],
)
@pytest.mark.parametrize(
    "password",
    [
        "Winter(24)x",
        "Pa[ss]w0rd",
        "john.doe.sailor",
        "1234#abcd",
        "48291736",
        "swordfish",
        "hunter22",
        "s3cret",
    ],
)
def test_passwords_as_people_choose_them(place, password):
    assert Redactor()(place.format(password)) == place.format("[redacted]")


@pytest.mark.parametrize(
    "place",
    [
        "OPENAI_KEY: {}", "DB_PASSWORD_PROD={}", "pw: {}", "パスワード：{}", 'const apiKey: string = "{}"',
        "define('DB_PASSWORD', '{}');", "- name: DB_PASSWORD\n  value: {}", "curl -X POST \\\n  -u bob:{} x",
        "sqlcmd -U sa -P {}", "curl -H 'Authorization: {}'", "password = “{}”", "| password | {} |",
        "vault login {}", "sudo -S true <<< {}", "login with admin / {}", "ENV DB_PASSWORD {}",
        'process.env.PASSWORD || "{}"', "setPassword('{}')", "Password:\n{}", "IDENTIFIED BY {}",
        "ENV SECRET_KEY_BASE {}", "Client(account_sid, '{}')", "it fails with {} as the maps key",
        "const token = {}", 'self.password = "{}"', 'Password string `json:"password" default:"{}"`',
        "arn:aws:iam::111122223333:user/bob password={}", "API_TOKEN_FOR_CI={}",
    ],
)  # fmt: skip
def test_other_ways_of_writing_a_secret(place):
    assert Redactor()(place.format(SECRET)) == place.format("[redacted]")


@pytest.mark.parametrize("password", ["walruspickle", "Tundra-waffle7"])
@pytest.mark.parametrize(
    "place",
    [
        "Password:\u00a0{}", "password\u202f:\u3000{}", "password -> {}", "password → {}", "mi clave es {}",
        "senha: {}", "Пароль: {}", "DB_SENHA={}", "Das Passwort lautet {}", "password (prod): {}",
        "Password for bob:\n{}", "I set the password to {}", "user: bob, pass: {}", "creds are bob:{}",
        "| user | password |\n|---|---|\n| bob | {} |\n| eve | hashed |", "| Password | {} |",
        "email,password,role\nbob@example.com,{},owner", "usuario\tcontraseña\nbob\t{}",
        "USER   PASSWORD\nbob    {}", 'getConnection(url, "root", "{}")', "new PDO($dsn, 'app', '{}')",
        'jwt.sign(claims, "{}")', "page.fill('#password', '{}')", 'connect(host, 22, "admin", "{}")',
    ],
)  # fmt: skip
def test_even_a_plain_word_is_masked_where_only_a_password_can_stand(place, password):
    assert Redactor()(place.format(password)) == place.format("[redacted]")


@pytest.mark.parametrize("password", ["Walrus#4410", "tundra_waffle71", "Quartz.Goblin8", "n0tmegFalcon"])
@pytest.mark.parametrize(
    "place",
    [
        "the password that ops gave me yesterday is {}, try it", "{} is the password of the router",
        "Wachtwoord van de printer: {}", "Hasło do bazy to {}", "测试环境的密码是{}，谢谢",
        "비밀번호는 {}입니다",
        "ann: what was the password?\nbob: {}", "Password ..... {}", "sign in with bob and {}",
        "the archive is encrypted with {}", "deploy -u bob -p {}", "the old password ({}) still works",
    ],
)  # fmt: skip
def test_a_word_like_a_password_is_masked_near_a_mention_of_one(place, password):
    assert Redactor()(place.format(password)) == place.format("[redacted]")


@pytest.mark.parametrize("password", ["p@ss/w0rd", "a/b@c#9?x", "w:a@l@rus", "12/wal@rus"])
def test_a_password_in_a_url_may_hold_the_urls_own_signs(password):
    place = "postgres://app:{}@db.example.com:5432/shop"
    assert Redactor()(place.format(password)) == place.format("[redacted]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("https://example.com/forecast?q=Bergen&appid={}", HEX[:32]),
        ("when it prompts for the admin password, type {}", "marmalade"),
        ("DB_PASSWORD={}", "${DB_PASSWORD:-hunter22}"),
        ("DB_PASSWORD={}", "$UMMER@2024"),
        ("password = {}", "winter(2024)"),
    ],
)
def test_a_secret_that_resembles_something_harmless(place, secret):
    assert Redactor()(place.format(secret)) == place.format("[redacted]")


@pytest.mark.parametrize(
    "gap", ["", " ", "\n", "\r\n", "\\n", '\\n" +\n  "', "\n     2→", "\n# ", "\nkey.pem-2-"]
)
def test_a_private_key_is_masked_however_its_lines_are_joined(gap):
    assert Redactor()(f"see -----BEGIN PRIVATE KEY-----{gap}{SECRET}{gap}kumquat") == "see [redacted]"


SEED_WORDS = "walrus pickle quartz meadow goblin tundra waffle cobalt ginger lagoon nutmeg falcon"


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ('MNEMONIC="{}"', SEED_WORDS),
        ("my seed phrase is {}.", f"{SEED_WORDS} {SEED_WORDS}"),
        ("Recovery words:\n{}", "\n".join(f"{n}. {word}" for n, word in enumerate(SEED_WORDS.split(), 1))),
        ("{}", SEED_WORDS),
        ("the PIN for the tablet is {}.", "4711"),
        ('{{"pin": "{}"}}', "004711"),
        ("the alarm code is {}", "471 108"),
        ("backup codes:\n{}", "k3f9-x7q2\nm8d1-p4z6"),
    ],
)
def test_seed_phrases_and_codes(place, secret):
    assert Redactor()(place.format(secret)) == place.format("[redacted]")


@pytest.mark.parametrize(
    "place", ["{}", "pay with {}, please", '{{"number":"{}"}}', "{} 12/27", "请用{}付款"]
)
@pytest.mark.parametrize(
    "number",
    [
        "4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "2223003122003222",
        "3782 822463 10005", "378282246310005", "3056 930902 5904", "6011\u00a01111\u00a01111\u00a01117",
    ],
)  # fmt: skip
def test_a_cards_number_needs_no_name(place, number):
    assert Redactor()(place.format(number)) == place.format("[redacted]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("my card is {}", "4111 1111 1111 1112"),
        ("{} 09/28", "5412751234123456"),
        ("card id 7, number {}", "6205500000000000004"),
        ("IBAN: {}.", "DE89 3704 0044 0532 0130 00"),
        ("my SSN is {}", "078-05-1120"),
        ("bank account number: {}", "000123456789"),
        ("the API key is {}", "ab12cd34"),
    ],
)
def test_a_named_number_needs_no_check_digit(place, secret):
    assert Redactor()(place.format(secret)) == place.format("[redacted]")


@pytest.mark.parametrize("name", ["Material3", "Mantine7", "HTTP/2", "Llama-3.1"])
@pytest.mark.parametrize(
    "place",
    [
        "The password input uses {}", "the secret is to use {}", "We moved password reset to the {} form",
        "the password page now renders with {}", "The secret to fast builds is to adopt {}",
        "El campo de contraseña usa {}", "password_widget: {}",
    ],
)  # fmt: skip
def test_a_version_survives_in_a_sentence_about_something_else(place, name):
    assert Redactor()(place.format(name)) == place.format(name)


@pytest.mark.parametrize("password", ["Mantine7", "Marble42"])
@pytest.mark.parametrize(
    "place",
    [
        "password input: {}", "fill the password field with {}", "type {} in the password box",
        "password reset to {}", "the secret is {}", "the secret to the vault is {}", "token: {}",
        "the password is something like {}",
    ],
)  # fmt: skip
def test_a_password_like_a_version_is_masked_where_it_is_given(place, password):
    assert Redactor()(place.format(password)) == place.format("[redacted]")


@pytest.mark.parametrize("password", ["Material3", "Angular17", "Office365", "ABC-123"])
@pytest.mark.parametrize("place", ["the password is {}", "DB_PASSWORD={}", "password: {}", "API_TOKEN={}"])
def test_even_a_products_name_is_masked_where_only_a_password_can_stand(place, password):
    assert Redactor()(place.format(password)) == place.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        # numbers in a report
        "pass: 41, fail: 3", "pass=1204 fail=0", "pass: 98.5%", "password attempts: 5000", "exit code 1337",
        "| suite | pass | fail |\n|---|---|---|\n| api | 4100 | 3 |", "the LED is on pin 13",
        "72fa2803-cf0e-4858-b696-2cbfca392835",
        # prose
        "The password is case-sensitive", "the password is visible in logs",
        "Password: at least 12 characters",
        "Password: n/a", "Das Passwort ist erforderlich.", "Contraseña: mínimo 8 caracteres", "密码：至少8位",
        "the password for build-agent-07 has expired", "password hashing takes 250ms with PBKDF2-SHA256",
        "seed the database with users orders items carts reviews before running the full test suite again",
        # code, types and messages
        "password: hashedPassword,", "password: Vec<u8>,", 'password = kwargs.pop("password")',
        "| email | string |\n| password | string |\n| age | integer |", '"password": "Enter your password"',
        "getConnection(url, user, password)", "npm i React@18", "=SUM(Sheet1!A1:B20)",
        # placeholders
        "API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx", "password=${DB_PASSWORD:}", "https://user:pass@host/db",
        "https://x-access-token:${GH_TOKEN}@example.com/a.git", "https://deploy-token:$CI_TOKEN@example.com/a",
        "redis://:%(pw)s@cache", "password=${DB_PASSWORD:-$FALLBACK}", "token=${line#*=}",
        'password = "env(SMTP_PASS)"', 'f"password={password!r}"', 'ENV_API_KEY = "ACME_API_KEY"',
        # where a secret is kept
        "arn:aws:secretsmanager:us-east-2:111122223333:secret:shop/db-Qw83Zx", "existingSecret: shop-db",
        "arn:aws:secretsmanager:us-east-2:111122223333:secret:shopDb-Qw83Zx", "password: ${ssm:/shop/db}",
        "DB_PASSWORD=projects/shop/secrets/db/versions/2", "password: vault:secret/data/db#password",
        "Password: '{{resolve:secretsmanager:shop:SecretString:password}}'", "PASSWORD=`cat /run/secrets/db`",
        # names that only contain a secret's name
        "PASSWORD_HASHERS = ['shop.auth.Scrypt2Hasher']", "PASSWORD_HASH_ITERATIONS=600_000",
        'passwordHint: "At least 8 characters"', "FORGOT_PASSWORD: '/auth/forgot-password'",
        "TOKEN_AUDIENCE=api://orders-v2", 'Token: "#d8dee9"', "use Zq8vLm2xT9wKp4Rs as the cache key",
        # patterns, tags, types and expressions
        'API_TOKEN_RE = re.compile(r"tk_[a-z0-9]{32}")', "const token = /tk_[A-Za-z0-9]{36}/g;",
        'Password string `form:"password" binding:"required,max=72"`', "password = unquote(raw)",
        "token: Final[int]", "private_key: ed25519.Ed25519PrivateKey,", "user, password = pair",
        "$password = Read-Host -AsSecureString", "showPassword: !state.showPassword",
        "secretKey := make([]byte, 32)", "headers.Authorization = `Basic ${encode(pair)}`",
        "token = b64encode(pair).decode()", "secret = pair[:32]", "ROOT_KEY = '__root__'",
        'ACCESS_TOKEN = "X-Shop-Token"',
        # a key file's first line, with no key
        'if text.startswith("-----BEGIN EC PRIVATE KEY-----"):\n    return load(text)',
        "it starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----",
        'PRIVATE_KEY="-----BEGIN PRIVATE KEY-----\\n...\\n-----END PRIVATE KEY-----"',
        # standards, versions, and tokens that are no credential
        "Token: ERC-20", "token: ERC721", "Token: SPL-2022", "design token: gray-500", "Token: cl100k_base",
        "Password: SCRAM-SHA-256", "secret: base32", "TOKEN_TTL=86400s", "The secret is Tailwind4.",
        "Sign in with Microsoft365", "The password is sent over HTTP/1.1",
        # numbers of no card
        "4111111111111112", "trace_id=4111111111111111", "0.4111111111111111", "run-4111111111111111",
        "1735689600000000", "years 2021 2022 2023 2024", "matrix 4000 3000 2000 1000", "card ending in 4242",
        "41111111-1111-1111-8111-111111111111", "4111 1111 1111 1112 0000 0000",
        # long names
        "Sentry-WithoutUIKitOrAppKit-WithARM64e", "getHTTP2URLForIPv6OrIPv4HostByIDAndTTL",
        # no private tags
        "Use Array<Private> for the list", "wrap it in `<private>` tags", "ssh -i <private key> host",
        "render <Private /> here", "An unclosed <private> tag hides the rest.", "What does <private> do?",
        "Use <private> to hide text", "Wrap it in <private> and </private>.", 'the "<private>" marker is cut',
        "I forgot the closing </private> tag", "<private> tags are removed first", "Wrap it in <private>.",
    ],
)  # fmt: skip
def test_what_only_resembles_a_secret_survives(text):
    assert Redactor()(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Reset password: the email never arrives, and the password is hashed; hash the password to argon2id",
        "Add a --token flag, then git checkout sk-1234-fix-login-redirect for the token refresh-v2 flow",
        "fix the login page: mkdir -p src/auth; SORT_KEY=created_at MAX_TOKEN=4096 PWD=/srv/shop",
        f"commit {HEX[:40]} and 550e8400-e29b-41d4-a716-446655440000",
        "src/auth/password_reset.py:41 and /tmp/task-management-and-more-words/a.txt",
        "git@example.com:team/shop.git, http://localhost:8080/a@b",
        "the token expired; password: str = get_password(); API_TOKEN=$API_TOKEN",
        "mkdir -p build && max_tokens=4096",
        f'No cache for key: uv-x86_64-{HEX}; "key": "{UUID}", cache_key={HEX[:40]} token_id={UUID}',
        "--- PASS: TestInit_FallsBackToStderrOnError (0.00s)\nfunc TestGetClientReturnsNoOpWhenNotSet()",
        "PRIVATE_KEY=/home/me/.ssh/id_ed25519\npassword_file: /run/secrets/db\n/etc/passwd:root:x:0",
        f"sha512-{SECRET * 2}== toolu_01{SECRET}aB3dE6 https://example.com/d/{SECRET * 2}/edit",
        "mysql -u root -p shop; docker run --name mongo -p 27017:27017 mongo; grep 'password=' a | grep 'b'",
        "connect(password=db_password, key=keys[0])\npassword: ${{ secrets.DB }}\nDB_PASSWORD=\nDB_HOST=db",
        "self.db_password = db_password\nclient_secret = secrets.token_hex(32)\npassword: Required[str]",
        'flag("GIT_TOKEN", "the token to use"); run `/user:export` or ask',
        "Access denied (using password: YES); the password is sent over plain HTTP",
    ],
)
def test_ordinary_text_survives(text):
    assert Redactor()(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>x\ny</private> b", "a  b"),
        ("a <Private>x</PRIVATE> b <private>y", "a  b "),
        ("a <private>x <private>y</private> z</private> b", "a  b"),
        ("Array<Private> a <private>x</private> b", "Array<Private> a  b"),
        ("Array<Private> a <private>x", "Array<Private> a "),
        ("a <private>x Array<Private> y</private> b", "a  b"),
        ("a<Private> x</Private> b", "a b"),
        ("a<Private> x</private> b", "a b"),
        ("a<Private>x", "a"),
        ("a<private> x", "a"),
        ("a <Private> x", "a "),
        ("I use <private> lithium daily", "I use "),
        ("I use <private>to sleep, pills", "I use "),
        ("Here is the <private> section with my pay", "Here is the "),
        ("Here is a <private> block: my pay", "Here is a "),
        ("note <private> tag number 5512", "note "),
        ("Use <private>\nfor my pay", "Use "),
        ("Use <private> to pay 90k</private> ok", "Use  ok"),
        ("A <private> tag hides it. <private>x", "A <private> tag hides it. "),
        ("A <private> tag hides <private>x</private> b", "A <private> tag hides  b"),
        ("a <private>x, as a <private> tag does</private> b", "a "),
        ("a <private>x, in <private> and </private>, y</private> b", "a  b"),
        ('a <private reason="health">x', "a "),
        ("a <private key>x</private> b", "a  b"),
        ("<private>x</private>Write `<private>` tags", "Write `<private>` tags"),
        ("Write `<private>` tags <private>x</private> b", "Write `<private>` tags  b"),
    ],
)
def test_private_text_is_dropped(text, kept):
    assert Redactor()(text) == kept


def test_a_text_that_was_clean_is_masked_once_its_secret_is_named():
    redact = Redactor()
    assert redact.ends("./login Tr0ub4dor33x") == "./login Tr0ub4dor33x"
    redact.ends("password=Tr0ub4dor33x")
    assert redact.ends("./login Tr0ub4dor33x") == "./login [redacted]"


def test_a_word_that_was_plain_is_judged_again_after_an_escape():
    redact = Redactor()
    word = "nghp_" + "ab12" * 5
    assert redact(f"a {word}") == f"a {word}"
    assert redact(f"a\\{word}") == "a\\n[redacted]"


def test_a_later_echo_of_a_secret_is_masked_too():
    redact = Redactor()
    redact(f"PASSWORD={SECRET}")
    redact("<private>Acme buys Globex</private>")
    assert redact(f"I used {SECRET}, as Acme buys Globex.") == "I used [redacted], as [redacted]."


@pytest.mark.parametrize("piece", ["a", "aB", "a1", "a-", "a.", "a_", "ab "])
def test_judging_a_long_value_does_not_backtrack(piece):
    Redactor()("password=Walrus#4410")  # compiles the patterns
    started = time.process_time()
    Redactor()("password=" + piece * 300)
    assert time.process_time() - started < 1


def test_the_users_own_patterns():
    assert Redactor([r"ACME-\d+", "x*"])("for ACME-12") == "for [redacted]"
    with pytest.raises(Invalid, match="invalid regular expression"):
        Redactor(["("])


def words_that_precede_secrets():
    words = []
    for places in secrets.PLACES.values():
        for place in places:
            before_the_secret = place.partition("{")[0]
            words += before_the_secret.split()
    return words


FRAGMENTS = [
    *words_that_precede_secrets(),
    *" \n\t\"'`\\=:;,@/<>()İ\ud800",
    *(SECRET, "hunter22", "[redacted]", "<private>", "</private>", "\x1b[0m", "password", "token"),
]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join))
def test_a_token_is_masked_after_any_text_and_a_second_pass_changes_nothing(text):
    redacted = Redactor()(f"{text} ghp_{HEX[:36]}")
    assert HEX[:8] not in redacted
    assert Redactor()(redacted) == redacted


@pytest.mark.parametrize("filler", ["word ", "語"])
def test_the_ends_of_a_huge_text_leak_nothing_that_its_middle_would_hide(filler):
    middle = filler * 200_000
    kept = Redactor().ends(f"Start password=hunter2hunter2 {middle} the end")
    assert kept.startswith("Start password=[redacted]")
    assert kept.endswith("the end")
    assert len(kept) < 120_000
    assert "diagnosis" not in Redactor().ends(f"Start {middle} <private>{middle} my diagnosis")


@pytest.mark.parametrize(
    "element", ["<password>hunter22</password>", '<add key="Password" value="hunter22" />']
)
def test_a_finished_element_does_not_reach_the_next_line(element):
    assert Redactor()(f"{element}\nbuild16z") == element.replace("hunter22", "[redacted]") + "\nbuild16z"


@pytest.mark.parametrize("separator", [";", "&&", "||"])
def test_a_mention_does_not_reach_the_next_command(separator):
    command = f"DB_PASSWORD=hunter22 make {separator} build16z"
    assert Redactor()(command) == command.replace("hunter22", "[redacted]")


@pytest.mark.parametrize("in_ascii", [True, False])
def test_a_search_for_the_cues_in_a_text_finds_what_the_search_for_all_does(in_ascii):
    examples = [rule.example for rule in RULES]
    texts = ["", "nothing here", "пароль: Xk29fj3kd", *examples, *map(" ".join, pairwise(examples))]
    for_each = RuleSet(RULES, in_ascii, first_texts=len(texts))
    for_all = RuleSet(RULES, in_ascii, first_texts=0)
    found = [for_all.find(text) for text in texts]
    assert any(found)
    assert [for_each.find(text) for text in texts] == found
