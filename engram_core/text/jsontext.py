"""Reads and writes JSON for hooks, by calling the C half of the `json` module directly.

Importing `json` itself brings in `re`, which costs as much as starting Python.
"""

from __future__ import annotations

from _json import encode_basestring, encode_basestring_ascii, make_scanner

from engram_core import limits, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BOM = "\ufeff"  # the codec that drops it, utf-8-sig, would be one more import


class _ScannerOptions:
    """Holds the attributes that the C scanner expects of a `json.JSONDecoder`."""

    strict = True
    parse_float = float
    parse_constant = float
    parse_int = int

    def __getattr__(self, name: str) -> None:
        """Returns None for `object_hook` and its like, of which a later Python may ask for more."""


_scan = make_scanner(_ScannerOptions())  # type: ignore[arg-type]


def loads(text: str) -> Any:
    """Returns the value that the text holds. Raises ValueError, as `json.loads` does."""
    try:
        body = text.strip()
        value, end = _scan(body, 0)
        if end == len(body):
            return value
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except (StopIteration, ValueError, SystemError):
        pass

    # The text is malformed, and only the full module can say how.
    import json

    return json.loads(text)


def dumps(value: object, ascii_only: bool = True) -> str:
    """Returns the value as JSON on one line, without spaces."""
    if isinstance(value, str):
        return encode_basestring_ascii(value) if ascii_only else encode_basestring(value)
    if isinstance(value, dict):
        members = [f"{dumps(key)}:{dumps(item, ascii_only)}" for key, item in value.items()]
        return "{" + ",".join(members) + "}"
    if isinstance(value, (list, tuple)):
        items = [dumps(item, ascii_only) for item in value]
        return "[" + ",".join(items) + "]"
    if value is None:
        return "null"
    return repr(value).lower()  # a number, true or false


def read_object(path: str, most: int = limits.WHOLE_FILE) -> dict[str, Any]:
    """Returns the JSON object in a file, or {} if it is missing or blank. Raises ValueError or OSError."""
    try:
        text = paths.read_bytes(path, most).decode().removeprefix(BOM)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    if not text.strip():
        return {}
    value = loads(text)
    if not isinstance(value, dict):
        raise ValueError("it does not hold a JSON object")
    return value
