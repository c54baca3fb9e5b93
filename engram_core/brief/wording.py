"""Words each line of a brief. Hooks import this.

Age, expiry, branch and drift are judged here, when the brief is read, so the cache does not go stale.
A function returns "" where the brief has no such line.
"""

from __future__ import annotations

from engram_core import agents
from engram_core.brief.ranking import is_attended_work, is_live
from engram_core.store.resume import LIFETIME, standing_friction
from engram_core.text.strings import ago, clip, defang, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from engram_core.model.plain import BriefSource, ManualHandoff, Place, ResumePoint, UnseenNote

SEPARATOR = " · "

_MORE = " (more: engram list)"
_FAR_NEWER = 4 * 3600  # seconds by which work elsewhere must be newer than the brief's to be mentioned

# The most characters that each part may have.
_LONGEST_NAME = 40  # of a project, a device or the reader's branch
_LONGEST_BRANCH = 60
_LONGEST_AGENT = 30
_LONGEST_SENDER = 24
_LONGEST_COMMAND = 99
_LONGEST_PREFERENCE = 160
_LONGEST_PIN = 130
_LONGEST_BULLET = 330
_LONGEST_MANUAL_HANDOFF = 360
_LONGEST_HANDOFF_BRANCH = 30
_LONGEST_SNAPSHOT = 380
_LONGEST_MENTION_LABEL = 60
_LONGEST_MENTIONED_STATUS = 120
_LONGEST_NOTE = 260

_BULLET_SHRINK_STEP = 10


class Reader:
    """Whom a brief is for: an agent, at a place and a time.

    `spell_command` returns how the user runs `engram`. It searches the PATH, so it is called only on need.
    """

    def __init__(self, agent: str, place: Place, now: float, spell_command: Callable[[], str]) -> None:
        self.agent = agent
        self.place = place
        self.now = now
        self.spell_command = spell_command


def project_name(source: BriefSource, reader: Reader) -> str:
    return _short(source["name"] or reader.place["name"], _LONGEST_NAME)


def header(source: BriefSource, point: ResumePoint, reader: Reader) -> str:
    """Returns the first line, such as "shop · main · 2 h ago · git has moved since"."""
    place = reader.place
    parts = [
        project_name(source, reader),
        _short(point["branch"], _LONGEST_BRANCH),
        ago(reader.now - point["as_of"]),
    ]
    if point["device"]:
        parts.append(f"from {_short(point['device'], _LONGEST_NAME)}")
    if point["agent"] != reader.agent:
        parts.append(f"via {_agent_label(point['agent'])}")
    if place["branch"] and point["branch"] and place["branch"] != point["branch"]:
        parts.append(f"now on {_short(place['branch'], _LONGEST_NAME)}")
    if place["head"] and point["head"] and place["head"] != point["head"]:
        parts.append("git has moved since")
    if point["draft"]:
        parts.append("draft")
    return SEPARATOR.join(part for part in parts if part)


def manual_handoff_line(handoffs: list[ManualHandoff], reader: Reader) -> str:
    """Returns the line for the manual handoff of the reader's branch, or else for the newest."""
    branch = reader.place["branch"]
    live = [handoff for handoff in handoffs if reader.now - handoff["time"] < LIFETIME]
    if not live:
        return ""
    on_this_branch = [handoff for handoff in live if handoff["branch"] == branch]
    handoff = max(on_this_branch or live, key=lambda candidate: candidate["time"])

    origin = "the user" if handoff["author"] == "user" else _agent_label(handoff["author"])
    if handoff["branch"] and handoff["branch"] != branch:
        origin += f" on {_short(handoff['branch'], _LONGEST_HANDOFF_BRANCH)}"
    if handoff["device"]:
        origin += f", at {_short(handoff['device'], _LONGEST_NAME)}"
    age = ago(reader.now - handoff["time"])
    return clip(f"handoff from {origin} ({age}): {_harmless(handoff['text'])}", _LONGEST_MANUAL_HANDOFF)


