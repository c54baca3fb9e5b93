"""Has a release write the files that every later one must open: tests/fixtures/releases/VERSION.

    .venv/bin/python -m tests.support.write_release CHECKOUT

The release is driven only through its commands and hooks, and all the content is made up. The work is done
in /srv/sample, so that no path of the real machine is stored. That folder must be empty, or absent with
/srv writable.
"""

import json
import lzma
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.support import isolation
from tests.support.model import StubModel, preference, reply
from tests.support.transcript import Transcript

RELEASES = isolation.ROOT / "tests/fixtures/releases"
SAMPLE = Path("/srv/sample")
PERSONAL_TARGET = SAMPLE / "personal"
TEAM_TARGET = SAMPLE / "team"
REMOTE = "git@example.com:acme/shop.git"
DAY = 86400

VIEWS = [
    "list --history --all-projects",
    "sessions -n 100 --all-projects",
    "handoffs -n 100 --all-projects",
    "patterns --all-projects",
    "patterns --dismissed --all-projects",
    "search kiwi -n 50 --history --all-projects",
    "search --in conversation -n 50 --all-projects",
    "conflicts --all-projects",
    "projects",
    "stats --all-projects",
]


class Machine:
    """A home folder with a clone of the shop, in which the release runs."""

    def __init__(self, name, checkout, model):
        self.checkout = checkout
        self.model = model
        self.home = SAMPLE / name / "home"
        self.data = self.home / ".claude/engram"
        self.wiki = self.home / ".claude/patterns"
        self.env = isolation.scratch_env(self.home)
        self.env.update(isolation.endpoints(model.url))
        self.env["ENGRAM_AUTO_SYNC"] = "0"
        self.shop = self.repo("shop", REMOTE)

    def repo(self, name, remote):
        folder = self.home / name
        folder.mkdir()
        for command in ("init -b main", "commit --allow-empty -m Start", f"remote add origin {remote}"):
            subprocess.run(
                ["git", *command.split()], cwd=folder, env=self.env, check=True, capture_output=True
            )
        return folder

    def run(self, *arguments):
        command = ["sh", self.checkout / "scripts/engram", *arguments, "--json"]
        printed = subprocess.check_output(command, cwd=self.shop, env=self.env, stdin=subprocess.DEVNULL)
        return json.loads(printed)

    def add(self, text, *flags):
        return self.run("add", text, *flags)["id"]

    def transcript(self, folder, age=0):
        return Transcript(self.home / ".claude/projects/sample", folder, age=age)

    def hook(self, event, transcript, **fields):
        hooks = json.loads((self.checkout / "hooks/hooks.json").read_text("utf-8"))["hooks"]
        command = hooks[event][0]["hooks"][0]["command"]
        payload = {
            "hook_event_name": event,
            "session_id": transcript.id,
            "transcript_path": str(transcript.path),
            "cwd": str(transcript.cwd),
            **fields,
        }
        env = {
            **self.env,
            "CLAUDE_PLUGIN_ROOT": str(self.checkout),
            "CLAUDE_PLUGIN_DATA": str(self.home / "runtime"),
            "CLAUDE_CODE_SESSION_ATTENDED": "1",
        }
        stdin = json.dumps(payload).encode()
        subprocess.run(["sh", "-c", command], input=stdin, env=env, check=True, capture_output=True)

    def session(self, prompts, edit, answer):
        """A whole session, whose digest is tried exactly once and gets that answer from the model."""
        self.run("config", "set", "daily_calls", "0")  # so that the woken workers leave the job alone
        transcript = self.transcript(self.shop)
        self.hook("SessionStart", transcript, source="startup")
        for prompt in prompts:
            self.hook("UserPromptSubmit", transcript, prompt=prompt)
            transcript.user(prompt)
            transcript.edit(edit)
            transcript.assistant(f"I changed {edit}. 完了しました。")
        self.hook("SessionEnd", transcript, reason="prompt_input_exit")
        self.run("digest")  # waits for those workers
        self.run("config", "unset", "daily_calls")
        self.model.digest = answer
        self.run("digest")
        return transcript

    def views(self):
        """What each command printed, by its arguments."""
        shown = {view: self.run(*view.split()) for view in VIEWS}
        memories = shown["list --history --all-projects"]
        handoffs = shown["handoffs -n 100 --all-projects"]
        for each in memories + handoffs:
            shown[f"show {each['id']}"] = self.run("show", each["id"])
        for session in shown["sessions -n 100 --all-projects"]:
            shown[f"sessions {session['id']}"] = self.run("sessions", session["id"])
        return shown

    def change_page(self, name, old, new):
        page = self.wiki / name
        text = page.read_text("utf-8")
        assert old in text
        page.write_text(text.replace(old, new, 1), "utf-8")

    def save_store(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.data / "engram.db")) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (folder / "engram.db.xz").write_bytes(lzma.compress((self.data / "engram.db").read_bytes()))
        for name in ("settings.json", "sync.json"):
            if (self.data / name).exists():
                shutil.copyfile(self.data / name, folder / name)


