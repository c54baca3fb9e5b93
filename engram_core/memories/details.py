"""SHIM: use app/ instead."""

from collections.abc import Iterator
from typing import Any

from engram_core.model.keys import from_hex
from engram_core.model.memory import Change, Handoff, Memory
from engram_core.model.plain import Document
from engram_core.store import (
    changelog,
    conversation,
    handoffs,
    memories,
    patterns,
    projects,
    sessions,
    step_log,
)
from engram_core.store.connection import Connection
from engram_core.text import moments
from engram_core.text.strings import clip, one_line, some_of

_TOLD_CHANGES = ("text", "kind", "topic", "tags", "files", "state", "superseded_by", "pinned", "strength")


def of_memory(memory: Memory, project_names: dict[str, str]) -> dict[str, Any]:
    plain = ("id", "kind", "scope", "topic", "text", "quote", "origin", "session", "tags", "files", "state")
    return {
        **{name: getattr(memory, name) for name in (*plain, "pinned", "strength")},
        "project": project_names.get(memory.project),
        "time": moments.iso_time(memory.time),
        "superseded_by": memory.superseded_by or None,
    }


def of_handoff(handoff: Handoff, project_names: dict[str, str]) -> dict[str, Any]:
    plain = ("id", "text", "status", "last_change", "next", "branch", "session", "state")
    return {
        **{name: getattr(handoff, name) for name in plain},
        "kind": "handoff",
        "origin": handoff.agent,
        "project": project_names.get(handoff.project),
        "time": moments.iso_time(handoff.as_of),
    }


def of_written(db: Connection, entity_id: str) -> dict[str, Any]:
    """A memory or a handoff as it now stands; empty for any other id."""
    if memory := memories.get(db, entity_id):
        return of_memory(memory, projects.names(db))
    handoff = handoffs.get(db, entity_id)
    return of_handoff(handoff, projects.names(db)) if handoff else {}


def of_document(db: Connection, document: Document) -> dict[str, Any]:
    if written := of_written(db, document["id"]):
        history = changelog.history(db, document["id"])
        return {**written, "device": history[0].device, "history": list(map(_entry, history))}
    shown: dict[str, Any] = {
        "id": document["id"],
        "kind": document["kind"],
        "text": document["text"],
        "origin": document["agent"],
        "session": document["session"],
        "state": document["state"],
        "project": projects.names(db).get(document["project"]),
        "time": moments.iso_time(document["time"]),
    }
    if document["source"] == "conversation":
        turns = conversation.around(db, from_hex(document["id"][1:]), 2)
        around = [{"id": turn.id, "voice": turn.voice, "text": turn.text} for turn in turns]
        return {**shown, "turn": document["turn"], "around": around}
    if session := sessions.find(db, document["agent"], document["session"]):
        handoff, kept = handoffs.latest_of(db, session), memories.from_session(db, session.id)
        return shown | {
            "branch": session.branch,
            "handoff": handoff.text if handoff else "",
            "files": step_log.edited_files(db, session.n),
            "memories": [{"id": memory.id, "kind": memory.kind, "text": memory.text} for memory in kept],
        }
    for pattern in patterns.of_project(db, document["project"]):
        if pattern.id == document["id"]:
            shown["files"] = pattern.files
            shown["passed_after"] = [f"{f.told(str)} ({f.times} of {pattern.out_of})" for f in pattern.fixes]
            shown["sessions"] = [label.id for label in sessions.labels(db, pattern.sessions).values()]
    return shown


def _entry(change: Change) -> dict[str, Any]:
    return {
        "time": moments.iso_time(change.time),
        "action": change.action,
        "author": change.author,
        "fields": {name: change.fields[name] for name in _TOLD_CHANGES if name in change.fields},
    }


def lines(shown: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """All but the text itself. The caller leaves out those with nothing to say."""
    marks = [shown["state"] != "active" and shown["state"], shown.get("pinned") and "pinned"]
    marks.append(shown.get("strength", 1) > 1 and f"said {shown.get('strength')} times")
    yield "id", shown["id"]
    yield "kind", " · ".join(filter(None, [shown["kind"], shown["project"] or "global", *marks]))
    session = shown["session"] and f"session {shown['session'][:8]}"
    yield "origin", " · ".join(filter(None, [shown["origin"], _local(shown["time"]), session]))
    yield "evidence", f"“{shown['quote']}”" if shown.get("quote") else ""
    for name in ("topic", "branch", "status", "last_change", "next", "handoff", "superseded_by"):
        yield name.replace("_", " "), shown.get(name) or ""
    for name in ("tags", "files"):
        yield name, some_of(shown.get(name, []), 20)
    yield "sessions", ", ".join(session[:8] for session in shown.get("sessions", []))
    yield from (("passed after", fix) for fix in shown.get("passed_after", []))
    yield from (
        (each["kind"], f"{clip(each['text'], 200)} ({each['id']})") for each in shown.get("memories", [])
    )
    for turn in shown.get("around", []):
        yield turn["voice"], "(this one)" if turn["id"] == shown["id"] else clip(turn["text"], 300)
    history = shown.get("history", [])
    for place, entry in list(enumerate(history))[-20:]:
        fields = entry["fields"] if place else {"text": entry["fields"].get("text", "")}
        what = ", ".join(
            f"{name}: {clip(one_line(str(value)), 120)}" for name, value in fields.items() if value != ""
        )
        yield (
            "history",
            f"{_local(entry['time'])} {entry['action']} by {entry['author']}" + (what and f" · {what}"),
        )


def _local(iso_time: str | None) -> str:
    return moments.minute(moments.span_of(iso_time)[0]) if iso_time else ""