def bullets(point: ResumePoint, room: int) -> list[str]:
    """Returns the three bullets, the longest cut until all fit into `room` with their line breaks."""
    lines = [
        _bullet("status", point["status"]),
        _bullet("last change", point["last_change"]),
        _bullet("next", point["next"]),
    ]
    limit = _LONGEST_BULLET
    while sum(min(len(line), limit) + 1 for line in lines) > room:
        limit -= _BULLET_SHRINK_STEP
    return [clip(line, limit) for line in lines]


def _bullet(label: str, text: str) -> str:
    return f"- {label}: {_harmless(text) or 'none recorded'}"


def aside(points: list[ResumePoint], point: ResumePoint, reader: Reader, is_own_session: bool) -> str:
    """Returns the line after the bullets of `point`. It is the first of these that there is:

    the reader's own snapshot from a compaction, far newer work elsewhere, or work on the reader's branch.
    """
    now = reader.now
    if is_own_session and point["snapshot"]:
        age = ago(now - point["snapshot_at"])
        return clip(f"at compaction ({age}): {_harmless(point['snapshot'])}", _LONGEST_SNAPSHOT)

    others = [other for other in points if is_attended_work(other) and is_live(other, now)]
    for other in others:
        is_elsewhere = other["worktree"] != point["worktree"] or other["branch"] != point["branch"]
        if is_elsewhere and other["as_of"] - point["as_of"] > _FAR_NEWER:
            return _mention(f"newer, on {_location(other, point)}", other, now)

    branch = reader.place["branch"]
    if branch and branch != point["branch"]:
        for other in others:
            if other["branch"] == branch:
                return _mention("on this branch", other, now)
    return ""


def _location(other: ResumePoint, point: ResumePoint) -> str:
    """Returns what tells `other` from `point`: its branch, its device, or the name of its worktree."""
    if other["branch"] and other["branch"] != point["branch"]:
        return other["branch"]
    if other["device"]:
        return other["device"]
    return other["worktree"].rpartition("/")[2]


def _mention(label: str, point: ResumePoint, now: float) -> str:
    status = _short(point["status"], _LONGEST_MENTIONED_STATUS)
    return f"{_short(label, _LONGEST_MENTION_LABEL)} ({ago(now - point['as_of'])}): {status}"


def preference_items(source: BriefSource) -> list[str]:
    return _list_items(source["preferences"], _LONGEST_PREFERENCE)


def pinned_items(source: BriefSource) -> list[str]:
    return _list_items(source["pinned"], _LONGEST_PIN)


def _list_items(texts: list[str], limit: int) -> list[str]:
    return [clip(_harmless(text).rstrip("."), limit) for text in texts]


def list_line(label: str, items: list[str], room: int) -> str:
    """Returns a line with as many of the items as fit into `room`, and at least the start of the first."""
    if not items:
        return ""
    whole = f"{label}: {SEPARATOR.join(items)}"
    if len(whole) <= room:
        return whole
    room_for_items = room - len(_MORE)
    line = clip(f"{label}: {items[0]}", room_for_items)
    for item in items[1:]:
        longer = line + SEPARATOR + item
        if len(longer) > room_for_items:
            break
        line = longer
    return line + _MORE


def friction_line(source: BriefSource, reader: Reader) -> str:
    standing = standing_friction(source["friction"], reader.now)
    if not standing:
        return ""
    signals = ", ".join(f"{friction.signal}({friction.sessions}x)" for friction in standing)
    command = reader.spell_command()
    if len(command) > _LONGEST_COMMAND:
        command = "engram"
    return f"friction: {signals} (run: {command} doctor)"


def note_line(note: UnseenNote, now: float) -> str:
    sender = _short(note["author"], _LONGEST_SENDER)
    if note["is_from_team"]:
        sender = f"teammate {sender}"
    return clip(f"note from {sender} ({ago(now - note['time'])}): {_harmless(note['text'])}", _LONGEST_NOTE)


def _agent_label(agent: str) -> str:
    return _short(agents.get(agent).label, _LONGEST_AGENT)


def _short(text: str, limit: int) -> str:
    return clip(_harmless(text), limit)


def _harmless(text: str) -> str:
    """Returns stored text in a form that cannot leave its line or close the brief's wrapper."""
    return defang(one_line(text))
