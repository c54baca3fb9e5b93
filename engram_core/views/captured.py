"""What a capture did, and what a reducer is, in the same words for the command line and MCP."""

from engram_core.app.reducers import Captured, ReducerInfo


def what_happened(captured: Captured) -> str:
    memory = captured.memory
    verb = "Unchanged since" if captured.is_duplicate else "Saved as"
    sentences = [f"{verb} {memory.kind} {memory.id} ({memory.project}), from {memory.origin}."]
    sentences += [f"It replaces {old_id}." for old_id in captured.replaced]
    sentences += [f"{old_id} was edited or pinned by hand, and stays." for old_id in captured.kept]
    return " ".join(sentences)


def what_it_does(reducer: ReducerInfo) -> str:
    if reducer.problem:
        return f"Cannot be used: {reducer.problem}"
    return reducer.description
