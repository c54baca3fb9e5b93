"""Checks `engram sessions --json` against independently computed counts for real transcripts.

FOLDER holds expected.json, and the transcripts as projects/ or transcripts.tar.xz. Each session with a
human prompt is ingested into a store of its own. Exits 1 on any difference that is not explained.
"""

import argparse
import json
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scratch import ROOT, scratch_env

CANCELLED = ("<tool_use_error>Sibling tool call errored", "<tool_use_error>Cancelled:")


def reported(transcript: Path, home: Path) -> dict[str, Any]:
    def engram(*arguments: str) -> bytes:
        return subprocess.check_output([ROOT / "scripts/engram", *arguments], env=scratch_env(home))

    engram("ingest", str(transcript))
    (session,) = json.loads(engram("sessions", "--all-projects", "--json"))
    return session


def cancelled_calls(transcript: Path) -> int:
    """Counted here without Engram's reader, so that a lower `errors` is explained exactly."""
    calls = set()
    for line in transcript.read_bytes().split(b"\n"):
        if b"<tool_use_error>" not in line:
            continue
        record = json.loads(line)
        if record.get("type") == "user" and not record.get("isSidechain"):
            results = [block for block in record["message"]["content"] if isinstance(block, dict)]
            calls |= {r["tool_use_id"] for r in results if str(r.get("content")).startswith(CANCELLED)}
    return len(calls)


def differences(got: dict[str, Any], expected: dict[str, Any], cancelled: int) -> Iterator[str]:
    wanted = {
        "id": expected["session_id"],
        "prompts": expected["human_prompts"] + expected["queued_prompts"],
        "tools": expected["tool_calls"],
        "files": expected["files_edited"],
        "errors": expected["tool_errors"] - expected["user_rejections"] - cancelled,
    }
    for key, value in wanted.items():
        if got[key] != value:
            yield f"{key}: expected {value}, got {got[key]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder.resolve()
    if not (folder / "expected.json").is_file():
        parser.error(f"{folder} has no expected.json")
    sessions = json.loads((folder / "expected.json").read_text("utf-8"))["sessions"]
    checked = {name: counts for name, counts in sessions.items() if counts["human_prompts"]}
    wrong = 0
    with tempfile.TemporaryDirectory() as temporary:
        if not (folder / "projects").is_dir():
            with tarfile.open(folder / "transcripts.tar.xz") as archive:
                folder = Path(temporary, "unpacked")
                archive.extractall(folder, filter="data")
        for number, (name, expected) in enumerate(checked.items()):
            got = reported(folder / name, Path(temporary, str(number)))
            if cancelled := cancelled_calls(folder / name):
                print(f"{expected['session_id']}: errors is lower by {cancelled}, the cancelled calls")
            found = list(differences(got, expected, cancelled))
            wrong += bool(found)
            for difference in found:
                print(f"{expected['session_id']}: DIFFERS in {difference}")
    print(f"{len(checked) - wrong} of {len(checked)} sessions with a human prompt agree")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
