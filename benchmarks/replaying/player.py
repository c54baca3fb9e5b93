"""Plays sessions to a copy of Engram, and notes what its hooks tell them."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from replaying.history import Record, Session, iso_time, slug_of
from replaying.names import Names, Paths
from replaying.plugin import Plugin
from replaying.replies import Replies
from replaying.repository import Repository
from replaying.run import Replayed, Run, Told, save
from replaying.script import EVENTS, Event, Script, script_of
from tests.support.isolation import endpoints, scratch_env
from tests.support.model import StubModel

_NEVER = "1000000"
# The worker runs after these. Each gives its name to the reply that is then asked for.
_WORKER_EVENTS = {"SessionStart": "start", "PreCompact": "compact", "SessionEnd": "end"}
_FORM_EVENTS = {"Elicitation", "ElicitationResult"}  # no transcript shows a form
_TURN_EVENTS = {"UserPromptSubmit": "prompt", "Stop": "stop"}


@dataclass(frozen=True)
class _Listing:
    command: str
    kind: str  # of the entries that name none
    changed_by: frozenset[str]  # fields of a reply


_LISTINGS = (
    _Listing("list", "", frozenset({"memories", "retracts"})),
    _Listing("threads", "thread", frozenset({"open", "closed"})),
    _Listing("requests", "request", frozenset({"requests"})),
)


@dataclass(frozen=True)
class Options:
    engram: Path
    replies: Path
    out: Path
    waits: bool
    every_turn: bool
    settings: dict[str, str]


def replay(sessions: list[Session], scratch: Path, options: Options) -> Run:
    """Saves the run even if it is cut short, with the sessions that were finished."""
    checkouts = [checkout for session in sessions for checkout in session.checkouts]
    paths = Paths(scratch, checkouts)
    names = Names(paths)
    scripts = [script_of(session) for session in sessions]
    touched = (paths.moved(path) for script in scripts for path in script.touched)
    sent = options.out / "requests"
    for folder in (options.replies, sent):
        folder.mkdir(parents=True, exist_ok=True)
    replies = Replies(options.replies, sent, names, options.waits)
    run = Run(names.items, [])

    with StubModel() as model:
        model.digest = replies.answer
        env = scratch_env(scratch / "user") | endpoints(model.url) | _settings(options)
        repository = Repository([Path(paths.moved(checkout)) for checkout in checkouts], touched, env)
        with Plugin(options.engram, scratch, env) as plugin:
            for event in sorted(plugin.hooks.keys() - EVENTS - _FORM_EVENTS):
                print(f"warning: the replay never fires {event}", file=sys.stderr)
            transcripts = Path(env["CLAUDE_CONFIG_DIR"], "projects")
            player = _Player(plugin, repository, replies, paths, names, transcripts, options.every_turn)
            try:
                for session, script in zip(sessions, scripts, strict=True):
                    run.sessions.append(player.play(session, script))
                    print(_summary(run.sessions[-1]), flush=True)
                player.warn_of_problems()
            finally:
                save(run, options.out)
    return run


def _settings(options: Options) -> dict[str, str]:
    settings = {"daily_calls": _NEVER, "digest_timeout": _NEVER}
    if not options.every_turn:
        settings["digest_every"] = _NEVER
    return {f"ENGRAM_{key.upper()}": value for key, value in (settings | options.settings).items()}


def _summary(session: Replayed) -> str:
    counts = f"{session.characters} characters told, {len(session.digests)} digests"
    return f"session {session.number} ({session.id[:8]}): {counts}"


class _Player:
    def __init__(
        self,
        plugin: Plugin,
        repository: Repository,
        replies: Replies,
        paths: Paths,
        names: Names,
        transcripts: Path,
        every_turn: bool,
    ) -> None:
        self._plugin = plugin
        self._repository = repository
        self._replies = replies
        self._paths = paths
        self._names = names
        self._transcripts = transcripts
        self._worker_events = _WORKER_EVENTS | _TURN_EVENTS if every_turn else _WORKER_EVENTS
        self._listed: dict[_Listing, list[Record] | None] = {}  # None if this version lacks the command
        self._folder = ""  # where the session started

    def play(self, session: Session, script: Script) -> Replayed:
        self._folder = self._paths.moved(session.checkouts[0])
        transcript = self._transcripts / slug_of(self._folder) / f"{session.id}.jsonl"
        transcript.parent.mkdir(parents=True, exist_ok=True)
        replayed = Replayed(
            number=session.number,
            id=session.id,
            start=iso_time(session.start),
            postponed_seconds=round(session.postponed),
            branch=next(step.branch for step in script.steps if isinstance(step, Event)),
            stored=self._names.active,
            digests=[],
            told=[],
            moments=script.moments,
        )
        with transcript.open("ab", buffering=0) as file:
            for step in script.steps:
                if isinstance(step, Event):
                    self._fire(step, replayed, transcript)
                else:
                    file.write(self._paths.moved(json.dumps(step, separators=(",", ":"))).encode() + b"\n")
        return replayed

    def warn_of_problems(self) -> None:
        for problem in self._plugin.ask("status", cwd=self._folder)["problems"]:
            print(f"warning: engram status: {problem}", file=sys.stderr)

    def _fire(self, event: Event, session: Replayed, transcript: Path) -> None:
        hooks = self._plugin.hooks_for(event.name, event.subject)
        if not hooks:
            return
        self._plugin.advance_to(event.time)
        os.utime(transcript, (self._plugin.now, self._plugin.now))
        self._repository.enter(Path(self._paths.moved(event.cwd)), event.branch)
        payload = {
            "hook_event_name": event.name,
            "session_id": session.id,
            "transcript_path": str(transcript),
            "cwd": event.cwd,
            **event.fields,
        }
        for hook in hooks:
            text, banner = self._plugin.run_hook(hook, self._paths.moved(json.dumps(payload)), self._folder)
            if text or banner:
                session.told.append(self._told(event, text, banner))
        if event.name in self._worker_events:
            self._run_worker(event, session)

    def _told(self, event: Event, text: str, banner: str) -> Told:
        return Told(
            moment=event.moment,
            event=event.name,
            time=iso_time(event.time),
            to_subagent="agent_id" in event.fields,
            text=self._names.stable(text),
            characters=len(self._paths.recorded(text)),
            items=self._names.found_in(text),
            banner=self._names.stable(banner),
        )

    def _run_worker(self, event: Event, session: Replayed) -> None:
        point = self._worker_events[event.name]
        if event.name != "SessionEnd":
            point += str(event.moment)
        self._replies.expect(f"{session.number:03}-{session.id[:8]}-{point}")
        self._plugin.let_worker_finish()
        if self._replies.problem:
            sys.exit(self._replies.problem)
        session.digests += self._replies.taken
        if self._replies.taken:
            self._list_items()

    def _list_items(self) -> None:
        """A command takes as long as a dozen hooks, so only those run whose answer may have changed."""
        offered = [listing for listing in _LISTINGS if self._listed.get(listing, []) is not None]
        stale = [listing for listing in offered if listing.changed_by & self._replies.fields]
        with ThreadPoolExecutor() as pool:
            answers = pool.map(lambda listing: self._plugin.ask(listing.command, cwd=self._folder), stale)
            self._listed.update(zip(stale, answers, strict=True))
        self._names.update(
            {"kind": listing.kind, **entry}
            for listing, entries in self._listed.items()
            for entry in entries or []
        )
