"""What a session made is kept and found: its commits, pull requests and plans. So is a title from them."""

import json
import subprocess

import pytest

from engram_core.model.made import MOST
from engram_core.store import facts
from engram_core.text.plans import outline_of
from tests.support.branching import branching
from tests.support.inprocess import read, search
from tests.support.other_transcripts import Chat, Conversation, Rollout
from tests.support.world import git

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ADDRESS = "https://github.com/acme/shop/pull/12"
REJECTED = "The user doesn't want to proceed with this tool use."
PLAN = """# Plan: Refund flow

## Context
Customers wait a week.

### Step 1: Add the `ledger` table
```sh
# not a heading
```
  ~~~~
## nor this
~~~
  ~~~~
## 2. Notify accounting ##
## Verification
"""
OUTLINE = ("plan", "Refund flow", "Add the ledger table", "Notify accounting")


@pytest.fixture
def work(world, shop):
    return branching(world, shop).user("Refunds take too long")


def known(db, transcript):
    return facts.load(db, read(db, transcript.path).n)


def made(db, transcript):
    return [(thing.kind, thing.title, *thing.headings) for thing in known(db, transcript).made]


def titles(db, transcript):
    return [thing[1] for thing in made(db, transcript)]


def shell(transcript, command, output="", failed=False):
    return transcript.tool("Bash", {"command": command}, output, failed)


def commit(transcript, subject):
    return shell(transcript, f"git commit -m '{subject}'", f"[main 3f2a9c1] {subject}\n 1 file changed")


@pytest.mark.parametrize(
    "command",
    [
        "git add . && git commit -m \"$(cat <<'EOF'\nAdd refunds\n\nThe body.\nEOF\n)\"",
        "git add . && git commit -m 'Add refunds' -m 'The body.'",
        "git add . && git commit -q -F - <<EOF\nAdd refunds\n\nThe body.\nEOF",
        "git -C . add . && git -C . commit -qm 'Add refunds' && git status",
        "git add . && git commit -qm 'Add refunds'; git status -s",
        "git add . && git commit -m 'Add refunds' | read first_line",
        "git add . && git commit -m 'Add refunds' && git push nowhere",
        "git add . && git commit -m 'Add refnuds' && git commit --amend -m 'Add refunds'",
        "git add . && git commit -m 'Add refunds' && git commit --amend --no-edit",
        'SUBJECT="Add refunds"; git add . && git commit -m "$SUBJECT"',
        "git commit -m 'Add nothing'",
        "git commit -qm 'Add nothing'; git status",
        "git commit -m 'Add nothing' || true",
        "git add . && git commit --dry-run -m 'Add nothing'",
        "false && git commit -m 'Add nothing'",
        "echo \"git commit -m 'Add nothing'\"; git log",
    ],
)
def test_the_commits_that_are_kept_are_those_that_git_has(db, work, shop, command):
    git(shop, "config", "user.name", "Test")
    git(shop, "config", "user.email", "test@example.com")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "tag", "start")
    (shop / "refunds.py").write_text("pass\n")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": shop}
    ran = subprocess.run(["bash", "-c", command], check=False, **pipes)
    shell(work, command, ran.stdout, failed=ran.returncode != 0)

    log = subprocess.run(["git", "log", "--format=%s", "start.."], check=True, **pipes)
    assert titles(db, work) == log.stdout.splitlines()
    assert titles(db, work) == (["Add refunds"] if "refunds" in command else [])


def test_a_commit_that_is_rejected_still_running_or_only_an_experiment_is_not_kept(db, world):
    work = world.transcript("/srv/shop").user("Refunds take too long")
    shell(work, "git commit -m 'Add refunds'", REJECTED, failed=True)
    shell(work, "git commit -m 'Add refunds'", "Command running in background with ID: b1")
    shell(work, "./test.sh", "[main 3f2a9c1] Made by a test")
    shell(work, "cd /tmp/try && git init && git commit -m 'Add a file'", "[main 3f2a9c1] Add a file")
    shell(work, "git -C /tmp/try commit -m second", "[main 3f2a9c1] second")
    shell(work, "git -C /tmp/worktree commit -m 'Round the totals'", "[fix 3f2a9c1] Round the totals")
    assert titles(db, work) == ["Round the totals"]


