"""Lists the rules for the contents of private key files."""

from engram_core.redaction.rules.rule import Rule


def _is_always_secret(value: str) -> bool:
    return True


RULES = (
    # A key whose last line is missing hides the rest of the text.
    Rule(
        name="private key",
        example="-----BEGIN EXAMPLE PRIVATE KEY-----\nZq8vLm2xT9wKp4Rs",
        cues="-begin",
        steps=(
            r"(?s)-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
            r".*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)",
        ),
        is_secret=_is_always_secret,
        anywhere=True,
    ),
    Rule(
        name="putty key",
        example="Private-Lines: 1\nZq8vLm2xT9wKp4Rs",
        cues="private-lines",
        steps=(r"Private-Lines: \d+\s+(?P<key>(?:[\w+/=]{64}\r?\n(?!Private))*[\w+/=]+)",),
    ),
)
