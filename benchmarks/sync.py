"""How a sync's cost grows with the store, through a folder and through git."""

import os
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path
from unittest.mock import patch

from scratch import ROOT, scratch_env

from engram_core.data_folder import users_folder
from engram_core.memories import gate
from engram_core.store import opening

sys.path.insert(0, str(ROOT))

from big_store import add_memories
from measure import Measure
from timing import Process, medians

from engram_core.model.memory import Memory
from engram_core.project import locate
from engram_core.store import changelog, identity

ENGRAM = ["/bin/sh", str(ROOT / "scripts/engram")]


class Pair:
    """A device with that many memories, and an empty one that joins it."""

    def __init__(self, folder: Path, size: int, is_git: bool) -> None:
        self._shop, self._numbers, target = folder / "shop", count(), folder / "target"
        self._shop.mkdir(parents=True)
        first, second = (scratch_env(folder / name) | {"ENGRAM_AUTO_SYNC": "0"} for name in "ab")
        if is_git:
            subprocess.run(["git", "init", "-q", "--bare", target], env=first, check=True)
        self._env = first
        with patch.dict(os.environ, first):
            add_memories(str(self._shop), size)
        self.first_push = _once(Process([*ENGRAM, "sync", "init", target], env=first))
        key = subprocess.check_output([*ENGRAM, "sync", "key"], env=first, text=True).strip()
        self.first_pull = _once(Process([*ENGRAM, "sync", "init", target, "--key", key], env=second))
        self.push = Process([*ENGRAM, "sync"], self._change, "sent 1.", first)
        self.pull = Process([*ENGRAM, "sync"], self.push.seconds, "Received", second)

    def _change(self) -> None:
        with patch.dict(os.environ, self._env):
            db, text = opening.connect(users_folder()), f"One more change, number {next(self._numbers)}"
            project = identity.find(db, locate(str(self._shop)))
            gate.add_copy(db, Memory(changelog.new_id(), "fact", project, "", text, "", "user", "", 1))
            db.close()


def _once(process: Process) -> tuple[float, float]:
    """Processor seconds and megabytes, as a first sync cannot be repeated."""
    megabytes = process.peak_megabytes()
    return process.processor_seconds, megabytes


def measure(folder: Path, is_git: bool) -> list[Measure]:
    small, middle, large = (Pair(folder / str(size), size, is_git) for size in (1000, 10_000, 100_000))
    found, kind = [], "git" if is_git else "folder"
    for way in ("push", "pull"):
        few, many = medians(7, getattr(small, way), getattr(large, way))
        name, detail = f"{kind}: {way} one change, 100,000 against 1,000", f"{few:.2f} s, {many:.2f} s"
        found.append(Measure(name, many / few, "x", 2, detail))
        (less, _), (more, megabytes) = (getattr(each, f"first_{way}") for each in (middle, large))
        name, detail = f"{kind}: first {way}, 100,000 against 10,000", f"{less:.1f} s, {more:.1f} s"
        found.append(Measure(name, more / less, "x", 12, detail))
        found.append(Measure(f"{kind}: peak memory of that {way}", megabytes, " MB", 200))
    return found


def main() -> None:
    found = []
    for is_git in (False, True):
        with tempfile.TemporaryDirectory() as name:
            os.environ.clear()
            os.environ.update(scratch_env(Path(name)))
            found += (measured := measure(Path(name), is_git))
        print(*measured, sep="\n", flush=True)
    sys.exit(any(each.is_missed for each in found))


if __name__ == "__main__":
    main()
