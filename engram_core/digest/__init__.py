"""Turns a session's new turns into a handoff and memories, in one model call.

`undigested` reads the turns, `prompt` builds the request, `reply` validates the model's answer, and `commit`
stores it. A *proposal* is a memory as the model put it, before its quote is checked.
"""
