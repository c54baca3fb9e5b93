"""The short, redacted forms in which paths, commands and errors are kept. Needs no database."""

import os
import re
from itertools import islice

from engram_core.model.session import Step
from engram_core.model.transcript import Batch, Item, Speech, Title, TodoChange, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.text import failures
from engram_core.text.strings import clip, clip_middle, one_line

MOST_TODOS = 20
LONGEST_REQUEST = 400

_EXIT_CODE = re.compile(r"Exit code \d+")


class Excerpter:
    """Redacts and shortens one session's records in place, in the order that they were written."""

    def __init__(self, root: str, redact: Redactor, open_calls: dict[str, Step]) -> None:
        self._root, self._redact = root, redact
        self._earlier, self._calls = open_calls, dict[str, ToolCall]()

    def __call__(self, batch: Batch) -> Batch:
        titles: list[Title] = []
        secrets = self._redact.secrets_met
        for record in batch.records:
            if len(record.branch) >= 20:
                record.branch = self._redact.ends(record.branch)
            for item in record.items:
                titles.append(item) if type(item) is Title else self._shorten(item)
            if self._redact.secrets_met > secrets:
                record.has_secret, secrets = True, self._redact.secrets_met
        # Last, as a title can repeat a secret of any turn.
        redacted = {text: self._redact.ends(text) for text in {title.text for title in titles}}
        for title in titles:
            title.text = redacted[title.text]
        return batch

    def _shorten(self, item: Item) -> None:
        redact = self._redact
        if type(item) is ToolResult:
            call = self._calls.pop(item.id, None)
            if item.outcome == "error":
                step = Step(0, 0, call.action, call.tool, call.target) if call else None
                step = step or self._earlier.get(item.id, Step(0, 0, "other"))
                item.error, item.signature = error_of(step, item.error, self._root, redact)
        elif type(item) is ToolCall:
            self._calls[item.id], item.tool = (
                item,
                item.tool if len(item.tool) < 20 else clip(redact.ends(item.tool), 200),
            )
            if item.action == "run":
                item.target = short_command(item.target, self._root, redact)
            elif item.target:
                item.target = clip(redact.ends(stored_path(item.target, self._root)), 1000)
        elif type(item) is Speech:
            item.text = redact.ends(item.text)
        elif type(item) is TodoChange:
            kept = islice(item.open.items(), MOST_TODOS)
            item.open = {key: clip(one_line(redact.ends(text)), 160) for key, text in kept}


def stored_path(path: str, root: str) -> str:
    """Relative to the project where it is inside, else from `~`, else as it is."""
    if (inside := _from_folder(path, root)) is not None:
        return inside
    return path if (inside := _from_folder(path, os.path.expanduser("~"))) is None else f"~/{inside}"


def _from_folder(path: str, folder: str) -> str | None:
    head, separator = path[: len(folder) + 1], _separator(folder)
    if separator == "\\":  # Windows takes either slash, and any case
        head, folder = head.replace("/", "\\").lower(), folder.lower()
    return path[len(head) :].replace(separator, "/") if folder and head == folder + separator else None


def full_path(stored: str, root: str) -> str:
    if stored.startswith("~/"):
        return os.path.expanduser(stored)
    if not re.search(r"[/\\]", root) or re.match(r"[/\\]|[A-Za-z]:[/\\]", stored):
        return stored
    return root + _separator(root) + stored.replace("/", _separator(root))


def _separator(root: str) -> str:
    return "\\" if "\\" in root and not root.startswith("/") else "/"


def reply_excerpt(reply: str) -> str:
    return clip_middle(one_line(reply).replace("**", ""), 600)


def short_command(command: str, root: str, redact: Redactor) -> str:
    """Its first line only: what follows is usually a file's content, in a here-document."""
    first, _, rest = redact.ends(command).replace("\\\n", " ").strip().partition("\n")
    return clip(one_line(_without_root(first, root)), 160) + (" …" if rest else "")


def error_of(call: Step, output: str, root: str, redact: Redactor) -> tuple[str, str]:
    """The line that says what went wrong, and its signature. No other output is kept: it may be a file's."""
    command = call.target if call.kind == "run" and not call.target.endswith(" …") else ""
    line = failures.telling_line(redact.ends(output), command)
    shown = line.removeprefix("E  ") or "".join(_EXIT_CODE.findall(output[:20]))
    tool = failures.SHELL_TOOLS[0] if call.kind == "run" else call.tool  # each agent has its own name for it
    return clip(one_line(_without_root(shown, root)), 160), failures.signature(tool, command, line)


def _without_root(text: str, root: str) -> str:
    return text.replace(f"cd {root} && ", "").replace(f"{root}/", "") if len(root) > 1 else text
