"""JSON for hooks: importing `json` brings in `re`, which costs as much as starting Python."""

from __future__ import annotations

from _json import encode_basestring, encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = True
    parse_float = parse_constant = float
    parse_int = int

    def __getattr__(self, name: str) -> None:
        """No hooks, of which each Python may ask for more."""


_scan = make_scanner(_Options())  # type: ignore[arg-type]


def loads(text: str) -> Any:
    try:
        body = text.strip()
        value, end = _scan(body, 0)
        if end == len(body):
            return value
    except (StopIteration, ValueError, SystemError):
        pass
    import json  # only to word the error

    return json.loads(text)


def dumps(value: object, ascii_only: bool = True) -> str:
    if isinstance(value, str):
        return encode_basestring_ascii(value) if ascii_only else encode_basestring(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(item, ascii_only)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(dumps(item, ascii_only) for item in value) + "]"
    return "null" if value is None else repr(value).lower()


def read_object(path: str) -> dict[str, Any]:
    """The object in a file; a missing or blank file is an empty one. Raises ValueError or OSError."""
    try:
        with open(path, "rb") as file:
            text = file.read().decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    value = loads(text) if text.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("it does not hold a JSON object")
    return value
