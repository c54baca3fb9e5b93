"""Finds the to-dos of excluded turns in later lists, as an agent writes its whole list each time."""

from engram_core.model.common_words import COMMON_WORDS
from engram_core.model.transcript import Record, TodoChange
from engram_core.text import terms


def todos_in(record: Record) -> list[str]:
    return [text for item in record.items if isinstance(item, TodoChange) for text in item.open.values()]


class CarriedTodos:
    """Give it each turn's to-dos in order. `left_out` has those that come from an excluded turn.

    An agent rewords them too, so it is enough to share a word that no kept to-do had before.
    """

    def __init__(self) -> None:
        self.left_out: set[str] = set()
        self._kept: set[str] = set()
        self._harmless_words = set(COMMON_WORDS)
        self._telling_words: set[str] = set()

    def add(self, todos: list[str], is_excluded: bool) -> None:
        for todo in todos:
            if todo in self._kept or todo in self.left_out:
                continue
            words = set(terms.of_text(todo))
            if is_excluded:
                self.left_out.add(todo)
                self._telling_words |= words - self._harmless_words
            elif words & self._telling_words:
                self.left_out.add(todo)
            else:
                self._kept.add(todo)
                self._harmless_words |= words
