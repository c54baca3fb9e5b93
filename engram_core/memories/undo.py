"""Takes a change back, by a further entry in the change log."""

from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.model.memory import USER, Change
from engram_core.model.shares import is_taken_back
from engram_core.store import changelog
from engram_core.store.connection import Connection

_FINAL = {"forget": "forgetting erases the text", "merge": "a merge keeps no record of what was whose"}
_SEALED = {
    "import": "an imported export brings its own history",
    "share": "only `share` changes what is shared",
}


def undo(db: Connection, entity_id: str = "") -> tuple[Change, list[str]]:
    """Undoes one entity's last change, or else the last one made by hand. Returns it and the restored ids."""
    last = changelog.last_standing(db, entity_id)
    if last is None:
        raise EngramError(
            f"there is nothing to undo; `{users_folder().command()} show ID` has a memory's history"
        )
    is_merge = last.action == "change" and "project" in last.fields
    reason = _FINAL.get("merge" if is_merge else last.action)
    if not entity_id:
        reason = _SEALED.get(changelog.sealed_by(db, last), reason)
    if reason:
        raise EngramError(f"the last change cannot be undone, as {reason}; `undo ID` reaches other memories")
    batch = changelog.of_batch(db, last.batch)
    if entity_id and last.action in ("digest", "import"):  # which also made much that is unrelated
        batch = [c for c in batch if entity_id in (c.entity_id, c.fields.get("superseded_by"))]
    with changelog.action(db, "undo", USER, undoes=last.batch):
        restored = [
            each for each in dict.fromkeys(c.entity_id for c in batch) if _revert(db, each, last.batch)
        ]
    return last, restored


def _revert(db: Connection, entity_id: str, batch: str) -> bool:
    history = changelog.history(db, entity_id)
    first = next(place for place, change in enumerate(history) if change.batch == batch)
    before, now = changelog.replay(history[:first]), changelog.replay(history)
    made = changelog.replay([change for change in history if change.batch == batch])
    # What was changed again since then stays.
    fields = {name: before[name] for name, value in made.items() if name in before and now[name] == value}
    if now["state"] == "forgotten" or is_taken_back(history):
        fields = {}
    elif not before:
        fields = {"state": "retracted"}
    changelog.write(db, history[0].entity, entity_id, fields)  # even if empty, as it marks the batch undone
    return bool(fields)
