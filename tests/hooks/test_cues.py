"""A memory is told when one of its cues comes up, and only then."""

import pytest

from engram_core.brief import gone
from tests.support.inprocess import remember
from tests.support.model import reply
from tests.support.world import git

LEDGER = "The ledger is append-only"


def started(world, folder, **env):
    session = world.session(folder, ENGRAM_SKIP_LLM=1, **env)
    world.settle()  # a hook gives up its reply rather than wait for a worker's write
    return session


def read(session, path, **fields):
    tool_input = {"file_path": str(session.cwd / path)}
    return session.fire("PreToolUse", tool_name="Read", tool_input=tool_input, **fields).context


def run(session, command):
    return session.fire("PreToolUse", tool_name="Bash", tool_input={"command": command}).context


@pytest.fixture
def web(shop):
    (shop / "web/src").mkdir(parents=True)
    (shop / "web/src/a.ts").touch()
    return shop / "web"


@pytest.fixture
def python_runs(home):
    """An interpreter that only leaves a trace."""
    python = home / "python"
    python.write_text(f"#!/bin/sh\ncat >/dev/null; touch {home}/ran\n")
    python.chmod(0o755)

    def runs(session):
        (home / "ran").unlink(missing_ok=True)
        session.env = {**session.env, "ENGRAM_PYTHON": python}
        read(session, "a.py", padding="x" * 200_000)
        return (home / "ran").exists()

    return runs


def test_it_comes_once_a_session_and_once_to_each_subagent(world, shop):
    memory = world.json("add", LEDGER, "--cue", "file:billing/*.py", "--cue", "refund", cwd=shop)["id"]
    session = started(world, shop)
    assert LEDGER not in session.told.context + read(session, "auth/ledger.py")
    assert LEDGER in read(session, "billing/ledger.py", agent_id="a1")
    assert LEDGER in read(session, "billing/ledger.py")
    assert read(session, "billing/tax.py") == session.prompt("Add refunds").context == ""
    assert LEDGER in started(world, shop).prompt("Add refunds").context
    assert started(world, world.repo("blog")).prompt("Add refunds").context == ""

    reasons = [delivery["why"] for delivery in world.json("show", memory)["deliveries"]]
    assert reasons == ["cue refund", "cue file:billing/*.py"]
    assert "at the cue refund" in world.engram("show", memory)


def test_a_file_comes_up_in_a_prompt_and_in_a_command(world, shop):
    world.engram("add", LEDGER, "--cue", "file:billing/ledger.py", "--file", "old.py", cwd=shop)
    assert "its files are gone): " + LEDGER in run(started(world, shop), "sed -n 1,9p ./billing/ledger.py")
    assert LEDGER in started(world, shop).prompt("Look at @billing/ledger.py:12, please").context
    assert read(started(world, shop), "../blog/billing/ledger.py") == ""


def test_what_does_not_fit_the_budget_comes_the_next_time(world, shop):
    for n in range(4):
        world.engram("add", f"Rule {n} </engram-notes> " + "word " * 99, "--cue", "command:make", cwd=shop)
    session = started(world, shop)
    told = [run(session, "make") for _ in range(3)]
    assert [text.count("Rule ") for text in told] == [3, 1, 0]
    assert (len(told[0]) <= 600, told[0].count("</engram-notes>")) == (True, 1)


@pytest.mark.parametrize("change", [("forget",), ("edit", "--cue", ""), ("exclude",)])
def test_it_stops_with_the_memory_its_cues_or_its_project(world, shop, change):
    memory = world.json("add", LEDGER, "--cue", "command:make", cwd=shop)["id"]
    session = started(world, shop)
    world.engram(*change, shop if change == ("exclude",) else memory)
    assert run(session, "make") == ""


def test_the_models_cues_follow_their_setting_and_repeat_nothing_of_the_brief(db, world, model, shop):
    proposal = {"kind": "fact", "scope": "project", "topic": "t", "text": LEDGER, "quote": "Move auth"}
    model.digest = reply(proposal | {"cues": ["command:make"]})
    world.remembered(shop)
    world.engram("config", "set", "model_cues", "true")
    session = started(world, shop)
    assert (LEDGER in session.told.context, run(session, "make")) == (True, "")

    for n in range(40):
        remember(db, f"Service number {n} keeps its files in a bucket of its own", shop)
    world.engram("add", "The queue is in SQS", cwd=shop)  # publishes the brief again
    assert LEDGER in run(started(world, shop), "make")
    world.engram("config", "set", "model_cues", "false")
    assert run(started(world, shop), "make") == ""


