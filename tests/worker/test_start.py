"""What the worker loads, and which data folder it works on."""

import os
import subprocess
import sys
from pathlib import Path

from engram_core import paths
from engram_core.data_folder import DataFolder, users_folder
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
