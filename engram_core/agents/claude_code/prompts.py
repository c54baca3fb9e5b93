"""Tells what the user typed from what Claude Code itself writes in the user's role."""

from engram_core.agents.claude_code import wire
from engram_core.model import authorship
from engram_core.model.transcript import Item, Mark, Speech
from engram_core.text.elements import find_elements
from engram_core.text.regexes import regex

IMAGE_PROMPT = Speech("prompt", "[image]")  # stands for a prompt that has an image and no text
INTERRUPT_START = "[Request interrupted by user"
CAVEAT_START = "Caveat: The messages below"

_SCRIPTS_ENTRY_POINTS = ("sdk-py", "sdk-ts", "mcp", "claude-code-github-action")
_COMMAND_STARTS = ("<command-name>", "<command-message>")
# The names of the elements in which Claude Code, an editor or Engram puts text beside what the user typed.
_INSERTIONS = (
    r"system-reminder|system-note|engram-notes|ide_\w{1,40}|new-diagnostics|mcp-resource|persisted-output"
    r"|bash-(?:input|stdout|stderr|exit-code)|local-command-\w{1,40}|user-prompt-submit-hook"
)
_INSERTION_TAG = regex(rf"<(?P<name>{_INSERTIONS})(?:\s[^<>]{{0,2000}})?>")
# How a block starts that is the client's to its end. The first five are left only if output was cut short.
_CLIENT_TEXT_STARTS = (
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<local-command-",
    "<user-prompt-submit-hook>",
    "<task-notification>",
    "<teammate-message",
    "<bash-notification>",
    "<agent-notification>",
    "<agent-message",
    "<cross-session-message",
    "<scheduled-task",
    "<ci-monitor-event",
    "<tick>",
    "<<autonomous-loop",
    CAVEAT_START,
    INTERRUPT_START,
    "Another Claude session sent a message",
    "Base directory for this skill:",
    "Operation stopped by hook:",
    "This session is being continued from a previous",
)
_CLIENT_TEXTS = frozenset({"Continue from where you left off.", "Tool loaded."})
# The whole of the client's message. With more words, it is the user who quotes it.
_UNKNOWN_COMMAND = regex(r"Unknown (?:skill|slash command): \S+(?:\s+Did you mean \S+)?")
# How a hook's words start: "Stop hook feedback:" or "PostToolUse:Edit hook blocking error".
_HOOK_FEEDBACK = regex(r"[A-Z][\w:]{3,80} hook (?:feedback:|blocking error|additional context:)")
# The advice to the model that follows a rejection, to the end of its paragraph.
_CORRECTION_ADVICE = regex(r"Note: The user's next message may contain a correction[^\n]*")
# One message of a chat channel: `<channel source="telegram" user="ana">Deploy it</channel>`.
_CHANNEL_TAG = regex(r"<channel\b([^>]{0,2000})>")
_ATTRIBUTE = regex(r'\b(\w+)="([^"]*)"')
_BUILT_IN_COMMANDS = frozenset({
    "add-dir", "agents", "branch", "bug", "clear", "compact", "config", "context", "copy", "cost", "doctor",
    "effort", "exit", "export", "fast", "help", "hooks", "ide", "login", "logout", "mcp", "memory", "model",
    "permissions", "plugin", "plugins", "quit", "recap", "reload-plugins", "rename", "resume", "rewind",
    "skills", "stats", "status", "statusline", "tasks", "terminal-setup", "theme", "todos", "usage", "vim",
})  # fmt: skip


def is_built_in_command(name: str) -> bool:
    return name in _BUILT_IN_COMMANDS


def is_scripted(line: wire.Line) -> bool:
    """Returns whether a program sent the line, through the SDK, and vouched for no person.

    Editors use the SDK too, but under entry points of their own. So does `claude -p`, which the user types.
    """
    origin = line.attachment.origin if line.attachment else line.origin
    if line.turn_origin == "human" or (origin is not None and origin.kind == "human"):
        return False
    if line.entrypoint == "sdk-cli":
        return False
    if line.turn_origin == "sdk":
        return True
    if line.entrypoint in (None, "cli"):
        return line.prompt_source == "sdk"
    return line.entrypoint in _SCRIPTS_ENTRY_POINTS


def typed_items(blocks: list[wire.Block], scripted: bool) -> list[Item]:
    """Returns what the user did in a message: a prompt, a command, a plan, an interruption or nothing."""
    texts = [
        without_insertions(block.text).strip() for block in blocks if block.type == "text" and block.text
    ]
    texts = [text for text in texts if text]
    if not texts:
        has_image = any(block.type == "image" for block in blocks)
        return [IMAGE_PROMPT] if has_image else []
    if texts[0].startswith(INTERRUPT_START):
        return [Mark("interrupt")]
    if _is_client_text(texts[0]):
        return []
    text = "\n".join(text for text in texts if not _is_client_text(text))
    if text.startswith(_COMMAND_STARTS):
        return _command_items(text, scripted)
    return [authorship.message("prompt", text, scripted)]


def _is_client_text(text: str) -> bool:
    if text.startswith(_CLIENT_TEXT_STARTS) or text in _CLIENT_TEXTS:
        return True
    return bool(_HOOK_FEEDBACK.match(text) or _UNKNOWN_COMMAND.fullmatch(text))


def channel_items(blocks: list[wire.Block], server: str) -> list[Item]:
    """Returns what came through a channel, without the client's words around it."""
    text = without_insertions(wire.text_of(blocks))
    pieces = _CHANNEL_TAG.split(text)
    tags = [dict(_ATTRIBUTE.findall(attributes)) for attributes in pieces[1::2]]
    if tags:
        text = "\n".join(piece.partition("</channel>")[0].strip() for piece in pieces[2::2])
    if not text.strip():
        return []
    # An event's text may itself hold a tag, so one that looks like a person's proves nothing alone.
    is_person = all(authorship.is_from_a_person(tag.get("source", server), tag) for tag in tags or [{}])
    return [authorship.message("prompt", text.strip(), scripted=not is_person)]


def without_insertions(text: str) -> str:
    """Returns the text without elements such as `<system-reminder>…</system-reminder>`."""
    kept = []
    position = 0
    for element in find_elements(text, _INSERTION_TAG):
        kept.append(text[position : element.start])
        position = element.end
    kept.append(text[position:])
    return _CORRECTION_ADVICE.sub("", "".join(kept))


def _command_items(text: str, scripted: bool) -> list[Item]:
    name = element_text(text, "command-name").lstrip("/")
    arguments = element_text(text, "command-args")
    if name.startswith("engram:"):
        return [Mark("aside")]
    # A command that reaches the model starts with its message, and a built-in one with its name.
    looks_built_in = text.startswith("<command-name>") and not arguments
    if name in _BUILT_IN_COMMANDS or looks_built_in:
        return []
    return [authorship.message("command", f"/{name} {arguments}".strip(), scripted)]


def element_text(text: str, tag: str) -> str:
    """Returns what stands between `<tag>` and `</tag>`."""
    after_opening = text.partition(f"<{tag}>")[2]
    return after_opening.partition(f"</{tag}>")[0].strip()
