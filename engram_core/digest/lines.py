"""Lays out the undigested turns and steps as the lines of a prompt's transcript, and weighs their pieces."""

from itertools import groupby
from typing import NamedTuple

from engram_core.agents import CLAUDE_CODE
from engram_core.digest.choices import choices_in
from engram_core.digest.conclusions import Section, conclusions_in
from engram_core.digest.logs import split_off_logs
from engram_core.digest.pieces import WHOLE, Claim, Line, Piece, abridged, shown
from engram_core.digest.roles import Role, roles_of
from engram_core.digest.step_summary import Kind, kind_of, phrases_for, steps_to_tell
from engram_core.digest.undigested import Undigested
from engram_core.model.session import Step, Turn
from engram_core.text.strings import clip_middle, defang

_LABELS_BY_VOICE = {
    "prompt": "user",
    "command": "user, command",
    "feedback": "user, on a tool call",
    "answer": "user, answering",
    "reply": "{speaker}",
    "question": "{speaker}, asking",
    "plan": "{speaker}, plan",
    "recap": "recap",
    "report": "subagent",
    "commit": "commit",
    "form": "form",
}
_PASTED_LABEL = "pasted"


class _Worth(NamedTuple):
    """See `Piece`."""

    weight: float
    claim: Claim = Claim.REST
    claimed: int = 0


_OWN_WORDS = _Worth(1, Claim.OWN_WORDS, WHOLE)
_CHOSEN_OPTION = _Worth(4, Claim.KEY_FACT, 500)
_PASTED = _Worth(0.6)
_SUBAGENTS_CONCLUSION = _Worth(12, Claim.GIST, 800)
_REST_OF_A_REPORT = _Worth(1)
_WORTH_BY_ROLE: dict[Role, _Worth] = {
    "last reply": _Worth(6, Claim.LAST_REPLY, 2000),
    "commit": _Worth(8, Claim.KEY_FACT, WHOLE),
    "approved plan": _Worth(14, Claim.GIST, 1200),
    "prompt": _Worth(12, Claim.GIST, 1000),  # a script's
    "offer": _Worth(6, Claim.GIST, 300),
    "conclusion": _Worth(4, Claim.GIST, 200),
    "report": _Worth(5, Claim.GIST, 400),  # one that marks no part as its conclusion
    "form": _Worth(20, Claim.GIST, 600),
    "discarded plan": _Worth(0.5),
    "narration": _Worth(0.15),
}
_WORTH_BY_KIND: dict[Kind, _Worth] = {
    "unanswered": _Worth(4, Claim.KEY_FACT, WHOLE),
    "milestone": _Worth(4, Claim.GIST, 80),
    "failure": _Worth(0.3),
    "work": _Worth(0.2),
    "look": _Worth(0.05),
}
# Whether the work was checked, committed or left failing shows in the last few things that were done.
_CLOSING_STEPS = 6
_CLOSING_PHRASE = _Worth(4, Claim.GIST, 250)

# A weight is multiplied by a factor that rises evenly from the first line to the last.
_FACTOR_AT_START = 0.6
_FACTOR_RISE = 0.4
# The last lines get more still, as the resume point is mostly about them.
_ENDING_LINES = 8
_ENDING_BONUS = 0.7


def speaker_name(undigested: Undigested) -> str:
    """Returns what the prompt calls the agent."""
    return "claude" if undigested.session.agent == CLAUDE_CODE else "agent"


def weighted_lines(undigested: Undigested, longest_turn: int) -> list[Line]:
    events = _events_in_order(undigested)
    told_events = _without_untold_steps(events)
    closing_seq = _start_of_closing_steps(told_events)
    layout = _TurnLayout(events, speaker_name(undigested), longest_turn)
    parts = _with_steps_grouped(told_events)
    lines = []
    for index, part in enumerate(parts):
        factor = _position_factor(index, len(parts))
        if isinstance(part, Turn):
            lines += layout.lines_of(part, factor)
        else:
            lines.append(_tools_line(part, factor, closing_seq))
    return lines


def _events_in_order(undigested: Undigested) -> list[Turn | Step]:
    """Returns the turns and the main thread's steps. A prompt's step is left out, as its turn is there."""
    events: list[Turn | Step] = list(undigested.turns)
    for step in undigested.steps:
        if step.kind not in ("prompt", "feedback") and not step.subagent:
            events.append(step)
    return sorted(events, key=lambda event: event.seq)


def _without_untold_steps(events: list[Turn | Step]) -> list[Turn | Step]:
    """Leaves out the steps that do not matter, or that recur before the next prompt or commit."""
    stretches: list[list[Step]] = [[]]
    for event in events:
        if isinstance(event, Step):
            stretches[-1].append(event)
        elif event.human or event.voice == "commit":
            stretches.append([])
    told_seqs = {step.seq for stretch in stretches for step in steps_to_tell(stretch)}
    return [event for event in events if isinstance(event, Turn) or event.seq in told_seqs]


