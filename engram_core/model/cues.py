"""The three forms of a cue, which says when a memory is delivered. Hooks import this.

`file:GLOB` names files, relative to the repository. `command:WORDS` is how a command starts. Anything else is
a phrase to look for in prompts.
"""

FILE = "file"
COMMAND = "command"
PHRASE = "phrase"


def parse(cue: str) -> tuple[str, str]:
    """Returns the cue's kind and what it looks for."""
    prefix, colon, rest = cue.partition(":")
    kind = prefix.strip().lower()
    if colon and kind == FILE:
        return FILE, rest.strip().replace("\\", "/").removeprefix("./")
    if colon and kind == COMMAND:
        return COMMAND, rest.strip()
    return PHRASE, cue.strip()


def stored_form(cue: str) -> str:
    """Returns "" for a cue that looks for nothing."""
    kind, subject = parse(cue)
    if kind == PHRASE or not subject:
        return subject
    return f"{kind}:{subject}"