def save_views(folder, views):
    text = json.dumps(views, ensure_ascii=False, indent=1) + "\n"
    (folder / "views.json.xz").write_bytes(lzma.compress(text.encode()))


def proposal(kind, topic, text, quote, **fields):
    return {"kind": kind, "scope": "project", "topic": topic, "text": text, "quote": quote, **fields}


def ingest_history(laptop):
    """Eight earlier sessions in the shop and one in a blog, which make patterns of several kinds."""
    for number in range(8):
        transcript = laptop.transcript(laptop.shop, age=(10 - number) * DAY)
        transcript.user(f"Work on part {number} of the kiwi catalogue")
        if number % 2:
            transcript.edit("api/routes.py")
            transcript.edit("web/client.ts")
            transcript.run("python app.py", "Exit code 1\nModuleNotFoundError: No module named 'stripe'")
            transcript.run("uv sync")
            transcript.run("python app.py")
        else:
            transcript.edit(f"lib/part{number}.py")
            transcript.run("make assets", "Exit code 2\nerror: the sprite sheet is locked")
        transcript.run("pytest -q")
        transcript.assistant(f"Part {number} is done.")
    blog = laptop.repo("blog", "git@example.com:acme/blog.git")
    transcript = laptop.transcript(blog, age=DAY)
    transcript.user("Draft a post about the café")
    transcript.edit("posts/café.md")
    transcript.assistant("Drafted.")
    laptop.run("ingest", "--all")
    laptop.run("patterns")  # so that the wiki's pages keep the project's first name
    laptop.add("Posts are written in Markdown", "--project", blog)
    laptop.run("projects", "rename", "shop", "Web shop")


def digest_sessions(laptop):
    prompts = ["Plan the kiwi launch, and keep carts in Postgres", "No, always use uv"]
    carts = proposal("decision", "carts", "Carts live in Postgres", "keep carts in Postgres", tags=["db"])
    uv = preference("Uses uv, not pip", "always use uv")
    laptop.session(prompts, "plan.md", reply(carts, uv))

    prompts = ["Fix the rounding of totals"]
    totals = proposal("bugfix", "totals", "Totals are rounded once", "rounding of totals", files=["cart.py"])
    laptop.session(prompts, "cart.py", reply(totals, status="totals are right", handoff="Rounding is fixed."))


def change_by_hand(laptop):
    laptop.add("Answers in Spanish", "--kind", "preference", "--global", "--topic", "language")
    laptop.add("Releases go out on Tuesdays", "--kind", "decision", "--topic", "releases")
    laptop.add("The café's menu is cached in 東京", "--kind", "discovery", "--tag", "cache")
    laptop.add("The runbook is at https://example.com/runbook", "--kind", "reference", "--pin")
    laptop.add("Prices are stored in cents")
    laptop.add("Prices are stored in cents")  # which strengthens it

    port = laptop.add("The kiwi service is on port 80", "--tag", "ops")
    laptop.run("edit", port, "--text", "The kiwi service is on port 81", "--file", "src/app.py")
    laptop.run("supersede", port, "The kiwi service has moved to port 82")

    laptop.add("Invoices are sent by fax")
    laptop.run("undo")  # which retracts it

    laptop.run("handoff", "Carry on with the kiwi checkout")


