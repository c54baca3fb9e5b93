"""The fields of Claude Code's transcript lines that Engram reads.

A field of the type `Raw` can be bulky or of any type. It stays unparsed until one of the decoders at the end
of this file is applied to it.
"""

from collections.abc import Callable
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

T = TypeVar("T")

_NULL = Raw(b"null")
NO_PARENT_GIVEN = ""  # unlike null, which says that the line has no parent


class Block(Struct, gc=False):
    """One part of a message: text, an image, a tool call (`tool_use`) or its result (`tool_result`)."""

    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: Raw = _NULL
    tool_use_id: str = ""
    is_error: bool | None = None
    content: Raw = _NULL


Content = str | list[Block] | None


class Message(Struct, gc=False):
    content: Content = None
    model: str | None = None


class Origin(Struct, gc=False):
    """Who wrote a message that has the user's role."""

    kind: str = "human"
    server: str | None = None  # a channel's name


class Attachment(Struct, rename="camel", gc=False):
    """Something added to a turn. A `queued_command` is what was typed while Claude was working."""

    type: str = ""
    command_mode: str | None = None
    prompt: Raw = _NULL
    origin: Origin | None = None
    is_meta: bool | None = None
    filename: object = None
    path: object = None


class CompactMetadata(Struct, rename="camel", gc=False):
    messages_summarized: object = None  # given if the user had only a part of the session summarised


class Line(Struct, rename="camel", gc=False):
    """One line of a transcript."""

    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = NO_PARENT_GIVEN
    logical_parent_uuid: str | None = None  # a compaction's, which has no other
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None  # the line is a subagent's
    is_meta: bool | None = None  # Claude Code wrote it in the user's role
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    prompt_source: str | None = None
    turn_origin: str | None = None
    scheduled_task_id: object = None
    origin: Origin | None = None
    message: Message | None = None
    attachment: Attachment | None = None
    content: Raw = _NULL
    tool_use_result: Raw = _NULL
    tool_denial_kind: str | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    summary: object = None  # the title that older releases gave the conversation up to `leaf_uuid`
    compact_metadata: CompactMetadata | None = None
    summarize_metadata: object = None
    rewound: bool | None = None  # the session was taken back to `leaf_uuid`
    leaf_uuid: str | None = None


class Target(Struct, gc=False):
    """The part of a tool call's input that names its file or command."""

    file_path: str | None = None
    notebook_path: str | None = None
    command: str | None = None


class Todo(Struct, gc=False):
    content: str = ""
    status: str = ""


class Question(Struct, gc=False):
    question: str = ""
    options: object = None


class PlanningInput(Struct, rename="camel"):
    """The input of TodoWrite, TaskUpdate, ExitPlanMode or AskUserQuestion."""

    todos: list[Todo] = []
    task_id: str | int = ""
    status: str = ""
    plan: str = ""
    questions: list[Question] = []


class Task(Struct, gc=False):
    id: str | int = ""
    subject: str = ""


class PlanningResult(Struct):
    """The result of a tool that created a task, or that asked the user questions."""

    task: Task | None = None
    answers: dict[str, str | list[str]] = {}


class BareLine(Struct, rename="camel", gc=False):
    """Only the type and the links of a line, for one that does not decode as a `Line`."""

    type: object = None
    uuid: object = None
    parent_uuid: object = None


decode_line = msgspec.json.Decoder(Line).decode
decode_bare_line = msgspec.json.Decoder(BareLine).decode
decode_content = msgspec.json.Decoder(Content).decode
decode_target = msgspec.json.Decoder(Target).decode
decode_planning_input = msgspec.json.Decoder(PlanningInput).decode
decode_planning_result = msgspec.json.Decoder(PlanningResult).decode


def decode_or_none(decode: Callable[[Raw], T], raw: Raw) -> T | None:
    """Returns the decoded field, or None if it does not have the expected type.

    Models send tools malformed input, and such a call still counts.
    """
    try:
        return decode(raw)
    except msgspec.ValidationError:
        return None


def blocks_of(content: Content) -> list[Block]:
    """Returns a message's content as blocks, even if it is plain text or missing."""
    if isinstance(content, str):
        return [Block(type="text", text=content)]
    return content or []


def text_of(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text" and block.text)


def decode_text(raw: Raw) -> str:
    """Returns the text in content that is still unparsed."""
    return text_of(blocks_of(decode_or_none(decode_content, raw)))
