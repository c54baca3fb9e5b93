"""Sharing. A team gets a copy of a memory, so nothing that a teammate does can touch the user's own."""

from typing import Any

from engram_core.errors import WrongState
from engram_core.memories import erase, gate
from engram_core.model.memory import USER, Change, Memory
from engram_core.model.shares import SHARE, UNSHARE, is_taken_back, is_withdrawn, withdrawn_wordings
from engram_core.store import changelog, memories, outbox
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync import links, team_copy
from engram_core.sync.links import Link

KINDS = ("decision", "fact", "bugfix", "discovery", "reference")  # those that can be shared

_COPIED_FIELDS = ("kind", "topic", "text", "tags", "files", "time", "state")


def share(db: Connection, link: Link, source: Memory) -> Memory:
    """Makes the team's copy of a memory, or sets it to the memory, whatever teammates have made of it."""
    copy_id = team_copy.id_for(link.id, source.id)
    history = changelog.history(db, copy_id)
    if history:
        _update_copy(db, link, source, history, compared_with=history)
    else:
        _add_copy(db, link, source)
    return memories.require(db, copy_id)


def _add_copy(db: Connection, link: Link, source: Memory) -> None:
    copy = Memory(
        id=team_copy.id_for(link.id, source.id),
        project=links.project_of(db, link),
        origin=USER,
        team=link.id,
        shares=source.id,
        **(team_copy.EMPTY_FIELDS | _fields_to_share(db, link, source)),
    )
    with changelog.action(db, SHARE, USER, apart=True):
        gate.add_copy(db, copy)
        _set_row(db, link, copy.id)
    for replaced_id in memories.replaced_in_team(db, link.id, source.id):
        # Logged again: so far the replacement held here alone, as the team did not know the successor.
        with changelog.action(db, "change", USER, apart=True):
            gate.restate(db, "memories", replaced_id, {"state": "superseded", "superseded_by": source.id})


def _update_copy(
    db: Connection, link: Link, source: Memory, history: list[Change], compared_with: list[Change]
) -> None:
    """Writes to the copy those fields of the source that differ from what `compared_with` adds up to."""
    copy_id = team_copy.id_for(link.id, source.id)
    fields = _fields_to_share(db, link, source)
    is_shared_anew = is_taken_back(history) and fields["state"] != "retracted"
    if not is_shared_anew:  # or else all fields go, as the team may never have had its words
        before = changelog.replay(compared_with)
        fields = {name: value for name, value in fields.items() if before.get(name) != value}
    with changelog.action(db, SHARE, USER, apart=True):
        if fields:
            gate.restate(db, "memories", copy_id, fields)
        _set_row(db, link, copy_id)


def _fields_to_share(db: Connection, link: Link, source: Memory) -> dict[str, Any]:
    if source.kind not in KINDS or source.state != "active":
        return {"state": "retracted"}
    fields = {name: getattr(source, name) for name in _COPIED_FIELDS}
    return team_copy.anonymous(db, link, fields)


def _set_row(db: Connection, link: Link, copy_id: str) -> None:
    row = team_copy.row_of(db, link, changelog.history(db, copy_id))
    gate.set_row(db, "memories", copy_id, row, came_from=link.id)


def unshare(db: Connection, link: Link, source: Memory) -> None:
    copies = _copies(db, link, source)
    if not copies:
        raise WrongState(f"{source.id} is not shared", "`engram team` shows what is")
    _withdraw(db, copies)


def _copies(db: Connection, link: Link, source: Memory) -> list[Memory]:
    """Returns the team's copies of a memory: several where a conflict ended with both wordings kept."""
    return [copy for copy in memories.copies_of(db, source.id) if copy.team == link.id]


def _withdraw(db: Connection, copies: list[Memory]) -> None:
    with changelog.action(db, UNSHARE, USER):
        for copy in copies:
            gate.restate(db, "memories", copy.id, {"state": "retracted"})


def overruled_by(db: Connection, own: Memory, other: Memory) -> str:
    """Returns who has put `other` in the place of the team's copy of the user's memory, if anyone has."""
    if not other.team:
        return ""
    copy = memories.get(db, team_copy.id_for(other.team, own.id))
    if copy is None or copy.state != "superseded" or copy.superseded_by != other.id:
        return ""
    replacements = [change for change in changelog.history(db, copy.id) if "superseded_by" in change.fields]
    return replacements[-1].author


def own_source(db: Connection, copy: Memory) -> Memory | None:
    """Returns the user's memory that this is the team's copy of, if it is one."""
    if copy.team and copy.id == team_copy.id_for(copy.team, copy.shares):
        return memories.get(db, copy.shares)
    return None


def update_copies(db: Connection, link: Link) -> None:
    """Passes the changes of the user's memories on to the copies that the team has of them."""
    with transaction(db):
        for source_id in outbox.take_sources_with_copies(db, link.id):
            _follow_source(db, link, source_id)


def update_copies_and_apply_rule(db: Connection, link: Link) -> None:
    """Also shares the memories that the link's rule names.

    Call it only after a pull, which may bring a copy that another of the user's devices has made.
    """
    with transaction(db):
        for source_id in outbox.take_sources(db, link.id):
            _follow_source(db, link, source_id)


def _follow_source(db: Connection, link: Link, source_id: str) -> None:
    source = memories.get(db, source_id)
    if source is None:
        return
    copy = memories.get(db, team_copy.id_for(link.id, source.id))
    if copy is None:
        if _is_shared_by_rule(db, link, source):
            share(db, link, source)
    elif source.state == "forgotten":
        _forget_copies(db, link, source)
    else:
        _pass_on_changes(db, link, source, copy)
        _withdraw_again(db, link, source, copy)


def _is_shared_by_rule(db: Connection, link: Link, source: Memory) -> bool:
    if source.state != "active" or source.kind not in link.rule:
        return False
    history = changelog.history(db, source.id)
    was_a_preference = any(change.fields.get("kind") == "preference" for change in history)
    return not was_a_preference


def _forget_copies(db: Connection, link: Link, source: Memory) -> None:
    with changelog.action(db, "forget", USER):
        for copy in _copies(db, link, source):
            if copy.state != "forgotten":
                erase.erase_memory(db, copy)


def _pass_on_changes(db: Connection, link: Link, source: Memory, copy: Memory) -> None:
    """Sends only what has changed since the source was last shared, so that teammates' edits stay."""
    history = changelog.history(db, copy.id)
    if copy.state == "forgotten" or is_withdrawn(history) or source.superseded_by == copy.id:
        return
    shared_so_far = [change for change in history if change.action == SHARE]
    _update_copy(db, link, source, history, compared_with=shared_so_far)


def _withdraw_again(db: Connection, link: Link, source: Memory, copy: Memory) -> None:
    """Withdraws what a teammate, who had not heard of a withdrawal, has kept of its words in a conflict."""
    history = changelog.history(db, copy.id)
    is_all_taken_back = is_taken_back(history)
    withdrawn_texts = withdrawn_wordings(history)
    to_withdraw = []
    for each in _copies(db, link, source):
        if each.state == "forgotten" or is_taken_back(changelog.history(db, each.id)):
            continue
        if is_all_taken_back or each.text in withdrawn_texts:
            to_withdraw.append(each)
    _withdraw(db, to_withdraw)
    if any(each.id == copy.id for each in to_withdraw):
        share(db, link, source)  # the source itself is still shared, in its present words