def use_two_devices(laptop, desktop):
    """Leaves one memory forgotten after it was sent, and one with two edits in conflict."""
    doomed = laptop.add("The warehouse is in Zanzibar")
    disputed = laptop.add("Backups run at midnight")
    key = laptop.run("sync", "init", PERSONAL_TARGET, "--name", "laptop")["key"]
    desktop.run("sync", "init", PERSONAL_TARGET, "--key", key, "--name", "desktop")

    prompts = ["Add coupons, and let them expire after a month"]
    coupons = proposal("decision", "coupons", "Coupons last a month", "expire after a month")
    desktop.session(prompts, "coupons.py", reply(coupons, status="coupons work", handoff="Coupons are in."))

    laptop.run("forget", doomed)
    laptop.run("edit", disputed, "--text", "Backups run at one")
    desktop.run("edit", disputed, "--text", "Backups run at two")
    for machine in (laptop, desktop, laptop):
        machine.run("sync")
    return key


def work_in_a_team(laptop, teammate):
    key = laptop.run("team", "init", TEAM_TARGET, "--name", "backend")["key"]
    teammate.run("team", "init", TEAM_TARGET, "--key", key, "--name", "frontend")

    shared = laptop.add("The kiwi API is versioned by path", "--kind", "decision", "--tag", "api")
    withdrawn = laptop.add("The old gateway stays until spring")
    laptop.run("share", shared)
    laptop.run("share", withdrawn)
    laptop.run("sync")

    teammate.add("Buttons come from the design kit", "--kind", "decision")
    teammate.add("This one was never shared")
    teammate.run("team", "rule", "decision")
    teammate.run("sync")

    laptop.run("edit", shared, "--text", "The kiwi API is versioned by header")
    laptop.run("share", withdrawn, "--undo")
    laptop.run("sync")
    return key


def leave_failed_jobs(laptop):
    """Returns the transcripts of a job that is parked, and of one that has failed once."""
    parked = laptop.session(["Speed up the search page"], "search.py", "not JSON")
    for _ in range(4):
        laptop.run("digest")
    failed = laptop.session(["Translate the receipts"], "receipts.py", "not JSON")
    status = laptop.run("status")
    assert status["parked_jobs"] == 1
    assert status["pending_jobs"] == 1
    return [parked, failed]


def leave_notes(desktop, teammate):
    """The laptop gets them at its next sync, and starts no session after that."""
    desktop.run("note", "The staging database was reset")
    desktop.run("sync")
    teammate.run("note", "The design kit has a new release", "--team")
    teammate.run("sync")


def leave_changes_to_undo(laptop, desktop, teammate):
    """On each device `undo` takes back one memory. It then stops at a share, or at an import."""
    shared = laptop.add("Refunds need a second approval")
    laptop.run("share", shared)
    laptop.add("Added after the share")

    notes = teammate.repo("notes", "git@example.com:acme/notes.git")
    teammate.add("Meeting notes are kept for a year", "--project", notes)
    teammate.run("export", SAMPLE / "notes.jsonl", "--project", notes)
    desktop.add("Added before the import")
    desktop.run("import", SAMPLE / "notes.jsonl")
    desktop.add("Added after the import")

    for machine in (laptop, desktop, laptop):
        machine.run("sync")


def edit_the_wiki(laptop):
    """Both edits are picked up."""
    patterns = laptop.run("patterns")
    locked = next(pattern for pattern in patterns if "sprite sheet" in pattern["title"])
    laptop.change_page(locked["page"], "status: active", "status: dismissed")
    end = "<!-- engram:end -->"
    laptop.change_page("projects/shop/shop.md", end, f"{end}\n\nMy own note: ask about the café.")
    laptop.run("patterns")


