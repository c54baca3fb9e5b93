"""`status`, `doctor`, `log` and `statusline`. Repairs are in test_recovery.py."""

import subprocess
import sys

from engram_core import paths


def test_the_status_line_takes_a_project_by_folder_or_by_name(world, shop):
    world.engram("add", "Port is 80", cwd=shop)
    expected = {"line": "engram: 1 memory", "state": "on", "memories": 1, "prompts_to_digest": None}
    assert world.json("statusline", "--project", shop) == expected
    assert world.json("statusline", "--project", "shop", cwd=world.repo("blog")) == expected


def test_the_status_line_makes_no_store_and_refuses_nothing(world):
    assert world.engram("statusline") == "engram: 0 memories\n"
    assert world.engram("statusline", "--project", "nowhere") == "engram: 0 memories\n"
    assert not (world.data / "engram.db").exists()


def test_the_status_line_imports_nothing_slow(home):
    code = (
        f"import sys; sys.path.insert(0, {paths.CODE_ROOT!r});"
        " import engram_core.cli.main, engram_core.cli.status_bar; print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-I", "-S", "-c", code], capture_output=True, text=True, check=True)
    assert {"click", "dataclasses", "json", "logging", "re", "typing"} & set(run.stdout.split()) == set()


def test_doctor_takes_a_project_by_name(world, shop):
    world.engram("add", "Port is 80", cwd=shop)
    assert world.json("doctor", "--project", "shop", cwd=world.repo("blog"))["friction"] == []


def test_status_and_the_bug_report_work_without_a_store(world):
    world.engram("add", "Port is 80", "--global")
    (world.data / "engram.db").write_bytes(b"garbage" * 1000)
    status = world.json("status")
    assert not status["healthy"]
    assert "is damaged" in status["problems"][0]
    assert status["memories"] == 0
    assert world.json("doctor", "--report")["counts"] == {}


def test_the_log_shows_its_last_lines(world):
    world.engram("add", "Port is 80", "--global")
    (world.data / "engram.log").write_text("one\ntwo\nthree\n")
    assert world.json("log", "-n", 2) == ["two", "three"]
