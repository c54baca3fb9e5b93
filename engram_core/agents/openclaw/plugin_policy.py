"""Tells whether the user's own settings keep OpenClaw from loading a plugin. Setup leaves those alone."""

import re
from collections.abc import Iterator
from itertools import pairwise

# In JSON5: a comment, a string, a bare word, or punctuation.
_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w$.+-]+|[\[\]{}:]""")


def remedy_for(plugin: str, config: str) -> str:
    """Returns what the user must change in the text of `openclaw.json`, or ""."""
    values = set(_values_in(config))
    if (("plugins", "enabled"), "false") in values:
        return "set plugins.enabled to true"
    if (("plugins", "entries", plugin, "enabled"), "false") in values:
        return f"set plugins.entries.{plugin}.enabled to true"
    if (("plugins", "deny"), plugin) in values:
        return f'take "{plugin}" out of plugins.deny'
    allowed = [value for keys, value in values if keys == ("plugins", "allow")]
    if allowed and plugin not in allowed:
        return f'add "{plugin}" to plugins.allow'
    return ""


def _values_in(config: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields each plain value, also one in a list, after the keys that lead to it."""
    tokens = [token for token in _TOKEN.findall(config) if not token.startswith("/")]
    keys: list[str] = []
    for token, following in pairwise(tokens):
        if token == "{":
            keys.append("")
        elif token == "}":
            keys = keys[:-1]
        elif following == ":":
            keys[-1:] = [token.strip("\"'")]
        elif token not in ("[", "]", ":"):
            yield tuple(keys), token.strip("\"'")
