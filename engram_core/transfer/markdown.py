"""Markdown memories, such as Claude Code's own: a note for each file, or for each item of a MEMORY.md."""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import yaml
from frontmatter.default_handlers import YAMLHandler

from engram_core import limits
from engram_core.errors import EngramError
from engram_core.model.memory import MemoryKind
from engram_core.transfer.foreign import ForeignMemory

SUFFIXES = (".md", ".markdown")
_MOST_FILES = 20_000
_YAML = YAMLHandler()
# Claude writes these as prose, and does not quote a colon in them.
_UNQUOTED = re.compile(
    r"""(?m)^(name|description|title):[ \t]+(?![|>]|["'\[{].*["'\]}][ \t]*$)(\S.*?)[ \t]*$(?!\n[ \t]+\S)"""
)
_LINK_ITEM = re.compile(r"[-*+] +\[[^\]\n]*\]\(([^)\n]+)\)[^\n]*")
_KINDS: dict[str, MemoryKind] = {kind: kind for kind in get_args(MemoryKind) if kind != "preference"}


def notes_in(path: Path) -> list[ForeignMemory]:
    files = _files_under(path) if path.is_dir() else [path]
    files = list(filter(_claudes_folder, files)) or files  # the rest of its history is no memory
    notes = [note for file in files for note in _notes_of(file)]
    if not notes:
        raise EngramError(f"found no Markdown memory in {path}; give a folder with .md files")
    return notes


def _claudes_folder(file: Path) -> Path | None:
    parents = file.resolve().parents
    return next((p for p in parents if p.name == "memory" and p.parent.parent.name == "projects"), None)


def _files_under(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        found += [file for file in files if file.suffix.lower() in SUFFIXES and file.is_file()]
        if len(found) > _MOST_FILES:
            raise EngramError(
                f"{folder} is over the limit of {_MOST_FILES:,} Markdown files; give a smaller folder"
            )
    return found


def _refusal(file: Path, line: int, cause: str) -> EngramError:
    return EngramError(f"{file}, line {line}: {cause}. Nothing was imported.")


def _read(file: Path) -> tuple[dict[Any, Any], str]:
    """Its front matter and its body."""
    with file.open("rb") as opened:
        raw = opened.read(8 * limits.MEMORY)
    too_long = f"it is over the limit of {limits.MEMORY:,} characters; split it or move it away"
    if len(raw) == 8 * limits.MEMORY:
        raise _refusal(file, 1, too_long)
    try:
        text = re.sub("\r\n?", "\n", raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise _refusal(
            file, raw.count(b"\n", 0, error.start) + 1, "it is not UTF-8; save it as UTF-8"
        ) from None
    if "\0" in text:
        raise _refusal(
            file, text.count("\n", 0, text.index("\0")) + 1, "it is not UTF-8 text; save it as UTF-8"
        )
    properties: Any = {}
    if _YAML.detect(text.lstrip()):
        above = text.count("\n", 0, text.index("---"))
        try:
            front, text = _YAML.split(text.lstrip())
            properties = (
                _YAML.load(_UNQUOTED.sub(lambda m: f"{m[1]}: {json.dumps(m[2], ensure_ascii=False)}", front))
                or {}
            )
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            raise _refusal(
                file, above + (mark.line if mark else 0) + 1, "its front matter does not parse; correct it"
            ) from None
        except ValueError:
            raise _refusal(
                file, above + 1, "its front matter has no closing --- or holds a bad date; correct it"
            ) from None
        if not isinstance(properties, dict):
            raise _refusal(file, above + 2, "its front matter is not keys and values; correct it")
    if len(text) > limits.MEMORY:
        raise _refusal(file, 1, too_long)
    return properties, "\n".join(line.rstrip() for line in text.split("\n")).strip()


def _notes_of(file: Path) -> Iterator[ForeignMemory]:
    (properties, body), file = _read(file), file.resolve()
    if "engram" in properties:
        return  # a page of our own wiki
    home = _claudes_folder(file)
    origin, slug = ("claude-code", home.parent.name) if home else ("markdown", None)
    changed = min(max(file.stat().st_mtime, 1), time.time())
    if file.name.lower() == "memory.md":
        for heading, item in _items(body):
            link = _LINK_ITEM.fullmatch(item)
            if not (link and link[1].lower().endswith(SUFFIXES) and os.path.isfile(file.parent / link[1])):
                yield ForeignMemory(
                    item, re.sub(r"\A(?:[-*+]|\d+\.) +", "", item), origin, changed, slug, topic=heading
                )
        return
    nested = properties.get("metadata")
    properties = {
        str(key).lower(): value
        for key, value in (properties | (nested if isinstance(nested, dict) else {})).items()
    }
    sort, description = (
        _plain(properties.get("type") or properties.get("kind")).lower(),
        _plain(properties.get("description")),
    )
    tags = properties.get("tags")
    tags = list(map(_plain, tags)) if isinstance(tags, list) else re.findall(r"[^\s,#]+", _plain(tags))
    text = body if description.casefold() in body.casefold() else f"{description}\n\n{body}".strip()
    if text:
        topic = _plain(properties.get("name") or properties.get("title")) or file.stem
        labels = [*tags, *([] if sort in _KINDS else [sort])]
        yield ForeignMemory(str(file), text, origin, changed, slug, _KINDS.get(sort, "fact"), topic, labels)


def _plain(value: object) -> str:
    return "" if value is None or isinstance(value, (list, dict)) else str(value).strip()


def _items(body: str) -> Iterator[tuple[str, str]]:
    """Each top-level bullet or paragraph, with the heading above it."""
    heading, item, in_code, after_gap = "", list[str](), False, False
    for line in [*body.split("\n"), None]:
        title = re.match(r"#{1,6} +(.*)", line or "")
        is_bullet = re.match(r"(?:[-*+]|\d+\.) ", line or "")
        starts_anew = title or is_bullet or (after_gap and line and not line.startswith((" ", "\t", "```")))
        if line is None or (starts_anew and not in_code):
            if any(map(str.isalnum, text := "\n".join(item).strip())):
                yield heading, text
            heading, item = title[1] if title else heading, []
        if line is not None and (in_code or not title):
            item.append(line)
            in_code ^= line.lstrip().startswith("```")
        after_gap = not line
