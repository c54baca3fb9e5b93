"""What a replay found, as it is saved for the packets and the score, and as text to read."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

WAYS_OF_WORKING = ("preference", "request")


class Moment(Struct, omit_defaults=True):
    number: int
    kind: str  # prompt, call, reply or compaction
    text: str
    error: str = ""
    by_subagent: bool = False


class Item(Struct):
    """A memory, a thread or a request."""

    id: str  # in this run
    kind: str
    text: str
    cues: list[str]


class Told(Struct):
    """What one event's hooks printed."""

    moment: int
    event: str
    time: str
    to_subagent: bool
    text: str  # for the model
    characters: int
    items: list[str]  # the names of those that the text holds
    banner: str  # for the user

    @property
    def is_brief(self) -> bool:
        return self.event == "SessionStart" and bool(self.text)

    @property
    def is_just_in_time(self) -> bool:
        return self.event not in ("SessionStart", "SubagentStart") and bool(self.text)


class Replayed(Struct):
    number: int
    id: str
    start: str
    postponed_seconds: int
    branch: str
    stored: list[str]  # the names of the items that were active at its start
    digests: list[str]  # the names of the replies that it took
    told: list[Told]
    moments: list[Moment]

    @property
    def characters(self) -> int:
        return sum(told.characters for told in self.told)


class Run(Struct):
    items: dict[str, Item]  # by stable name: all that were ever active
    sessions: list[Replayed]

    def memories_before(self, session: Replayed) -> list[str]:
        return [name for name in session.stored if self.items[name].kind not in ("thread", "request")]


def stable_name(prefix: str, *parts: object) -> str:
    return f"{prefix}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:7]}"


def save(run: Run, folder: Path) -> None:
    (folder / "run.json").write_bytes(msgspec.json.format(msgspec.json.encode(run), indent=1))
    (folder / "told.txt").write_text(_as_text(run), "utf-8")


def load(folder: Path) -> Run:
    return msgspec.json.decode((folder / "run.json").read_bytes(), type=Run)


def _as_text(run: Run) -> str:
    lines = []
    for session in run.sessions:
        heading = f"session {session.number} · {session.id[:8]} · {session.start} · {session.branch}"
        lines.append(f"=== {heading} · {len(session.stored)} stored · {session.characters} characters added")
        for told in session.told:
            lines += _told_lines(session, told)
        lines.append("")
    lines.append("=== all that was stored")
    for name, item in run.items.items():
        lines.append(f"{name} {item.id} {item.kind}: {item.text} {item.cues or ''}".rstrip())
    return "\n".join(lines) + "\n"


def _told_lines(session: Replayed, told: Told) -> list[str]:
    reader = " · to a subagent" if told.to_subagent else ""
    lines = [f"--- moment {told.moment} · {told.event}{reader} · {told.time} · {told.characters} characters"]
    if told.moment:
        moment = session.moments[told.moment - 1]
        lines.append(f"at: {moment.kind} {' '.join(moment.text.split())[:200]}")
    if told.items:
        lines.append(f"holds: {' '.join(told.items)}")
    lines += [f"    {line}" for line in told.text.splitlines()]
    only_for_user = [
        line for line in told.banner.splitlines() if line.removeprefix("Engram: ") not in told.text
    ]
    return lines + [f"banner: {line}" for line in only_for_user]
