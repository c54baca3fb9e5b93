"""Finds elements such as `<name a="b">…</name>` in text that is not XML, where any tag may be stray."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from engram_core.text.regexes import regex

_ANY_TAG = regex(r"<(?P<slash>/?)(?P<name>[A-Za-z][\w-]{0,60})(?:\s[^<>]{0,2000})?>")


class Element(NamedTuple):
    start: int
    content_start: int
    content_end: int
    end: int


def find_elements(text: str, opening_tag: re.Pattern[str]) -> Iterator[Element]:
    """Yields the outermost closed elements that start with such a tag, whose group "name" is their name."""
    if "</" not in text:
        return
    tags_by_name = _tags_up_to_the_last_closing(text)
    position = 0
    while opening := opening_tag.search(text, position):
        position = opening.end()
        closing = _closing_tag(tags_by_name.get(opening["name"], []), position)
        if closing:
            yield Element(opening.start(), opening.end(), closing.start(), closing.end())
            position = closing.end()


def _tags_up_to_the_last_closing(text: str) -> dict[str, list[re.Match[str]]]:
    tags_by_name: dict[str, list[re.Match[str]]] = {}
    for tag in _ANY_TAG.finditer(text):
        tags_by_name.setdefault(tag["name"], []).append(tag)
    for tags in tags_by_name.values():
        while tags and not tags[-1]["slash"]:
            tags.pop()
    return tags_by_name


def _closing_tag(tags: list[re.Match[str]], content_start: int) -> re.Match[str] | None:
    """Returns the last closing tag before the next element of that name, as content may quote either tag."""
    closing = None
    depth = 1
    first = bisect_left(tags, content_start, key=re.Match.start)
    for index in range(first, len(tags)):
        if tags[index]["slash"]:
            closing = tags[index]
            depth -= 1
        elif depth > 0:
            depth += 1
        else:
            break
    return closing
