"""New turns to a handoff and memories, in one model call."""
