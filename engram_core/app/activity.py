"""What was done, by local day and project. It calls no model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from engram_core.app import scope
from engram_core.app.core import Core
from engram_core.app.sessions import MadeInfo, made_of, shortened
from engram_core.model.plain import Place
from engram_core.model.session import Session
from engram_core.model.span import Span, moments_of_work
from engram_core.project import is_in_repository
from engram_core.store import facts, handoffs, projects, sessions, step_log
from engram_core.store.connection import Connection

_FRIDAY = 4


@dataclass(frozen=True)
class DayOfSession:
    """What one session did on one day."""

    id: str
    title: str
    branch: str  # the last that it was on
    began: date  # earlier than the day, if it was carried on
    made: list[MadeInfo]
    files: list[str]  # those of the project that it edited, from its root
    status: str  # where a digest of that day says it stood
    prompts_only: bool  # its transcript was gone, so only what was asked is known


@dataclass(frozen=True)
class DayOfProject:
    day: date
    project: str  # its name
    sessions: list[DayOfSession]  # in the order in which they set to work


@dataclass(frozen=True)
class ActivityReport:
    days: list[DayOfProject]  # oldest first
    last_active: date | None  # the last day with work, be it outside the span
    short_ids: dict[str, str]
    is_excluded: bool  # the project that was asked about


@dataclass(frozen=True)
class _Work:
    start: float
    project: str
    session: DayOfSession

    @property
    def day(self) -> date:
        return date.fromtimestamp(self.start)


def activity(core: Core, place: Place | None, since: str = "", until: str = "") -> ActivityReport:
    """Without `since` and `until`, it covers today and the working day before."""
    span = Span.typed(since, until)
    db = core.db
    project = scope.project_at(core, place)
    if not since and not until:
        span = _since_last_working_day(db, project)

    by_day: dict[tuple[date, str], list[DayOfSession]] = defaultdict(list)
    for work in sorted(_work_in(db, project, span), key=lambda work: work.start):
        by_day[work.day, work.project].append(work.session)
    names = projects.distinct_names(db)
    days = [DayOfProject(day, names[project_id], worked) for (day, project_id), worked in by_day.items()]
    last_active = _last_day_with_work(db, project, Span())
    return ActivityReport(days, last_active, shortened(sessions.every_id(db)), project in projects.hidden(db))


def _since_last_working_day(db: Connection, project: str | None) -> Span:
    """An hour's work at the weekend must not push Friday out of Monday's report."""
    today = date.today()
    day = _last_day_with_work(db, project, Span(end=_midnight_of(today))) or today
    days_past_friday = max(day.weekday() - _FRIDAY, 0)
    return Span(start=_midnight_of(day - timedelta(days=days_past_friday)))


def _midnight_of(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _last_day_with_work(db: Connection, project: str | None, span: Span) -> date | None:
    last_day = None
    for session, last_at in _sessions_in(db, project, span):
        if last_day and date.fromtimestamp(last_at) <= last_day:
            break
        for work in _work_of(db, session, span):
            last_day = max(work.day, last_day or work.day)
    return last_day


def _work_in(db: Connection, project: str | None, span: Span) -> Iterator[_Work]:
    for session, _ in _sessions_in(db, project, span):
        yield from _work_of(db, session, span)


def _sessions_in(db: Connection, project: str | None, span: Span) -> Iterator[tuple[Session, float]]:
    """Yields each with the time of its last record, the latest first."""
    hidden = projects.hidden(db)
    for number, last_at in sessions.overlapping(db, project, span.start, span.end):
        session = sessions.get(db, number)
        if session.project and session.project not in hidden:
            yield session, last_at


def _work_of(db: Connection, session: Session, span: Span) -> Iterator[_Work]:
    known = facts.load(db, session.n)
    steps = step_log.read(db, session.n)
    edits = [step for step in steps if step.changed_file and is_in_repository(step.target)]
    digests = handoffs.of_session(db, session)
    starts: dict[date, float] = {}
    for moment in sorted(moments_of_work(known, steps)):
        if moment in span:
            starts.setdefault(date.fromtimestamp(moment), moment)

    for day, start in starts.items():
        next_midnight = _midnight_of(day + timedelta(days=1))
        that_day = Span(start=max(span.start, _midnight_of(day)), end=min(span.end, next_midnight))
        made = [made_of(thing) for thing in known.made if thing.time in that_day]
        edited = [step.target for step in edits if step.time in that_day]
        statuses = [digest.status for digest in digests if digest.as_of in that_day and digest.substantial]
        # Small talk gives a session no title. What a script ran counts only for what it changed.
        if made or edited or (session.attended and known.title):
            worked = DayOfSession(
                id=session.id,
                title=known.title,
                branch=session.branch or known.branch,
                began=date.fromtimestamp(known.first_at),
                made=made,
                files=list(dict.fromkeys(edited)),
                status=statuses[-1] if statuses else "",
                prompts_only=known.prompts_only,
            )
            yield _Work(start, session.project, worked)
