"""What the worker loads, and which data folder it works on."""

import os
import subprocess
import sys
import venv
from pathlib import Path
from unittest.mock import patch

from engram_core import paths
from engram_core.data_folder import DataFolder, users_folder
from engram_core.setup import environment
from engram_core.system import locks

ROOT = Path(__file__).parents[2]


def test_the_worker_starts_without_what_only_some_jobs_need(home):
    code = "import sys, engram_core.worker.main, engram_core.app.work; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"click", "cryptography", "jinja2", "rich", "sqlite_utils", "watchdog"} & set(loaded)


def test_the_worker_works_on_the_folder_that_it_is_given(home):
    folder = DataFolder(str(home / "elsewhere"))
    lock = locks.acquire(folder.lock_path(locks.WORKER))
    command = paths.python_command(sys.executable, "engram_core.worker.main")
    subprocess.run([*command, folder.path, str(lock)], pass_fds=[lock], check=True)
    os.close(lock)
    assert os.path.exists(folder.file(paths.DATABASE))
    assert not os.path.exists(users_folder().file(paths.DATABASE))


def test_an_environment_of_this_interpreter_is_entered_and_another_is_not(home):
    code = """
import sys
from engram_core.setup import environment
print(environment.enter(environment.ready_python()), sys.executable == environment.ready_python())
import only_in_the_environment
"""
    with patch.dict(os.environ, CLAUDE_PLUGIN_DATA=str(home / "runtime")):
        del os.environ["ENGRAM_PYTHON"]
        folder = Path(environment.environment_dir())
        venv.create(folder, symlinks=True)
        (folder / "ready").touch()
        (next(folder.glob("lib/*/site-packages")) / "only_in_the_environment.py").touch()
        command = [os.path.realpath(sys.executable), "-S", "-c", code]

        entered = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert (entered.stdout, entered.stderr) == ("True True\n", "")

        (folder / "bin/python").unlink()
        (folder / "bin/python").touch()
        refused = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert refused.stdout == "False False\n"
        assert "No module named" in refused.stderr
