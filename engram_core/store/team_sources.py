"""Reads, for many memories at once, what the rule for teams goes by."""

from collections import defaultdict

from engram_core.model.memory import Change, Memory
from engram_core.store.connection import Connection
from engram_core.store.database import column, select

# The user's own memories in a project and the global ones. A change of remote can part a project, so also
# any others of which the team has a copy, and any that were withdrawn.
_SOURCE_IDS = """
    SELECT id FROM memories WHERE project IN ('', ?1) AND team = ''
    UNION SELECT shares FROM memories WHERE shares != '' AND team = ?2
    UNION SELECT entity_id FROM changes WHERE action = 'unshare'
"""
_COPY_IDS = "SELECT id FROM memories WHERE team != '' AND team = ?1"
_IS_WISH = "action IN ('share', 'unshare') AND fields = '{}'"


def own_memories(db: Connection, project: str, team: str) -> list[Memory]:
    return select(
        db, Memory, f"SELECT * FROM memories WHERE id IN ({_SOURCE_IDS}) AND team = ''", project, team
    )


def own_histories(db: Connection, project: str, team: str) -> dict[str, list[Change]]:
    return _histories(db, _SOURCE_IDS, project, team)


def copy_histories(db: Connection, team: str) -> dict[str, list[Change]]:
    return _histories(db, _COPY_IDS, team)


def _histories(db: Connection, ids_query: str, *values: str) -> dict[str, list[Change]]:
    query = f"SELECT * FROM changes WHERE entity_id IN ({ids_query}) ORDER BY clock, batch"
    histories = defaultdict(list)
    for change in select(db, Change, query, *values):
        histories[change.entity_id].append(change)
    return dict(histories)


def changed_copies(db: Connection, team: str) -> list[Memory]:
    """Returns the team's memories that have had any change but a share or a withdrawal."""
    query = """
        SELECT * FROM memories WHERE team != '' AND team = ? AND state != 'forgotten' AND EXISTS (
            SELECT 1 FROM changes WHERE entity_id = memories.id AND action NOT IN ('share', 'unshare')
        )
    """
    return select(db, Memory, query, team)


def withdrawn_copies(db: Connection) -> list[Memory]:
    """Returns the copies that have ever been withdrawn, in any team."""
    query = """
        SELECT * FROM memories
        WHERE id IN (SELECT entity_id FROM changes WHERE action = 'unshare') AND team != ''
    """
    return select(db, Memory, query)


def projects_with_withdrawals(db: Connection) -> list[str]:
    query = """
        SELECT DISTINCT project FROM memories
        WHERE id IN (SELECT entity_id FROM changes WHERE action = 'unshare')
        AND team = '' AND project != ''
    """
    return column(db, query)


def wishes_in(db: Connection, project: str) -> list[Change]:
    """Returns the entries of the wishes for a project's memories, oldest first."""
    query = f"""
        SELECT * FROM changes WHERE {_IS_WISH}
        AND entity_id IN (SELECT id FROM memories WHERE project = ? AND team = '')
        ORDER BY clock
    """
    return select(db, Change, query, project)


def carrier_entries(db: Connection) -> list[Change]:
    """Returns the entry of each forgotten memory that has only ever served to carry a wish."""
    query = """
        SELECT * FROM changes WHERE action IN ('share', 'unshare', 'withhold') AND fields != '{}'
        AND entity_id IN (SELECT id FROM memories WHERE state = 'forgotten' AND project = '' AND team = '')
    """
    return select(db, Change, query)
