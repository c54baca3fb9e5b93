"""The model's reply: its schema, and its validation. An invalid one changes nothing."""

import re
from typing import Any, get_args

import msgspec

from engram_core.model.memory import MemoryKind, Scope


class InvalidReply(Exception):
    pass


class Proposal(msgspec.Struct):
    """A memory as the model put it, before its quote is checked."""

    kind: MemoryKind
    scope: Scope
    topic: str
    text: str
    quote: str = ""
    tags: list[str] | None = None
    files: list[str] | None = None
    supersedes: list[str] | None = None


class Reply(msgspec.Struct):
    status: str
    last_change: str
    next: str
    handoff: str
    memories: list[Proposal] = []
    retracts: list[str] | None = None
    trivial: bool | None = None


def _object(required: dict[str, Any], **optional: Any) -> dict[str, Any]:
    return {"type": "object", "properties": {**required, **optional}, "required": list(required)}


_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_MEMORY = _object(
    {
        "kind": {**_TEXT, "enum": list(get_args(MemoryKind))},
        "scope": {**_TEXT, "enum": list(get_args(Scope))},
        **dict.fromkeys(("topic", "text", "quote"), _TEXT),
    },
    tags=_TEXTS,
    files=_TEXTS,
    supersedes=_TEXTS,
)
SCHEMA = _object(
    {
        **dict.fromkeys(("status", "last_change", "next", "handoff"), _TEXT),
        "memories": {"type": "array", "items": _MEMORY},
    },
    retracts=_TEXTS,
    trivial={"type": "boolean"},
)


def validate(value: object) -> Reply:
    try:
        reply = msgspec.convert(value, Reply)
    except msgspec.ValidationError as error:
        raise InvalidReply(f"the model's reply is invalid: {error}") from None
    if not re.search(r"\w", reply.status):
        raise InvalidReply("the model's reply has an empty status")
    if re.search(r"<(transcript|context)>", reply.status + reply.handoff):
        raise InvalidReply("the model echoed its input")
    return reply
