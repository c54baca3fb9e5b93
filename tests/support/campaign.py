"""A seeded history of parallel sessions, lived calmly or with kills, a bad model and a full disk."""

import json
import os
import random
import re
import resource
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from engram_core.wiki import document
from tests.support import isolation
from tests.support.model import HttpError, StubModel, preference, reply
from tests.support.world import ENGRAM, HOOKS, World, changed_env, wait_for

STEP = re.compile(r"Do step (s\d+t\d+) and use tool(\d+)")
ROLES = {
    "hooks.main": "hook",
    "worker.launch": "worker",
    "worker.main": "worker",
    "cli.main": "worker",  # `engram digest`
    "llm.child": "model's child",
}
TIMEOUT = 25


def processes_of(home):
    """By id, with their roles: those that have this scratch home, and so descend from this campaign."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"HOME={home}".encode() in (folder / "environ").read_bytes().split(b"\0"):
                command = (folder / "cmdline").read_text(errors="replace")
                found |= {
                    int(folder.name): role for name, role in ROLES.items() if f"engram_core.{name}" in command
                }
    return found


def sound_reply(request):
    """It names every turn that it was sent, so that the store shows how often each was digested."""
    steps = list(STEP.finditer(request.text.rpartition("<transcript>")[2]))
    memories = [
        memory
        for said in steps
        for memory in (
            preference(f"Step {said[1]} is done", said[0], "steps", "project", kind="fact"),
            preference(f"Uses tool{said[2]}", said[0], "tools"),
        )
    ]
    facts, rules = memories[::2], memories[1::2]
    return reply(*facts, *rules[-1:], handoff="Saw " + " ".join(said[1] for said in steps))


class Calm:
    def __init__(self):
        self.counts = Counter()

    def watch_hook(self, hook):
        pass

    def pause(self):
        pass

    def answer(self, request):
        return sound_reply(request)


class Storm(Calm):
    def __init__(self, seed, home, disk, pace):
        """`disk` is a small file system to fill. Without one, processes are forbidden to write."""
        super().__init__()
        self._chance, self._home, self._disk, self._pace = random.Random(seed), home, disk, pace
        self._is_over, self._is_full = threading.Event(), False
        self._threads = [
            threading.Thread(target=job)
            for job in (self._kill_now_and_then, self._fill_now_and_then, self._hurry)
        ]

    def start(self):
        for thread in self._threads:
            thread.start()

    def stop(self):
        self._is_over.set()
        for thread in self._threads:
            thread.join()
        self._limit_writes(resource.RLIM_INFINITY, processes_of(self._home))

    def pause(self):
        time.sleep(self._chance.uniform(0, 2 * self._pace))

    def watch_hook(self, hook):
        if self._is_full and not self._disk:
            self._limit_writes(0, [hook.pid, *processes_of(self._home)])
        if self._chance.random() < 0.5:
            time.sleep(self._chance.uniform(0, 0.07))
            if hook.poll() is None:
                os.killpg(hook.pid, signal.SIGKILL)
                self.counts["kills of a hook"] += hook.wait() == -signal.SIGKILL

    def answer(self, request):
        if self._is_over.is_set():
            return sound_reply(request)
        mood = self._chance.choice(["error", "limit", "nonsense", "invalid", "stall", *["sound"] * 5])
        self.counts[f"answers: {mood}"] += 1
        if mood == "stall":
            self._is_over.wait(self._chance.choice([3, TIMEOUT + 1]))
        if mood == "sound":  # the moments in which the answer is stored and published are few, so aim at them
            threading.Timer(self._chance.expovariate(1 / 0.04), self._kill, ["worker"]).start()
        bad = {
            "error": HttpError(500),
            "limit": HttpError(429),
            "nonsense": "As an AI {",
            "invalid": {"status": 1},
        }
        return bad.get(mood) or sound_reply(request)

    def _kill(self, wanted=None):
        running = [(pid, role) for pid, role in processes_of(self._home).items() if role == (wanted or role)]
        if running and not self._is_over.is_set():
            pid, role = self._chance.choice(running)
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                self.counts[f"kills of a {role}"] += 1

    def _kill_now_and_then(self):
        """More rarely during a model call, which needs some seconds of peace to get anywhere."""
        while not self._is_over.wait(self._chance.uniform(0.05, 1.2)):
            is_calling = "model's child" in processes_of(self._home).values()
            if self._chance.random() < (0.04 if is_calling else 0.5):
                self._kill()

    def _hurry(self):
        """Back-off would otherwise spare the run most of its model calls."""
        while not self._is_over.wait(1):
            subprocess.run([ENGRAM, "digest", "--retry"], capture_output=True)

    def _fill_now_and_then(self):
        while not self._is_over.wait(self._chance.uniform(1, 12 * self._pace)):
            self.counts["full disks"] += 1
            self._is_full, deadline = True, time.monotonic() + self._chance.uniform(0.3, 1.5)
            while time.monotonic() < deadline:
                self._fill() if self._disk else self._limit_writes(0, processes_of(self._home))
                time.sleep(0.02)
            self._is_full = False
            if self._disk:
                (self._disk / "ballast").unlink()
            time.sleep(0.2)  # a hook that was limited may yet start a worker
            self._limit_writes(resource.RLIM_INFINITY, processes_of(self._home))

    def _fill(self):
        with suppress(OSError), (self._disk / "ballast").open("ab", buffering=0) as ballast:
            while ballast.write(bytes(2**20)):
                pass

    @staticmethod
    def _limit_writes(most, pids):
        for pid in pids:
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (most, resource.RLIM_INFINITY))


def _live_session(world, weather, seed, number, turns, folder, epoch):
    chance, terminal = random.Random(f"{seed} {number}"), world.terminal()
    transcript = world.transcript(folder, session_id=f"session-{number}")
    env = changed_env({"CLAUDE_PLUGIN_ROOT": isolation.ROOT, "CLAUDE_PID": terminal.pid})

    def fire(event):
        where = {"session_id": transcript.id, "transcript_path": str(transcript.path), "cwd": str(folder)}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ["sh", "-c", HOOKS[event][0]["hooks"][0]["command"]]
        with subprocess.Popen(command, env=env, bufsize=0, start_new_session=True, **pipes) as hook:
            with suppress(BrokenPipeError), hook.stdin:
                hook.stdin.write(json.dumps({"hook_event_name": event, **where}).encode())
            weather.watch_hook(hook)
            assert (hook.stderr.read(), hook.wait()) in ((b"", 0), (b"", -signal.SIGKILL), (b"Killed\n", 0))

    fire("SessionStart")
    for turn in range(turns):
        moment = turn * 100 + number
        transcript.age = time.time() - epoch - moment
        fire("UserPromptSubmit")
        transcript.user(f"Do step s{number}t{turn} and use tool{moment}").edit(
            f"part{chance.randrange(4)}.py"
        )
        transcript.run("pytest", chance.choice(["", "Exit code 1\nE  ImportError: No module named 'jwt'"]))
        transcript.run("uv sync").run("pytest").assistant("Done.")
        fire("PreCompact" if chance.random() < 0.15 else "Stop")
        weather.pause()
    if chance.random() < 0.7:
        fire("SessionEnd")
    terminal.kill()
    terminal.wait()


def _outcome(world, wiki, markers):
    """Checks what must hold after any run, and returns what must be the same after every run."""
    assert world.sql("PRAGMA integrity_check") == [("ok",)]
    world.sql("INSERT INTO search (search) VALUES ('integrity-check')")
    digested = Counter(
        step for (text,) in world.sql("SELECT text FROM handoffs") for step in text.split()[1:]
    )
    assert digested == dict.fromkeys(markers, 1)
    assert [path for folder in (world.data, wiki) for path in folder.rglob("*.tmp*")] == []
    for cache in world.data.glob("briefs/*"):
        assert not any(point["draft"] for point in json.loads(cache.read_text("utf-8"))["points"])
    assert not any(document.read(page).is_personal for page in wiki.rglob("*.md"))
    status = world.json("status")
    assert (status["problems"], status["pending_jobs"]) == ([], 0)
    wait_for(lambda: not processes_of(world.home))
    counted = ("id", "project", "prompts", "tools", "errors")
    return {
        "sessions": sorted(
            str([s[key] for key in counted]) for s in world.json("sessions", "--all-projects")
        ),
        "memories": sorted((m["text"], m["strength"]) for m in world.json("list", "--all-projects")),
        "preference in the wiki": re.findall(
            r"Uses tool\d+", (wiki / "Global memories.md").read_text("utf-8")
        ),
    }


def live(seed, folder, sessions, turns, stormy, disk=None, pace=1):
    """Returns the outcome, and counts of what befell the run."""
    home = folder / ("stormy" if stormy else "calm") / "home"
    store = disk / f"{seed}" if disk and stormy else home
    weather = Storm(seed, home, disk, pace) if stormy else Calm()
    with StubModel() as model, patch.dict(os.environ, isolation.scratch_env(home), clear=True):
        os.environ.update(
            isolation.endpoints(model.url), ENGRAM_HOME=f"{store}/data", ENGRAM_WIKI_DIR=f"{store}/wiki"
        )
        os.environ.update(
            ENGRAM_DIGEST_EVERY="3", ENGRAM_DIGEST_TIMEOUT=str(TIMEOUT), ENGRAM_DAILY_CALLS="30"
        )
        model.digest, epoch = weather.answer, time.time() - 3600
        with World(home, model) as world, ThreadPoolExecutor(sessions) as pool:
            repositories = [world.repo(name) for name in ("shop", "blog")]
            if stormy:
                weather.start()
            try:
                for each in [
                    pool.submit(_live_session, world, weather, seed, n, turns, repositories[n % 2], epoch)
                    for n in range(sessions)
                ]:
                    each.result()
            finally:
                if stormy:
                    weather.stop()
            world.engram("digest", "--retry", ENGRAM_DAILY_CALLS=1000, ENGRAM_DIGEST_TIMEOUT=None)
            os.environ["ENGRAM_DAILY_CALLS"] = "1000"
            markers = [f"s{n}t{turn}" for n in range(sessions) for turn in range(turns)]
            return _outcome(world, store / "wiki", markers), weather.counts
