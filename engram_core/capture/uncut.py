"""Reads a transcript again to find the text that an older release cut out by mistake. Writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engram_core.capture.excerpts import Excerpter
from engram_core.capture.history import Source, read_session
from engram_core.capture.tally import Tallied, tally
from engram_core.model import gaps
from engram_core.model.own_words import ELLIPSIS, GAP, letters_of
from engram_core.model.session import Facts, Session, Step
from engram_core.model.transcript import Item, Record, Speech, Title, TodoChange, ToolCall, ToolResult
from engram_core.redaction.redactor import Redactor
from engram_core.store import conversation, facts, forgetting, screenings, step_log
from engram_core.store.connection import Connection

_EXCERPTS = ("title", "request", "edit_request", "reply", "recap")
_ANCHOR = 8  # letters of a piece by which the texts that may hold it are picked


@dataclass
class Mended:
    """A session's stored texts, with the wrong cuts undone."""

    facts: Facts
    steps: list[Step]
    turns: dict[int, str] = field(default_factory=dict)  # the changed ones' texts, by key
    pieces: list[str] = field(default_factory=list)  # all that was put back
    has_gaps_left: bool = False


class Rereading:
    """What a session's transcript gives when the records that it has counted are read again."""

    def __init__(self, db: Connection, session: Session, redact: Redactor) -> None:
        self._db = db
        self._session = session
        self._redact = redact
        self._raw_texts: set[str] = set()
        self.tallied: Tallied = tally(
            self._records(), Facts(session.n), keep_turns=True, read_from=session.read_from
        )

    def _records(self) -> Iterator[Record]:
        session = self._session
        excerpt = Excerpter(session.root, self._redact, open_calls={})
        for read in read_session(_source_of(session), cursors={}):
            for record in read.batch.records:
                for item in record.items:
                    self._raw_texts.update(_texts_of(item))
            for record in excerpt(read.batch).records:
                if record.key is None or facts.seq_of_record(self._db, record.key, session.n):
                    yield record

    def full_texts_with(self, piece: str) -> set[str]:
        """Returns the texts that may hold the piece, in each form that a memory could have quoted."""
        letters = letters_of(gaps.without_marks(piece))
        root = self._session.root
        forms = set()
        for raw in self._raw_texts:
            raw_letters = letters_of(raw)
            if letters[:_ANCHOR] not in raw_letters and letters[-_ANCHOR:] not in raw_letters:
                continue
            for text in (raw, self._redact.ends(raw)):
                unwrapped = text.replace("\\\n", " ")
                without_root = unwrapped.replace(f"cd {root} && ", "").replace(f"{root}/", "")
                forms.update([text, text.replace("**", ""), unwrapped, without_root])
        return forms


def _texts_of(item: Item) -> list[str]:
    match item:
        case Speech():
            return [item.text, item.pasted]
        case Title(text=text) | ToolCall(target=text) | ToolResult(error=text):
            return [text]
        case TodoChange():
            return list(item.open.values())
    return []


def _source_of(session: Session) -> Source:
    return Source(session.agent, Path(session.transcript))


def has_transcript(session: Session) -> bool:
    return bool(session.transcript) and not session.off and _source_of(session).exists()


