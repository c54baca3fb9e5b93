"""All that the rest of Engram knows of an agent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from engram_core.model.plain import Event
from engram_core.model.transcript import Batch, Cursor, Record

if TYPE_CHECKING:
    from engram_core.agents.common.entries import Entry, Launch


class Agent(Protocol):
    name: str
    label: str
    programs: tuple[str, ...]
    mcp_names: tuple[str, ...]  # how its MCP client's name starts, up to a dash
    leaves_transcripts: bool  # that Engram can read
    silence: str  # what a hook prints when it has nothing to say

    def sender(self, payload: dict[str, Any]) -> str:
        """Whose event it is, as an editor may run another agent's hooks. Empty if it also comes elsewhere."""

    def event(self, payload: dict[str, Any], now: float) -> Event | None:
        """None for anything that is not an event of ours."""

    def output(self, event: Event, context: str, banner: str) -> str:
        """`context` goes to the model and `banner` to the user."""

    def transcripts(self) -> Transcripts: ...

    def home(self) -> str:
        """A folder that exists where the agent is installed."""

    def wiring(self, launch: Launch) -> list[Entry]:
        """What `engram setup` adds to its configuration."""

    def obstacle(self) -> str:
        """What the user has yet to do, once it is wired, before its hooks run."""


class Transcripts(Protocol):
    """A transcript is a file, or FILE/ID where one file holds many."""

    has_own_times: bool  # if not, its records take the file's, which differ from copy to copy

    def history(self) -> list[Path]:
        """The folders and files where the agent keeps them."""

    def sessions_in(self, file: Path, opening: dict[str, Any]) -> list[Path] | None:
        """None if the file, which starts with this JSON object, is not in the agent's format."""

    def session_id(self, path: Path) -> str: ...

    def folder(self, path: Path, known: Sequence[str]) -> str:
        """For one whose records name no folder: a guess, such as a known project's, or a bare name."""

    def subagent_files(self, path: Path) -> list[Path]: ...

    def stamp(self, path: Path) -> tuple[int, float]:
        """A number that changes with it, and when it last did. Zeros if it is missing."""

    def read(
        self, path: Path, cursor: Cursor, subagent: bool = False, batch_bytes: int = 2**23
    ) -> Iterator[Batch]:
        """From the cursor, or from the start where it no longer matches. Yields at least once."""

    def read_at(self, path: Path, offsets: list[int]) -> Iterator[Record]: ...
