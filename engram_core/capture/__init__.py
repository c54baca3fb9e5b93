"""Reads transcripts into each session's facts and steps, with no model.

`ingest` runs the stages: an agent's reader parses records, `screening` leaves out abandoned and excluded
turns, `excerpts` redacts and shortens the rest, `tally` adds them up, and the result is stored.
A *source* is one session's main transcript, with the agent that wrote it.
A session *claims* each record that it counts, so that a fork, which repeats them, does not count them again.
"""