@pytest.mark.parametrize(
    ("command", "output", "failed", "number"),
    [
        (
            "git push && gh pr create --title 'Faster refunds' --body \"$(cat <<E\nx\nE\n)\"",
            ADDRESS,
            False,
            12,
        ),
        ("gh pr create -b '-t no' -t 'Faster refunds' && gh pr checks", ADDRESS, True, 12),
        ("gh -R acme/shop pr create -t 'Faster refunds'", ADDRESS, False, 12),
        ("gh pr --repo=acme/shop edit 12 -t 'Faster refunds'", "", False, 12),
        ("gh pr edit 12 --title='Faster refunds'", "", False, 12),
        ("glab mr create -t 'Faster refunds'", "https://gitlab.com/acme/shop/-/merge_requests/7", False, 7),
        ("gh api repos/acme/shop/pulls/12 -X PATCH -f title='Faster refunds'", "{}", False, 12),
        ("gh pr create --title 'Faster refunds'", f"a pull request already exists:\n{ADDRESS}", True, None),
        (
            "gh pr create --title 'Faster refunds' | cat",
            "pull request create failed: no commits",
            False,
            None,
        ),
        ("gh pr create --title 'Faster refunds' --dry-run", "", False, None),
        ('gh pr create --title "$TITLE"', ADDRESS, False, None),
        ("gh pr edit 12 --body 'Faster refunds'", ADDRESS, False, None),
    ],
)
def test_a_pull_requests_title_is_kept_if_it_was_given(db, work, command, output, failed, number):
    things = known(db, shell(work, command, output, failed)).made
    expected = [("pull_request", "Faster refunds", number)] if number else []
    assert [(thing.kind, thing.title, thing.number) for thing in things] == expected


def test_a_renamed_pull_request_is_kept_once(db, work):
    work.tool("mcp__github__create_pull_request", {"title": "WIP", "body": "The body"}, ADDRESS)
    work.tool("mcp__github__create_pull_request", {"title": "Refused"}, "422", failed=True)
    shell(work, "gh pr edit 3 --title 'Another one'")
    work.tool("mcp__github__update_pull_request", {"title": "Faster refunds", "pullNumber": 12})
    assert titles(db, work) == ["Another one", "Faster refunds"]


@pytest.mark.parametrize("given", [{"plan": PLAN}, {}])
def test_an_approved_plan_is_kept_once_and_a_rejected_one_not_at_all(db, work, given):
    draft = {"file_path": "/home/me/.claude/plans/shiny-moon.md"}
    work.tool("Write", draft | {"content": "# Store credit"})
    work.tool("ExitPlanMode", {"plan": "# Store credit"}, REJECTED, failed=True)
    assert made(db, work) == []
    work.tool("Write", draft | {"content": PLAN}).tool("ExitPlanMode", given, "User has approved your plan.")
    assert made(db, work) == [OUTLINE]
    assert known(db, work).title == "Refunds take too long"


@pytest.mark.parametrize(
    ("heading", "kept"),
    [
        ("**Step 1: Call `refund`**", "Call refund"),
        ("Pass `**kwargs` to **every** `hook`", "Pass **kwargs to every hook"),
        ("Lint src/**/*.py", "Lint src/**/*.py"),
    ],
)
def test_a_heading_loses_its_emphasis_and_keeps_its_code(heading, kept):
    assert outline_of(f"## {heading}").title == kept


