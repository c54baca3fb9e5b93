"""A subagent starts. It does not see its session's brief, so it is given the preferences and the pins."""

from engram_core.brief import assemble, cache
from engram_core.hooks.briefing import reader_of
from engram_core.hooks.hook import Hook
from engram_core.store import deliveries, identity


def handle(hook: Hook) -> None:
    if hook.is_off():
        return
    event = hook.event
    source = cache.load(hook.folder, hook.db, identity.find(hook.db, event["place"]), event["time"])
    body = assemble.for_subagent(source, reader_of(hook))
    hook.output.write(event, assemble.wrap(body.text))
    if hook.db:
        deliveries.record(hook.db, event["session"], body.memory_ids, deliveries.SUBAGENT, event["time"])
