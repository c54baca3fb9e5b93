"""The short, redacted forms in which paths, commands and errors are kept."""

import os
import re

from engram_core.redaction import Redactor
from engram_core.text import clip, one_line

_SAYS_WHAT_FAILED = re.compile(
    r"error|exception|fatal|panic|\bfail|not found|no such|denied|cannot|can't|could not|unable to"
    r"|does not exist|invalid|timed out|refused|undefined|requires approval",
    re.IGNORECASE,
)
_EXIT_CODE = re.compile(r"Exit code \d+")


def stored_path(path: str, root: str) -> str:
    """Relative to the project where it is inside, else from `~`, else as it is."""
    separator = _separator(root)
    if root and path.startswith(root + separator):
        return path[len(root) + 1 :].replace(separator, "/")
    home = os.path.expanduser("~")
    return "~" + path[len(home) :] if path.startswith(home + "/") else path


def full_path(stored: str, root: str) -> str:
    if stored.startswith("~/"):
        return os.path.expanduser(stored)
    if not root or re.match(r"[/\\]|[A-Za-z]:[/\\]", stored):
        return stored
    return root + _separator(root) + stored.replace("/", _separator(root))


def _separator(root: str) -> str:
    return "\\" if "\\" in root and not root.startswith("/") else "/"


def short_command(command: str, root: str, redact: Redactor) -> str:
    """Its first line only: what follows is usually a file's content, in a here-document."""
    first, _, rest = redact(command).replace("\\\n", " ").strip().partition("\n")
    return clip(one_line(_without_root(first, root)), 160) + (" …" if rest else "")


def error_line(output: str, root: str, redact: Redactor) -> str:
    """The line that says what went wrong. No other output is kept, since it may be a file's content."""
    lines = [line.strip() for line in redact(output).splitlines()]
    if "Traceback (most recent call last):" in lines:
        lines.reverse()
    telling = (line for line in lines if len(line) < 1000 and _SAYS_WHAT_FAILED.search(line))
    line = next(telling, "") or next(filter(_EXIT_CODE.fullmatch, lines), "")
    return clip(one_line(_without_root(line, root)), 160)


def _without_root(text: str, root: str) -> str:
    return text.replace(f"cd {root} && ", "").replace(f"{root}/", "") if len(root) > 1 else text
