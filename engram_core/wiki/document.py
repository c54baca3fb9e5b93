"""Reads and writes a page's text: front matter, the generated region, and the user's own text around it.

What is the user's is kept as they wrote it, so front matter is edited key by key and never dumped whole.
"""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from engram_core import limits, paths
from engram_core.text.regexes import regex

BEGIN = "<!-- engram:begin · Engram rewrites the text from here to engram:end. Write your own outside it. -->"
END = "<!-- engram:end -->"
RETIRED_TEXT = "Engram no longer has anything for this page. It stays for the sake of your own notes."

_YAML = YAMLHandler()
# The text between two lines of dashes at the top of the page.
_FRONT_MATTER = regex(r"(?sm)\A\s*^---+[ \t]*\n(.*?)^---+[ \t]*(?:\n|\Z)")
# The markers, however an editor has indented or spaced them.
_BEGIN_MARKER = regex(r"(?m)^[ \t]*<!--\s*engram:begin\b[^\n]*?-->[ \t]*")
_END_MARKER = regex(r"(?m)^[ \t]*<!--\s*engram:end\b[^\n]*?-->[ \t]*")
_VERSION = regex(r"\bversion (?P<number>\d{1,15})(?P<dismissed>, dismissed)?")
_ID_PROPERTY = regex(r"(?m)^engram:")
_PLAIN_ID = regex(r"\w+(?:/[\w-]+)+", re.ASCII)  # which YAML writes as it is
_YAML_COMMENT = regex(r"(?m)^\s*#")
_DISMISSED = regex(r"(?i)\W*dismiss")  # "dismissed", "Dismiss", or a list that starts with one
_ENGRAMS_PROPERTIES = {"engram", "kind", "project", "count", "first_seen", "last_seen", "status", "tags"}


class UnreadablePage(Exception):
    """A page cannot be read or edited safely. The message gives the cause and the remedy."""


@dataclass
class Document:
    front_matter: str = ""  # as written
    properties: dict[Any, Any] = field(default_factory=dict)  # the front matter, parsed
    before: str = ""  # the user's text above the region
    region: str = ""
    after: str = "\n"  # the user's text below it
    newline: str = "\n"  # the file's line ending; the texts above always use "\n"
    version: int = 0  # 0 if its marker has none, as earlier releases wrote it
    was_dismissed: bool = False  # its status when Engram wrote this version

    @property
    def tags(self) -> list[str]:
        """Returns the tags, which may be written as a list or as one string."""
        tags = self.properties.get("tags") or []
        if isinstance(tags, list):
            return [str(tag) for tag in tags]
        return str(tags).replace(",", " ").split()

    @property
    def is_dismissed(self) -> bool | None:
        """Returns whether the page's status is "dismissed", or None if it has no status."""
        statuses = [value for key, value in self.properties.items() if str(key).lower() == "status"]
        if not statuses or statuses[0] is None:
            return None
        return bool(_DISMISSED.match(str(statuses[0])))

    @property
    def is_personal(self) -> bool:
        """Returns whether the user has added text, a property, a tag or a comment outside the region."""
        has_text = bool(self.before.strip() or self.after.strip())
        has_property = any(key not in _ENGRAMS_PROPERTIES for key in self.properties)
        has_tag = any(not tag.startswith("engram/") for tag in self.tags)
        has_comment = bool(_YAML_COMMENT.search(self.front_matter))
        return has_text or has_property or has_tag or has_comment

    def update(self, properties: Mapping[str, Any]) -> None:
        """Sets these properties, rewriting only the lines of those that differ."""
        changed = {key: value for key, value in properties.items() if self.properties.get(key) != value}
        if not changed:
            return
        is_all_engrams = not self.front_matter
        self.properties |= changed
        for key, value in changed.items():
            self.front_matter = _with_property(self.front_matter, key, value)
        if not is_all_engrams and _parse_properties(self.front_matter).keys() != self.properties.keys():
            raise UnreadablePage("its front matter cannot be edited safely; write it as one key on each line")

    def add_below_region(self, text: str) -> None:
        """Puts the text at the top of the user's own text below the region."""
        existing = self.after if self.after.strip() else ""
        self.after = f"\n\n{text}\n{existing}"

    def to_bytes(self) -> bytes:
        begin = self._begin_marker()
        text = f"---\n{self.front_matter}---\n{self.before}{begin}\n\n{self.region}\n\n{END}{self.after}"
        return text.replace("\n", self.newline).encode()

    def _begin_marker(self) -> str:
        if not self.version:
            return BEGIN
        status = ", dismissed" if self.was_dismissed else ""
        return BEGIN.replace("-->", f"· version {self.version}{status} -->")


