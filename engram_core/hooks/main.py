"""One hook run: record the event, print what the session should be told, wake the worker, exit 0."""

from __future__ import annotations

import os
import sys
import time

from engram_core import agents, paths, project, settings
from engram_core.agents.claude_code import config
from engram_core.data_folder import users_folder
from engram_core.limits import HOOK_INPUT, LOG
from engram_core.llm.route import route_of
from engram_core.store import inbox
from engram_core.store.connection import DatabaseError
from engram_core.system.notices import Notices
from engram_core.system.wake import wake_worker
from engram_core.text import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.agents.common.protocol import Agent
    from engram_core.model.plain import Event
    from engram_core.store.connection import Connection

_WELCOME = (
    "to start with a pattern wiki of your earlier sessions (no model call),"
    " run `{0} ingest --all` and then `{0} patterns`"
)


def main() -> None:
    """Its arguments are `hook AGENT`, or none for Claude Code."""
    mouth = None
    try:
        os.umask(0o077)
        payload = _payload()
        wired = agents.get(sys.argv[2] if len(sys.argv) > 2 else agents.CLAUDE_CODE)
        if sender := wired.sender(payload):
            mouth = _Mouth(agents.get(sender))
            if event := mouth.agent.event(payload, time.time()):
                db = inbox.open_if_current(
                    users_folder()
                )  # held until the exit, as closing it would checkpoint
                _handle(db, event, mouth)
    except BaseException as error:  # noqa: BLE001 - nothing may reach the session
        _log(error)
    finally:
        try:
            if mouth and mouth.agent.silence and not mouth.has_spoken:
                os.write(1, mouth.agent.silence.encode())
        finally:
            os._exit(0)  # skips the interpreter's teardown


class _Mouth:
    def __init__(self, agent: Agent) -> None:
        self.agent, self.has_spoken = agent, False

    def say(self, event: Event, context: str, banner: str = "") -> None:
        self.has_spoken = os.write(1, self.agent.output(event, context, banner).encode()) > 0


def _payload() -> dict[str, object]:
    try:
        payload = jsontext.loads(_read_input().decode("utf-8-sig", "replace"))
    except ValueError:
        return {}
    return payload if isinstance(payload, dict) else {}


def _read_input() -> bytes:
    if len(given := sys.stdin.buffer.read(HOOK_INPUT + 1)) <= HOOK_INPUT:
        return given
    _log_line(f"WARNING hook: skipped an event over the limit of {HOOK_INPUT // 2**20} MiB")
    deadline = time.monotonic() + 0.2  # to the host, a closed pipe is a failed hook
    while time.monotonic() < deadline and os.read(0, 2**20):
        pass
    return b""


def _handle(db: Connection | None, event: Event, mouth: _Mouth) -> None:
    chosen, prompt = settings.load_leniently(), event.pop("prompt", "")
    launched_in = event.pop("launched_in", "")
    if not chosen.off:
        event["place"] = project.locate_session(event.pop("cwd") or launched_in or ".", launched_in)
    if event["kind"] == "failure":
        if db and chosen.hints and not (chosen.off or _is_off(db, event)):
            from engram_core.hooks.hint import hint_for

            mouth.say(event, hint_for(db, event))
        return
    if chosen.off or _is_off(db, event):
        inbox.record_off(users_folder(), db, event["agent"], event["session"])
        return

    event["route"] = route_of(chosen, config.effective_env())
    event["switches"] = chosen.session_switches()
    event["digest_every"] = chosen.digest_every
    try:
        _tell(db, event, chosen, mouth)
        if not mouth.has_spoken and db and prompt and chosen.recall_on_prompt:
            from engram_core.hooks.recall import notes_for

            mouth.say(event, notes_for(db, event, prompt))
    except Exception as error:  # noqa: BLE001 - a failed brief must not cost the event
        _log(error)
    if inbox.record(users_folder(), db, event):
        wake_worker(users_folder(), event["route"], chosen.skip_llm, at_start=event["kind"] == "start")


def _is_off(db: Connection | None, event: Event) -> bool:
    try:
        return db is not None and inbox.is_off(db, event)
    except DatabaseError:
        return False  # asked again when the event is applied


def _tell(db: Connection | None, event: Event, chosen: settings.Settings, mouth: _Mouth) -> None:
    """Prints the brief, if one is owed."""
    if event["kind"] != "start" and not (event["kind"] == "prompt" and db and inbox.is_waiting(db, event)):
        return
    from engram_core.brief import assemble, deliver
    from engram_core.store import resume

    warnings, messages = [], ""
    if event["kind"] == "start":
        if chosen.problem:
            Notices(users_folder()).post("settings", f"on hold: {chosen.problem}")
        if event["attended"] and chosen.show_banner and not Notices(users_folder()).was_posted("welcome"):
            Notices(users_folder()).post(
                "welcome", _WELCOME.format(users_folder().command(expect_launcher=True))
            )
        warnings = Notices(users_folder()).take_untold(mark_told=event["attended"] and not event.get("mute"))
        try:
            messages = deliver.messages(db, event) if db else ""
            brief = deliver.at_start(db, event, len(messages) + bool(messages))
        except DatabaseError:
            brief = deliver.at_start(None, event)[: assemble.ROOM - len(messages) - bool(messages)]
    elif db and resume.take_news(db, event):
        messages = deliver.messages(db, event)
        brief = deliver.after_sync(db, event, len(messages) + bool(messages))
    else:
        brief = deliver.with_prompt(db, event) if db else ""
    banner = [
        f"Engram: {text}" for text in (brief if chosen.show_banner else "", messages, *warnings) if text
    ]
    mouth.say(event, assemble.wrap("\n".join(filter(None, (brief, messages)))), "\n".join(banner))


def _log(error: BaseException) -> None:
    """Only where and what kind: the message could quote the payload."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    where = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
    _log_line(f"ERROR hook: {type(error).__name__} at {where}")


def _log_line(text: str) -> None:
    try:
        paths.make_folder(users_folder().path)
        with open(path := users_folder().file(paths.LOG), "a", encoding="utf-8") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")
        if os.path.getsize(path) > LOG:
            os.replace(path, f"{path}.1")
    except OSError:
        pass
