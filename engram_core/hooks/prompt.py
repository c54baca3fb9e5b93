"""The user sends a prompt. Usually it is only counted, so all that a reply needs is imported on demand.

The reply is a brief that was not ready at the session's start, or that of a project which it has moved to.
With it go the memories that the prompt brings up: by their cues, or with `recall_on_prompt` by their words.
"""

from __future__ import annotations

from engram_core.hooks.hook import Hook
from engram_core.hooks.recording import record_event
from engram_core.store import identity, triggers, waiting
from engram_core.store.connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import ResumePoint


def handle(hook: Hook) -> None:
    record_event(hook, reply=_reply)


def _reply(hook: Hook) -> None:
    db = hook.db
    if db is None or hook.event.get("deaf"):  # what it would be told stays due
        return
    if waiting.may_be_owed_a_brief(db, hook.event):
        if waiting.take_lost_brief(db, hook.event):
            _write_brief_after_compaction(hook, db)
            return
        if waiting.take_sync_news(db, hook.event):
            _write_brief_after_sync(hook, db)
            return
        from engram_core.brief import followed

        if point := followed.take_newer_point(db, hook.event):
            _write_newer_brief(hook, db, point)
            return
    if hook.event.get("is_away") and _write_brief_on_arrival(hook, db):
        return
    reminders = _take_reminders(hook, db)
    if reminders:
        hook.output.write(hook.event, reminders)


def _write_brief_after_compaction(hook: Hook, db: Connection) -> None:
    from engram_core.brief import cache, deliver
    from engram_core.hooks.briefing import reader_of, write_brief

    event = hook.event
    event["detail"] = "compact"
    notes = deliver.take_notes(db, event)
    source = cache.load(hook.folder, db, identity.find(db, event["place"]), event["time"])
    brief = deliver.at_start(db, event, reader_of(hook), source, notes)
    write_brief(hook, brief, notes, reminders=_take_reminders(hook, db))


def _write_brief_on_arrival(hook: Hook, db: Connection) -> bool:
    """Returns whether there was one to write."""
    if not waiting.is_first_arrival(db, hook.event, identity.find(db, hook.event["place"])):
        return False
    from engram_core.brief import deliver
    from engram_core.hooks.briefing import reader_of, write_brief

    brief = deliver.on_arrival(db, hook.event, reader_of(hook))
    if brief:
        write_brief(hook, brief, reminders=_take_reminders(hook, db))
    return bool(brief)


def _write_brief_after_sync(hook: Hook, db: Connection) -> None:
    from engram_core.brief import deliver
    from engram_core.hooks.briefing import reader_of, write_brief

    notes = deliver.take_notes(db, hook.event)
    brief = deliver.after_sync(db, hook.event, reader_of(hook), notes)
    write_brief(hook, brief, notes, reminders=_take_reminders(hook, db))


def _write_newer_brief(hook: Hook, db: Connection, point: ResumePoint) -> None:
    from engram_core.brief import deliver
    from engram_core.hooks.briefing import reader_of, write_brief

    brief = deliver.with_prompt(db, hook.event, reader_of(hook), point)
    write_brief(hook, brief, reminders=_take_reminders(hook, db))


def _take_reminders(hook: Hook, db: Connection) -> str:
    if not hook.prompt:
        return ""
    event = hook.event
    settings = hook.settings
    project = identity.find(db, event["place"])
    due = {}
    if triggers.any_for_prompts(db, project, settings.model_cues):
        from engram_core.brief import cued

        due = cued.memories_due(db, project, event, hook.prompt, settings.model_cues)
    if settings.recall_on_prompt:
        from engram_core.search import recall
        from engram_core.store.deliveries import RECALL

        for memory_id in recall.memory_ids(
            db, project, event["place"]["name"], event["session"], hook.prompt
        ):
            due.setdefault(memory_id, RECALL)
    if not due:
        return ""
    from engram_core.brief import reminders

    return reminders.take(db, event, due)
