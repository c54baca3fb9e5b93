"""Checks `engram sessions --json` against independently computed counts for real transcripts.

FOLDER holds expected.json, and the transcripts as projects/ or transcripts.tar.xz. Each session with a
human prompt is ingested into a store of its own. Exits 1 on any difference that is not explained.
"""

import argparse
import json
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from scratch import run_engram, scratch_home

CANCELLED = ("<tool_use_error>Sibling tool call errored", "<tool_use_error>Cancelled:")


def reported(transcript: Path) -> Any:
    """Returns the transcript's session as `engram sessions --json` gives it."""
    with scratch_home():
        run_engram("ingest", transcript)
        (session,) = json.loads(run_engram("sessions", "--all-projects", "--json"))
    return session


def cancelled_calls(transcript: Path) -> int:
    """Counts them without Engram's reader, so that a lower `errors` is explained exactly."""
    calls = set()
    for line in transcript.read_bytes().split(b"\n"):
        if b"<tool_use_error>" not in line:
            continue
        record = json.loads(line)
        if record.get("type") != "user" or record.get("isSidechain"):
            continue
        for block in record["message"]["content"]:
            if isinstance(block, dict) and str(block.get("content")).startswith(CANCELLED):
                calls.add(block["tool_use_id"])
    return len(calls)


def abandoned_prompts(transcript: Path) -> int:
    """Counts, without Engram's reader, the prompts on a branch that a later prompt has replaced."""
    parents: dict[str, str | None] = {}
    prompts = []
    for line in transcript.read_bytes().split(b"\n"):
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if "uuid" not in record or record.get("isSidechain"):
            continue
        parents[record["uuid"]] = record.get("parentUuid")
        content = record["message"]["content"] if record["type"] == "user" else None
        if isinstance(content, str) and not content.startswith("<") and not record.get("isMeta"):
            prompts.append(record["uuid"])

    last_prompt_by_parent = {parents[prompt]: prompt for prompt in prompts}
    abandoned = {prompt for prompt in prompts if last_prompt_by_parent[parents[prompt]] != prompt}
    for uuid, parent in parents.items():
        if parent in abandoned:
            abandoned.add(uuid)
    return len(abandoned.intersection(prompts))


def agrees(transcript: Path, expected: dict[str, Any]) -> bool:
    """Returns whether Engram's counts are the expected ones, and prints each that is not."""
    session_id = expected["session_id"]
    cancelled = cancelled_calls(transcript)
    if cancelled:
        print(f"{session_id}: errors is lower by {cancelled}, the cancelled calls")
    abandoned = abandoned_prompts(transcript)
    if abandoned:
        print(f"{session_id}: prompts is lower by {abandoned}, those that the user rewound")
    wanted = {
        "id": session_id,
        "prompts": expected["human_prompts"] + expected["queued_prompts"] - abandoned,
        "tools": expected["tool_calls"],
        "files": expected["files_edited"],
        "errors": expected["tool_errors"] - expected["user_rejections"] - cancelled,
    }
    got = reported(transcript)
    differing = [key for key in wanted if got[key] != wanted[key]]
    for key in differing:
        print(f"{session_id}: DIFFERS in {key}: expected {wanted[key]}, got {got[key]}")
    return not differing


def unpacked(folder: Path, temporary: Path) -> Path:
    """Returns the folder that holds projects/."""
    if (folder / "projects").is_dir():
        return folder
    with tarfile.open(folder / "transcripts.tar.xz") as archive:
        archive.extractall(temporary, filter="data")
    return temporary


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder.resolve()
    if not (folder / "expected.json").is_file():
        parser.error(f"{folder} has no expected.json")
    sessions = json.loads((folder / "expected.json").read_text("utf-8"))["sessions"]
    checked = {name: counts for name, counts in sessions.items() if counts["human_prompts"]}
    agreeing = 0
    with tempfile.TemporaryDirectory() as temporary:
        transcripts = unpacked(folder, Path(temporary))
        for name, expected in checked.items():
            if agrees(transcripts / name, expected):
                agreeing += 1
    print(f"{agreeing} of {len(checked)} sessions with a human prompt agree")
    return int(agreeing < len(checked))


if __name__ == "__main__":
    sys.exit(main())
