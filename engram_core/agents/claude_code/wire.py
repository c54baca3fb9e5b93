"""The fields of Claude Code's transcript lines that Engram reads. Bulky ones stay unparsed."""

import msgspec
from msgspec import Raw, Struct

_NULL = Raw(b"null")


class Block(Struct, gc=False):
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
    kind: str = "human"


class Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    command_mode: str | None = None
    prompt: Raw = _NULL
    origin: Origin | None = None
    is_meta: bool | None = None


class Line(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    prompt_source: str | None = None
    origin: Origin | None = None
    message: Message | None = None
    attachment: Attachment | None = None
    content: Raw = _NULL
    tool_use_result: Raw = _NULL
    tool_denial_kind: str | None = None
    ai_title: str | None = None
    custom_title: str | None = None


class Target(Struct, gc=False):
    file_path: str | None = None
    notebook_path: str | None = None
    command: str | None = None


class Todo(Struct, gc=False):
    content: str = ""
    status: str = ""


class Question(Struct, gc=False):
    question: str = ""


class PlanningInput(Struct, rename="camel"):
    todos: list[Todo] = []
    task_id: str | int = ""
    status: str = ""
    plan: str = ""
    questions: list[Question] = []


class Task(Struct, gc=False):
    id: str | int = ""
    subject: str = ""


class PlanningResult(Struct):
    task: Task | None = None
    answers: dict[str, str | list[str]] = {}


class Kind(Struct, gc=False):
    type: object = None


decode_line = msgspec.json.Decoder(Line).decode
decode_kind = msgspec.json.Decoder(Kind).decode
decode_content = msgspec.json.Decoder(Content).decode
decode_target = msgspec.json.Decoder(Target).decode
decode_planning_input = msgspec.json.Decoder(PlanningInput).decode
decode_planning_result = msgspec.json.Decoder(PlanningResult).decode
