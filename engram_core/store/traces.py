"""What is left of forgotten memories: hashes of their words, and the sessions that they were drawn from."""

from collections.abc import Iterable

from engram_core.model import gaps, seals
from engram_core.model.gaps import EDGE, Traces
from engram_core.model.memory import Change, Memory, words_evidence
from engram_core.model.phrases import Phrases
from engram_core.store import changelog, memories, parts
from engram_core.store.connection import Connection
from engram_core.store.database import column

# How the entries of a memory's evidence start.
_WORDS = "words:"
_TURN = "turn:"
_SESSION = "session:"


def word_hashes(evidence: Iterable[str]) -> set[str]:
    return {entry for entry in evidence if entry.startswith(_WORDS)}


def turn_keys(memory: Memory) -> list[int]:
    keys = _values(memory.evidence, _TURN)
    return [int(key) for key in keys if key.removeprefix("-").isdecimal() and abs(int(key)) < 2**63]


def _values(evidence: list[str], prefix: str) -> list[str]:
    return [entry.removeprefix(prefix) for entry in evidence if entry.startswith(prefix)]


def sources_of(db: Connection, memory: Memory) -> set[str]:
    """Returns the ids of the session that a memory came from, and of those that have said it again.

    The parts of a session share one conversation, so each is a source if one is.
    """
    sources = {memory.session, *_values(memory.evidence, _SESSION)}
    for key in turn_keys(memory):
        sources.update(
            column(db, "SELECT id FROM records JOIN sessions ON n = session WHERE key = ?", (key,))
        )
    return {part for source in sources - {""} for part in parts.ids_with(db, source)}


def evidence_left_by(memory: Memory, phrases: Phrases, sources: set[str]) -> list[str]:
    """Returns a memory's evidence once it is forgotten. By it any device can tell which gaps are its own."""
    hashes = sorted(words_evidence(phrase) for phrase in phrases)
    sessions = sorted(_SESSION + source for source in sources - {memory.session})
    entries = [*memory.evidence, *hashes, *gaps.edges_of(phrases), *seals.entries_for(phrases), *sessions]
    return list(dict.fromkeys(entries))


def seals_of(db: Connection, memory: Memory) -> list[seals.Seal]:
    """Returns those that its forget has left, or else those that `keep_edges` has kept."""
    return seals.among(memory.evidence) or seals.among(_kept_edges(db, memory, texts=0))


def own_words_since(db: Connection, since: float) -> list[tuple[float, str, str]]:
    """Returns the time, text and quote of the user's active memories that were last said after then."""
    query = "SELECT time, text, quote FROM memories WHERE state = 'active' AND team = '' AND time > ?"
    return db.execute(query, (since,)).fetchall()


def keep_edges(db: Connection, memory_id: str, phrases: Phrases, history: list[Change]) -> None:
    """Keeps the edges and seals of the phrases that are known here.

    A forget from an older release brings none, and neither does that of a team's copy.
    """
    known_texts = sum(1 for change in history if change.fields.get("text"))
    entries = [str(known_texts), *gaps.edges_of(phrases), *sorted(map(words_evidence, phrases))]
    entries += seals.entries_for(phrases)
    db.execute("INSERT OR IGNORE INTO meta VALUES (?, ?)", (f"edges:{memory_id}", " ".join(entries)))


def load(db: Connection) -> Traces:
    evidence: set[str] = set()
    sources: set[str] = set()
    without_edges = 0
    forgotten = memories.forgotten(db)
    unhashed = []
    for memory in forgotten:
        texts = _changes_of_text(db, memory)
        entries = [*memory.evidence, *_kept_edges(db, memory, len(texts))]
        evidence.update(entries)
        sources |= sources_of(db, memory)
        if _values(entries, EDGE) or _is_anothers_to_cut(db, memory):
            continue
        without_edges += 1
        if not all(word_hashes(change.fields.get("evidence", [])) for change in texts):
            unhashed.append(memory.id)  # an edit left no hash of its wording
    return Traces(
        hashes=frozenset(word_hashes(evidence)),
        edges=frozenset(entry for entry in evidence if entry.startswith(EDGE)),
        sources=frozenset(sources),
        without_edges=without_edges,
        is_complete=bool(forgotten) and not unhashed,
        unhashed=tuple(unhashed),
    )


def _changes_of_text(db: Connection, memory: Memory) -> list[Change]:
    history = changelog.history(db, memory.id)
    return [each for each in history if "text" in each.fields and each.fields.get("state") != "forgotten"]


def _kept_edges(db: Connection, memory: Memory, texts: int) -> list[str]:
    """Returns what `keep_edges` has kept, unless the memory had a text that never came here."""
    for value in column(db, "SELECT value FROM meta WHERE key = ?", (f"edges:{memory.id}",)):
        known_texts, *entries = str(value).split()
        if int(known_texts) >= texts:
            return entries
    return []


def _is_anothers_to_cut(db: Connection, memory: Memory) -> bool:
    """Whether it is a team copy whose source here has its traces, or that was forgotten somewhere else."""
    if not memory.team:
        return False
    if memories.get(db, memory.shares):
        return True
    return not was_forgotten_here(db, memory.id)


def was_forgotten_here(db: Connection, memory_id: str) -> bool:
    forgets = [each for each in changelog.history(db, memory_id) if each.fields.get("state") == "forgotten"]
    return any(change.device == changelog.device(db) for change in forgets)
