"""Reads the fields of JSON that an agent wrote.

The formats change between releases, so any field may be missing or of another type. These functions then
return an empty value, and never raise.
"""

from typing import Any

import msgspec

Json = dict[str, Any]


def first_text(holder: Json, *keys: str) -> str:
    """Returns the text under the first of the keys that has any."""
    for key in keys:
        value = holder.get(key)
        if isinstance(value, str) and value:
            return value
    return ""


def object_at(holder: Json, *path: str) -> Json:
    """Returns the nested object: `object_at(holder, "a", "b")` is `holder["a"]["b"]`."""
    for key in path:
        value = holder.get(key)
        if not isinstance(value, dict):
            return {}
        holder = value
    return holder


def objects_at(holder: Json, key: str) -> list[Json]:
    """Returns the objects in the list under the key."""
    values = holder.get(key)
    if not isinstance(values, list):
        return []
    return [value for value in values if isinstance(value, dict)]


def texts_in(content: object) -> list[str]:
    """Returns the texts in a message's content, without the model's thoughts.

    The content is a string, an object with a `text`, or a list of those.
    """
    parts = content if isinstance(content, list) else [content]
    texts = []
    for part in parts:
        if isinstance(part, dict) and not part.get("thought"):
            part = part.get("text")
        if isinstance(part, str) and part:
            texts.append(part)
    return texts


def parsed_object(value: object) -> Json:
    """Returns a call's arguments, which may still be JSON."""
    parsed = decoded(value)
    return parsed if isinstance(parsed, dict) else {}


def output_text(output: object) -> str:
    """Returns the text of a call's output, which may still be JSON."""
    return "\n".join(texts_in(decoded(output)))


def decoded(value: object) -> object:
    """Returns the value, read first if it is still JSON, or None if that is broken."""
    if not isinstance(value, msgspec.Raw):
        return value
    try:
        return msgspec.json.decode(value)
    except (ValueError, RecursionError):
        return None
