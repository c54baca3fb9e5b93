"""The short, redacted forms in which paths, commands and errors are kept."""

import os
import re

from engram_core import failures
from engram_core.model import Step
from engram_core.redaction import Redactor
from engram_core.text import clip, one_line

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


def error_of(call: Step, output: str, root: str, redact: Redactor) -> tuple[str, str]:
    """The line that says what went wrong, and its signature. No other output is kept: it may be a file's."""
    command = call.target if call.kind == "run" and not call.target.endswith(" …") else ""
    line = failures.telling_line(redact(output), command)
    shown = line.removeprefix("E  ") or "".join(_EXIT_CODE.findall(output[:20]))
    return clip(one_line(_without_root(shown, root)), 160), failures.signature(call.tool, command, line)


def _without_root(text: str, root: str) -> str:
    return text.replace(f"cd {root} && ", "").replace(f"{root}/", "") if len(root) > 1 else text