def test_only_a_plans_file_is_read_and_its_last_version_counts(db, work, shop):
    work.tool("Write", {"file_path": f"{shop}/README.md", "content": "# The shop"})
    work.tool("Write", {"file_path": f"{shop}/docs/floorplan.md", "content": "# The floor"})
    work.tool("Write", {"file_path": f"{shop}/PLAN.md", "content": "# Unwritten"}, "denied", failed=True)
    work.tool("Write", {"file_path": f"{shop}/docs/plans/refunds.md", "content": "# Store credit"})
    shell(work, f"cat > docs/plans/refunds.md <<'EOF'\n{PLAN}EOF")
    work.edit("docs/plans/refunds.md")
    assert made(db, work) == [OUTLINE]


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        (f"Implement the following plan:\n\n{PLAN}", "Refund flow"),
        (f"Please execute this plan\n{PLAN}", "Refund flow"),
        ("Implement the following plan:\n\n# Plan\n\n## Refund flow\nText", "Refund flow"),
        ("Implement the following plan:\n\n# Refund flow — Implementation Plan", "Refund flow"),
        (
            "Implement the following plan:\n# Plan\n## Context\nRefunds are slow.\n## Add it",
            "Refunds are slow.",
        ),
        ("Implement the following plan: refund by card", "refund by card"),
        ("Implement @docs/plans/2026-01-05-refund-flow.md", "Refund flow"),
        ("Implement the plan, but without the ledger", "Implement the plan, but without the ledger"),
        ("Finish docs/user-guide.md", "Finish docs/user-guide.md"),
        ("/workflows:review", "Round the totals"),
        ("can you address the comments on the PR?", "Round the totals"),
        ("Review the refund changes", "Review the refund changes"),
    ],
)
def test_a_prompt_that_names_no_subject_is_not_the_title(db, world, shop, prompt, title):
    work = world.transcript(shop).user(prompt).user("Now commit it")
    is_pointer = prompt.startswith("Implement @")
    assert known(db, work if is_pointer else commit(work, "Round the totals")).title == title


@pytest.mark.parametrize("path", ["TASK.md", "docs/plans/money-back.md", "~/.claude/plans/shiny-moon.md"])
def test_a_prompt_that_points_at_a_plan_takes_the_title_that_the_agent_reads(db, world, shop, path):
    numbered = "\n".join(f"{number:6}→{line}" for number, line in enumerate(PLAN.split("\n"), 1))
    work = world.transcript(shop).user(f"Read {path} and implement it")
    work.tool("Read", {"file_path": f"{shop}/README.md"}, "     1→# The shop")
    commit(work.tool("Read", {"file_path": f"{shop}/{path}"}, numbered), "Round the totals")
    assert known(db, work).title == "Refund flow"
    assert made(db, work) == [OUTLINE, ("commit", "Round the totals")]


def test_the_clients_and_the_users_titles_come_first(db, world, shop):
    work = branching(world, shop).user(f"Implement the following plan:\n{PLAN}").assistant("Done")
    for text, leaf in [
        ("Refunds by card", work.tip),
        ("Another session", "u-1"),
        ("API Error: 401", work.tip),
    ]:
        with work.path.open("a") as file:
            file.write(json.dumps({"type": "summary", "summary": text, "leafUuid": leaf}) + "\n")
    assert known(db, commit(work, "Round the totals")).title == "Refunds by card"
    work.write("custom-title", customTitle="Mine").user(f"Implement the following plan:\n{PLAN}")
    assert known(db, work).title == "Mine"


def test_codex(db, home, shop):
    work = Rollout(home, shop).user("Refunds").assistant(f"<proposed_plan>\n{PLAN}</proposed_plan>")
    work.user("Implement the plan.").run("git commit -m 'Add refunds'").run("git commit -m No", error="no")
    patch = (
        "*** Begin Patch\n*** Add File: a.md\n+# Other\n*** Add File: PLAN.md\n+# Store credit\n*** End Patch"
    )
    work.call("apply_patch", {"input": patch}, "Exit code: 0\nOutput:\nSuccess.")
    assert made(db, work) == [OUTLINE, ("commit", "Add refunds"), ("plan", "Store credit")]


@pytest.mark.parametrize("answer", ["Plan approved.", "Plan rejected. User feedback: no"])
def test_gemini(db, home, shop, answer):
    work = Chat(home, shop).user("Refunds")
    work.call(
        "write_file", {"file_path": f"{home}/.gemini/tmp/shop/1/plans/a.md", "content": PLAN}, output=""
    )
    work.call("exit_plan_mode", {}, output=answer).run("gh pr create --title 'Faster refunds'")
    assert made(db, work) == [OUTLINE] * ("approved" in answer) + [("pull_request", "Faster refunds")]


def test_cursor_which_records_no_results(db, home, shop):
    work = Conversation(home, shop).user("Refunds").call("CreatePlan", {"plan": PLAN})
    work.call("Shell", {"command": "git commit -m 'Add refunds'"})
    assert made(db, work) == [OUTLINE, ("commit", "Add refunds")]


