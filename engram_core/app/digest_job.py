"""One digest job, from reading its turns to publishing its brief."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from engram_core.agents.claude_code import config
from engram_core.app.capture import capture, redactor_for, settings_for
from engram_core.app.core import Core
from engram_core.brief import draft
from engram_core.brief.publish import publish_everywhere
from engram_core.capture.ingest import recall_secrets
from engram_core.digest.commit import commit
from engram_core.digest.reply import InvalidReply, validate
from engram_core.digest.undigested import is_worth_a_call, read_undigested
from engram_core.llm import call
from engram_core.llm.protocol import Answer, Destination
from engram_core.model.job import Job
from engram_core.model.session import Session
from engram_core.redaction.redactor import Redactor
from engram_core.settings import Settings
from engram_core.store import jobs, memories, opening, queue, sessions
from engram_core.store.connection import DatabaseError
from engram_core.store.database import transaction
from engram_core.text.strings import clip, one_line

Result = Literal["digested", "skipped", "failed", "paused", "waiting"]


def destination_for(chosen: Settings, seen_client: str) -> Destination:
    env = config.effective_env()
    overridden = any(env[name] != value for name, value in config.settings_env().items())
    client = config.find_client(chosen.claude_path, seen_client)
    url = chosen.base_url or (env.get("OPENAI_BASE_URL", "") if chosen.backend == "openai" else "")
    return Destination(chosen.backend, chosen.model, url, client, overridden)


def run_job(core: Core, job: Job, may_call: bool, meanwhile: Callable[[], object]) -> Result:
    """Without `may_call` it only clears away a job that needs no call."""
    session = sessions.get(core.db, job.session)
    try:
        return _digest(core, job, session, may_call, meanwhile)
    except DatabaseError:
        raise
    except Exception as error:
        if opening.is_lack_of_room(error):  # no fault of the job's
            raise
        core.log.exception("digest of session %s broke", session.id)
        return _fail(core, job, session, Answer(error=f"{type(error).__name__}: {error}"))


def _digest(
    core: Core, job: Job, session: Session, may_call: bool, meanwhile: Callable[[], object]
) -> Result:
    redact, chosen = redactor_for(core, session), settings_for(core, session)
    capture(core, session)
    session = sessions.get(core.db, session.n)
    recall_secrets(core.db, session, redact, Path(session.transcript))
    undigested = read_undigested(core.db, session, redact)
    if not is_worth_a_call(undigested, job.reason):
        jobs.finish(core.db, job)
        return "skipped"
    jobs.mark_checked(core.db, job)
    if not may_call:
        return "waiting"
    destination = destination_for(chosen, session.client or sessions.last_client(core.db))
    if obstacle := call.obstacle(destination, config.effective_env(), core.command):
        return _fail(core, job, session, Answer(error=obstacle, blocked=True))

    from engram_core.digest.prompt import build_prompt, request_size  # Jinja is slow to import

    prompt = build_prompt(core.db, core.settings, undigested, redact)
    size = request_size(prompt.request)
    call_n = jobs.begin_call(core.db, session.n, session.route, size, time.time())
    answer = call.call(
        core.folder, prompt.request, destination, config.effective_env(), chosen.digest_timeout, meanwhile
    )
    tokens = (answer.input_tokens, answer.output_tokens)
    jobs.end_call(core.db, call_n, "failed" if answer.error else "answered", answer.payer, tokens)
    if answer.error:
        return _fail(core, job, session, answer)
    try:
        reply = validate(answer.value)
    except InvalidReply as error:
        return _fail(core, job, session, Answer(error=str(error)))

    with transaction(core.db):
        jobs.unpause(core.db, session.route)
        if not jobs.is_queued(core.db, job):  # its project was excluded during the call
            return "skipped"
        if any(
            memory.id in prompt.shown for memory in memories.forgotten(core.db)
        ):  # the reply may repeat it
            queue.add_digest(core.db, session.n, job.reason, job.queued_at)
            return "waiting"
        kept = commit(core.db, undigested, reply, prompt.shown, redact)
        jobs.finish(core.db, job)
        draft.refresh(core.db, session.n)
        publish_everywhere(core.db, session.project)
    core.log.info(
        "digested session %s: %d characters, %d of %d memories kept",
        session.id,
        size,
        kept,
        len(reply.memories),
    )
    return "digested"


def _fail(core: Core, job: Job, session: Session, answer: Answer) -> Result:
    error, now = clip(one_line(Redactor()(answer.error)), 200), time.time()
    core.log.warning("digest of session %s failed: %s", session.id, error)
    if answer.blocked:
        jobs.pause(core.db, session.route, error, now, answer.resumes_at)
    else:
        jobs.unpause(core.db, session.route)  # whatever held it up before, this is something else
        jobs.fail(core.db, job, error, now)
    return "paused" if answer.blocked else "failed"