def _start_of_closing_steps(events: list[Turn | Step]) -> int:
    seqs = [event.seq for event in events if isinstance(event, Step) and kind_of(event) != "look"]
    return min(seqs[-_CLOSING_STEPS:], default=0)


def _with_steps_grouped(events: list[Turn | Step]) -> list[Turn | list[Step]]:
    parts: list[Turn | list[Step]] = []
    for are_turns, group in groupby(events, key=lambda event: isinstance(event, Turn)):
        if are_turns:
            parts.extend(event for event in group if isinstance(event, Turn))
        else:
            parts.append([event for event in group if isinstance(event, Step)])
    return parts


def _position_factor(index: int, line_count: int) -> float:
    factor = _FACTOR_AT_START + _FACTOR_RISE * (index + 1) / line_count
    if index >= line_count - _ENDING_LINES:
        factor += _ENDING_BONUS
    return factor


def _tools_line(steps: list[Step], factor: float, closing_seq: int) -> Line:
    pieces = []
    for phrase in phrases_for(steps):
        worth = _WORTH_BY_KIND[phrase.kind]
        if phrase.seq >= closing_seq and phrase.kind not in ("unanswered", "look"):
            worth = _CLOSING_PHRASE
        pieces.append(Piece(defang(phrase.text), worth.weight * factor, worth.claim, worth.claimed))
    return Line("tools", pieces, separator="; ")


class _TurnLayout:
    def __init__(self, events: list[Turn | Step], speaker: str, longest_turn: int) -> None:
        self._speaker = speaker
        self._longest_turn = longest_turn
        self._roles = roles_of(events)
        self._choices = choices_in([turn for turn, role in self._roles.items() if role != "narration"])

    def lines_of(self, turn: Turn, factor: float) -> list[Line]:
        lines = []
        if turn.pasted:
            lines.append(Line(_PASTED_LABEL, [self._piece(turn.pasted, _PASTED, factor)]))
        if turn.text:
            label = _LABELS_BY_VOICE[turn.voice].format(speaker=self._speaker)
            if turn.scripted:
                label = label.replace("user", "script")
            pieces = self._users_pieces(turn, factor) if turn.own_words else self._others_pieces(turn, factor)
            lines.append(Line(label, pieces))
        return lines

    def _users_pieces(self, turn: Turn, factor: float) -> list[Piece]:
        passages = split_off_logs(turn.text)
        log_length = sum(len(passage.text) for passage in passages if passage.is_log)
        pieces = []
        for passage in passages:
            if passage.is_log:  # together they weigh as much as one paste
                pieces.append(self._piece(passage.text, _PASTED, factor * len(passage.text) / log_length))
            else:
                text = shown(clip_middle(passage.text, self._longest_turn))
                pieces.append(Piece(text, _OWN_WORDS.weight * factor, _OWN_WORDS.claim, _OWN_WORDS.claimed))
        return pieces

    def _others_pieces(self, turn: Turn, factor: float) -> list[Piece]:
        """Returns the turn as one piece, or with each option that the user chose as a piece of its own."""
        text = turn.text
        worth = _WORTH_BY_ROLE[self._roles[turn]]
        if worth.claim is Claim.LAST_REPLY and len(text) <= worth.claimed:
            return [self._piece(text, worth._replace(claimed=WHOLE), factor)]  # indents make it longer
        if turn.voice == "report" and len(text) > worth.claimed and (conclusions := conclusions_in(text)):
            return self._pieces_of_report(text, conclusions, factor)
        options = self._choices.get(turn)
        if not options:
            return [self._piece(text, worth, factor)]

        half = _Worth(worth.weight / 2, worth.claim, worth.claimed // 2)
        pieces = []
        position = 0
        for option in options:
            pieces.append(self._piece(text[position : option.start], half, factor))
            pieces.append(self._piece(text[option.start : option.end], _CHOSEN_OPTION, factor))
            position = option.end
        pieces.append(self._piece(text[position:], half, factor))
        return [piece for piece in pieces if piece.text]

    def _pieces_of_report(self, text: str, conclusions: list[Section], factor: float) -> list[Piece]:
        """The conclusions share one claim, so that a report with two takes no more room than another."""
        whole = _SUBAGENTS_CONCLUSION
        worth = _Worth(whole.weight / len(conclusions), whole.claim, whole.claimed // len(conclusions))
        pieces = []
        position = 0
        for section in conclusions:
            pieces.append(self._piece(text[position : section.start], _REST_OF_A_REPORT, factor))
            pieces.append(self._piece(text[section.start : section.end], worth, factor))
            position = section.end
        pieces.append(self._piece(text[position:], _REST_OF_A_REPORT, factor))
        return [piece for piece in pieces if piece.text]

    def _piece(self, text: str, worth: _Worth, factor: float) -> Piece:
        text = clip_middle(text, self._longest_turn)
        return Piece(shown(text), worth.weight * factor, worth.claim, worth.claimed, abridged(text))
