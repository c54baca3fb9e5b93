"""A session's resume point: its last digest, updated without a model by what happened since.

A draft cannot judge, so it only reports: what was asked, what the agent said, what the tools did.
"""

import re
from itertools import pairwise

from engram_core import agents
from engram_core.model.memory import Handoff
from engram_core.model.plain import ResumePoint
from engram_core.model.session import Facts, Session, Step
from engram_core.store import facts as stored
from engram_core.store import handoffs, sessions, step_log
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.text.smalltalk import is_question
from engram_core.text.strings import clip, counted, some_of

_LAST_STEPS = 1000
_NEXT_IN_RECAP = re.compile(r"(?:^|(?<=[.;!] ))Next(?: step| action| up)?(?::|,| is(?: to)?) ")


def refresh(db: Connection, session_n: int) -> None:
    with transaction(db):
        session, facts = sessions.get(db, session_n), stored.load(db, session_n)
        digest = handoffs.latest_of(db, session)
        steps = step_log.read(db, session_n, after=facts.digested_seq, last=_LAST_STEPS)
        handoffs.set_resume_point(db, session_n, resume_point(session, facts, digest, steps))


def begin(db: Connection, session: Session, facts: Facts, steps: list[Step]) -> None:
    """For a session that has just been read whole, whose facts and steps are still at hand."""
    point = resume_point(session, facts, handoffs.latest_of(db, session), steps[-_LAST_STEPS:])
    handoffs.set_resume_point(db, session.n, point)


def resume_point(
    session: Session, facts: Facts, digest: Handoff | None, steps: list[Step]
) -> ResumePoint | None:
    """`steps` are those after the digest."""
    since = facts.digested_seq
    edited = list(dict.fromkeys(step.target for step in reversed(steps) if step.changed_file))
    asked = facts.request_seq > since
    recapped = facts.recap_seq > max(since, facts.request_seq)
    worked = bool(edited) or any(step.kind == "run" for step in steps)
    # A digest taken at a prompt has not seen the answer to it.
    answered_later = facts.reply_seq > since and not any(step.kind == "prompt" for step in steps)
    draft = (
        asked or recapped or worked or (digest is not None and (answered_later or facts.todos_seq > since))
    )
    if session.device:  # its requests have stayed there
        draft = draft or (digest is None and bool(facts.requests))
    if digest and not draft:
        bullets, as_of = (digest.status, digest.last_change, digest.next), min(digest.as_of, facts.last_at)
    elif draft:
        speaker = agents.get(session.agent).label.removesuffix(" Code")
        recap = _NEXT_IN_RECAP.split(facts.recap, maxsplit=1) if recapped else []
        status = (
            "recap: " + recap[0].strip()
            if recap and recap[0]
            else _status(facts, digest, speaker, session.device)
        )
        upcoming = "".join(recap[1:]) or _next(facts, digest, steps)
        bullets, as_of = (status, _last_change(digest, edited, steps), upcoming), facts.last_at
    else:
        return None

    idle_run = not session.attended and not facts.edits and facts.prompts < 2
    # A question or two, such as where things stand, must not displace the work that they ask about.
    real_work = bool(facts.requests) or recapped or facts.prompts > 2
    has_content = digest.substantial or (asked and real_work) if digest else real_work
    return {
        "session": session.n,
        "session_id": session.id,
        "agent": session.agent,
        "device": session.device,
        "project": session.project,
        "worktree": session.worktree,
        "branch": session.branch or facts.branch,
        "head": session.head,
        "as_of": as_of,
        "attended": session.attended,
        "substantial": bool(facts.edits) or (has_content and not idle_run),
        "draft": draft,
        "status": bullets[0],
        "last_change": bullets[1],
        "next": bullets[2],
        "snapshot": facts.snapshot,
        "snapshot_at": facts.snapshot_at,
    }


def _status(facts: Facts, digest: Handoff | None, speaker: str, device: str) -> str:
    asked = facts.request if facts.request_seq > facts.digested_seq else ""
    replied = facts.reply if facts.reply_seq > max(facts.request_seq, facts.digested_seq) else ""
    later = f'requested "{clip(asked, 90)}"' if asked else replied and f'{speaker} said "{clip(replied, 90)}"'
    if facts.digested_seq < facts.edit_request_seq < facts.request_seq:  # the last one may be a mere remark
        later = f'requested "{clip(facts.edit_request, 90 if digest else 150)}", then "{clip(asked, 90)}"'
    elif not digest:
        said = replied and f'{speaker} last said "{clip(replied, 130)}"'
        later = "; ".join(filter(None, [asked and f'requested "{clip(asked, 120)}"', said]))
    if digest:
        return f"{clip(digest.status, 170)} · since then: {later}" if later else digest.status
    return (
        later
        or facts.title
        or (f"{counted(facts.prompts, 'prompt')} there, not digested" if device else "no request on record")
    )


def _last_change(digest: Handoff | None, edited: list[str], steps: list[Step]) -> str:
    change = f"edited {some_of(edited, 4)}" if edited else digest.last_change if digest else "no file edited"
    runs = [step for step in steps if step.kind == "run" and (step.outcome == "ok" or step.failed)]
    if not runs:
        return change
    if not edited and not digest:
        change = "no edit with file tools"  # a command may have made one
    result = "" if runs[-1].outcome == "ok" else f", which failed: {clip(runs[-1].error or 'no detail', 70)}"
    return f"{clip(change, 140)} · last ran `{clip(runs[-1].target, 60)}`{result}"


def _next(facts: Facts, digest: Handoff | None, steps: list[Step]) -> str:
    todos = "open todos: " + some_of(list(facts.todos.values()), 3) if facts.todos else ""
    if todos and facts.todos_seq > facts.digested_seq:
        return todos
    if facts.request_seq > facts.digested_seq:
        after = [step for step in steps if step.seq > facts.request_seq]
        work = [step.seq for earlier, step in pairwise([Step(0, 0, ""), *after]) if _is_work(step, earlier)]
        cut_off = facts.reply_seq < max([facts.request_seq, *work])
        if cut_off:
            return f'"{clip(facts.request, 150)}" was left unfinished'
        idle = not facts.edits and not any(step.kind == "run" for step in after)
        if idle and not digest and not is_question(facts.request):
            return "the request led to no edit; it is not done if it needed one"
    if digest and digest.next:
        stale = any(step.changed_file for step in steps) or facts.request_seq > facts.digested_seq
        return digest.next + (" (noted before the latest work)" if stale else "")
    return todos


def _is_work(step: Step, earlier: Step) -> bool:
    """Interrupting the answer to a later "exit" or "thanks" cuts no work off."""
    cuts_off = step.kind == "interrupt" and earlier.kind != "prompt"
    return not step.subagent and (bool(step.tool) or cuts_off)