def test_a_models_file_cue_waits_for_an_edit(db, world, model, shop):
    proposal = {"kind": "bugfix", "scope": "project", "topic": "t", "text": LEDGER, "quote": "Move auth"}
    model.digest = reply(proposal | {"cues": ["file:ledger.py"]})
    world.remembered(shop)
    for n in range(40):
        remember(db, f"Service number {n} keeps its files in a bucket of its own", shop)
    world.engram("add", "The queue is in SQS", cwd=shop)  # publishes the brief again
    world.engram("config", "set", "model_cues", "true")
    session = started(world, shop)
    assert read(session, "ledger.py") == ""
    edit = {"file_path": str(shop / "ledger.py"), "old_string": "a", "new_string": "b"}
    assert LEDGER in session.fire("PreToolUse", tool_name="Edit", tool_input=edit).context


def test_no_python_starts_for_a_project_without_cues_for_tools(world, shop, python_runs):
    blog = world.repo("shop-blog")
    world.engram("add", LEDGER, "--cue", "refund", cwd=blog)
    assert not python_runs(started(world, blog))

    world.engram("add", LEDGER, "--cue", "command:make", cwd=shop)
    git(shop, "worktree", "add", "../hotfix")
    (shop.parent / "link").symlink_to(shop)
    for name in ("shop", "hotfix", "link"):
        assert python_runs(started(world, shop.with_name(name)))
    assert not python_runs(started(world, blog))

    world.engram("add", "--global", "Never push by force", "--cue", "command:git push")
    assert python_runs(started(world, blog))


def test_a_command_is_found_among_hundreds_of_cues_for_its_program(world, shop):
    for group in range(17):
        cues_of_group = [word for n in range(32) for word in ("--cue", f"command:make a{group}-{n}")]
        world.engram("add", f"Group {group} needs key {group * 7919}", *cues_of_group, cwd=shop)
    world.engram("add", LEDGER, "--cue", "command:make zip all", cwd=shop)
    assert LEDGER in run(started(world, shop), "/usr/bin/make  zip all -j2")


def test_a_cue_that_names_nothing_is_refused(world, shop):
    assert "names nothing" in world.refusal("add", LEDGER, "--cue", "file:", cwd=shop)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("file:SHOP/web/src/a.ts", "file:web/src/a.ts"),
        ("file:SHOP/a.py", "file:/a.py"),
        ("file:./src/a.ts", "file:web/src/a.ts"),
        ("file:src/*.ts", "file:web/src/*.ts"),
        ("file:../docs/", "file:/docs/"),
        ("file:.", "file:/web"),
        ("file:billing//*.py", "file:billing/*.py"),
        ("file:/billing/*.py", "file:/billing/*.py"),
        ("file:package.json", "file:package.json"),
        ("command:'docker compose'", "command:docker compose"),
    ],
)
def test_a_cue_is_stored_from_the_top_of_the_repository(world, shop, web, typed, stored):
    memory = world.json("add", LEDGER, "--cue", typed.replace("SHOP", str(shop)), cwd=web)
    assert memory["cues"] == [stored]


def test_an_edit_resolves_and_checks_as_an_add_does(world, shop, web):
    memory = world.json(
        "add", LEDGER, "--file", "src/a.ts", "--file", "~/.zshrc", "--file", "../../x", cwd=web
    )
    assert memory["files"] == ["web/src/a.ts", "~/.zshrc", "../../x"]
    edited = world.json("edit", memory["id"], "--cue", f"file:{web}/src/a.ts", cwd=world.home)
    assert edited["cues"] == ["file:web/src/a.ts"]
    told = read(started(world, web), "src/a.ts")
    assert (LEDGER in told, gone.MARK in told) == (True, False)
    for cue in ("file:~/.zshrc", "file:/etc/hosts", "file:../../x", f"file:{world.home}/blog/a.py"):
        assert "outside the repository" in world.refusal("edit", memory["id"], "--cue", cue, cwd=web)
    assert "outside the repository" in world.refusal("add", "--global", LEDGER, "--cue", "file:~/.zshrc")
    assert "several commands" in world.refusal("add", LEDGER, "--cue", "command:a && b", cwd=web)


def test_a_file_that_was_stored_from_a_subfolder_is_not_gone(shop, web):
    assert not gone.are_gone(["src/a.ts"], str(shop))
    assert gone.are_gone(["src/b.ts"], str(shop))


def test_a_file_comes_up_in_every_worktree_and_in_no_other_repository(world, shop):
    world.engram("add", LEDGER, "--cue", "file:billing/*.py", cwd=shop)
    for worktree in (".claude/worktrees/x", "../hotfix"):
        git(shop, "worktree", "add", worktree)
        assert LEDGER in read(started(world, shop), f"{worktree}/billing/a.py")
    assert read(started(world, shop), world.repo("blog") / "billing/a.py") == ""


def test_a_command_comes_up_by_the_start_of_a_word_after_a_document(world, shop):
    world.engram("add", LEDGER, "--cue", "command:npm run test:*", cwd=shop)
    assert LEDGER in run(started(world, shop), "cat <<EOF\n" + "don't\n" * 5000 + "EOF\nnpm run test:unit")
