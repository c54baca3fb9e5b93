"""A session that has worked in several projects is stored as one session for each: its *parts*.

The *first part* has the agent's own id, and gets the hooks' events and the transcript's cursors. Each
*later part* has that id behind a tag, as in `5c1e09ab~ID`, so every sync and export format holds it as an
ordinary session.
"""

from engram_core.text.strings import fingerprint

_TAG_LENGTH = 8
_SEPARATOR = "~"

# The same rule in SQL, spelt as the index `sessions_later_parts` has it.
IS_LATER_PART = "substr(id, 9, 1) = '~'"
AGENTS_ID_OF_LATER_PART = "substr(id, 10)"


def later_part_id(agents_id: str, project: str, attempt: int) -> str:
    tag = fingerprint(f"{agents_id} {project} {attempt}")[:_TAG_LENGTH]
    return tag + _SEPARATOR + agents_id


def agents_id(session_id: str) -> str:
    """Returns the id by which the agent knows the session that this is a part of."""
    tag, separator, rest = session_id.partition(_SEPARATOR)
    return rest if separator and len(tag) == _TAG_LENGTH else session_id
