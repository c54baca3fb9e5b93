"""Says what a file that cannot be imported seems to be, and what to do with it."""

from typing import NamedTuple

from engram_core.errors import Invalid
from engram_core.store.foreign_database import ForeignDatabase


class Guess(NamedTuple):
    name: str
    remedy: str = "`engram help import` says what it can read"


_UNPACK = "unpack it, and give what it holds"
_BY_SIGNATURE = {
    b"\x1f\x8b": Guess("a gzip archive", _UNPACK),
    b"PK\x03\x04": Guess("a zip archive or an Office document", _UNPACK),
    b"\xfd7zXZ": Guess("an xz archive", _UNPACK),
    b"\x28\xb5\x2f\xfd": Guess("a Zstandard archive", _UNPACK),
    b"\x37\x7f\x06": Guess("a database's write-ahead log", "give the database beside it"),
    b"%PDF": Guess("a PDF document"),
    b"\x89PNG": Guess("an image"),
    b"\xff\xd8\xff": Guess("an image"),
}
_TRANSCRIPT = Guess("an agent's transcript", "give it to `engram ingest`")
# The first that fits counts.
_BY_JSON_KEY = {
    b'"exportedAt"': Guess("an export of claude-mem", "give its database, claude-mem.db"),
    b'"chunks"': Guess("the manifest of Engram (Go)'s chunks", "give the folder that holds it"),
    **dict.fromkeys((b'"sessionId"', b'"message"', b'"payload"', b'"leafUuid"', b'"messageId"'), _TRANSCRIPT),
}
_BY_TABLE = {
    "project_keys": Guess("a store of this Engram", "run `engram export` on that store, and give the export"),
    "transcript_events": Guess("OpenClaw's database", "run `engram ingest --all`"),
    "part": Guess("OpenCode's database", "give it to `engram ingest`"),
    "embeddings_queue": Guess("Chroma's index", "if it is claude-mem's, give claude-mem.db"),
}
_MOST_NAMED_TABLES = 5


def binary_guess(opening: bytes) -> Guess | None:
    return next((guess for start, guess in _BY_SIGNATURE.items() if opening.startswith(start)), None)


def text_guess(opening: bytes) -> Guess:
    if not opening.startswith((b"{", b"[")):
        return Guess("plain text", "to import it as Markdown, give it the ending .md")
    return next((guess for key, guess in _BY_JSON_KEY.items() if key in opening), Guess("other JSON"))


def refusal_of(database: ForeignDatabase) -> Invalid:
    tables = ", ".join(sorted(database.tables)[:_MOST_NAMED_TABLES]) or "none"
    unknown = Guess(f"another program's (its tables: {tables})")
    guess = next((guess for table, guess in _BY_TABLE.items() if table in database.tables), unknown)
    cause = (
        f"{database.path} is a database, but not claude-engram's, claude-mem's or Engram (Go)'s:"
        f" it seems to be {guess.name}"
    )
    return Invalid(cause, guess.remedy)
