"""Says how much each word of a query tells, which semantic search goes by."""

from engram_core.search import lexical
from engram_core.store import index
from engram_core.store.connection import Connection
from engram_core.text import terms

_MOST_WORDS = 20
_COMMON = 4000  # documents that hold a word; counting stops there


def of_words(db: Connection, query: str) -> dict[str, float]:
    """Returns each word's weight in BM25, also if no document has it. A long text is given none."""
    words = terms.of_query(query)
    if len(words) > _MOST_WORDS:
        return {}
    document_count = index.count_documents(db)
    counts = {word: index.count_holding(db, word, _COMMON) for word in words}
    return {word: lexical.weight_of(count, document_count) for word, count in counts.items()}
