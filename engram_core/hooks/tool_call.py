"""A tool is called. If it brings up a memory's cue, the agent is told the memory. The event is not recorded.

`scripts/cued.sh` keeps this from running at all in a project that has no such cues.
"""

from engram_core.brief import cued
from engram_core.hooks.hook import Hook
from engram_core.store import identity


def handle(hook: Hook) -> None:
    db = hook.db
    event = hook.event
    if db is None or hook.is_off():
        return
    due = cued.memories_due(db, identity.find(db, event["place"]), event, "", hook.settings.model_cues)
    if due:
        from engram_core.brief import reminders

        hook.output.write(event, reminders.take(db, event, due))
