"""Made-up secrets in the shapes that providers issue, and the places where people write passwords.

All are built at run time, so that no scanner takes this file for a leak.
"""

import json
import random
import re
import shlex
import string
from dataclasses import dataclass
from urllib.parse import quote
from xml.sax.saxutils import escape

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALNUM,
    "b": _ALNUM + "+/",
    "u": _ALNUM + "-_",
    "h": "0123456789abcdef",
    "d": string.digits,
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + string.digits,
    "L": string.ascii_letters,
}
_UUID = "<h8>-<h4>-<h4>-<h4>-<h12>"

# `<a36>` stands for 36 characters of the alphabet "a".
SHAPES = {
    "1password": "ops_eyJ<b250> A3-<U6>-<U11>-<U5>-<U5>-<U5>",
    "adobe": "p8e-<a32>",
    "age": "AGE-SECRET-KEY-1<U58>",
    "airtable": "pat<a14>.<h64>",
    "alibaba": "LTAI<a20>",
    "anthropic": "sk-ant-api03-<u93>AA sk-ant-admin01-<u93>AA sk-ant-oat01-<u95>",
    "artifactory": "AKCp<a69> cmVmd<a59>",
    "atlassian": "ATATT3<u177>=<U8>",
    "aws": "AKIA<U16> ASIA<U16> ABSK<b110>==",
    "azure": "<a3>8Q~<u34>",
    "brevo": "xkeysib-<h64>-<a16>",
    "buildkite": "bkua_<h40>",
    "circleci": "CCIPAT_<a22>_<h40>",
    "clojars": "CLOJARS_<h60>",
    "cloudflare": "v1.0-<h24>-<h146>",
    "databricks": "dapi<h32> dapi<h32>-2",
    "deepseek": "sk-<h32>",
    "digitalocean": "dop_v1_<h64> doo_v1_<h64>",
    "discord": "M<a25>.<u6>.<u38>",
    "docker": "dckr_pat_<u27>",
    "doppler": "dp.pt.<a43> dp.st.dev.<a43>",
    "dropbox": "sl.<u135>",
    "duffel": "duffel_live_<u43>",
    "dynatrace": "dt0c01.<U24>.<U64>",
    "easypost": "EZAK<a54>",
    "figma": "figd_<u40>",
    "flutterwave": "FLWSECK_TEST-<h32>-X",
    "fly.io": "fo1_<u43> fm2_<b120>",
    "frame.io": "fio-u-<u64>",
    "github": "ghp_<a36> gho_<a36> ghs_<a36> github_pat_<a22>_<a59>",
    "gitlab": "glpat-<u20> glrt-<u20> gloas-<u64> glptt-<h40> GR1348941<u20>",
    "google": "AIza<u35> ya29.<u120> GOCSPX-<u28> 1//0<u100>",
    "grafana": "glsa_<a32>_<h8> glc_<b80>= eyJrIjoi<a80>",
    "groq": "gsk_<a52>",
    "harness": "pat.<u22>.<h24>.<a20>",
    "heroku": "HRKU-AA<u58>",
    "hubspot": f"pat-na1-{_UUID}",
    "hugging face": "hf_<L34> api_org_<L34>",
    "jwt": "eyJ<u33>.eyJ<u60>.<u43>",
    "langsmith": "lsv2_pt_<h32>_<h10>",
    "linear": "lin_api_<a40>",
    "mailchimp": "<h32>-us14",
    "mailgun": "key-<h32>",
    "mapbox": "sk.eyJ<a57>.<u22>",
    "meta": "EAAC<a120>",
    "netlify": "nfp_<a36>",
    "new relic": "NRAK-<U27> NRII-<a32>",
    "notion": "ntn_<d11><a35>",
    "npm": "npm_<a36>",
    "nuget": "oy2<l43>",
    "octopus": "API-<U26>",
    "openai": "sk-<a48> sk-proj-<u156> sk-svcacct-<u156>",
    "openrouter": "sk-or-v1-<h64>",
    "openshift": "sha256~<u43>",
    "perplexity": "pplx-<a48>",
    "plaid": f"access-production-{_UUID}",
    "planetscale": "pscale_tkn_<u43> pscale_pw_<u43>",
    "postman": "PMAK-<h24>-<h34>",
    "prefect": "pnu_<a36>",
    "pulumi": "pul-<h40>",
    "pypi": "pypi-AgEIcHlwaS5vcmc<u120>",
    "readme": "rdme_<l70>",
    "replicate": "r8_<a37>",
    "rubygems": "rubygems_<h48>",
    "sendgrid": "SG.<u22>.<u43>",
    "sentry": "sntryu_<h64> sntrys_eyJ<b100>=_<b43>",
    "shippo": "shippo_live_<h40>",
    "shopify": "shpat_<h32> shpss_<h32>",
    "slack": "xoxb-<d12>-<d13>-<a24> xapp-1-<U11>-<d13>-<h64> xoxe.xoxp-1-<U164>",
    "sonar": "squ_<h40>",
    "sourcegraph": "sgp_<h16>_<h40>",
    "square": "sq0atp-<u22> EAAA<u60>",
    "stripe": "sk_live_<a24> rk_test_<a99> whsec_<a32>",
    "supabase": "sbp_<h40> sb_secret_<u31>",
    "tailscale": "tskey-auth-<a12>CNTRL-<a32>",
    "telegram": "<d10>:AA<u33>",
    "terraform": "<a14>.atlasv1.<a67>",
    "twilio": "SK<h32>",
    "typeform": "tfp_<a44>_<a14>",
    "vault": "hvs.<u95> hvb.<u140>",
    "x": "A" * 22 + "<a30>%2B<a50>",
    "xai": "xai-<a80>",
    "yandex": "AQVN<u36>",
}
# Keys that only their variable's name gives away.
NAMED_SHAPES = {
    "AWS_SECRET_ACCESS_KEY": "<b40>",
    "AZURE_STORAGE_KEY": "<b86>==",
    "CLOUDFLARE_API_TOKEN": "<u40>",
    "DD_APP_KEY": "<h40>",
    "HEROKU_API_KEY": _UUID,
    "MISTRAL_API_KEY": "<a32>",
    "TWILIO_AUTH_TOKEN": "<h32>",
}
TOKEN_PLACES = ["{}", "use ({}), please", "`{}`", '["{}"]', "x\\n{}", "https://example.com/a?v={}&b=1"]
NAMED_PLACES = ["{name}={key}", "{name}: {key}", '"{name}": "{key}"', "my {name} is {key}"]

