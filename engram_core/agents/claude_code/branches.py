"""Finds the turns that the user has abandoned, by `/rewind` or by editing a prompt and sending it again.

Claude Code deletes nothing. Each line names its parent, and the new prompt continues from further back.
`Thread` notices cheaply that this may have happened, and `Tree` works it out from the whole transcript.
"""

from engram_core.agents.claude_code import prompts, wire

_BEFORE_ANY_TURN = -1


class Thread:
    """Follows the lines that descend from the last prompt. `tip` is the last of them, or "" before any."""

    def __init__(self) -> None:
        self.tip = ""
        self.uuids: set[str | None] = set()
        self.last_line = wire.Line()  # whether or not it is in the thread
        self.may_have_branched = False
        self._other_uuids: set[str | None] = set()
        self._knows_every_line = True
        self.scheduler_line = ""  # the last one that announced a scheduled prompt

    def resume(self, tip: str) -> None:
        """Goes on from where an earlier read ended."""
        if tip:
            self.tip = tip
            self.uuids = {tip}
            self._knows_every_line = False

    def add_stray(self, line: wire.Line) -> None:
        """Takes a line whose parent is not in the thread. If that is missing, the thread goes on."""
        if not line.uuid or line.is_sidechain:
            return
        parent = line.logical_parent_uuid or line.parent_uuid
        is_missing = parent is not None and self._knows_every_line and parent not in self._other_uuids
        if self.tip and is_missing:
            self.uuids.add(line.uuid)
            self.tip = line.uuid
        else:
            self._other_uuids.add(line.uuid)

    def begin_turn(self, line: wire.Line) -> None:
        if not line.uuid or line.parent_uuid == wire.NO_PARENT_GIVEN:
            return
        is_first_turn = not self.tip
        if not is_first_turn and line.uuid not in self.uuids:
            self.may_have_branched = True
        self.tip = line.uuid
        self._other_uuids |= self.uuids
        self.uuids = {line.uuid}


class Tree:
    """Sorts a transcript's lines into turns, and knows which turn each one follows. Turns count from 0."""

    def __init__(self) -> None:
        self.current = _BEFORE_ANY_TURN  # the turn of the last line
        self._turn_by_uuid: dict[str | None, int] = {}
        self._earlier_turns: list[int] = []  # by turn
        self._later_turns: dict[int, list[int]] = {}  # those that follow a turn and were not given up
        self._given_up: set[int] = set()
        self._has_links = False

    def add(self, line: wire.Line, opens_turn: bool) -> None:
        if line.rewound:
            self._rewind_to(line.leaf_uuid)
        if not line.uuid or line.is_sidechain:
            return
        if line.uuid in self._turn_by_uuid:  # history that was written again
            self.current = self._turn_by_uuid[line.uuid]
            return

        self.current = self._turn_continued_by(line, opens_turn)
        if opens_turn:
            self._open_turn()
        # Older versions hang every later local command from the first caveat, which is no step back.
        if not _is_caveat(line):
            self._turn_by_uuid[line.uuid] = self.current

    def abandoned_turns(self) -> set[int]:
        abandoned = set(self._given_up)
        for turn, earlier_turn in enumerate(self._earlier_turns):
            if earlier_turn in abandoned:
                abandoned.add(turn)
        return abandoned

    def _turn_continued_by(self, line: wire.Line, opens_turn: bool) -> int:
        """Where the parent is missing or proves nothing, the line continues the one written before it."""
        parent = line.logical_parent_uuid or line.parent_uuid
        if parent is None and opens_turn and self._has_links:
            return _BEFORE_ANY_TURN  # the very first prompt was rewound
        if parent not in self._turn_by_uuid:
            return self.current
        self._has_links = True
        if not opens_turn and _points_back_harmlessly(line):
            return self.current
        return self._turn_by_uuid[parent]

    def _open_turn(self) -> None:
        earlier_turn = self.current
        self._give_up_turns_after(earlier_turn)
        self.current = len(self._earlier_turns)
        self._earlier_turns.append(earlier_turn)
        self._later_turns[earlier_turn] = [self.current]
        # A branch that goes on was not abandoned, as when two terminals have the session open.
        while self._given_up and earlier_turn != _BEFORE_ANY_TURN:
            self._given_up.discard(earlier_turn)
            earlier_turn = self._earlier_turns[earlier_turn]

    def _rewind_to(self, leaf: str | None) -> None:
        if leaf is None or leaf in self._turn_by_uuid:
            self.current = self._turn_by_uuid.get(leaf, _BEFORE_ANY_TURN)
            self._give_up_turns_after(self.current)

    def _give_up_turns_after(self, turn: int) -> None:
        self._given_up.update(self._later_turns.pop(turn, []))


def _points_back_harmlessly(line: wire.Line) -> bool:
    """Returns whether the line reports on an earlier call, or summarises turns that the user has kept."""
    if line.type == "progress" or line.summarize_metadata is not None:
        return True
    if line.compact_metadata and line.compact_metadata.messages_summarized is not None:
        return True
    blocks = wire.blocks_of(line.message.content) if line.message else []
    return any(block.type == "tool_result" for block in blocks)


def _is_caveat(line: wire.Line) -> bool:
    if not line.is_meta or not line.message:
        return False
    return wire.text_of(wire.blocks_of(line.message.content)).startswith(prompts.CAVEAT_START)