def write_oversized(machine, folder):
    """A memory of 216,000 characters, if the release lets one in through the wiki despite the limit."""
    machine.add("A short memory beside the long one")
    memory = machine.add("Soon to be long", "--kind", "decision")
    machine.run("patterns")
    long_text = ("All work and no play makes a dull shop. " * 5400).strip() + "."
    machine.change_page("projects/shop/Decisions.md", "Soon to be long", long_text)
    machine.run("patterns")
    if machine.run("show", memory)["text"] == long_text:
        machine.save_store(folder)
        machine.run("export", SAMPLE / "oversized.jsonl")
        (folder / "export.jsonl.xz").write_bytes(lzma.compress((SAMPLE / "oversized.jsonl").read_bytes()))


def write_all(checkout, model, folder):
    laptop = Machine("laptop", checkout, model)
    desktop = Machine("desktop", checkout, model)
    teammate = Machine("teammate", checkout, model)

    laptop.run("config", "set", "keep_conversation", "true", "--yes")
    ingest_history(laptop)
    digest_sessions(laptop)
    change_by_hand(laptop)
    personal_key = use_two_devices(laptop, desktop)
    team_key = work_in_a_team(laptop, teammate)
    waiting = leave_failed_jobs(laptop)
    leave_notes(desktop, teammate)
    leave_changes_to_undo(laptop, desktop, teammate)
    edit_the_wiki(laptop)

    laptop_views = laptop.views()
    (folder / "export").mkdir(parents=True)
    laptop.run("export", SAMPLE / "export.jsonl")
    shutil.copyfile(SAMPLE / "export.jsonl", folder / "export/export.jsonl")
    laptop.save_store(folder / "laptop")
    save_views(folder / "laptop", laptop_views)
    (folder / "laptop/transcripts").mkdir()
    for transcript in waiting:
        shutil.copyfile(transcript.path, folder / "laptop/transcripts" / transcript.path.name)

    # No command runs on the laptop after this edit, so it is still waiting.
    laptop.change_page("projects/shop/Decisions.md", "go out on Tuesdays", "go out on Thursdays")
    shutil.copytree(laptop.wiki, folder / "wiki")

    desktop.save_store(folder / "desktop")

    shutil.copytree(PERSONAL_TARGET, folder / "personal/target")
    shutil.copytree(TEAM_TARGET, folder / "team/target")
    (folder / "personal/key.txt").write_text(personal_key + "\n")
    (folder / "team/key.txt").write_text(team_key + "\n")

    # What the release shows on a new machine that has only the export, or only one of the targets.
    importer = Machine("importer", checkout, model)
    importer.run("import", SAMPLE / "export.jsonl")
    save_views(folder / "export", importer.views())

    new_device = Machine("new-device", checkout, model)
    new_device.run("sync", "init", PERSONAL_TARGET, "--key", personal_key, "--name", "new")
    save_views(folder / "personal", new_device.views())

    new_member = Machine("new-member", checkout, model)
    new_member.run("team", "init", TEAM_TARGET, "--key", team_key, "--name", "new")
    save_views(folder / "team", new_member.views())

    write_oversized(Machine("oversized", checkout, model), folder / "oversized")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    checkout = Path(sys.argv[1]).resolve()
    version = json.loads((checkout / ".claude-plugin/plugin.json").read_text("utf-8"))["version"]
    folder = RELEASES / version
    if folder.exists():
        sys.exit(f"{folder} exists, and a release's fixtures never change")
    SAMPLE.mkdir(exist_ok=True)
    if os.listdir(SAMPLE):
        sys.exit(f"{SAMPLE} is not empty")
    try:
        with StubModel() as model:
            write_all(checkout, model, SAMPLE / "fixtures")
        shutil.copytree(SAMPLE / "fixtures", folder)
    finally:
        shutil.rmtree(SAMPLE, ignore_errors=True)


if __name__ == "__main__":
    main()