# Each field is the password as that syntax has to write it: for the shell, in JSON, in SQL, in a URL,
# in XML, as the rest of a line, or as it is where it has no spaces.
PLACES = {
    "command": [
        "mysql -u root -p{sh} shop",
        "mysqldump --password={sh} shop",
        "mysql -e 'select 1; select 2' -p{sh}",
        "mysqladmin -u root password {sh}",
        "PGPASSWORD={sh} psql -h db",
        "env DB_PASS={sh} ./migrate",
        "docker run -e MYSQL_ROOT_PASSWORD={sh} mysql",
        "docker login -u me -p {sh} registry.example.com",
        "echo {sh} | docker login -u me --password-stdin",
        "echo {sh} | sudo -S apt update",
        "echo {user_sh} | chpasswd",
        "curl -u {user_sh} https://example.com",
        "curl -X POST \\\n  --user bob:{sh} example.com",
        "http -a {user_sh} example.com",
        "wget --http-password={sh} example.com",
        "sshpass -p {sh} ssh me@host",
        "redis-cli -h cache -a {sh} ping",
        "mongosh -u app -p {sh}",
        "sqlcmd -U sa -P {sh}",
        "sqlplus scott/{url}@orcl",
        "htpasswd -bc .htpasswd bob {sh}",
        "htpasswd -nbB bob {sh}",
        "openssl rsa -in a.pem -passin pass:{sh}",
        "openssl enc -aes-256-cbc -k {sh}",
        "keytool -list -storepass {sh}",
        "ssh-keygen -t ed25519 -N {sh}",
        "gpg --batch --passphrase {sh} -c a.txt",
        "zip -P {sh} a.zip a.txt",
        "7z a -p{sh} a.7z",
        "ldapsearch -D cn=admin -w {sh}",
        "smbclient //host/share -U bob%{sh}",
        "lftp -u bob,{sh} host",
        "rabbitmqctl add_user bob {sh}",
        "nmcli dev wifi connect Home password {sh}",
        "net user bob {json} /add",
        "ConvertTo-SecureString {json} -AsPlainText",
        "gh secret set DEPLOY --body {sh}",
        "aws configure set aws_secret_access_key {sh}",
        "kubectl create secret generic db --from-literal=password={sh}",
        "CREATE USER app WITH PASSWORD {sql};",
        "ALTER USER app IDENTIFIED WITH caching_sha2_password BY {sql};",
    ],
    "URL": [
        "postgres://app:{url}@db/shop",
        "redis://:{url}@cache:6379/0",
        "git clone https://bob:{word}@example.com/shop.git",
        "jdbc:mysql://db/shop?user=app&password={url}&ssl=true",
        "jdbc:oracle:thin:scott/{url}@db:1521/orcl",
        "root:{word}@tcp(db:3306)/shop",
        "https://{token}@example.com/shop.git",
        "https://example.com/file?v=1&sig={token}",
        "https://hooks.slack.com/services/T1/B2/{token}",
        "https://discord.com/api/webhooks/1234/{token}",
    ],
    "header": [
        "curl -H 'Authorization: Basic {token}' example.com",
        '{{"Authorization": "Bearer {token}"}}',
        "Authorization: {token}",
        "Proxy-Authorization: Negotiate {token}",
        "X-Api-Key: {token}",
        "PRIVATE-TOKEN: {token}",
        "Ocp-Apim-Subscription-Key: {token}",
        "X-Auth-Password: {line}",
        "Cookie: theme=dark; session={url}",
    ],
    "config": [
        "DB_PASSWORD={line}",
        "export SMTP_PASS={sh}",
        "JWT_SECRET={json}",
        "db:\n  password: {line}",
        "db:\n  password: {sql}",
        "db:\n  password: |\n    {line}",
        "[client]\npassword = {line}",
        "spring.datasource.password={line}",
        "password = {json}",
        '{{"user": "app", "dbPassword": {json}}}',
        '{{"client_secret":{json}}}',
        "curl -d {json_in_json}",
        "<password>{xml}</password>",
        '<add key="ClearTextPassword" value="{xml}" />',
        '<Resource username="app" password="{xml}"/>',
        "machine example.com login bob password {word}",
        "machine example.com\n  login bob\n  password {word}",
        "db.example.com:5432:shop:app:{line}",
        "//registry.npmjs.org/:_authToken={token}",
        "_auth={token}",
        '{{"auths": {{"example.com": {{"auth": "{token}"}}}}}}',
        "Server=db;User Id=sa;Password={line};Encrypt=true",
        "AccountName=shop;AccountKey={token};",
        "host=db user=app password={sql} dbname=shop",
        "requirepass {word}",
        "psk={json}",
        "- name: DB_PASSWORD\n  value: {json}",
        "kind: Secret\nmetadata:\n  name: db\nstringData:\n  url: {line}",
        "data:\n  url: {token}\nkind: Secret",
        "define('DB_PASSWORD', {sql});",
        "requests.get(url, auth=('bob', {json}))",
        "Private-Lines: 1\n{token}",
        "-----BEGIN RSA {private} KEY-----\n{token}\n-----END RSA {private} KEY-----",
    ],
    "sentence": [
        "the password for staging is {word}",
        "my passphrase is {json}",
        "use {token} as the password",
        "set the password to {token}",
        "the key is {token}",
        "the token is {token}",
        "here is my API key:\n\n```\n{token}\n```",
    ],
}
_WORDS = "walrus pickle quartz meadow goblin tundra waffle cobalt ginger lagoon nutmeg falcon"
STYLES = ("letters and digits", "symbols", "quotes", "a word", "digits", "passphrase", "non-ASCII")


