"""What a reducer is given and returns, and how its memories are known. The two classes are public."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engram_core.model.memory import Memory
from engram_core.text.strings import fingerprint

_MARK = "reduced:"


@dataclass(frozen=True)
class ReducerInput:
    folder: Path  # the top of the project
    branch: str  # empty where there is none
    text: str  # what was given after the reducer's name


@dataclass(frozen=True)
class Reduction:
    """One short memory."""

    text: str
    subject: str = ""  # it replaces the same reducer's earlier memory of this subject in the project
    kind: Literal["fact", "decision", "bugfix", "discovery", "reference"] = "fact"
    tags: Sequence[str] = ()
    files: Sequence[str] = ()  # relative to the top of the project


def origin_of(reducer: str) -> str:
    return f"capture:{reducer}"


def subject_evidence(reducer: str, subject: str) -> str:
    """Returns what marks the memories of one subject. As evidence, it is in every sync and export format."""
    return _MARK + fingerprint(f"{reducer}\n{subject}")


def is_reduced(memory: Memory) -> bool:
    return any(evidence.startswith(_MARK) for evidence in memory.evidence)