class Mender:
    """Puts back each piece that the transcript shows to be no part of a forgotten phrase."""

    def __init__(self, db: Connection, session: Session, rereading: Rereading, traces: gaps.Traces) -> None:
        self._db = db
        self._rereading = rereading
        self._traces = traces
        self._in_source = session.id in traces.sources
        self._session = session.n
        self._mended = Mended(facts.load(db, session.n), step_log.read(db, session.n))

    def mend(self) -> Mended:
        self._mend_excerpts()
        self._mend_todos()
        self._mend_steps()
        self._mend_turns()
        return self._mended

    def _mend_excerpts(self) -> None:
        stored = self._mended.facts
        fresh = self._rereading.tallied.facts
        had_cut_title = GAP in stored.title
        if screenings.has_left_out_title(self._db, self._session) and stored.title == GAP:
            fresh.title = GAP  # the transcript's title may be about an excluded turn
        for name in _EXCERPTS:
            setattr(stored, name, self._refilled(getattr(fresh, name), getattr(stored, name)))
        if had_cut_title and GAP not in stored.title:
            stored.title_rank = fresh.title_rank

    def _mend_todos(self) -> None:
        """An older release dropped all the todos for a cut in one."""
        stored = self._mended.facts
        fresh = self._rereading.tallied.facts.todos
        screening = screenings.last_of(self._db, self._session)
        if screening and screening.has_excluded_todo:  # the transcript's list may carry it along
            return
        if stored.todos:
            for key in stored.todos.keys() & fresh.keys():
                stored.todos[key] = self._refilled_todo(fresh[key], stored.todos[key])
        elif forgetting.scrubbed_at(self._db, self._session):
            restored = {key: self._refilled_todo(text, GAP) for key, text in fresh.items()}
            if any(text != GAP for text in restored.values()):
                stored.todos = restored

    def _refilled_todo(self, original: str, stored: str) -> str:
        if stored != GAP:
            return stored
        has_inner_cut = ELLIPSIS in original.removesuffix(ELLIPSIS)
        if (has_inner_cut and self._traces.without_edges) or not self._is_harmless(original):
            self._mended.has_gaps_left = True
            return GAP
        self._mended.pieces.append(original)
        return original

    def _mend_steps(self) -> None:
        fresh_steps = self._rereading.tallied.steps
        for step in self._mended.steps:
            if GAP not in step.target + step.error:
                continue
            original = _original_of(step, fresh_steps)
            step.target = self._refilled(original.target, step.target)
            step.error = self._refilled(original.error, step.error)

    def _mend_turns(self) -> None:
        originals = {turn.key: turn.text for turn in self._rereading.tallied.turns}
        for turn in conversation.of_session(self._db, self._session):
            text = self._refilled(originals.get(turn.key, ""), turn.text)
            if text != turn.text:
                self._mended.turns[turn.key] = text

    def _refilled(self, original: str, stored: str) -> str:
        text = gaps.refilled(original, stored, self._put_back)
        if GAP in text and text != original:  # a transcript may itself quote a gap
            self._mended.has_gaps_left = True
        return text

    def _put_back(self, piece: str) -> bool:
        """Returns whether the piece was cut by mistake, and if so lists it."""
        if not gaps.is_open_ended(piece) or not self._is_harmless(piece):
            return False
        self._mended.pieces.append(piece)
        return True

    def _is_harmless(self, piece: str) -> bool:
        full_texts = self._rereading.full_texts_with(piece)
        return gaps.is_shown_wrong_by(full_texts, piece, self._traces, self._in_source)


def _original_of(step: Step, fresh_steps: list[Step]) -> Step:
    """Returns the step as it was before its cuts, or the same step if that is not clear.

    Two readings may number a subagent's steps differently, so a position only decides between equals.
    """
    candidates = [fresh for fresh in fresh_steps if _could_be(step, fresh)]
    for candidate in candidates:
        if candidate.seq == step.seq:
            return candidate
    at_the_same_time = [candidate for candidate in candidates if candidate.time == step.time]
    if len({(candidate.target, candidate.error) for candidate in at_the_same_time}) == 1:
        return at_the_same_time[0]
    return step


def _could_be(step: Step, fresh: Step) -> bool:
    if (step.kind, step.tool, step.subagent) != (fresh.kind, fresh.tool, fresh.subagent):
        return False
    return _lines_up(fresh.target, step.target) and _lines_up(fresh.error, step.error)


def _lines_up(original: str, stored: str) -> bool:
    return original == stored or gaps.pieces_cut(original, stored) is not None
