"""Turns the model's proposals into memories: only with evidence, and in the order that things were said."""

from dataclasses import replace

from engram_core.digest.reply import Proposal, Reply
from engram_core.digest.undigested import Undigested
from engram_core.model.memory import Memory, topic_of, words_evidence
from engram_core.model.session import Turn
from engram_core.redaction.redactor import Redactor
from engram_core.store import changelog, memories
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, comparable, one_line

_MOST_A_DIGEST = 12
_SHORTEST_QUOTE = 3


def remember(
    db: Connection, undigested: Undigested, reply: Reply, shown: frozenset[str], redact: Redactor
) -> int:
    """Returns how many proposals were kept."""
    turns = [(turn, comparable(turn.text)) for turn in reversed(undigested.turns)]
    forgotten = memories.forgotten(db)
    supported = []
    for proposal in reply.memories[:_MOST_A_DIGEST]:
        if turn := _evidence(proposal, turns):
            memory = _memory(proposal, turn, undigested, redact)
            if memory.text and not any(_is_barred(memory, turn, gone) for gone in forgotten):
                supported.append((turn.seq, memory, shown.intersection(proposal.supersedes or ())))
    for _, memory, named in sorted(supported, key=lambda entry: entry[0]):
        _store(db, memory, named)

    last_words = max((turn.time for turn in undigested.turns if turn.human), default=0)
    for memory_id in shown.intersection(reply.retracts or ()):
        old = memories.get(db, memory_id)
        # Only the user can take back a preference, and only one that they stated before.
        said_at = last_words if old and old.kind == "preference" else undigested.facts.last_at
        if old and (old.edited_at or old.pinned):  # it yields to nothing less than the user's later words
            said_at = last_words if old.kind == "preference" else 0
        if old and old.state == "active" and max(old.time, old.edited_at) < said_at:
            memories.update(db, old.id, state="retracted", time=said_at)
    return len(supported)


def _evidence(proposal: Proposal, turns: list[tuple[Turn, str]]) -> Turn | None:
    """The last turn that holds the quote, the human's before Claude's."""
    quote = comparable(proposal.quote)
    holding = [
        turn for turn, text in turns if quote in text and (len(quote) >= _SHORTEST_QUOTE or quote == text)
    ]
    human = next((turn for turn in holding if turn.human), None)
    return human if human or proposal.kind == "preference" else next(iter(holding), None)


def _memory(proposal: Proposal, turn: Turn, undigested: Undigested, redact: Redactor) -> Memory:
    def clean(text: str, limit: int) -> str:
        return clip(one_line(redact(text)), limit)

    text = clean(proposal.text, 400)
    return Memory(
        id=changelog.new_id(),
        kind=proposal.kind,
        project="" if proposal.scope == "global" else undigested.session.project,
        topic=topic_of(clean(proposal.topic, 60)),
        text=text,
        quote=clean(proposal.quote, 400),
        origin=undigested.session.agent,
        session=undigested.session.id,
        time=turn.time,
        evidence=[f"turn:{turn.key}", words_evidence(proposal.quote), words_evidence(text)],
        tags=[clean(tag, 40) for tag in (proposal.tags or [])[:8]],
        files=[clean(path, 200) for path in (proposal.files or [])[:8]],
    )


def _is_barred(memory: Memory, turn: Turn, forgotten: Memory) -> bool:
    """What was forgotten comes back only when the user says it again afterwards."""
    said_again = turn.human and turn.time > forgotten.time
    return not said_again and not set(memory.evidence).isdisjoint(forgotten.evidence)


def _store(db: Connection, memory: Memory, named: frozenset[str]) -> None:
    for taken_back in memories.of_kind(db, memory.project, memory.kind, "retracted"):
        same_subject = memory.kind == "preference" and memory.topic and taken_back.topic == memory.topic
        if taken_back.time > memory.time and (same_subject or taken_back.text == memory.text):
            return  # an older session was digested late
    peers = memories.of_kind(db, memory.project, memory.kind, "active")
    same = next((peer for peer in peers if _says_the_same(peer, memory)), None)
    rivals = {
        old.id: old
        for memory_id in named
        if (old := memories.get(db, memory_id)) and _may_replace(memory, old)
    }
    if memory.kind == "preference" and memory.topic:
        rivals |= {peer.id: peer for peer in peers if peer.topic == memory.topic}

    if same:
        evidence = list(dict.fromkeys(same.evidence + memory.evidence))
        memory = replace(same, time=max(same.time, memory.time))
        if evidence != same.evidence:
            memories.update(db, same.id, time=memory.time, evidence=evidence, strength=same.strength + 1)
        rivals.pop(same.id, None)
    else:
        memories.add(db, memory)

    def stands_since(rival: Memory) -> float:
        return max(rival.time, rival.edited_at)

    newest = max(rivals.values(), key=stands_since, default=None)
    if newest and stands_since(newest) > memory.time:  # an older session was digested late
        memories.update(db, memory.id, state="superseded", superseded_by=newest.id)
    for rival in rivals.values():
        if stands_since(rival) <= memory.time:
            memories.update(db, rival.id, state="superseded", superseded_by=memory.id)


def _says_the_same(old: Memory, new: Memory) -> bool:
    """A memory that the user has reworded still stands for the words that it came from."""
    words = {entry for entry in new.evidence if entry.startswith("words:")}
    return comparable(old.text) == comparable(new.text) or bool(old.edited_at and words & set(old.evidence))


def _may_replace(new: Memory, old: Memory) -> bool:
    """A preference yields only to the user's words, and one project's exception ends no global rule."""
    by_the_user = not (old.kind == "preference" or old.edited_at or old.pinned) or new.kind == "preference"
    return old.state == "active" and by_the_user and new.project in ("", old.project)
