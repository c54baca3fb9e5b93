"""Lists the rules for the contents of private key files."""

from engram_core.redaction.rules.rule import Rule

# Code and prose name a key's first line too. A key has a word on the next line, or base64 not far below.
_A_KEY_FOLLOWS = (
    r"(?=[ \t]{0,9}(?:\r?\n|(?:\\{1,2}[rn]){1,2})\s{0,40}+[A-Za-z\d+/]"
    r"|\W{0,9}(?:MI[A-Za-z]|b3Bl)"  # how most keys start
    r"|.{0,400}?(?:[A-Za-z\d+/]{24}|(?=[A-Za-z+/]{0,11}\d)[A-Za-z\d+/]{12}))"
)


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
            rf"{_A_KEY_FOLLOWS}"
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