def test_a_call_and_its_result_may_come_in_two_reads(db, work):
    whole = commit(work, "Add refunds").path.read_text()
    work.path.write_text("".join(whole.splitlines(keepends=True)[:-1]))
    assert made(db, work) == []
    work.path.write_text(whole)
    assert titles(db, work) == ["Add refunds"]


def test_the_last_ones_are_kept_of_very_many(db, work):
    work.tool("ExitPlanMode", {"plan": PLAN})
    for number in range(MOST["commit"] + 2):
        commit(work, f"Change {number}")
    assert titles(db, work) == ["Refund flow", *(f"Change {n + 2}" for n in range(MOST["commit"]))]


def test_a_session_is_found_by_what_it_made_and_shows_it(db, world, shop, work):
    commit(work.tool("ExitPlanMode", {"plan": PLAN}), "Round the totals")
    read(db, shell(work, "gh pr create -t 'Quicker payouts'", ADDRESS).path)
    for word, line in [
        ("ledger", OUTLINE[2]),
        ("totals", "Round the totals"),
        ("payouts", "Quicker payouts"),
    ]:
        assert line in search(db, word)[0]
    assert search(db, "customers") == []

    things = world.json("show", work.id, cwd=shop)["made"]
    assert things == world.json("sessions", work.id, cwd=shop)[0]["made"]
    assert [(thing["kind"], thing["number"]) for thing in things][1:] == [
        ("commit", None),
        ("pull_request", 12),
    ]
    assert "#12 Quicker payouts" in world.engram("show", work.id, cwd=shop)


def test_secrets_and_private_passages_stay_out(db, work, shop):
    commit(work, f"Use {TOKEN} <private>walrus</private> here")
    work.tool("mcp__github__create_pull_request", {"title": f"Rotate {TOKEN} <private>walrus"}, ADDRESS)
    plan = f"# Keys like {TOKEN}\n<private>\n## The walrus\n</private>\n## Rotation"
    work.tool("Write", {"file_path": f"{shop}/PLAN.md", "content": plan})
    work.tool("ExitPlanMode", {"plan": plan.replace("Keys", "Tokens")})
    things = made(db, work)
    assert len(things) == 4
    assert TOKEN not in str(things)
    assert "walrus" not in str(things)


@pytest.mark.parametrize("is_read_first", [False, True])
def test_a_rewind_takes_back_what_its_turns_made(db, work, is_read_first):
    point = commit(work, "Add refunds").assistant("Done").tip
    shell(work.user("Reword it"), "git commit --amend -m 'Add walruses'", "[main 3f2a9c1] Add walruses")
    if is_read_first:
        assert titles(db, work) == ["Add walruses"]
        assert search(db, "walruses")
    work.tip = point
    work.turn("Add a logout page")
    assert titles(db, work) == ["Add refunds"]
    assert search(db, "walruses") == []


@pytest.mark.parametrize("is_read_first", [False, True])
def test_a_turn_in_an_excluded_project_makes_nothing(db, world, work, is_read_first):
    client = world.repo("client")
    commit(work, "Add refunds").user("Now the other")
    shell(work, f"git -C {client} commit -m 'Add walruses'", "[main 3f2a9c1] Add walruses")
    if is_read_first:
        read(db, work.path)
    world.engram("exclude", cwd=client)
    assert titles(db, work) == ["Add refunds"]
    db.execute("UPDATE facts SET made = '[]', has_all_made = 0")
    assert titles(db, work) == ["Add refunds"]


def test_a_fork_has_only_what_it_made_itself(db, world, shop, work):
    read(db, commit(work, "Add refunds").path)
    fork = branching(world, shop)
    fork.path.write_text(work.path.read_text().replace(work.id, fork.id))
    fork.tip = work.tip
    commit(fork.user("Go further"), "Round the totals")
    assert titles(db, fork) == ["Round the totals"]
    db.execute("UPDATE facts SET made = '[]', has_all_made = 0")
    assert (titles(db, fork), titles(db, work)) == (["Round the totals"], ["Add refunds"])
