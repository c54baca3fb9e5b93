"""Turns one line of a Claude Code transcript into a record.

This runs for every line that is ingested, so the commonest lines take the shortest path.
"""

import re

import msgspec

from engram_core.agents.claude_code import prompts, tools, wire
from engram_core.agents.common.items import iso_time
from engram_core.model.keys import record_key
from engram_core.model.transcript import (
    AGENTS_TITLE_RANK,
    USERS_TITLE_RANK,
    Item,
    Mark,
    Record,
    Speech,
    Title,
    ToolCall,
    ToolResult,
)

_RELEVANT_TYPES = ("user", "assistant", "attachment", "system", "ai-title", "custom-title")
# The advice at the end of a recap: "(disable recaps in /config)".
_RECAP_ADVICE = re.compile(r"\((?:disable|turn off) recaps in /config\)\s*$")


def parse(raw: bytes) -> Record | None:
    """Returns the line's record, or None if it does not matter. Raises ValueError if it cannot be read."""
    try:
        line = wire.decode_line(raw)
    except msgspec.ValidationError:
        if wire.decode_line_type(raw).type in _RELEVANT_TYPES:
            raise
        return None
    if line.type not in _RELEVANT_TYPES:
        return None

    call_id = _succeeded_call_id(line)
    if call_id:
        # It needs no key: it only closes an open call, so reading it twice is harmless.
        return Record(key=None, items=[ToolResult(call_id, "ok")], time=iso_time(line.timestamp))
    if line.custom_title:
        return Record(key=None, items=[Title(line.custom_title, USERS_TITLE_RANK)])
    if line.ai_title:
        return Record(key=None, items=[Title(line.ai_title, AGENTS_TITLE_RANK)])

    items = _items(line)
    if line.is_sidechain:  # a subagent's "user" is Claude
        items = [item for item in items if isinstance(item, (ToolCall, ToolResult))]
    if not items:
        return None
    identifier = line.uuid.encode() if line.uuid else raw.strip()
    branch = line.git_branch or ""
    if branch == "HEAD":  # no branch is checked out
        branch = ""
    return Record(
        key=record_key(identifier),
        items=items,
        time=iso_time(line.timestamp),
        cwd=line.cwd or "",
        branch=branch,
        subagent=bool(line.is_sidechain),
        unattended=line.entrypoint is not None and line.entrypoint.startswith("sdk"),
        uuid=line.uuid or "",
    )


def _succeeded_call_id(line: wire.Line) -> str:
    """Returns a tool call's id if the line says only that the call worked, or else "".

    Most lines with the user's role say only that.
    """
    if line.type != "user" or not line.message:
        return ""
    blocks = line.message.content
    if not isinstance(blocks, list) or len(blocks) != 1:
        return ""
    block = blocks[0]
    if block.is_error or block.type != "tool_result" or tools.is_planning_result(block):
        return ""
    return block.tool_use_id


def _items(line: wire.Line) -> list[Item]:
    if line.type == "assistant" and line.message:
        is_from_model = not line.is_api_error_message and line.message.model != "<synthetic>"
        return _assistant_items(wire.blocks_of(line.message.content), with_text=is_from_model)
    if line.type == "user" and line.message:
        return _user_items(line, wire.blocks_of(line.message.content))
    if line.type == "system" and line.subtype == "compact_boundary":
        return [Mark("compaction")]
    if line.type == "system" and line.subtype == "away_summary":
        recap = _RECAP_ADVICE.sub("", wire.decode_text(line.content))
        return [Speech("recap", recap.strip())]
    if line.type == "attachment" and line.attachment and line.attachment.type == "queued_command":
        return _queued_items(line.attachment)
    return []


def _assistant_items(blocks: list[wire.Block], with_text: bool) -> list[Item]:
    items: list[Item] = []
    reply = ""
    for block in blocks:
        if block.type == "tool_use":
            items.append(tools.tool_call(block))
            if block.name in tools.PLANNING_TOOLS:
                items += tools.planning_items(block)
        elif block.type == "text" and block.text and with_text:
            reply += block.text + "\n"
    reply = reply.strip()
    if reply:
        items.insert(0, Speech("reply", reply))
    return items


def _user_items(line: wire.Line, blocks: list[wire.Block]) -> list[Item]:
    """Returns the tool results in a line with the user's role, and what the user really typed in it."""
    items: list[Item] = []
    for block in blocks:
        if block.type == "tool_result":
            items += tools.result_items(line, block)
    is_from_client = line.is_meta or line.is_compact_summary or line.prompt_source == "system"
    if is_from_client or not _is_human(line.origin):
        return items

    typed_items = prompts.typed_items(blocks)
    if not items:
        return typed_items
    # Text beside a tool result is what the user added while approving the call.
    for item in typed_items:
        if not isinstance(item, Speech):
            items.append(item)
        elif item != prompts.IMAGE_PROMPT:
            items.append(Speech("feedback", item.text))
    return items


def _queued_items(queued: wire.Attachment) -> list[Item]:
    """Returns what the user typed while Claude was working."""
    if queued.command_mode != "prompt" or queued.is_meta or not _is_human(queued.origin):
        return []
    content = wire.decode_or_none(wire.decode_content, queued.prompt)
    return prompts.typed_items(wire.blocks_of(content))


def _is_human(origin: wire.Origin | None) -> bool:
    return origin is None or origin.kind == "human"
