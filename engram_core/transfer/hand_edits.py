"""Finds what someone has changed by hand in an export's `fields`.

A line's history was stored once already. Fields that it does not account for are new words, so they must pass
the limits and redaction like any others.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from engram_core import limits
from engram_core.memories.wording import Wording, clean, clean_text
from engram_core.model import export_lines as lines
from engram_core.model.memory import FILING_FIELDS
from engram_core.redaction.redactor import Redactor
from engram_core.store import changelog
from engram_core.store.forgetting import HANDOFF_TEXTS
from engram_core.text.strings import one_line

_MISSING_FROM_OLDER_LOGS: Mapping[str, object] = {"kept_beside": [], "team": "", "shares": ""}


def edited_fields(line: lines.Logged, redact: Redactor) -> dict[str, Any]:
    """Returns the fields that were edited, ready to be stored. Raises Invalid for one that is refused."""
    logged = {**_MISSING_FROM_OLDER_LOGS, **FILING_FIELDS, **changelog.replay(line.changes())}
    edited = _differing(line.fields, logged)
    edited.pop("cues_by_hand", None)  # only the history says who set them
    if not edited:
        return {}
    is_forgotten = line.fields.get("state") == "forgotten"
    if isinstance(line, lines.Handoff):
        edited |= _clean_handoff_words(edited, redact)
    elif isinstance(line, (lines.Thread, lines.Request)):
        edited |= _clean_work_words(edited, is_forgotten, redact)
    else:
        edited |= _clean_memory_words(edited, is_forgotten, redact)
    return _differing(edited, logged)  # cleaning may have left nothing of an edit


def _differing(fields: Mapping[str, Any], logged: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in logged or logged[name] != value}


def _clean_memory_words(edited: Mapping[str, Any], is_forgotten: bool, redact: Redactor) -> dict[str, Any]:
    text = edited.get("text")
    if is_forgotten and not text:
        text = None  # only a forgotten memory may be empty
    wording = Wording(
        text=text,
        topic=edited.get("topic"),
        tags=edited.get("tags"),
        files=edited.get("files"),
        cues=edited.get("cues"),
    )
    words = {name: value for name, value in asdict(clean(wording, redact)).items() if value is not None}
    if edited.get("quote"):
        words["quote"] = clean_text(edited["quote"], redact, "the quote")
    return words


def _clean_work_words(edited: Mapping[str, Any], is_forgotten: bool, redact: Redactor) -> dict[str, Any]:
    """For a thread or a request, whose texts are each one line."""
    words: dict[str, Any] = {}
    for name in ("text", "quote"):
        if name in edited and (edited[name] or not is_forgotten):
            words[name] = one_line(clean_text(edited[name], redact, f"its {name}", limits.THREAD))
    if "topic" in edited:
        words["topic"] = clean(Wording(topic=edited["topic"]), redact).topic
    return words


def _clean_handoff_words(edited: Mapping[str, Any], redact: Redactor) -> dict[str, Any]:
    words = {}
    for name in HANDOFF_TEXTS:
        if edited.get(name):
            words[name] = clean_text(edited[name], redact, f"the handoff's {name}", limits.HANDOFF)
    return words