def _with_property(front_matter: str, key: str, value: object) -> str:
    new_lines = _as_yaml(key, tuple(value) if isinstance(value, list) else value)
    key_line = rf"""(?m)^["']?{key}["']?[ \t]*:.*\n"""
    indented_or_list_lines = r"(?:(?:[ \t]|-[ \n]).*\n)*"
    old_lines = re.search(key_line + indented_or_list_lines, front_matter)
    if not old_lines:
        return front_matter + new_lines
    return front_matter[: old_lines.start()] + new_lines + front_matter[old_lines.end() :]


@lru_cache(maxsize=256, typed=True)
def _as_yaml(key: str, value: Hashable) -> str:
    """Most pages share their values, apart from an id. A tuple stands for a list."""
    if isinstance(value, str) and _PLAIN_ID.fullmatch(value):
        return f"{key}: {value}\n"
    return _YAML.export({key: list(value) if isinstance(value, tuple) else value}, width=1000) + "\n"


def read(path: Path) -> Document:
    """Reads a page, or raises `UnreadablePage`."""
    saved_text = _read_text(path)
    text = re.sub("\r\n?", "\n", saved_text)

    front_match = _FRONT_MATTER.match(text)
    if front_match:
        front_matter = front_match[1]
        body = text[front_match.end() :]
    elif _YAML.detect(text.lstrip()):
        raise UnreadablePage("its front matter has no closing ---; put that line back")
    else:
        front_matter = ""
        body = text

    begin = _BEGIN_MARKER.search(body)
    end = _END_MARKER.search(body, begin.end()) if begin else None
    if not begin or not end:
        raise UnreadablePage("its engram:begin or engram:end line is gone; put it back, or delete the page")
    before = body[: begin.start()]
    if not front_match and _ID_PROPERTY.search(before):
        raise UnreadablePage("its front matter does not start with --- on the first line; put that back")

    version = _VERSION.search(begin[0])
    return Document(
        version=int(version["number"]) if version else 0,
        was_dismissed=bool(version and version["dismissed"]),
        front_matter=front_matter,
        properties=_parse_properties(front_matter),
        before=before,
        region=body[begin.end() : end.start()].strip("\n"),
        after=body[end.end() :],
        newline="\r\n" if "\r\n" in saved_text else "\n",
    )


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > limits.WIKI_PAGE:
            raise UnreadablePage(
                f"it is over {limits.WIKI_PAGE // 2**20} MiB; move your text to another page"
            )
        return paths.read_bytes(str(path), limits.WIKI_PAGE).decode("utf-8-sig")
    except paths.UnfitFile as error:
        raise UnreadablePage(f"{error}; delete it") from None
    except UnicodeDecodeError:
        raise UnreadablePage("it is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise UnreadablePage(f"it cannot be read ({error.strerror}); check its permissions") from None


def _parse_properties(front_matter: str) -> dict[Any, Any]:
    try:
        properties = _YAML.load(front_matter) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        # A mark counts lines from 0, and the opening --- stands above them.
        where = f"at line {mark.line + 2}" if mark else f"({error})"
        raise UnreadablePage(f"its front matter does not parse {where}; correct it") from None
    if not isinstance(properties, dict):
        raise UnreadablePage("its front matter does not parse as keys and values; correct it")
    return properties
