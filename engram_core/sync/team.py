"""Sharing. A team gets a copy of a memory, so nothing that a teammate does can touch the user's own."""

from dataclasses import asdict
from typing import Any

from engram_core.errors import EngramError
from engram_core.memories import erase
from engram_core.model.memory import USER, Change, Memory
from engram_core.model.shares import SHARE, UNSHARE, is_taken_back, is_withdrawn, withdrawn_wordings
from engram_core.project import is_in_repository
from engram_core.store import changelog, memories, outbox, projects
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync import links
from engram_core.sync.anonymise import anonymise
from engram_core.sync.links import Link
from engram_core.text.strings import clip, fingerprint, one_line

KINDS = ("decision", "fact", "bugfix", "discovery", "reference")
TEAMMATE = "teammate "

_TRAVELLING = (
    "kind",
    "topic",
    "text",
    "tags",
    "files",
    "time",
    "state",
    "superseded_by",
    "kept_beside",
    "shares",
)


def copy_id(team: str, source: str) -> str:
    return fingerprint(team + source)[:12]


def share(db: Connection, link: Link, source: Memory, again: bool = True) -> Memory:
    """Makes the copy, or brings it up to date. `again` also overrides what teammates have made of it."""
    wanted, name = _as_shared(db, link, source), copy_id(link.id, source.id)
    history = changelog.history(db, name)
    before = changelog.replay(history if again else [change for change in history if change.action == SHARE])
    with changelog.action(db, SHARE, USER, apart=True):
        if not history:
            project, fields = links.project_of(db, link), {"topic": "", "quote": "", "session": "", **wanted}
            memories.add(
                db, Memory(name, project=project, origin=USER, team=link.id, shares=source.id, **fields)
            )
        elif is_taken_back(history) and wanted["state"] != "retracted":
            memories.update(db, name, **wanted)  # the team may never have had its words
        elif changed := {key: value for key, value in wanted.items() if before.get(key) != value}:
            memories.update(db, name, **changed)
        changelog.set_current(db, "memories", name, standing(db, link, changelog.history(db, name)), link.id)
    for replaced in () if history else memories.replaced_in_team(db, link.id, source.id):
        # So far that held here alone, as the team did not know its successor.
        with changelog.action(db, "change", USER, apart=True):
            memories.update(db, replaced, state="superseded", superseded_by=source.id)
    copy = memories.get(db, name)
    assert copy
    return copy


def unshare(db: Connection, link: Link, source: Memory) -> None:
    if not (copies := _copies(db, link, source)):
        raise EngramError(f"{source.id} is not shared; `engram team` shows what is")
    _withdraw(db, copies)


def _copies(db: Connection, link: Link, source: Memory) -> list[Memory]:
    """There are several where a conflict ended with both wordings kept."""
    return [copy for copy in memories.copies_of(db, source.id) if copy.team == link.id]


def _withdraw(db: Connection, copies: list[Memory]) -> None:
    with changelog.action(db, UNSHARE, USER):
        for copy in copies:
            memories.update(db, copy.id, state="retracted")


def overruled_by(db: Connection, own: Memory, other: Memory) -> str:
    """The teammate who has put `other` in the place of the team's copy of the user's memory."""
    copy = memories.get(db, copy_id(other.team, own.id)) if other.team else None
    if not copy or (copy.state, copy.superseded_by) != ("superseded", other.id):
        return ""
    return next(c.author for c in reversed(changelog.history(db, copy.id)) if "superseded_by" in c.fields)


def own_source(db: Connection, copy: Memory) -> Memory | None:
    """The user's memory that this is the team's copy of."""
    is_copy = copy.team and copy.id == copy_id(copy.team, copy.shares)
    return memories.get(db, copy.shares) if is_copy else None


def follow_sources(db: Connection, link: Link, by_rule: bool) -> None:
    """The rule is for after a pull, which may bring a copy that another of the user's devices made."""
    with transaction(db):
        waiting = outbox.take_sources(db, link.id, only_copied=not by_rule)
        for source in filter(None, (memories.get(db, each) for each in waiting)):
            if copy := memories.get(db, copy_id(link.id, source.id)):
                _follow(db, link, source, copy)
            elif source.state == "active" and source.kind in link.rule and not _was_a_preference(db, source):
                share(db, link, source)


