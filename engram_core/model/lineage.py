"""Which of a project's memories descend from which. These rules read and write nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from engram_core.model import gaps, own_words, shares
from engram_core.model.memory import Change, Memory, words_evidence
from engram_core.model.wishes import UNSHARE, WITHHOLD, Wish, in_history
from engram_core.text.regexes import regex
from engram_core.text.strings import fingerprint

_WORD = regex(own_words.WORD)
_SENTENCE_END = regex(r"[.!?;](?!\w)|[\n。]")
_FEWEST_WORDS_IN_A_SENTENCE = 3  # with fewer, anyone may say the same by chance
_SHORTEST_FORGOTTEN_PHRASE = 8  # characters; a quote may be as short as "yes"
_MOST_TEXTS_CACHED = 10_000


@dataclass(frozen=True)
class Source:
    """One of the user's own memories, with all that decides whether a team may have it."""

    memory: Memory
    history: list[Change]
    copy_history: list[Change]  # of its copy in the team; empty if there is none

    @property
    def first(self) -> Change:
        return self.history[0]

    @property
    def split_from(self) -> list[str]:
        """The memory whose other wording this was, if a conflict ended with both kept."""
        return list(self.first.fields.get("kept_beside", []))

    @property
    def projects(self) -> set[str]:
        """The projects that it has ever been in."""
        return self.values_of("project") | {self.memory.project}

    @property
    def worded_at(self) -> int:
        """The clock of its last change of text."""
        return max((change.clock for change in self.history if "text" in change.fields), default=0)

    @cached_property
    def words(self) -> str:
        """The words of every text that it has had, in the form in which one text is found in another."""
        return "\n".join(_words_of(text) for text in self.values_of("text"))

    def values_of(self, name: str) -> set[str]:
        """Returns every value that a field has had, bar the empty one."""
        return {change.fields[name] for change in self.history if change.fields.get(name)}


class Lineage:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources = {source.memory.id: source for source in sources}
        self._successors: dict[str, set[str]] = defaultdict(set)
        self._by_text: dict[str, list[Source]] = defaultdict(list)
        self._by_evidence: dict[str, list[Source]] = defaultdict(list)
        for memory_id, source in self._sources.items():
            for change in source.history + source.copy_history:
                if change.fields.get("superseded_by"):
                    self._successors[memory_id].add(change.fields["superseded_by"])
            for parent_id in source.split_from:
                self._successors[parent_id].add(memory_id)

    def successors_of(self, memory_id: str) -> set[str]:
        """Returns the memories that have ever replaced it, or been split from it."""
        return self._successors[memory_id] & self._sources.keys()

    def heirs_of_withdrawals(self, wishes: Mapping[str, Wish], exempt: Collection[str] = ()) -> set[str]:
        """Returns the memories that have no wish of their own, and descend from a withdrawn one.

        `wishes` has the latest wish of each memory that has one.
        """
        withdrawals = {memory_id: wish for memory_id, wish in wishes.items() if not wish.is_share}
        to_visit = [memory_id for memory_id, source in self._sources.items() if is_withheld(source)]
        for memory_id in wishes.keys() - withdrawals.keys():
            to_visit += self._keeping_withdrawn_texts(memory_id)
        if not withdrawals and not to_visit:
            return set()
        self._index_words()
        for memory_id, wish in withdrawals.items():
            to_visit += self._children_of(memory_id)
            to_visit += self._made_on_topic_since(memory_id, wish.clock)
            to_visit += self._repeating(memory_id)

        heirs = set()
        while to_visit:
            memory_id = to_visit.pop()
            if memory_id not in heirs and memory_id not in wishes and memory_id not in exempt:
                heirs.add(memory_id)
                to_visit += self._children_of(memory_id)
        return heirs

    def _index_words(self) -> None:
        for source in self._sources.values():
            for words in _texts_of(source):
                self._by_text[words].append(source)
            for words in _evidence_of(source):
                self._by_evidence[words].append(source)

    def _children_of(self, memory_id: str) -> set[str]:
        """Returns its successors, the memories with one of its texts, and later digests of its quote."""
        parent = self._sources[memory_id]
        children = self.successors_of(memory_id)
        for words in _texts_of(parent) | _evidence_of(parent):
            children.update(twin.memory.id for twin in _within_reach(parent, self._by_text[words]))
            for other in _within_reach(parent, self._by_evidence[words]):
                # One digest can draw two memories from one quote, and neither descends from the other.
                if other.first.clock > parent.first.clock and other.first.batch != parent.first.batch:
                    children.add(other.memory.id)
        return children

    def _repeating(self, memory_id: str) -> list[str]:
        """Returns the memories, of any kind, that have its words among their own."""
        parent = self._sources[memory_id]
        others = _within_reach(parent, list(self._sources.values()))
        later = [other for other in others if other.worded_at > parent.first.clock]
        if parent.memory.state == "forgotten":
            hashes = frozenset(_evidence_of(parent))
            return [other.memory.id for other in later if _has_phrase(other.memory.text, hashes)]
        texts = parent.values_of("text")
        sentences = [sentence for text in texts for sentence in _sentences_of(text)]
        return _holding(texts, others) + _holding(sentences, later)

    def _keeping_withdrawn_texts(self, memory_id: str) -> list[str]:
        """Returns the memories that have a text which was withdrawn, and left out of the share since."""
        parent = self._sources[memory_id]
        share = _share_after_withdrawal(parent)
        if share is None:
            return []
        others = _within_reach(parent, list(self._sources.values()))
        if parent.memory.state == "forgotten":  # so nothing tells which of its wordings were shared
            return [other.memory.id for other in others if memory_id in other.split_from]
        return _holding(_texts_left_out(parent, share), others)

    def _made_on_topic_since(self, memory_id: str, clock: int) -> list[str]:
        parent = self._sources[memory_id]
        topics = {topic_evidence(topic) for topic in parent.values_of("topic")}
        topics.update(parent.memory.evidence)  # where it is forgotten, only these are left
        on_topic = [
            source
            for source in self._sources.values()
            if source.memory.topic and topic_evidence(source.memory.topic) in topics
        ]
        return [source.memory.id for source in _within_reach(parent, on_topic) if source.first.clock > clock]


