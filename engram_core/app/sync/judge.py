"""Asks the model about conflicts. Its answers are kept as proposals, and change nothing."""

import time

import msgspec

from engram_core.app.core import Core
from engram_core.app.health import usage_today
from engram_core.app.routes import current_access
from engram_core.errors import SwitchedOff, Unavailable
from engram_core.llm import call
from engram_core.llm.access import checked_with_client
from engram_core.llm.protocol import Answer, Request
from engram_core.store import jobs, sessions
from engram_core.store.database import transaction
from engram_core.sync import conflicts
from engram_core.sync.conflicts import Conflict, Verdict
from engram_core.sync.store import conflicts as stored_pairs
from engram_core.text import moments
from engram_core.text.rendering import render
from engram_core.text.strings import clip, one_line

_PAIRS_PER_CALL = 20
_LONGEST_REASON = 200
_NO_SESSION = 0


class _Proposal(msgspec.Struct):
    pair: int  # counted from 1
    keep: Verdict
    reason: str


class _Reply(msgspec.Struct):
    proposals: list[_Proposal]


_PROPOSAL_SCHEMA = {
    "type": "object",
    "properties": {
        "pair": {"type": "integer"},
        "keep": {"type": "string", "enum": ["first", "second", "both"]},
        "reason": {"type": "string"},
    },
    "required": ["pair", "keep", "reason"],
}
_REPLY_SCHEMA = {
    "type": "object",
    "properties": {"proposals": {"type": "array", "items": _PROPOSAL_SCHEMA}},
    "required": ["proposals"],
}


def propose_verdicts(core: Core, found: list[Conflict]) -> None:
    """Makes one model call, about the first conflicts that have no proposal yet."""
    without_proposal = [conflict for conflict in found if not conflict.pair.proposal]
    asked = without_proposal[:_PAIRS_PER_CALL]
    if not asked:
        return
    redact = core.redactor()
    prompt = redact(render("judge/request.j2", conflicts=asked, day=moments.day))
    answer = _call_model(core, prompt)
    try:
        reply = msgspec.convert(answer.value, _Reply)
    except msgspec.ValidationError:
        cause = clip(redact(answer.error), _LONGEST_REASON) or "its reply was not valid"
        raise Unavailable(f"the model proposed nothing ({cause})", "try again") from None

    by_number = dict(enumerate(asked, start=1))
    with transaction(core.db):
        still_standing = conflicts.prune_and_list(core.db)  # one may have been forgotten meanwhile
        for proposal in reply.proposals:
            conflict = by_number.get(proposal.pair)
            if conflict and conflict in still_standing:
                reason = clip(one_line(redact(proposal.reason)), _LONGEST_REASON)
                stored_pairs.propose(core.db, conflict.pair, proposal.keep, reason)


def _call_model(core: Core, prompt: str) -> Answer:
    """The call counts towards the daily cap, as a digest's does."""
    settings = core.settings
    if settings.skip_llm:
        raise SwitchedOff("skip_llm is on", "turn it off first")
    access = checked_with_client(current_access(core, seen_client=sessions.last_claude_path(core.db)))
    if access.obstacle:
        raise Unavailable(access.obstacle)

    with transaction(core.db):
        if usage_today(core).calls >= settings.daily_calls:
            raise Unavailable(
                "today's cap of calls is reached", "`engram config set daily_calls N` raises it"
            )
        call_number = jobs.begin_call(core.db, _NO_SESSION, access.route, len(prompt), time.time())
    request = Request(render("judge/system.j2"), prompt, _REPLY_SCHEMA)
    answer = call.call(core.folder, request, access, settings.digest_timeout, while_waiting=lambda: None)
    outcome = "failed" if answer.error else "answered"
    jobs.end_call(core.db, call_number, outcome, answer.payer, (answer.input_tokens, answer.output_tokens))
    return answer
