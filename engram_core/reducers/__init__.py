"""Reducers: each makes one short memory of something larger, without a model. `engram capture` runs them.

`diff`, `scan` and `content` are built in, and `installed` finds and runs those of other packages. `keep`
stores what any of them returns.
"""
