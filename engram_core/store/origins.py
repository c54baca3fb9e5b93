"""What tells the user's own work from what has come another way: their devices, and each rule's homes."""

from collections.abc import Iterable, Mapping

from engram_core.model import team
from engram_core.project import FOLDER_KEY
from engram_core.store.connection import Connection
from engram_core.store.database import column


def own_devices(db: Connection) -> set[str]:
    """Returns this device's ids, past and present, and those of the devices that it has synced with."""
    return set(column(db, "SELECT id FROM own_devices UNION SELECT value FROM meta WHERE key = 'device'"))


def is_own_device(db: Connection, device_id: str) -> bool:
    return team.is_among(device_id, own_devices(db))


def add_own_devices(db: Connection, device_ids: Iterable[str]) -> None:
    rows = [(device_id,) for device_id in device_ids]
    db.executemany("INSERT OR IGNORE INTO own_devices VALUES (?)", rows)


def restored_devices(db: Connection) -> set[str]:
    """Returns the devices that set cues in the export from which this store was first filled."""
    keys = column(db, "SELECT key FROM meta WHERE key LIKE 'restored-from:%'")
    return {key.partition(":")[2] for key in keys}


def add_restored_device(db: Connection, device_id: str) -> None:
    db.execute("INSERT OR IGNORE INTO meta VALUES (?, '')", (f"restored-from:{device_id}",))


def homes_of(db: Connection, channel: str) -> dict[str, float]:
    """Returns the homes that a team's rule accepts, each with the time until which it does."""
    return dict(db.execute("SELECT home, until FROM rule_homes WHERE channel = ?", (channel,)))


def add_homes(db: Connection, channel: str, homes: Mapping[str, float]) -> None:
    statement = """
        INSERT INTO rule_homes VALUES (?, ?, ?)
        ON CONFLICT (channel, home) DO UPDATE SET until = max(until, excluded.until)
    """
    db.executemany(statement, [(channel, home, until) for home, until in homes.items()])


def drop_homes(db: Connection, channel: str) -> None:
    db.execute("DELETE FROM rule_homes WHERE channel = ?", (channel,))


def rule_followed(db: Connection, channel: str) -> str:
    """Returns the batch of the last setting of a team's rule that this device has taken up, or nothing."""
    values = column(db, "SELECT value FROM meta WHERE key = ?", (f"rule:{channel}",))
    return str(values[0]) if values else ""


def note_rule_followed(db: Connection, channel: str, batch: str) -> None:
    """It outlasts the channel, so that joining a team again does not bring the old rule back."""
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (f"rule:{channel}", batch))


def folders_of(db: Connection, project: str) -> list[str]:
    """Returns the folders in which the project has been seen on this device."""
    keys = column(db, "SELECT key FROM project_keys WHERE project = ? ORDER BY key", (project,))
    return [key.removeprefix(FOLDER_KEY) for key in keys if key.startswith(FOLDER_KEY)]


def is_merged(db: Connection, project: str) -> bool:
    """Whether the project was made of several, so that its id and its folder may be any one's."""
    return bool(column(db, "SELECT 1 FROM project_keys WHERE project = ? AND merged LIMIT 1", (project,)))
