"""Tells what the user typed from what Claude Code itself writes in the user's role."""

import re

from engram_core.agents.claude_code import wire
from engram_core.model.transcript import Item, Mark, Speech

IMAGE_PROMPT = Speech("prompt", "[image]")  # stands for a prompt that has an image and no text
INTERRUPT_START = "[Request interrupted by user"

_PLAN_START = "Implement the following plan:"
_COMMAND_STARTS = ("<command-name>", "<command-message>")
_CLIENT_TEXT_STARTS = (
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<local-command-",
    "<task-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "Caveat: The messages below",
    "Operation stopped by hook:",
    "Stop hook feedback:",
    "This session is being continued from a previous",
)
_BUILT_IN_COMMANDS = frozenset({
    "add-dir", "agents", "branch", "bug", "clear", "compact", "config", "context", "copy", "cost", "doctor",
    "effort", "exit", "export", "fast", "help", "hooks", "ide", "login", "logout", "mcp", "memory", "model",
    "permissions", "plugin", "plugins", "quit", "recap", "reload-plugins", "rename", "resume", "rewind",
    "skills", "stats", "status", "statusline", "tasks", "terminal-setup", "theme", "todos", "usage", "vim",
})  # fmt: skip
# The opening tag of something that Claude Code, an editor or Engram inserted into a prompt.
_INSERTION_TAG = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|engram-notes)>")


def typed_items(blocks: list[wire.Block]) -> list[Item]:
    """Returns what the user did in a message: a prompt, a command, a plan, an interruption or nothing."""
    text = without_insertions(wire.text_of(blocks)).strip()
    if not text:
        has_image = any(block.type == "image" for block in blocks)
        return [IMAGE_PROMPT] if has_image else []
    if text.startswith(INTERRUPT_START):
        return [Mark("interrupt")]
    if text.startswith(_PLAN_START):
        return [Speech("plan", text)]
    if text.startswith(_COMMAND_STARTS):
        return _command_items(text)
    if text.startswith(_CLIENT_TEXT_STARTS):
        return []
    return [Speech("prompt", text)]


def without_insertions(text: str) -> str:
    """Returns the text without elements such as `<system-reminder>…</system-reminder>`."""
    kept = []
    position = 0
    while opening_tag := _INSERTION_TAG.search(text, position):
        closing_tag = f"</{opening_tag[1]}>"
        end = text.find(closing_tag, opening_tag.end())
        if end < 0:
            break
        kept.append(text[position : opening_tag.start()])
        position = end + len(closing_tag)
    kept.append(text[position:])
    return "".join(kept)


def _command_items(text: str) -> list[Item]:
    name = _element_text(text, "command-name").lstrip("/")
    arguments = _element_text(text, "command-args")
    if name.startswith("engram:"):
        return [Mark("aside")]
    # A command that reaches the model starts with its message, and a built-in one with its name.
    looks_built_in = text.startswith("<command-name>") and not arguments
    if name in _BUILT_IN_COMMANDS or looks_built_in:
        return []
    return [Speech("command", f"/{name} {arguments}".strip())]


def _element_text(text: str, tag: str) -> str:
    """Returns what stands between `<tag>` and `</tag>`."""
    after_opening = text.partition(f"<{tag}>")[2]
    return after_opening.partition(f"</{tag}>")[0].strip()
