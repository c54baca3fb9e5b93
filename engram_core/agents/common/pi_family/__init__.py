"""What Pi shares with OpenClaw, which is built on it: the events of a plugin, and the format of a session.

Terms:

- entry: one JSON object of a session. The first is its header, and each other one names its parent.
- log: where a session's entries lie in order, which is a file or some rows of a table.
"""