@dataclass(frozen=True)
class Sample:
    kind: str
    text: str
    secret: str  # as the text spells it

    def leaks_into(self, text, length=6):
        """Whether any piece of the secret is there that is not also part of its surroundings."""
        around = self.text.replace(self.secret, "\0") + "[redacted]"
        pieces = (self.secret[i : i + length] for i in range(max(len(self.secret) - length + 1, 1)))
        return any(piece in text and piece not in around for piece in pieces)


def fill(shape, rng):
    return re.sub(r"<(\w)(\d+)>", lambda m: "".join(rng.choices(_ALPHABETS[m[1]], k=int(m[2]))), shape)


def password(style, rng):
    words = rng.sample(_WORDS.split(), 4)
    return {
        "letters and digits": fill("<a11><d1>", rng),
        "symbols": "".join(
            rng.sample(fill("<a9>", rng) + "".join(rng.sample("!@#$%^&*()-_+=[]?/:,.~", 4)), 13)
        ),
        "quotes": fill("<a6>" + rng.choice("'\"\\`") + "<a6>", rng),
        "a word": words[0] + words[1],
        "digits": fill("<d8>", rng),
        "passphrase": " ".join(words),
        "non-ASCII": "".join(rng.choices("äöüßéñжщы密码鍵", k=8)) + fill("<d2>", rng),
    }[style]


def tokens(seed):
    rng = random.Random(seed)
    for provider, shapes in SHAPES.items():
        for shape in shapes.split():
            for place in TOKEN_PLACES:
                token = fill(shape, rng)
                yield Sample(provider, place.format(token), token)
    for name, shape in NAMED_SHAPES.items():
        for place in NAMED_PLACES:
            key = fill(shape, rng)
            yield Sample(name, place.format(name=name, key=key), key)


def passwords(seed):
    rng = random.Random(seed)
    for kind, places in PLACES.items():
        for place in places:
            (field,) = set(re.findall(r"(?<!\{)\{(\w+)\}", place)) - {"private"}
            for style in STYLES:
                written = _spell(field, password(style, rng), rng)
                secret = re.sub(r"^\W*(?:bob:|password\W+)", "", written)
                yield Sample(kind, place.format(**{field: written, "private": "PRIVATE"}), secret)


def _spell(field, secret, rng):
    return {
        "sh": shlex.quote(secret),
        "user_sh": shlex.quote(f"bob:{secret}"),
        "json": json.dumps(secret, ensure_ascii=False),
        "json_in_json": json.dumps(json.dumps({"password": secret})),
        "sql": "'" + secret.replace("'", "''") + "'",
        "url": quote(secret, safe=""),
        "xml": escape(secret, {'"': "&quot;"}),
        "line": secret,
        "word": secret.replace(" ", "-"),
        "token": fill("<a4>7q<a4>2Z<a4>k9<a4>x4b", rng),
    }[field]
