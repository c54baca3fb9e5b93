"""How large a thing may be. Past a limit it is refused whole, never cut short."""

from engram_core.errors import EngramError

MEMORY = 100_000  # characters
HANDOFF = 4_000
NOTE = 200
QUERY = 10_000
LABEL = 200  # a topic, a tag or a project's name
PATH = 1_000
LABELS = 32  # tags, or files, of one memory
REQUEST = 2**20  # bytes of one MCP request over HTTP
HOOK_INPUT = 32 * 2**20  # bytes
TRANSCRIPT_LINE = 64 * 2**20  # bytes; a pasted image makes a line of a few MB
TRANSCRIPT_DOCUMENT = 256 * 2**20  # bytes of a transcript that is one JSON value, and so read whole
AGENT_CONFIG = 32 * 2**20  # bytes
LOG = 1_000_000  # bytes, after which it becomes the one older file
SEGMENT = 8 * 2**20  # bytes, unpacked
EXPORT_LINE = 2**26  # bytes


def check(what: str, text: str, most: int) -> None:
    if len(text) > most:
        raise EngramError(f"{what} is over the limit of {most:,} characters; shorten it")
