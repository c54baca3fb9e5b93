"""Says, in one redacted line, what a user answered in an MCP server's form.

A field's value has no words around it to give a secret away, so the field's name, title and description
decide, and so does the form's question.
"""

from collections.abc import Mapping, Sequence

from engram_core.redaction.redactor import MASK, Redactor
from engram_core.redaction.regexes import compiled
from engram_core.redaction.rules.names import OTHER_PASSWORD, PASSWORD_OR_KEY
from engram_core.redaction.vocabulary import words_of
from engram_core.text.strings import clip, one_line, storable

# What a secret is called in a form, beside the names that it has anywhere.
_SECRET_WORDS = frozenset({
    "auth", "card", "code", "cookie", "cvc", "cvv", "dsn", "iban", "key", "mfa", "mnemonic", "otp", "pass",
    "passport", "pin", "recovery", "security", "seed", "ssn", "totp", "codes", "keys", "pat",
})  # fmt: skip
# A code, a key or a token in other languages, also as the start or the end of a longer word.
_OTHER_SECRET_WORDS = (
    r"(?i)\b(?:2fa|c[oó]digo|codice|kod|cl[eé]s?\b|chave|chiave|klucz|jeton|код|ключ|токен|секрет|пин\b)"
    r"|schl(?:ü|ue)ssel|sleutel|geheim|(?:ungs|heits|gangs)code|رمز|مفتاح|验证码|驗證碼|密钥|令牌|コード|トークン|인증|토큰"
)
_CHOICES = ("enum", "oneOf", "anyOf", "items")  # with one of these, a field offers its values
_MOST_FIELDS = 30
_LONGEST_READ = 20_000
_LONGEST_QUESTION = 300
_LONGEST_LABEL = 60
_LONGEST_VALUE = 400
_LONGEST_ANSWER = 1500

# A form without anything secret in it: its `text`, and for each of its `fields` a label and whether to mask.
Question = Mapping[str, object]


def question_of(message: object, schema: object, redact: Redactor) -> Question:
    text = message if isinstance(message, str) else ""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    specs = properties if isinstance(properties, dict) else {}
    asks_for_a_secret = _names_a_secret(text)
    fields = {}
    for name, spec in list(specs.items())[:_MOST_FIELDS]:
        if isinstance(spec, dict):
            label = _short(str(spec.get("title") or name), redact, _LONGEST_LABEL)
            fields[_short(name, redact, _LONGEST_LABEL)] = [label, _is_secret(name, spec, asks_for_a_secret)]
    return {"text": _short(text, redact, _LONGEST_QUESTION), "fields": fields}


def one_of(questions: Sequence[Question]) -> Question:
    """Returns the question that was answered. Of several, that cannot be told, so every value is masked."""
    if len(questions) > 1:
        return {"fields": {}}
    return questions[0] if questions else {}


def answer_line(server: str, question: Question, content: Mapping[str, object], redact: Redactor) -> str:
    """Returns "" if nothing was filled in. `question` is empty if the form's opening was not seen."""
    fields = question.get("fields")
    answers = []
    for name, value in list(content.items())[:_MOST_FIELDS]:
        if value is None or value in ("", []):
            continue
        label = _short(name, redact, _LONGEST_LABEL)
        is_secret = _names_a_secret(name)
        if isinstance(fields, dict):  # a field that the form did not announce may be anything
            label, is_secret = fields.get(label, (label, True))
        shown = MASK if is_secret and not isinstance(value, bool) else _as_text(value)
        answers.append(_short(f"{label}: {shown}", redact, _LONGEST_LABEL + _LONGEST_VALUE))
    if not answers:
        return ""
    asked = f'asked "{question["text"]}"' if question.get("text") else "asked"
    line = f"{_short(server, redact, _LONGEST_LABEL)} {asked} Answer: {'; '.join(answers)}"
    return clip(redact(line), _LONGEST_ANSWER)  # again, as one field may repeat a later one's secret


def _is_secret(name: str, spec: Mapping[str, object], asks_for_a_secret: bool) -> bool:
    if spec.get("format") == "password" or spec.get("writeOnly"):
        return True
    if any(choice in spec for choice in _CHOICES):
        return False
    about = f"{name} {spec.get('title', '')} {spec.get('description', '')}"
    return asks_for_a_secret or _names_a_secret(about)


def _names_a_secret(text: str) -> bool:
    start = text[:_LONGEST_READ]
    if not _SECRET_WORDS.isdisjoint(words_of(start)):
        return True
    patterns = (PASSWORD_OR_KEY, OTHER_PASSWORD, _OTHER_SECRET_WORDS)
    return any(compiled(pattern).search(start) for pattern in patterns)


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(str(item) for item in value if isinstance(item, str | int | float))
    return str(value) if isinstance(value, str | int | float) else MASK


def _short(text: str, redact: Redactor, most: int) -> str:
    return clip(one_line(redact.ends(storable(text))), most)