def _share_after_withdrawal(source: Source) -> Wish | None:
    """Returns the share that has ended its last withdrawal, if there is one."""
    known = in_history(source.history) + shares.wishes_shown_by(source.copy_history)
    withdrawn_at = [wish.clock for wish in known if not wish.is_share]
    if not withdrawn_at:
        return None
    since = [wish for wish in known if wish.clock > max(withdrawn_at)]
    return min(since, key=lambda wish: wish.clock, default=None)


def _texts_left_out(source: Source, share: Wish) -> list[str]:
    """Returns its texts from before the share, bar those that the shared wording or a later one repeats."""
    wordings = [change for change in source.history if change.fields.get("text")]
    earlier = [change for change in wordings if change.clock < share.clock]
    later = [change for change in wordings if change.clock >= share.clock]
    meant = [change for change in earlier if change.batch == share.wording] or earlier[-1:]
    shared_words = "\n".join(_words_of(change.fields["text"]) for change in meant + later)
    texts = [change.fields["text"] for change in earlier]
    return [text for text in texts if _words_of(text) not in shared_words]


def _within_reach(parent: Source, others: list[Source]) -> list[Source]:
    """The same words in an unrelated project are no descendants, unless this team once had them."""
    if parent.copy_history:
        return others
    return [other for other in others if not parent.projects.isdisjoint(other.projects)]


def _holding(texts: Iterable[str], sources: list[Source]) -> list[str]:
    """Returns the ids of the sources that have one of the texts in one of theirs."""
    wanted = [_words_of(text) for text in texts if _WORD.search(text)]
    return [source.memory.id for source in sources if any(words in source.words for words in wanted)]


def _words_of(text: str) -> str:
    """Drops case and punctuation. A space at each end keeps "port 80" from matching "port 8080"."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _sentences_of(text: str) -> list[str]:
    sentences = _SENTENCE_END.split(text)
    return [each for each in sentences if len(_WORD.findall(each)) >= _FEWEST_WORDS_IN_A_SENTENCE]


@lru_cache(maxsize=_MOST_TEXTS_CACHED)  # a round of sync asks several times
def _has_phrase(text: str, hashes: frozenset[str]) -> bool:
    return any(len(phrase) >= _SHORTEST_FORGOTTEN_PHRASE for phrase in gaps.phrases_in(text, hashes))


def is_withheld(source: Source) -> bool:
    """Whether one of the user's devices has found that it descends from a withdrawn memory."""
    return any(change.action == WITHHOLD for change in source.history)


def _texts_of(source: Source) -> set[str]:
    """Returns the hashes of its texts. A final full stop makes no difference, as it makes none to `add`."""
    hashes: set[str] = set()
    for text in source.values_of("text"):
        without_stop = text.rstrip(".")
        hashes.update(words_evidence(form) for form in (text, without_stop, f"{without_stop}."))
    return hashes


def topics_to_keep(history: list[Change]) -> list[str]:
    """Returns the hashes of a withdrawn memory's topics, so that forgetting it lifts no hold on them."""
    if not any(change.action == UNSHARE for change in history):
        return []
    topics = {change.fields["topic"] for change in history if change.fields.get("topic")}
    return sorted(topic_evidence(topic) for topic in topics)


def topic_evidence(topic: str) -> str:
    return f"topic:{fingerprint(topic)}"


def _evidence_of(source: Source) -> set[str]:
    """Returns the hashes of its first text and its quotes, which outlast a forget."""
    return {evidence for evidence in source.memory.evidence if evidence.startswith("words:")}
