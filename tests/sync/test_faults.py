"""Bad files, kills, races and dead networks lose nothing."""

import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path
from socketserver import TCPServer

import pytest

from engram_core import limits
from engram_core.app.sync import run as syncing
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.sync import git as git_transport
from engram_core.sync import links, segments
from engram_core.sync.keys import Key
from engram_core.sync.transport import Unreachable
from tests.support import histories
from tests.support.inprocess import remember
from tests.support.machines import joined, sync_all
from tests.support.world import ENGRAM, changed_env, git


def test_seeded_histories_of_three_devices_converge(home):
    template = histories.template_in(home)
    happened = [histories.live(home / "run", template, seed) for seed in range(12)]
    assert all(
        sum(each[name] for each in happened) for name in ("set aside", "forget", "forget_work", "compact")
    )


def plant(folder, key, number, make):
    name = f"{'a' * 16}/{number:08}-00000000.seg"
    path = folder / "engram-sync" / key.id / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(make(name))
    return path


def test_newer_oversized_and_invalid_files_are_set_aside_under_a_memory_cap(laptop, desktop, folder):
    key = Key.parse(joined(folder, laptop, desktop), False)
    packer = zlib.compressobj()
    header = b"ENGRAM\0\1"
    megabyte = packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH)
    bomb = megabyte + (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH)) * 2000
    newer = plant(folder, key, 1, lambda name: b"ENGRAM\0\2" + bytes(99))
    plant(folder, key, 2, lambda name: header + key.seal(bomb, header + name.encode()))
    plant(folder, key, 3, lambda name: segments.pack(key, name, b'{"type": "logged", "id": 7}\n'))
    plant(folder, key, 4, lambda name: segments.pack(key, "another name", b""))
    os.truncate(plant(folder, key, 5, lambda name: header), 100 * limits.SEGMENT)
    (newer.parent / "00000001 (conflicted copy).seg").write_text("ignored")
    laptop.add("It gets through")
    laptop("sync")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20, 400 * 2**20))

    run = subprocess.run(
        ["sh", ENGRAM, "sync"], env=changed_env(desktop.env), preexec_fn=cap, capture_output=True
    )
    assert (run.returncode, b"set aside 5 files" in run.stdout, desktop.texts()) == (
        0,
        True,
        ["It gets through"],
    )
    reasons = [each["reason"] for each in desktop("sync", "status")["set_aside"]]
    cues = (
        "needs a newer Engram",
        "unpacks to over the limit of 8 MiB",
        "not valid",
        "has been changed",
        "is over",
    )
    assert all(cue in reason for cue, reason in zip(cues, reasons, strict=True))
    desktop("sync", "compact")
    assert newer.exists()


def is_killed_at(step, machine, compact):
    """Runs a sync in a fork that dies by SIGKILL before its Nth commit, rename, removal or git command."""
    child = os.fork()
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    steps = count()
    code = 1

    def tick(is_a_step):
        if is_a_step and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        with machine.core() as core:
            db = core.db
            db.set_trace_callback(
                lambda sql: tick(sql == "COMMIT" or (not db.in_transaction and "INSERT" in sql))
            )
            sys.addaudithook(
                lambda event, _: tick(
                    event in ("os.rename", "subprocess.Popen") or (event == "os.remove" and "seg" in str(_))
                )
            )
            syncing.sync(core, links.load(users_folder())[0], compact=compact)
        code = 0
    finally:
        os._exit(code)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("kind", "compact"),
    [("folder", False), ("folder", True), pytest.param("bare", True, marks=pytest.mark.slow)],
)
def test_a_sync_that_is_killed_at_each_step_loses_nothing(request, laptop, desktop, kind, compact):
    def run(machine, compact=False):
        with machine.core() as core:
            syncing.sync(core, links.load(users_folder())[0], compact=compact)
            return core.db.execute("SELECT id FROM memories ORDER BY 1").fetchall()

    joined(request.getfixturevalue(kind), laptop, desktop)
    for step in count():
        for machine in (laptop, desktop):
            with machine.store() as db:
                remember(db, f"{machine.name} {step}")
        run(desktop, compact)  # or each round would have more files, and so more steps
        was_killed = is_killed_at(step, laptop, compact)
        run(desktop)
        here = run(laptop)
        assert len(here) == 2 * step + 2
        assert here == run(desktop)
        if not was_killed:
            break
    assert step > 8 and len(desktop("sync", "status")["devices"]) == 2


