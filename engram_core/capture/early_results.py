"""Claude Code at times writes a tool's result before the call that it answers. This restores the order."""

from engram_core.model.transcript import Batch, Record, ToolCall, ToolResult


def put_results_after_calls(batch: Batch) -> None:
    """Moves each record with an early result to just after its call, if the batch has that."""
    moves = _moves_in(batch.records)
    if not moves:
        return
    # Half a place puts a result between its call and whatever followed that.
    places = [moves[index] + 0.5 if index in moves else index for index in range(len(batch.records))]
    placed = sorted(zip(places, batch.records, strict=True), key=lambda pair: pair[0])
    batch.records = [record for _, record in placed]


def _moves_in(records: list[Record]) -> dict[int, int]:
    """Returns, by the index of each record with an early result, the index of its call's."""
    called: set[str] = set()
    unmatched: dict[str, int] = {}
    moves = {}
    for index, record in enumerate(records):
        for item in record.items:
            if type(item) is ToolCall:
                called.add(item.id)
                if item.id in unmatched:
                    moves[unmatched.pop(item.id)] = index
            elif type(item) is ToolResult and item.id not in called:
                unmatched.setdefault(item.id, index)
    return moves
