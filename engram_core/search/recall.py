"""The few memories that a prompt is clearly about. A wrong one costs more than a missed one."""

from __future__ import annotations

from engram_core.store import hints, index
from engram_core.text import terms
from engram_core.text.strings import ago, clip, defang, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from engram_core.model.plain import Document, Filters
    from engram_core.store.connection import Connection

_MOST = 3
_PROMPT_READ, _MOST_TERMS = 2000, 40
_TELLING = 400  # a term in more documents than this points to none of them
_MOST_MATCHES = 1000
_CANDIDATES = 8
_LEAST_OVERLAP = 0.4
_LEAST_FOR_A_LINE = 90
# Nearly any request to a coding agent has these.
_EVERYDAY = (
    "add bug change check code continue create done file files fix get go good help let like look make need"
    " new next now ok okay one please run see show sure tell test tests thank thanks thing think try update"
    " use used uses using want way work works write yes"
)
_UNTELLING = terms.STOP_WORDS.union(_EVERYDAY.split())


def lines_for(db: Connection, project: str, session: str, prompt: str, now: float, room: int) -> str:
    """Also notes them as told, so that none comes twice in a session."""
    told = hints.told(db, session)
    relevant = [d for d in _relevant(db, project, prompt) if d["id"] not in told and d["session"] != session]
    chosen, lines = relevant[:_MOST], []
    for place, memory in enumerate(chosen):
        if hints.mark_told(db, session, memory["id"], now):
            label = (
                f"- {memory['kind']} {memory['id']} ({memory['agent'][:20]}, {ago(now - memory['time'])}): "
            )
            share = room - (len(chosen) - place - 1) * (_LEAST_FOR_A_LINE + 60)
            lines.append(clip(label + defang(one_line(memory["text"][:1000])), share - 1))
            room -= len(lines[-1]) + 1
    return "\n".join(lines)


def _telling_terms(text: str) -> list[str]:
    found = terms.of_query(text[:_PROMPT_READ])
    return [term for term in found if term not in _UNTELLING and len(term) > 1 and not term.isdecimal()]


def _relevant(db: Connection, project: str, prompt: str) -> list[Document]:
    asked = _telling_terms(prompt)
    counts = {term: count for term in asked[:_MOST_TERMS] if (count := index.count(db, term, _TELLING))}
    known, rare, matches = sorted(counts, key=counts.__getitem__)[:10], [], 0
    for term in known:
        matches += counts[term]
        if counts[term] < _TELLING and matches <= _MOST_MATCHES:
            rare.append(term)
    if not rare:
        return []
    filters: Filters = {"project": project, "sources": "memory"}
    scores = index.best_matching(db, index.any_of(rare), filters, _CANDIDATES)
    holders = [index.holding(db, term, scores) for term in known]

    def is_clear(memory: Document) -> bool:
        shared = sum(memory["n"] in held for held in holders)
        if shared < 2:
            return len(asked) == 1 and matches <= _MOST
        return shared >= _LEAST_OVERLAP * min(len(asked), len(_telling_terms(memory["text"])), 10)

    return sorted(filter(is_clear, index.documents(db, scores)), key=lambda memory: -scores[memory["n"]])