def test_two_devices_push_at_the_same_moment(laptop, desktop, bare):
    """The second pushes between the first's fetch and its push."""
    joined(bare, laptop, desktop)
    laptop.add("From the laptop")
    desktop.add("From the desktop")
    with laptop.core() as core:
        link = links.load(users_folder())[0]
        transport = link.transport(users_folder())
        transport.listing()
        desktop("sync")
        syncing.sync(core, link, transport)
    laptop.add("Again here")
    desktop.add("Again there")
    both = [subprocess.Popen(["sh", ENGRAM, "sync"], env=changed_env(each.env)) for each in (laptop, desktop)]
    assert [each.wait() for each in both] == [0, 0]
    sync_all(laptop, desktop)
    assert laptop.texts() == desktop.texts() and len(laptop.texts()) == 4


def test_being_offline_loses_nothing_and_writes_nowhere_else(laptop, desktop, target):
    joined(target, laptop, desktop)
    away = target.rename(target.with_name("away"))
    laptop.add("Written on the train")
    with pytest.raises(EngramError, match=r"cannot sync with .*nothing is lost"):
        laptop("sync")
    assert not target.exists() and laptop("sync", "status")["waiting"] == 1
    assert any("cannot sync" in text for text in laptop("status")["warnings"])
    shutil.move(away, target)
    sync_all(laptop, desktop)
    assert desktop.texts() == ["Written on the train"] and "cannot sync" not in str(laptop("status"))


@pytest.mark.parametrize(("stalls", "cause"), [(False, "wants a password"), (True, "no answer within")])
def test_a_remote_that_wants_a_password_or_stalls_never_hangs(home, monkeypatch, stalls, cause):
    done = threading.Event()

    class Remote(BaseHTTPRequestHandler):
        def do_GET(self):
            if stalls:
                done.wait(60)
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("GIT_ASKPASS", shutil.which("false"))
    if stalls:
        monkeypatch.setattr(git_transport, "_SECONDS_TO_ANSWER", 3)
    with TCPServer(("127.0.0.1", 0), Remote) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with pytest.raises(Unreachable, match=cause):
            git_transport.Git(
                f"http://127.0.0.1:{server.server_address[1]}/a.git", str(home / "cache")
            ).listing()
        done.set()
        server.shutdown()


def test_an_unreadable_file_holds_nothing_up_and_is_tried_again(laptop, desktop, folder, monkeypatch):
    joined(folder, laptop, desktop)
    for text in ("One", "Two"):
        laptop.add(text)
        laptop("sync")
    locked = next(folder.rglob("00000002-*.seg"))

    def open_unless_locked(path, *arguments, real=Path.open):  # a mode would not stop root
        if path == locked:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, *arguments)

    desktop.add("Three")
    with monkeypatch.context() as patched:
        patched.setattr(Path, "open", open_unless_locked)
        assert f"{locked.name} cannot be read (Permission denied)" in desktop("sync")["problems"][0]
    laptop("sync")
    assert (laptop.texts(), desktop.texts()) == (["One", "Three", "Two"], ["Three", "Two"])
    assert (desktop("sync")["problems"], desktop.texts()) == ([], laptop.texts())


def test_a_remote_that_forbids_force_pushes_is_named(laptop, bare):
    joined(bare, laptop)
    git(bare, "config", "receive.denyNonFastForwards", "true")
    with pytest.raises(EngramError, match=r"nothing was compacted .*forbids force pushes"):
        laptop("sync", "compact", "--drop-history")
    assert laptop("sync")["problems"] == []


def test_a_sha_256_remote_is_named(laptop, home):
    git(home, "init", "--bare", "--object-format=sha256", "other.git")
    with pytest.raises(EngramError, match="SHA-256"):
        joined(home / "other.git", laptop)
