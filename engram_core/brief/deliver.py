"""What one session is told: the brief at its start, and a digest that lands just after."""

from __future__ import annotations

from engram_core.agents import CLAUDE_CODE
from engram_core.brief import assemble, cache
from engram_core.data_folder import DataFolder, users_folder
from engram_core.store import identity, notes, resume

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Event, Place, ResumePoint
    from engram_core.store.connection import Connection

_WRITTEN_LATE = 2  # seconds by which a transcript's last record can trail the next session's start


def for_place(
    folder: DataFolder,
    db: Connection | None,
    place: Place,
    now: float,
    reader: str = CLAUDE_CODE,
    only: str = "",
) -> tuple[str, ResumePoint | None]:
    """What a new session of the reader gets here; with `only`, from that agent's work alone."""
    source = cache.load(folder, db, identity.find(db, place), now)
    if only:
        source = source.copy()
        source["points"] = [point for point in source["points"] if point["agent"] == only]
        source["notes"] = resume.last_note_of(db, identity.find(db, place), only) if db else []
    point = assemble.choose(source["points"], place, now)
    return assemble.body(source, point, place, now, reader=reader), point


def messages(db: Connection, event: Event) -> str:
    """What `engram note` has left for this device. A script's session does not use one up."""
    unseen = (
        notes.take_unseen(db, identity.find(db, event["place"]), event["time"]) if event["attended"] else []
    )
    return "\n".join(assemble.message_line(*each, event["time"]) for each in unseen)


def after_sync(db: Connection, event: Event, kept_free: int) -> str:
    """The brief again, if another device's work now leads it."""
    place, now = event["place"], event["time"]
    source = cache.load(users_folder(), db, identity.find(db, place), now)
    point = assemble.choose(
        [each for each in source["points"] if each["session_id"] != event["session"]], place, now
    )
    if not (point and point["device"]) and not any(note["device"] for note in source["notes"]):
        return ""
    return assemble.body(source, point, place, now, False, event["agent"], kept_free)


def at_start(db: Connection | None, event: Event, kept_free: int = 0) -> str:
    """Also notes in the event whose digest, if any, this session should get when it lands."""
    place, now = event["place"], event["time"]
    if db is None:
        return for_place(users_folder(), None, place, now, event["agent"])[0]
    project = identity.find(db, place)
    source = cache.load(users_folder(), db, project, now)
    thread = resume.own_thread(db, event, project)
    own = event["detail"] in ("compact", "resume")
    points = [point for n in thread if (point := resume.point_of(db, n)) and assemble.is_live(point, now)]
    point = next((point for point in points if own or point["substantial"]), None)
    if point is None:
        point, own = assemble.choose(source["points"], place, now), False

    # One that was interrupted before the point's session last spoke is not where we left off.
    since = max(now - 86400, point["as_of"] if point and point["substantial"] and not thread else 0)
    unread = [n for n in resume.unread(db, project, place["root"], since) if not thread or n in thread]
    if unread and (point is None or unread[0] != point["session"]):
        event["follows"], event["shown_as_of"] = unread[0], _version(point) if point and not thread else 0
    elif point and (unread or point["draft"]):
        event["follows"], event["shown_as_of"] = point["session"], _version(point)
    return assemble.body(source, point, place, now, own, event["agent"], kept_free)


def with_prompt(db: Connection, event: Event) -> str:
    """The followed session's digest, once; before that, a draft newer than the one shown."""
    waiting = resume.followed(db, event)
    if waiting is None:
        return ""
    session, followed, started_at, shown_as_of = waiting
    point = resume.point_of(db, followed)
    if point is None:
        return ""
    if point["as_of"] > started_at + _WRITTEN_LATE:  # it has gone on, so this is not where we left off
        resume.advance(db, session, shown_as_of, None)
        return ""
    if _version(point) <= shown_as_of or not point["substantial"]:
        return ""
    if not resume.advance(db, session, shown_as_of, _version(point) if point["draft"] else None):
        return ""
    source = cache.load(users_folder(), db, point["project"], event["time"])
    return assemble.body(source, point, event["place"], event["time"], session == followed, event["agent"])


def _version(point: ResumePoint) -> float:
    """A digest is news to someone who saw the draft of the same turns."""
    return point["as_of"] + (0 if point["draft"] else 0.001)
