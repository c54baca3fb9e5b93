"""Asks the model about conflicts. Its answers are kept as proposals, and change nothing."""

import time

import msgspec

from engram_core import settings
from engram_core.agents.claude_code import config
from engram_core.app.digest_job import destination_for
from engram_core.app.health import usage_today
from engram_core.app.old_core import core_of
from engram_core.app.work import current_route
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.llm import call
from engram_core.llm.protocol import Request
from engram_core.redaction.redactor import Redactor
from engram_core.store import jobs, sessions
from engram_core.store.connection import Connection
from engram_core.store.database import transaction
from engram_core.sync.conflicts import Conflict, Verdict, standing
from engram_core.sync.store import conflicts as stored
from engram_core.text import moments
from engram_core.text.rendering import render
from engram_core.text.strings import clip, one_line

PAIRS_A_CALL = 20


class _Proposal(msgspec.Struct):
    pair: int
    keep: Verdict
    reason: str


class _Reply(msgspec.Struct):
    proposals: list[_Proposal]


_PROPOSAL = {
    "pair": {"type": "integer"},
    "keep": {"type": "string", "enum": ["first", "second", "both"]},
    "reason": {"type": "string"},
}
_LIST = {"type": "array", "items": {"type": "object", "properties": _PROPOSAL, "required": list(_PROPOSAL)}}
_SCHEMA = {"type": "object", "properties": {"proposals": _LIST}, "required": ["proposals"]}


def judge(db: Connection, conflicts: list[Conflict]) -> None:
    """One call, for the first of those that have no proposal yet."""
    asked, chosen = [each for each in conflicts if not each.pair.proposal][:PAIRS_A_CALL], settings.load()
    if not asked:
        return
    destination, env = destination_for(chosen, sessions.last_client(db)), config.effective_env()
    if (
        obstacle := "skip_llm is on; turn it off first"
        if chosen.skip_llm
        else call.obstacle(destination, env, users_folder().command())
    ):
        raise EngramError(obstacle)
    redact = Redactor(chosen.redact_patterns)
    prompt = redact(render("judge/request.j2", conflicts=asked, day=moments.day))
    with transaction(db):
        if usage_today(core_of(db)).calls >= chosen.daily_calls:
            raise EngramError(
                f"today's cap of calls is reached; `{users_folder().command()} config set daily_calls N` raises it"
            )
        number = jobs.begin_call(db, 0, current_route(chosen), len(prompt), time.time())
    request = Request(render("judge/system.j2"), prompt, _SCHEMA)
    answer = call.call(users_folder(), request, destination, env, chosen.digest_timeout, lambda: None)
    tokens = (answer.input_tokens, answer.output_tokens)
    jobs.end_call(db, number, "failed" if answer.error else "answered", answer.payer, tokens)
    try:
        proposals = msgspec.convert(answer.value, _Reply).proposals
    except msgspec.ValidationError:
        cause = clip(redact(answer.error), 200) or "its reply was not valid"
        raise EngramError(f"the model proposed nothing ({cause}); try again") from None
    with transaction(db):
        still = standing(db)  # one may have been forgotten meanwhile
        for each in proposals:
            if 0 < each.pair <= len(asked) and asked[each.pair - 1] in still:
                stored.propose(
                    db, asked[each.pair - 1].pair, each.keep, clip(one_line(redact(each.reason)), 200)
                )
