"""A branch of a git remote. Each push is one commit on top of the remote's last, so nothing is merged."""

import os
import random
import re
import shutil
import subprocess
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from engram_core.redaction.redactor import Redactor
from engram_core.sync.transport import ROOT, Unreachable
from engram_core.system import processes
from engram_core.text.strings import clip, one_line

_BRANCH = "refs/heads/engram-sync"
_NEXT = "refs/engram/next"
_TO_ANSWER, _TO_TRANSFER = 20, 600  # seconds
_PUSHES = 8
_NEVER_ASK = {
    "GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never", "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "30",
    "LC_ALL": "C",
}  # fmt: skip
_OF_A_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_CAUSES = {
    "terminal prompts disabled|Permission denied \\(|Authentication failed": (
        "it wants a password; give git a credential helper or an SSH key that needs no prompt"
    ),
    "denying non-fast-forward|force.push": "it forbids force pushes; allow them for the branch engram-sync",
    "hash algorithm|mismatched algorithms": "it is a SHA-256 repository; use git's default, SHA-1",
}


class Git:
    def __init__(self, url: str, cache: str) -> None:
        self._url, self._cache, self._tip = url, Path(cache), ""

    def listing(self) -> dict[str, str]:
        if not self._tip:
            self._fetch()
        entries = self._git("ls-tree", "-r", "-z", self._tip, ROOT).split(b"\0") if self._tip else []
        found = (entry.decode(errors="replace").partition(f"\t{ROOT}/") for entry in entries if entry)
        return {name: about.split()[-1] for about, _, name in found if name}

    def read(self, name: str, most: int) -> bytes:
        command = ["git", f"--git-dir={self._cache}", "cat-file", "blob", f"{self._tip}:{ROOT}/{name}"]
        with subprocess.Popen(command, env=_env(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as git:
            assert git.stdout
            return git.stdout.read(most)

    def publish(
        self, files: Mapping[str, bytes], remove: Collection[str], forget_history: bool = False
    ) -> None:
        for attempt in range(_PUSHES):
            base, commit = self._tip, self._commit(files, remove, forget_history)
            try:
                lease = f"--force-with-lease={_BRANCH}:{base}"
                self._git(
                    "push",
                    "-q",
                    "--no-verify",
                    lease,
                    "--",
                    self._url,
                    f"{commit}:{_BRANCH}",
                    wait=_TO_TRANSFER,
                )
            except Unreachable:
                time.sleep(random.uniform(0, 0.1 * (attempt + 1)))
                self._fetch()
                if (self._tip == base and attempt) or attempt == _PUSHES - 1:  # no other device is in the way
                    raise
            else:
                self._git("update-ref", _BRANCH, commit)
                self._tip = commit
                return

    def drop_cache(self) -> None:
        shutil.rmtree(self._cache, ignore_errors=True)
        self._tip = ""

    def _fetch(self) -> None:
        """The cache holds nothing of its own, so one that a killed git has left locked is made anew."""
        if any(self._cache.glob("*.lock")) or any(self._cache.glob("refs/**/*.lock")):
            self.drop_cache()
        try:
            had = self._git("for-each-ref", "--format=%(objectname)", _BRANCH).decode().strip()
        except Unreachable:
            self.drop_cache()
            self._cache.mkdir(parents=True)
            had = self._git("init", "-q", "--bare", "--template=").decode()
        tip = "".join(self._git("ls-remote", "--", self._url, _BRANCH).decode().split()[:1])
        if tip and tip != had:
            self._git(
                "fetch",
                "-q",
                "--depth=1",
                "--no-tags",
                "--",
                self._url,
                f"+{_BRANCH}:{_BRANCH}",
                wait=_TO_TRANSFER,
            )
            tip = self._git("rev-parse", _BRANCH).decode().strip()
        self._tip = tip

    def _commit(self, files: Mapping[str, bytes], remove: Collection[str], alone: bool) -> str:
        script = [f"reset {_NEXT}\ncommit {_NEXT}\n".encode()]
        script += [b"committer Engram <engram@localhost> %d +0000\ndata 4\nSync\n" % time.time()]
        if self._tip:
            tree = self._git("rev-parse", f"{self._tip}^{{tree}}").decode().strip()
            script += [(f'M 040000 {tree} ""\n' if alone else f"from {self._tip}\n").encode()]
        script += [f"D {ROOT}/{name}\n".encode() for name in remove]
        for name, data in files.items():
            script += [f"M 100644 inline {ROOT}/{name}\ndata {len(data)}\n".encode(), data, b"\n"]
        self._git("fast-import", "--quiet", "--force", given=b"".join(script), wait=_TO_TRANSFER)
        return self._git("rev-parse", _NEXT).decode().strip()

    def _git(self, *arguments: str, given: bytes = b"", wait: float = _TO_ANSWER) -> bytes:
        """In a session of its own, where ssh finds no terminal to ask on."""
        options = (
            "core.askPass=",
            "gc.autoDetach=false",
            "maintenance.autoDetach=false",
            "push.gpgSign=false",
        )
        command = ["git", *(word for each in options for word in ("-c", each)), f"--git-dir={self._cache}"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            git = subprocess.Popen(
                [*command, *arguments], env=_env(), cwd="/", start_new_session=True, **pipes
            )  # type: ignore[call-overload]
        except OSError:
            raise Unreachable("git was not found; install it") from None
        try:
            printed, complaint = git.communicate(given, timeout=wait)
        except BaseException as error:
            processes.end_group(git.pid)
            git.wait()
            if isinstance(error, subprocess.TimeoutExpired):
                raise Unreachable(f"no answer within {wait:g} s; check the network") from None
            raise
        if git.returncode:
            raise Unreachable(_cause(complaint.decode(errors="replace")))
        return bytes(printed)


def _env() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _OF_A_REPOSITORY} | _NEVER_ASK


def _cause(complaint: str) -> str:
    if known := [cause for cues, cause in _CAUSES.items() if re.search(cues, complaint)]:
        return known[0]
    first = next((line for line in complaint.splitlines() if line.strip()), "git failed")
    return f"{clip(one_line(Redactor()(first)), 160)}; check the address and the network"
