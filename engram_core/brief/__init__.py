"""The brief: the text that a session starts with.

The worker keeps a resume point for each session (`draft`), and writes each project's **brief source**, all
that its brief is made from, to a cache file (`publish`, `cache`). When a session starts, `deliver` reads the
source, `ranking` chooses a resume point, `wording` and `lists` make the lines, less what the agent's
`instructions` say, and `assemble` fits them into the room.

The **reader** is whoever a brief is for: an agent, at a place and a time. An **aside** is the one line after
the bullets, about a compaction or about another session's work. A session is **substantial** if it did real
work, and **attended** if a person was there.
"""
