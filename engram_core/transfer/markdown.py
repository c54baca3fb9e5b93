"""Finds Markdown memories, such as Claude Code's own: one for each file, or for each item of a MEMORY.md."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, NoReturn, get_args

from engram_core import limits
from engram_core.errors import Invalid, TooLarge
from engram_core.model.memory import MemoryKind
from engram_core.redaction.redactor import Redactor
from engram_core.transfer import markdown_file, markdown_items
from engram_core.transfer.foreign import EARLIEST_TIME, ForeignMemory
from engram_core.transfer.markdown_file import Document
from engram_core.transfer.markdown_items import Item

_SUFFIXES = (".md", ".markdown")
_MOST_FILES = 20_000
_BULLET_WITH_LINK = re.compile(r"[-*+] +\[[^\]\n]*\]\((?P<target>[^)\n]+)\)[^\n]*")
_TAG = re.compile(r"[^\s,#]+")
_KINDS: dict[str, MemoryKind] = {kind: kind for kind in get_args(MemoryKind) if kind != "preference"}
_GENERIC_TITLES = ("memory", "memories", "memory.md", "memory index", "auto memory", "project memory")
# These properties have a use of their own, or are a tool's bookkeeping. Any other becomes a tag.
_UNTAGGED_PROPERTIES = ("name", "title", "description", "type", "kind", "tags", "metadata")
_BOOKKEEPING = ("originsessionid", "node_type", "modified")


class _Source(NamedTuple):
    """What all the memories of one file have in common."""

    file: Path
    origin: str
    slug: str | None
    changed_at: float


def memories_in(path: Path, redact: Redactor | None = None) -> list[ForeignMemory]:
    """Returns those of a file, or of all files under a folder. Raises Invalid if any file is unfit."""
    redact = redact or Redactor()
    files = _files_under(path) if path.is_dir() else [path]
    claude_codes_own = [file for file in files if _claude_codes_slug(file)]
    if claude_codes_own:
        files = claude_codes_own  # the rest of its history is no memory
    found = []
    for file in files:
        for memory in _memories_of_file(file, redact):
            found.append(replace(memory, arose_in=memory.slug or "", file=str(file.absolute())))
    if not found:
        raise Invalid(f"found no Markdown memory in {path}", "give a folder with .md files")
    return found


def _claude_codes_slug(file: Path) -> str | None:
    """Returns SLUG for a file under projects/SLUG/memory, where Claude Code keeps its own."""
    for folder in file.resolve().parents:
        if folder.name == "memory" and folder.parent.parent.name == "projects":
            return folder.parent.name
    return None


def _files_under(folder: Path) -> list[Path]:
    def fail(error: OSError) -> NoReturn:
        raise error

    found = []
    for parent, subfolders, names in os.walk(folder, onerror=fail):
        subfolders[:] = sorted(filter(_is_worth_searching, subfolders))
        for name in sorted(names):
            file = Path(parent, name)
            if not name.startswith(".") and file.suffix.lower() in _SUFFIXES and file.is_file():
                found.append(file)
        if len(found) > _MOST_FILES:
            cause = f"{folder} is over the limit of {_MOST_FILES:,} Markdown files"
            raise TooLarge(cause, "give a smaller folder")
    return found


def _is_worth_searching(folder_name: str) -> bool:
    return not folder_name.startswith(".") and folder_name != "node_modules"


def _memories_of_file(file: Path, redact: Redactor) -> list[ForeignMemory]:
    document = markdown_file.read(file, redact)
    if "engram" in document.properties:
        return []  # a page of our own wiki
    source = _source_of(file.resolve())
    if source.file.name.lower() == "memory.md":
        return _memories_of_index(document, source, redact)
    memory = _memory_of_document(document, source)
    if len(memory.text) > limits.MEMORY:  # with its description
        raise markdown_file.too_long(file)
    if not memory.text and not document.unredacted_body:
        return []
    return [memory]


def _source_of(file: Path) -> _Source:
    slug = _claude_codes_slug(file)
    origin = "claude-code" if slug else "markdown"
    changed_at = max(file.stat().st_mtime, EARLIEST_TIME)
    return _Source(file, origin, slug, min(changed_at, time.time()))


def _links_to_a_memory(item: Item, index_file: Path) -> bool:
    """Returns whether the item only points to another Markdown file, which is imported in its own right."""
    link = _BULLET_WITH_LINK.fullmatch(item.text)
    if not link:
        return False
    target = link["target"]
    return target.lower().endswith(_SUFFIXES) and os.path.isfile(index_file.parent / target)


def _memories_of_index(document: Document, source: _Source, redact: Redactor) -> list[ForeignMemory]:
    """Returns a memory for each item of a MEMORY.md, tied to what an earlier release made of its lines."""
    properties = _flattened(document.properties)
    name = _name_in(properties)
    items = markdown_items.items_of(document.body)
    description = _as_text(properties.get("description"))
    if description:
        items.insert(0, Item(headings=(), text=description))

    earlier = _EarlierItems(document, items, redact)
    found = []
    for item in items:
        if _links_to_a_memory(item, source.file) or item.text.lower() in _GENERIC_TITLES:
            continue
        headings = [
            title for title in (name, *item.headings) if title and title.lower() not in _GENERIC_TITLES
        ]
        memory = ForeignMemory(
            source=earlier.source_of(item),
            text=item.without_bullet,
            origin=source.origin,
            time=source.changed_at,
            slug=source.slug,
            topic=item.headings[-1] if item.headings else name,
            tags=_tags_of(properties) + headings[:-1],
            context=" > ".join(filter(None, [*headings, item.lead_in])),
            earlier_sources=earlier.overlapping(item),
        )
        found.append(memory)
    withheld = ForeignMemory("", "", source.origin, source.changed_at, source.slug)
    return found + [replace(withheld, source=text) for text in earlier.with_private_lines()]


class _EarlierItems:
    """A file's items as earlier releases made them, by splitting it first and then redacting each."""

    def __init__(self, document: Document, items: list[Item], redact: Redactor) -> None:
        self._safe_body = document.body
        self._sources_by_text: dict[str, str] = {}
        self._unmatched_by_line: dict[str, str] = {}
        texts = {item.text for item in items}
        for source in markdown_items.earlier_items_of(document.unredacted_body):
            text = redact(source).strip()
            if text in texts:
                self._sources_by_text.setdefault(text, source)
                continue
            for line in _lines_of(text):
                self._unmatched_by_line.setdefault(line, source)

    def source_of(self, item: Item) -> str:
        return self._sources_by_text.get(item.text, item.text)

    def overlapping(self, item: Item) -> list[str]:
        """Returns those that between them held this item's lines, if it was not one of them itself."""
        if item.text in self._sources_by_text:
            return []
        lines = _lines_of(item.text)
        return [self._unmatched_by_line[line] for line in lines if line in self._unmatched_by_line]

    def with_private_lines(self) -> list[str]:
        """Returns those with a line that is gone when the file is redacted whole."""
        sources = [source for line, source in self._unmatched_by_line.items() if line not in self._safe_body]
        return list(dict.fromkeys(sources))


