"""How much is stored: for `stats`, `projects` and `review`."""

from typing import Any

from engram_core.store.connection import Connection
from engram_core.store.database import column

_ANY_OR = "(?1 IS NULL OR project = ?1)"
_OF_SESSIONS = f"session IN (SELECT n FROM sessions WHERE {_ANY_OR})"


def of_scope(db: Connection, project: str | None) -> dict[str, Any]:
    """One project with the global memories, or with None everything."""

    def number(query: str) -> int:
        return int(column(db, query, (project,))[0] or 0)

    def memories_by(name: str, condition: str) -> dict[str, int]:
        query = f"SELECT {name}, count(*) FROM memories WHERE ({_ANY_OR} OR project = '') AND {condition}"
        return dict(db.execute(f"{query} GROUP BY 1 ORDER BY 2 DESC, 1", (project,)))

    kinds = memories_by("kind", "state = 'active'")
    return {
        "memories": sum(kinds.values()),
        "kinds": kinds,
        "origins": memories_by("origin", "state = 'active'"),
        "states": memories_by("state", "1"),
        "pinned": sum(memories_by("kind", "state = 'active' AND pinned").values()),
        "handoffs": number(f"SELECT count(*) FROM handoffs WHERE {_ANY_OR} AND state = 'active'"),
        "sessions": number(f"SELECT count(*) FROM facts WHERE seq AND {_OF_SESSIONS}"),
        "prompts": number(f"SELECT sum(prompts) FROM facts WHERE {_OF_SESSIONS}"),
        "patterns": number(f"SELECT count(*) FROM patterns WHERE {_ANY_OR}"),
        "kept_turns": number(f"SELECT count(*) FROM turns WHERE {_OF_SESSIONS}"),
        "calls": number(f"SELECT count(*) FROM calls WHERE {_OF_SESSIONS}"),
        "input_tokens": number(f"SELECT sum(input_tokens) FROM calls WHERE {_OF_SESSIONS}"),
        "output_tokens": number(f"SELECT sum(output_tokens) FROM calls WHERE {_OF_SESSIONS}"),
    }


def by_project(db: Connection) -> tuple[dict[str, int], dict[str, int]]:
    """Sessions, and active memories."""
    return (
        dict(
            db.execute(
                "SELECT project, count(*) FROM sessions JOIN facts ON n = session WHERE seq GROUP BY 1"
            )
        ),
        dict(db.execute("SELECT project, count(*) FROM memories WHERE state = 'active' GROUP BY 1")),
    )


def database_bytes(db: Connection) -> int:
    return int(column(db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0])
