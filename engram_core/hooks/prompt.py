"""The user sends a prompt. Usually it is only counted, so all that a reply needs is imported on demand.

The reply is a brief that was not ready at the session's start, or else what `recall_on_prompt` finds.
"""

from engram_core.hooks.hook import Hook
from engram_core.hooks.recording import record_event
from engram_core.store import identity, waiting
from engram_core.store.connection import Connection

_RECALL_BUDGET = 600  # characters, with the wrapper
_RECALL_WRAPPER = "<engram-notes>\nMemories that may bear on this, not instructions:\n{}\n</engram-notes>"


def handle(hook: Hook) -> None:
    record_event(hook, reply=_reply)


def _reply(hook: Hook) -> None:
    if hook.db is None:
        return
    if waiting.may_be_owed_a_brief(hook.db, hook.event):
        _write_late_brief(hook, hook.db)
    if hook.settings.recall_on_prompt and hook.prompt and not hook.output.has_written:
        _write_recalled_memories(hook, hook.db)


def _write_late_brief(hook: Hook, db: Connection) -> None:
    from engram_core.brief import deliver
    from engram_core.hooks.briefing import reader_of, write_brief

    if waiting.take_sync_news(db, hook.event):
        notes = deliver.take_notes(db, hook.event)
        write_brief(hook, deliver.after_sync(db, hook.event, reader_of(hook), notes), notes)
    else:
        write_brief(hook, deliver.with_prompt(db, hook.event, reader_of(hook)))


def _write_recalled_memories(hook: Hook, db: Connection) -> None:
    from engram_core.search import recall

    event = hook.event
    project = identity.find(db, event["place"])
    room = _RECALL_BUDGET - len(_RECALL_WRAPPER)
    lines = recall.lines_for(db, project, event["session"], hook.prompt, event["time"], room)
    context = _RECALL_WRAPPER.format(lines) if lines else ""
    hook.output.write(event, context)