def _lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if markdown_items.has_words(line)]


def _memory_of_document(document: Document, source: _Source) -> ForeignMemory:
    properties = _flattened(document.properties)
    stated_type = _as_text(properties.get("type") or properties.get("kind")).lower()
    name = _name_in(properties)
    tags = _tags_of(properties)
    if stated_type not in _KINDS:
        tags.append(stated_type)
    return ForeignMemory(
        source=str(source.file),
        text=_with_description(document.body, _as_text(properties.get("description"))) or name,
        origin=source.origin,
        time=source.changed_at,
        slug=source.slug,
        kind=_KINDS.get(stated_type, "fact"),
        topic=name or source.file.stem,
        tags=tags,
        context=name,
    )


def _name_in(properties: Mapping[str, object]) -> str:
    return _as_text(properties.get("name") or properties.get("title"))


def _tags_of(properties: Mapping[str, object]) -> list[str]:
    """Returns the stated tags, and "KEY: VALUE" for each property that has no other place."""
    tags = _tags_in(properties.get("tags"))
    for key, value in properties.items():
        values = value if isinstance(value, list) else [value]
        text = ", ".join(filter(None, map(_as_text, values)))
        if text and key not in _UNTAGGED_PROPERTIES + _BOOKKEEPING:
            tags.append(f"{key}: {text}")
    return tags


def _flattened(properties: Mapping[object, object]) -> dict[str, object]:
    """Returns the properties with those under `metadata` beside them, and every key in lower case."""
    merged = dict(properties)
    nested = properties.get("metadata")
    if isinstance(nested, dict):
        merged.update(nested)
    return {str(key).lower(): value for key, value in merged.items()}


def _with_description(body: str, description: str) -> str:
    if description.casefold() in body.casefold():
        return body
    return f"{description}\n\n{body}".strip()


def _tags_in(value: object) -> list[str]:
    if isinstance(value, list):
        return [_as_text(tag) for tag in value]
    return _TAG.findall(_as_text(value))


def _as_text(value: object) -> str:
    """Returns a single value as text, and "" for none, a list or a mapping."""
    if value is None or isinstance(value, (list, dict)):
        return ""
    return str(value).strip()