def _follow(db: Connection, link: Link, source: Memory, copy: Memory) -> None:
    if source.state == "forgotten":
        with changelog.action(db, "forget", USER):
            for each in _copies(db, link, source):
                if each.state != "forgotten":
                    erase.erase_memory(db, each)
        return
    is_over = copy.state == "forgotten" or is_withdrawn(changelog.history(db, copy.id))
    if not is_over and source.superseded_by != copy.id:
        share(db, link, source, again=False)
    history = changelog.history(db, copy.id)
    # A teammate who had not heard of a withdrawal may have chosen its words in a conflict.
    is_gone, wordings = is_taken_back(history), withdrawn_wordings(history)
    out = [each for each in _copies(db, link, source) if not is_taken_back(changelog.history(db, each.id))]
    _withdraw(db, due := [c for c in out if c.state != "forgotten" and (is_gone or c.text in wordings)])
    if any(each.id == copy.id for each in due):
        share(db, link, source)


def _was_a_preference(db: Connection, memory: Memory) -> bool:
    return any(change.fields.get("kind") == "preference" for change in changelog.history(db, memory.id))


def _as_shared(db: Connection, link: Link, source: Memory) -> dict[str, Any]:
    if source.kind not in KINDS or source.state != "active":
        return {"state": "retracted"}
    own = {
        name: value
        for name, value in asdict(source).items()
        if name in ("kind", "topic", "text", "tags", "files", "time", "state")
    }
    return _anonymous(db, link, own)


def _anonymous(db: Connection, link: Link, fields: dict[str, Any]) -> dict[str, Any]:
    root = projects.root_of(db, links.project_of(db, link))
    fields = fields | {name: anonymise(fields[name], root) for name in ("text", "topic") if name in fields}
    if "tags" in fields:
        fields["tags"] = [anonymise(tag, root) for tag in fields["tags"]]
    if "files" in fields:
        fields["files"] = list(filter(is_in_repository, fields["files"]))
    return fields


def outgoing(db: Connection, link: Link, change: Change) -> dict[str, Any]:
    """The fields of a copy's change that the team may see."""

    def as_the_team_knows(memory_id: str) -> str:
        known = (memories.get(db, each) for each in (copy_id(link.id, memory_id), memory_id))
        return next((each.id for each in known if each and each.team == link.id), "")

    fields = _anonymous(
        db, link, {name: value for name, value in change.fields.items() if name in _TRAVELLING}
    )
    if "kept_beside" in fields:
        fields["kept_beside"] = list(filter(None, map(as_the_team_knows, fields["kept_beside"])))
    if fields.get("superseded_by"):
        fields["superseded_by"] = as_the_team_knows(fields["superseded_by"])
        if not fields["superseded_by"]:  # by something private, which holds here alone
            del fields["superseded_by"]
            fields.pop("state", None)
    return fields


def incoming(fields: dict[str, Any], author: str) -> dict[str, Any]:
    """Whatever a teammate sends, it is no preference, is not pinned, and says whose words it is."""
    kept = {name: value for name, value in fields.items() if name in _TRAVELLING}
    if kept.get("kind", "fact") not in KINDS:
        kept["kind"] = "fact"
    return kept | ({"origin": author} if "text" in kept else {})


def author_of(name: str) -> str:
    return TEAMMATE + clip(one_line(name), 40)


def standing(db: Connection, link: Link, history: list[Change]) -> dict[str, Any]:
    """A copy's row. While it only repeats a memory of the user's, it is kept out of sight."""
    fields = {"topic": "", "quote": "", "session": "", **changelog.replay(history)}
    fields |= {
        "project": links.project_of(db, link),
        "team": link.id,
        "device": history[0].device,
        "pinned": False,
    }
    if is_taken_back(history) and fields["state"] != "forgotten":
        fields["state"] = "retracted"
    worded_by = next((change.action for change in reversed(history) if "text" in change.fields), "")
    source = memories.get(db, str(fields.get("shares")))
    is_echo = source and not source.team and worded_by == SHARE and fields.get("state") == "active"
    return fields | ({"state": "shared"} if is_echo else {})
