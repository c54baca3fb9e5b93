"""Words a draft's three bullets, from the last digest and what has happened since.

A draft is made without a model and cannot judge, so it only reports: what was asked, what the agent said,
and what the tools did. The `_seq` fields of the facts are positions in the session: the higher, the later.
"""

from typing import NamedTuple

from engram_core import agents
from engram_core.model.handoff import Handoff
from engram_core.model.session import Facts, Session, Step
from engram_core.text.regexes import regex
from engram_core.text.smalltalk import is_question
from engram_core.text.strings import clip, counted, some_of

# Where an agent's recap turns to what comes next: the "Next: " in "Signup is ported. Next: drop the table."
# It also matches "Next, ", "Next up: " and "Next step is to ", at the start of a sentence.
_NEXT_IN_RECAP = regex(r"(?:^|(?<=[.;!] ))Next(?: step| action| up)?(?::|,| is(?: to)?) ")

# The most characters of each quotation. One that shares its bullet with more gets fewer.
_SHORT_QUOTE = 90
_LONG_QUOTE = 150
_REQUEST_BESIDE_REPLY = 120
_REPLY_BESIDE_REQUEST = 130
_DIGESTED_STATUS = 170
_CHANGE_BESIDE_COMMAND = 140
_COMMAND = 60
_ERROR = 70

_MOST_FILES = 4
_MOST_TODOS = 3


class Bullets(NamedTuple):
    status: str
    last_change: str
    next: str


def has_new_request(facts: Facts) -> bool:
    return facts.request_seq > facts.digested_seq


def has_new_recap(facts: Facts) -> bool:
    """Returns whether the agent has written a recap since both the digest and the last request."""
    return facts.recap_seq > max(facts.digested_seq, facts.request_seq)


def draft_bullets(session: Session, facts: Facts, digest: Handoff | None, steps: list[Step]) -> Bullets:
    """Returns the bullets. The agent's own recap comes first, where it says anything."""
    status = ""
    next_step = ""
    if has_new_recap(facts):
        summary, *rest = _NEXT_IN_RECAP.split(facts.recap, maxsplit=1)
        if summary:
            status = f"recap: {summary.strip()}"
        if rest:
            next_step = rest[0]
    if not status:
        status = _status(session, facts, digest)
    if not next_step:
        next_step = _next_step(facts, digest, steps)
    return Bullets(status=status, last_change=_last_change(digest, steps), next=next_step)


def _status(session: Session, facts: Facts, digest: Handoff | None) -> str:
    exchange = _latest_exchange(session, facts, has_digest=digest is not None)
    if digest and exchange:
        return f"{clip(digest.status, _DIGESTED_STATUS)} · since then: {exchange}"
    if digest:
        return digest.status
    if exchange:
        return exchange
    if facts.title:
        return facts.title
    if session.device:
        return f"{counted(facts.prompts, 'prompt')} there, not digested"
    return "no request on record"


def _latest_exchange(session: Session, facts: Facts, has_digest: bool) -> str:
    """Returns what was last asked and answered since the digest. Beside a digest it is kept short."""
    request = facts.request if has_new_request(facts) else ""
    if facts.digested_seq < facts.edit_request_seq < facts.request_seq:
        # The last request may be a mere "thanks", so the one that led to an edit comes first.
        edit_request = clip(facts.edit_request, _SHORT_QUOTE if has_digest else _LONG_QUOTE)
        return f'requested "{edit_request}", then "{clip(request, _SHORT_QUOTE)}"'

    reply = facts.reply if facts.reply_seq > max(facts.request_seq, facts.digested_seq) else ""
    speaker = agents.get(session.agent).label.removesuffix(" Code")
    if has_digest:
        if request:
            return f'requested "{clip(request, _SHORT_QUOTE)}"'
        if reply:
            return f'{speaker} said "{clip(reply, _SHORT_QUOTE)}"'
        return ""

    parts = []
    if request:
        parts.append(f'requested "{clip(request, _REQUEST_BESIDE_REPLY)}"')
    if reply:
        parts.append(f'{speaker} last said "{clip(reply, _REPLY_BESIDE_REQUEST)}"')
    return "; ".join(parts)


def _last_change(digest: Handoff | None, steps: list[Step]) -> str:
    edited_newest_first = list(dict.fromkeys(step.target for step in reversed(steps) if step.changed_file))
    run = _last_finished_run(steps)
    if edited_newest_first:
        change = f"edited {some_of(edited_newest_first, _MOST_FILES)}"
    elif digest:
        change = digest.last_change
    elif run:
        change = "no edit with file tools"  # a command may have made one
    else:
        change = "no file edited"
    if run is None:
        return change

    change = f"{clip(change, _CHANGE_BESIDE_COMMAND)} · last ran `{clip(run.target, _COMMAND)}`"
    if run.failed:
        change += f", which failed: {clip(run.error or 'no detail', _ERROR)}"
    return change


def _last_finished_run(steps: list[Step]) -> Step | None:
    for step in reversed(steps):
        if step.kind == "run" and (step.outcome == "ok" or step.failed):
            return step
    return None


def _next_step(facts: Facts, digest: Handoff | None, steps: list[Step]) -> str:
    todos = ""
    if facts.todos:
        todos = f"open todos: {some_of(list(facts.todos.values()), _MOST_TODOS)}"
    if todos and facts.todos_seq > facts.digested_seq:
        return todos

    if has_new_request(facts):
        since_request = [step for step in steps if step.seq > facts.request_seq]
        if _was_cut_off(facts, since_request):
            return f'"{clip(facts.request, _LONG_QUOTE)}" was left unfinished'
        did_nothing = not facts.edits and not any(step.kind == "run" for step in since_request)
        if did_nothing and not digest and not is_question(facts.request):
            return "the request led to no edit; it is not done if it needed one"

    if digest and digest.next:
        if has_new_request(facts) or any(step.changed_file for step in steps):
            return f"{digest.next} (noted before the latest work)"
        return digest.next
    return todos


def _was_cut_off(facts: Facts, since_request: list[Step]) -> bool:
    """Returns whether the last request has no reply, or the work on it went on after the last reply."""
    if facts.reply_seq < facts.request_seq:
        return True
    previous_kind = ""
    for step in since_request:
        # Interrupting the answer to a later "exit" or "thanks" cuts no work off.
        interrupts_work = step.kind == "interrupt" and previous_kind != "prompt"
        is_work = not step.subagent and (bool(step.tool) or interrupts_work)
        if is_work and step.seq > facts.reply_seq:
            return True
        previous_kind = step.kind
    return False
