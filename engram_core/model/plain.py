"""Types of the plain dictionaries that a hook handles. Hooks import this only for type checking."""

from typing import Literal, NotRequired, TypedDict


class Place(TypedDict):
    """A folder, as it was when a hook or a command looked at it."""

    keys: list[str]  # what identifies its project, strongest first
    name: str
    root: str
    branch: str
    head: str


class Event(TypedDict):
    """What a hook records: ids, paths and times, never text."""

    kind: Literal["start", "prompt", "stop", "compact", "end", "off", "exclude", "failure"]
    agent: str
    session: str
    time: float
    detail: NotRequired[str]  # why the session started or ended
    cwd: NotRequired[str]
    launched_in: NotRequired[str]  # like cwd, it gives way to the place
    transcript: NotRequired[str]
    pid: NotRequired[int | None]
    client: NotRequired[str]  # the agent's executable
    attended: NotRequired[bool]
    mute: NotRequired[bool]  # the agent shows the user nothing that a hook says
    place: NotRequired[Place]
    route: NotRequired[str]
    switches: NotRequired[dict[str, str]]
    digest_every: NotRequired[int]
    follows: NotRequired[int | None]  # the session whose digest this one is waiting for
    shown_as_of: NotRequired[float]
    prompt: NotRequired[str]  # taken out before the event is recorded
    failure: NotRequired[tuple[str, str, str]]  # tool, command and output; such an event is never recorded


class ResumePoint(TypedDict):
    """Where one session stands: its last digest, brought up to date by a draft."""

    session: int
    session_id: str
    agent: str
    device: str  # the name of the other one that it ran on
    project: str
    worktree: str
    branch: str
    head: str
    as_of: float
    attended: bool
    substantial: bool
    draft: bool  # some of it is newer than any digest
    status: str
    last_change: str
    next: str
    snapshot: str
    snapshot_at: float


class ManualHandoff(TypedDict):
    """A handoff that the user or an agent wrote."""

    text: str
    author: str
    device: str
    branch: str
    time: float


class BriefSource(TypedDict):
    """All that a project's brief is made from; the cache holds exactly this."""

    points: list[ResumePoint]
    preferences: list[str]
    friction: dict[str, list[int]]  # for each signal, when each session showed it
    notes: list[ManualHandoff]
    pinned: list[str]  # beside the preferences
    name: str  # where the user gave the project one
    memories: int


class Filters(TypedDict, total=False):
    """What a search may find. A missing key or None leaves that open."""

    project: str | None  # and the global memories
    sources: str | None  # joined by spaces
    kinds: str | None
    tag: str | None
    file: str | None
    agent: str | None
    since: float | None
    until: float | None
    history: bool  # also what was replaced, retracted or dismissed


class Document(TypedDict):
    """Anything that can be found."""

    n: int
    id: str
    source: str  # memory, handoff, session, pattern or conversation
    kind: str  # a memory's kind, or else the source
    project: str
    agent: str
    session: str
    turn: str
    speaker: str  # of a turn
    time: float
    pinned: bool
    strength: int
    state: str
    text: str


class Hit(TypedDict):
    document: Document
    score: float
    factors: dict[str, float]  # what the score is made of
