"""A page's text: front matter, the generated region, and the user's own text around it.

What is the user's is kept as they wrote it, so front matter is edited key by key and never dumped whole.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

BEGIN = "<!-- engram:begin · Engram rewrites the text from here to engram:end. Write your own outside it. -->"
END = "<!-- engram:end -->"
LARGEST_PAGE = 2**21

_YAML = YAMLHandler()
_FRONT = re.compile(r"(?sm)\A\s*^---+[ \t]*\n(.*?)^---+[ \t]*(?:\n|\Z)")
_BEGIN, _END = (
    re.compile(rf"(?m)^[ \t]*<!--\s*engram:{word}\b[^\n]*?-->[ \t]*") for word in ("begin", "end")
)
_OURS = {"engram", "kind", "project", "count", "first_seen", "last_seen", "status", "tags"}


class UnreadablePage(Exception):
    """Its message gives the cause and the remedy."""


@dataclass
class Document:
    front: str = ""  # as written
    properties: dict[Any, Any] = field(default_factory=dict)
    before: str = ""
    region: str = ""
    after: str = "\n"
    newline: str = "\n"

    @property
    def tags(self) -> list[str]:
        given = self.properties.get("tags") or []
        return [str(tag) for tag in given] if isinstance(given, list) else re.findall(r"[^\s,]+", str(given))

    @property
    def is_dismissed(self) -> bool | None:
        """None where the page does not say."""
        given = next((value for key, value in self.properties.items() if str(key).lower() == "status"), None)
        return None if given is None else bool(re.match(r"(?i)\W*dismiss", str(given)))

    @property
    def is_personal(self) -> bool:
        own_tags = any(not tag.startswith("engram/") for tag in self.tags)
        commented = re.search(r"(?m)^\s*#", self.front)
        return bool(
            (self.before + self.after).strip() or self.properties.keys() - _OURS or own_tags or commented
        )

    def update(self, properties: Mapping[str, Any]) -> None:
        changed = {key: value for key, value in properties.items() if self.properties.get(key) != value}
        self.properties |= changed
        for key, value in changed.items():
            block = _YAML.export({key: value}, width=1000) + "\n"
            old = re.search(rf"""(?m)^["']?{key}["']?[ \t]*:.*\n(?:(?:[ \t]|-[ \n]).*\n)*""", self.front)
            start, end = old.span() if old else (len(self.front), len(self.front))
            self.front = self.front[:start] + block + self.front[end:]
        if changed and _load(self.front).keys() != self.properties.keys():
            raise UnreadablePage("its front matter cannot be edited safely; write it as one key on each line")

    def to_bytes(self) -> bytes:
        text = f"---\n{self.front}---\n{self.before}{BEGIN}\n\n{self.region}\n\n{END}{self.after}"
        return text.replace("\n", self.newline).encode()


def read(path: Path) -> Document:
    try:
        if path.stat().st_size > LARGEST_PAGE:
            raise UnreadablePage(f"it is over {LARGEST_PAGE // 2**20} MiB; move your text to another page")
        saved = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UnreadablePage("it is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise UnreadablePage(f"it cannot be read ({error.strerror}); check its permissions") from None
    text = re.sub("\r\n?", "\n", saved)
    front = _FRONT.match(text)
    if not front and _YAML.detect(text.lstrip()):
        raise UnreadablePage("its front matter has no closing ---; put that line back")
    body = text[front.end() :] if front else text
    begin = _BEGIN.search(body)
    end = begin and _END.search(body, begin.end())
    if not begin or not end:
        raise UnreadablePage("its engram:begin or engram:end line is gone; put it back, or delete the page")
    raw, before = front[1] if front else "", body[: begin.start()]
    if not front and re.search(r"(?m)^engram:", before):
        raise UnreadablePage("its front matter does not start with --- on the first line; put that back")
    newline = "\r\n" if "\r\n" in saved else "\n"
    return Document(
        raw, _load(raw), before, body[begin.end() : end.start()].strip("\n"), body[end.end() :], newline
    )


def _load(front: str) -> dict[Any, Any]:
    try:
        properties = _YAML.load(front) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 2}" if mark else f" ({error})"
        raise UnreadablePage(f"its front matter does not parse{where}; correct it") from None
    if not isinstance(properties, dict):
        raise UnreadablePage("its front matter does not parse as keys and values; correct it")
    return properties
