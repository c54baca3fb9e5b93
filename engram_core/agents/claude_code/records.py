"""Turns one line of a Claude Code transcript into a record.

This runs for every line that is ingested, so the commonest lines take the shortest path.
"""

import msgspec

from engram_core.agents.claude_code import prompts, tools, wire
from engram_core.agents.claude_code.branches import Thread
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
from engram_core.text.regexes import regex

_RELEVANT_TYPES = ("user", "assistant", "attachment", "system", "ai-title", "custom-title")
# Any other `turnOrigin`, such as "scheduled" or "peer", means that no one sent a prompt.
_SENT_TURN_ORIGINS = (None, "human", "sdk")
# The advice at the end of a recap: "(disable recaps in /config)".
_RECAP_ADVICE = regex(r"\((?:disable|turn off) recaps in /config\)\s*$")
_FAILED_SUMMARY = regex(r"\AAPI Error|Please run /login")


def parse(thread: Thread, raw: bytes) -> Record | None:
    """Returns the line's record, or None if it does not matter. Raises ValueError if it cannot be read.

    The line is added to the thread.
    """
    try:
        line = wire.decode_line(raw)
    except msgspec.ValidationError:
        bare = wire.decode_bare_line(raw)
        if bare.type in _RELEVANT_TYPES:
            raise
        line = _with_only_links(bare)

    thread.last_line = line
    if line.uuid and (line.parent_uuid or line.logical_parent_uuid) in thread.uuids:
        thread.uuids.add(line.uuid)
        thread.tip = line.uuid
    elif line.parent_uuid != wire.NO_PARENT_GIVEN:
        thread.add_stray(line)
    if line.type not in _RELEVANT_TYPES:
        if line.rewound:
            thread.may_have_branched = True
        return _summary_record(line, thread) if line.type == "summary" else None

    if success := _bare_success(line):
        # It needs no key: it only closes an open call, so reading it twice is harmless.
        return Record(key=None, items=[success], time=iso_time(line.timestamp))
    if line.custom_title:
        return Record(key=None, items=[Title(line.custom_title, USERS_TITLE_RANK)])
    if line.ai_title:
        return Record(key=None, items=[Title(line.ai_title, AGENTS_TITLE_RANK)])

    items = _items(line, thread)
    if line.is_sidechain:  # a subagent's "user" is Claude
        items = [item for item in items if isinstance(item, (ToolCall, ToolResult))]
    if not items:
        return None
    opens_turn = line.type == "user" and _is_prompt(items[0])
    if opens_turn:
        thread.begin_turn(line)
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
        opens_turn=opens_turn,
    )


def _summary_record(line: wire.Line, thread: Thread) -> Record | None:
    """A transcript has other sessions' summaries too, so only one that ends in the current turn counts."""
    text = line.summary
    if not isinstance(text, str) or not text.strip() or line.leaf_uuid not in thread.uuids:
        return None
    if _FAILED_SUMMARY.search(text):
        return None
    return Record(key=None, items=[Title(text, AGENTS_TITLE_RANK)])


def _with_only_links(bare: wire.BareLine) -> wire.Line:
    if isinstance(bare.uuid, str) and isinstance(bare.parent_uuid, str):
        return wire.Line(type=str(bare.type), uuid=bare.uuid, parent_uuid=bare.parent_uuid)
    return wire.Line()


def _is_prompt(item: Item) -> bool:
    return isinstance(item, Speech) or item == Mark("aside")


def _bare_success(line: wire.Line) -> ToolResult | None:
    """Returns a tool call's result if the line says only that the call worked.

    Most lines with the user's role say only that.
    """
    if line.type != "user" or not line.message:
        return None
    blocks = line.message.content
    if not isinstance(blocks, list) or len(blocks) != 1:
        return None
    block = blocks[0]
    if block.is_error or block.type != "tool_result" or tools.is_planning_result(block):
        return None
    return ToolResult(block.tool_use_id, "ok", output=block.content) if block.tool_use_id else None


def _items(line: wire.Line, thread: Thread) -> list[Item]:
    if line.type == "assistant" and line.message:
        is_from_model = not line.is_api_error_message and line.message.model != "<synthetic>"
        return _assistant_items(wire.blocks_of(line.message.content), with_text=is_from_model)
    if line.type == "user" and line.message:
        return _user_items(line, wire.blocks_of(line.message.content), thread)
    if line.type == "system" and line.subtype == "scheduled_task_fire":
        thread.scheduler_line = line.uuid or ""
    if line.type == "system" and line.subtype == "compact_boundary":
        return [Mark("compaction")]
    if line.type == "system" and line.subtype == "away_summary":
        recap = _RECAP_ADVICE.sub("", wire.decode_text(line.content))
        return [Speech("recap", recap.strip())]
    if line.type == "attachment" and line.attachment and line.attachment.type == "queued_command":
        return _queued_items(line.attachment, prompts.is_scripted(line))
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


def _user_items(line: wire.Line, blocks: list[wire.Block], thread: Thread) -> list[Item]:
    """Returns the tool results in a line with the user's role, and what the user really typed in it."""
    items: list[Item] = []
    for block in blocks:
        if block.type == "tool_result":
            items += tools.result_items(line, block)
    if not items and line.origin and line.origin.kind == "channel":
        return prompts.channel_items(blocks, line.origin.server or "")
    if _is_from_client(line, thread):
        return items

    typed_items = prompts.typed_items(blocks, prompts.is_scripted(line))
    if not items:
        return typed_items
    # Text beside a tool result is what the user added while approving the call.
    for item in typed_items:
        if not isinstance(item, Speech):
            items.append(item)
        elif item != prompts.IMAGE_PROMPT and item.voice != "plan":
            items.append(Speech("feedback", item.text, item.pasted, item.scripted))
    return items


def _is_from_client(line: wire.Line, thread: Thread) -> bool:
    """Returns whether Claude Code wrote the line, or passed it on from a timer, a task or another agent."""
    if line.is_meta or line.is_compact_summary or line.prompt_source == "system":
        return True
    follows_scheduler = bool(thread.scheduler_line) and line.parent_uuid == thread.scheduler_line
    if line.scheduled_task_id or (follows_scheduler and not line.origin and not line.prompt_source):
        return True
    return not _is_human(line.origin) or line.turn_origin not in _SENT_TURN_ORIGINS


def _queued_items(queued: wire.Attachment, scripted: bool) -> list[Item]:
    """Returns what the user typed while Claude was working."""
    if queued.command_mode != "prompt":
        return []
    blocks = wire.blocks_of(wire.decode_or_none(wire.decode_content, queued.prompt))
    if queued.origin and queued.origin.kind == "channel":
        return prompts.channel_items(blocks, queued.origin.server or "")
    if queued.is_meta or not _is_human(queued.origin):
        return []
    return prompts.typed_items(blocks, scripted)


def _is_human(origin: wire.Origin | None) -> bool:
    return origin is None or origin.kind == "human"
