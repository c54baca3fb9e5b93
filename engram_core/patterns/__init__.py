"""Learns how someone works from the steps of their sessions, with no model.

`observe` turns one session's steps into sightings, and the store adds those to the project's tallies. The
detectors (`checks`, `coedits`, `errors`, `habits`) turn tallies into patterns, and fold those that are hardly
worth reading (`coedit_worth`, `error_worth`). `update` runs both stages.

Terms:
- An *observation* is one step's showing of something. Its kind and key say what: see `observation`.
- A *sighting* is all of one session's observations of the same thing, and a *tally* their running count.
- A *sweeping* session edits so many files that it says nothing about which belong together.
- A *signal* is one kind of friction, such as an error loop.
"""
