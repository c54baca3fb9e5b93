import pytest

from engram_core.errors import EngramError
from engram_core.redaction import Redactor
from engram_core.secret_rules import RULES, TOKEN_SHAPES

BODY = "aB3dE6" * 12
HEX = "0123456789abcdef" * 4
TOKENS = {
    "anthropic, openai and alike": f"sk-proj-{BODY}",
    "stripe": f"sk_live_{BODY[:24]}",
    "github": f"ghp_{BODY[:36]}",
    "gitlab": f"glpat-{BODY[:20]}",
    "aws": "AKIA" + BODY[:16].upper(),
    "google": f"AIza{BODY[:35]}",
    "slack": f"xoxb-1234-{BODY[:24]}",
    "npm": f"npm_{BODY[:36]}",
    "pypi": f"pypi-Ag{BODY}",
    "hugging face": f"hf_{BODY[:34]}",
    "sendgrid": f"SG.{BODY[:22]}.{BODY[:43]}",
    "twilio": f"SK{HEX[:32]}",
    "digitalocean": f"dop_v1_{HEX}",
    "shopify": f"shpat_{HEX[:32]}",
    "groq, xai, perplexity, replicate": f"gsk_{BODY[:52]}",
    "docker": f"dckr_pat_{BODY[:27]}",
    "vault": f"hvs.{BODY[:24]}",
    "linear, notion, figma": f"lin_api_{BODY[:40]}",
    "supabase": f"sbp_{HEX[:40]}",
    "atlassian": f"ATATT3{BODY}",
    "databricks": f"dapi{HEX[:32]}",
    "telegram": f"123456789:AA{BODY[:33]}",
    "age": "AGE-SECRET-KEY-1" + BODY[:58].upper(),
    "jwt": f"eyJ{BODY[:20]}.eyJ{BODY[:30]}.{BODY[:43]}",
}
SECRET = "Zq8vLm2xT9wKp4Rs7YbN"
PLACES = {
    "private key": "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    "webhook": "https://hooks.slack.com/services/T1/B2/{}",
    "password in a URL": "postgres://app:{}@db/shop",
    "token in a URL": "https://{}@example.com/repo.git",
    "signed URL": "https://example.com/file?sig={}&v=1",
    "header": "curl -H 'Authorization: Basic {}'",
    "bearer token": "send Bearer {}",
    "cookie": "Cookie: session={}",
    "password in a DSN": "root:{}@tcp(db:3306)/shop",
    "password assignment": "config['password'] = '{}'",
    "password field": '"db_password": "{}"',
    "key variable": "export DEPLOY_TOKEN={}",
    "longer name": "SECRET_KEY_BASE={}",
    "element": "<password>{}</password>",
    "value nearby": "here is my API key:\n\n```\n{}\n```",
    "piped in": "echo {} | sudo -S apt update",
    "key assignment": "api_key: {}",
    "flag": "deploy --token {} --fast",
    "mysql": "mysql -u root -p{} shop",
    "login": "docker login -u me -p {}",
    "redis": "redis-cli -h cache -a {}",
    "curl": "curl -u admin:{} localhost",
    "sql": "CREATE USER app WITH PASSWORD '{}'",
    "password in prose": "the password for staging is {}",
    "password mentioned": "set the password to {}",
    "key in prose": "the key is {}",
    "named afterwards": "use {} as the password",
}


@pytest.mark.parametrize("provider", TOKEN_SHAPES)
def test_every_token_shape(provider):
    assert Redactor()(f"use ({TOKENS[provider]}), please") == "use ([redacted]), please"


@pytest.mark.parametrize("rule", [rule.name for rule in RULES if rule.name != "provider token"])
def test_every_rule(rule):
    assert next(r for r in RULES if r.name == rule).pattern.search(f" {PLACES[rule].format(SECRET)}")
    redacted = Redactor()(f"before {PLACES[rule].format(SECRET)}\nafter")
    assert SECRET not in redacted
    assert (redacted[:7], redacted[-6:]) == ("before ", "\nafter")


@pytest.mark.parametrize(
    "place",
    ["postgres://app:{}@db/x", "export PASSWORD={}", "PASS={}", "password='{}'", "the db password is {}"],
)
@pytest.mark.parametrize(
    "password",
    ["Winter(24)x", "Pa[ss]w0rd", "john.doe.sailor", "1234#abcd", "48291736", "swordfish", "hunter22"],
)
def test_passwords_as_people_choose_them(place, password):
    assert Redactor()(place.format(password)) == place.format("[redacted]")


@pytest.mark.parametrize(
    "place",
    [
        "OPENAI_KEY: {}", "DB_PASSWORD_PROD={}", "pw: {}", "パスワード：{}", 'const apiKey: string = "{}"',
        "define('DB_PASSWORD', '{}');", "- name: DB_PASSWORD\n  value: {}", "curl -X POST \\\n  -u bob:{} x",
        "sqlcmd -U sa -P {}", "curl -H 'Authorization: {}'", "password = “{}”", "| password | {} |",
    ],
)  # fmt: skip
def test_other_ways_of_writing_a_secret(place):
    assert Redactor()(place.format(SECRET)) == place.format("[redacted]")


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
    ],
)
def test_private_text_is_dropped(text, kept):
    assert Redactor()(text) == kept


def test_a_later_echo_of_a_secret_is_masked_too():
    redact = Redactor()
    redact(f"PASSWORD={SECRET}")
    redact("<private>Acme buys Globex</private>")
    assert redact(f"I used {SECRET}, as Acme buys Globex.") == "I used [redacted], as [redacted]."


def test_the_users_own_patterns():
    assert Redactor([r"ACME-\d+", "x*"])("for ACME-12") == "for [redacted]"
    with pytest.raises(EngramError, match="invalid regular expression"):
        Redactor(["("])
