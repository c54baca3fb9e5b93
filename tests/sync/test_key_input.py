"""A key that comes by stdin."""

import subprocess

import pytest

from tests.support.machines import joined
from tests.support.world import ENGRAM


def test_a_target_in_use_takes_its_key_from_stdin(world, laptop, folder):
    key = joined(folder, laptop)
    assert "on stdin" in world.refusal("sync", "init", folder)
    assert "UTF-16" in world.refusal("sync", "init", folder, stdin=key.encode("utf-16-le").decode())
    assert "not a whole" in world.refusal("sync", "init", folder, stdin=key[:-1])
    assert key not in world.engram("sync", "init", folder, stdin=f"{key}\n")
    assert (world.data / "sync.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("saved", ["\ufeff\r\n{start}\r\n{rest}\r\n", "{printed}"])
def test_a_saved_key_counts_before_the_folder_has_arrived(world, laptop, folder, home, saved):
    run = world.run("sync", "init", folder, **laptop.env)
    key = laptop("sync", "key")["key"]
    piped = saved.format(start=key[:40], rest=key[40:], printed=run.stdout)
    assert world.json("sync", "init", home / "not-yet", "--key", "-", stdin=piped)["key"] == key


@pytest.mark.parametrize("redirection", ["", "<&-"])
def test_a_script_on_stdin_is_left_to_its_shell(world, folder, redirection):
    script = f'sh "$1" sync init "$2" {redirection}\nls "$2"/engram-sync/*/*\n'
    run = subprocess.run(["bash", "-s", ENGRAM, folder], input=script, capture_output=True, text=True)
    assert "Keep this key" in run.stdout and ".seg" in run.stdout


def test_a_mistyped_key_is_refused_though_stdin_stays_open(world, laptop, folder):
    key = joined(folder, laptop)
    with subprocess.Popen(["sh", ENGRAM, "sync", "init", folder], stdin=subprocess.PIPE, text=True) as init:
        print(key[:-1] + "1", file=init.stdin, flush=True)
        assert init.wait(60) == 1
