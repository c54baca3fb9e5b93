"""Finding an interpreter, and building the environment from a mirror."""

import functools
import http.server
import json
import os
import sys
import threading
import zipfile

import pytest

from engram_core.errors import Unavailable
from engram_core.setup import installers
from engram_core.system import locks
from tests.support import isolation

REAL_PYTHON = os.path.realpath(sys._base_executable)


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def runs_of_old_python(world):
    """Leaves only a Python that is too old on the PATH. Returns a function that counts its runs."""
    log = world.home / "runs"
    log.touch()
    script(isolation.bin_dir(world.home) / "python3", f"echo run >>'{log}'; exit 1")
    return lambda: len(log.read_text().split())


@pytest.fixture
def hook(world):
    """Runs a hook without ENGRAM_PYTHON. Engram is off, so that it builds no environment."""
    variables = {"ENGRAM_PYTHON": None, "ENGRAM_OFF": 1, "CLAUDE_PLUGIN_DATA": world.home / "runtime"}

    def run(event, **more):
        payload = json.dumps({"hook_event_name": event, "session_id": "one", "source": "startup"})
        return world.hook(event, payload.encode(), **variables, **more)

    return run


@pytest.mark.parametrize(
    "place",
    [
        ".local/bin/python3.12",
        "brew/opt/python@3.13/bin/python3.13",
        ".pyenv/versions/3.12.4/bin/python3",
        ".local/share/uv/python/cpython-3.12.4-linux-x86_64-gnu/bin/python3",
    ],
)
def test_a_python_off_a_short_path_is_found_and_remembered(world, hook, runs_of_old_python, place):
    script(world.home / place, f'exec {REAL_PYTHON} "$@"')
    for _ in range(2):
        assert hook("SessionStart", HOMEBREW_PREFIX=world.home / "brew").banner == ""
    assert (world.home / "runtime/python").read_text().strip() == REAL_PYTHON
    assert runs_of_old_python() == 1


def test_without_a_python_only_a_start_looks_again_and_tells_once_a_day(world, hook, runs_of_old_python):
    date = isolation.bin_dir(world.home) / "date"
    script(date, "echo 2026-03-01")
    assert "Python 3.11 or later" in hook("SessionStart").banner
    hook("UserPromptSubmit")
    hook("Stop")
    assert runs_of_old_python() == 1
    assert hook("SessionStart").banner == ""
    script(date, "echo 2026-03-02")
    assert "Python 3.11 or later" in hook("SessionStart").banner

    script(world.home / ".local/bin/python3.12", f'exec {REAL_PYTHON} "$@"')
    hook("SessionStart")
    assert (world.home / "runtime/python").read_text().strip() == REAL_PYTHON


@pytest.mark.parametrize(("status_of_xcode_select", "runs"), [(2, 0), (0, 1)])
def test_apples_python_is_run_only_with_the_developer_tools(
    world, hook, runs_of_old_python, status_of_xcode_select, runs
):
    script(isolation.bin_dir(world.home) / "xcode-select", f"exit {status_of_xcode_select}")
    (isolation.bin_dir(world.home) / "uv").symlink_to(isolation.require("uv"))
    assert "Python 3.11 or later" in hook("SessionStart", UV_PYTHON_DOWNLOADS="never").banner
    assert runs_of_old_python() == runs


@pytest.fixture
def mirror(tmp_path):
    """The address of an index on loopback, with one package."""
    folder = tmp_path / "index/simple/sample"
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "sample-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("sample.py", "")
        wheel.writestr("sample-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n")
        wheel.writestr("sample-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("sample-1.0.dist-info/RECORD", "")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "index")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def build(home, mirror):
    """Builds an environment with uv, whose own index has nothing. Returns whether it has the package."""
    (isolation.bin_dir(home) / "uv").symlink_to(isolation.require("uv"))
    write(home / ".config/uv/uv.toml", f'index-url = "{mirror}/empty"')
    write(home / "pins.txt", "sample==1.0")

    def run():
        lock = locks.acquire(str(home / "lock"))
        try:
            installers.create_environment(str(home / "env"), lock)
            installers.install_packages(str(home / "env/bin/python"), str(home / "pins.txt"), lock)
        finally:
            os.close(lock)
        return any((home / "env").rglob("sample.py"))

    return run


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".config/pip/pip.conf", "[global]\nindex-url = MIRROR/simple"),
        (".pip/pip.conf", "\ufeff[global]\r\nindex_url=MIRROR/empty\r\n[install]\r\nindex_url=MIRROR/simple"),
        (".pip/pip.conf", "[global]\nextra-index-url =\n  MIRROR/empty\n  MIRROR/simple"),
    ],
)
def test_uv_builds_from_the_mirror_in_pips_settings(home, mirror, build, file, text):
    write(home / file, text.replace("MIRROR", mirror))
    assert build()


def test_pips_variable_wins_over_its_file(home, mirror, build, monkeypatch):
    write(home / ".pip/pip.conf", f"[global]\nindex-url = {mirror}/empty")
    monkeypatch.setenv("PIP_INDEX_URL", f"{mirror}/simple")
    assert build()


@pytest.mark.parametrize("text", ["[global]\nindex-url = MIRROR/gone", "index-url, but no section"])
def test_where_pips_settings_do_not_work_uvs_own_are_used(home, mirror, build, text):
    write(home / ".pip/pip.conf", text.replace("MIRROR", mirror))
    write(home / ".config/uv/uv.toml", f'index-url = "{mirror}/simple"')
    assert build()


def test_without_any_index_that_has_the_package_the_build_says_so(build, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)  # or this machine's own settings would count
    with pytest.raises(Unavailable, match="could not be built"):
        build()
