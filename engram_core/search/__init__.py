"""Finds what Engram knows. Hooks import this package: all but semantic search is quick to import.

A **document** is anything that can be found: a memory, a handoff, a session, a pattern or a turn.
The index knows each by a number, `n`.
"""
