"""Says how much `export` or `import` has moved."""

from engram_core.text.strings import counted


def in_words(memories: int, handoffs: int, sessions: int, turns: int) -> str:
    """Returns a text such as "2 memories, 1 session", or "nothing"."""
    parts = []
    if memories:
        parts.append(counted(memories, "memory", "memories"))
    if handoffs:
        parts.append(counted(handoffs, "handoff"))
    if sessions:
        parts.append(counted(sessions, "session"))
    if turns:
        parts.append(counted(turns, "turn"))
    return ", ".join(parts) or "nothing"
