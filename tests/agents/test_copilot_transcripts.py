"""Copilot CLI's transcripts. The recorded ones are by 1.0.102, with hooks that add a line everywhere."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from engram_core import agents
from engram_core.agents.common import jsonlines
from engram_core.model.transcript import Cursor, Mark, Speech
from engram_core.store import facts, step_log
from tests.support import released
from tests.support.copilot_events import Events
from tests.support.inprocess import prompt_for, read
from tests.support.isolation import ROOT
from tests.support.other_transcripts import append, patch

RECORDED = ROOT / "tests/fixtures/agents/copilot"
SHOP = "/srv/sample/shop"


def records_of(path):
    return list(agents.get("copilot").transcripts().outline(path, Cursor()))


def said_in(path):
    items = [item for record in records_of(path) for item in record.items]
    return [(item.voice, item.text) for item in items if isinstance(item, Speech)]


def calls_in(db, path):
    steps = step_log.read(db, read(db, path).n)
    return [(step.target, step.outcome, step.error) for step in steps if step.kind in ("run", "edit")]


def test_edits_failures_and_subagents(db):
    session = read(db, RECORDED / "script.jsonl")
    assert (session.agent, session.root, session.attended) == ("copilot", SHOP, False)
    assert calls_in(db, RECORDED / "script.jsonl") == [
        ("tokens.py", "ok", ""),
        ("cat missing.txt", "error", "cat: missing.txt: No such file or directory"),
        ("old.py", "error", "Error: No match found"),
        ("old.py", "ok", ""),
        ("ls", "ok", ""),
        ("ls", "ok", ""),
    ]
    assert [step.target for step in step_log.read(db, session.n) if step.subagent] == ["ls", "ls"]
    assert facts.load(db, session.n).prompts == 1
    records = records_of(RECORDED / "script.jsonl")
    assert [report.text for record in records for report in record.reports] == ["Two modules."] * 2
    assert "Added by the hook" not in str(records) and "Count the" not in str(
        said_in(RECORDED / "script.jsonl")
    )


def test_a_command_in_the_background_ends_when_its_exit_code_is_read(db):
    first, second, *_ = calls_in(db, RECORDED / "background.jsonl")
    assert first == ("sleep 1; ls nothing", "error", "ls: cannot access 'nothing': No such file or directory")
    assert second[:2] == ("echo a; sleep 3; exit 2", "error")
    steps = step_log.read(db, read(db, RECORDED / "background.jsonl").n)
    assert [step.outcome for step in steps if step.tool == "mcp__probe__ping"] == ["error"]


def test_what_was_said_in_a_terminal(db):
    path = RECORDED / "terminal.jsonl"
    said = said_in(path)
    assert [pair for pair in said if pair[0] in ("feedback", "answer", "plan")] == [
        ("feedback", "Never delete files"),
        ("answer", "Redis"),
        ("plan", "# Move sessions to Redis\n- add a client"),
    ]
    assert ("question", "Which store?") in said
    marks = [item.kind for record in records_of(path) for item in record.items if isinstance(item, Mark)]
    assert marks == ["compaction", "interrupt"]
    assert calls_in(db, path) == [("rm old.py", "rejected", ""), ("echo hi", "ok", "")]
    session = read(db, path)
    stored = facts.load(db, session.n)
    assert (stored.prompts, session.attended) == (7, True)
    assert [made.title for made in stored.made] == ["Move sessions to Redis"]


def test_a_fork_counts_only_its_own_prompts_and_none_of_autopilots(db):
    read(db, RECORDED / "terminal.jsonl")
    fork = read(db, RECORDED / "fork.jsonl")
    assert facts.load(db, fork.n).prompts == 3
    assert records_of(RECORDED / "fork.jsonl")[-1].cwd == f"{SHOP}/sub"


@pytest.mark.parametrize("name", ["script", "background", "fork"])
def test_reading_as_it_grows_gives_the_same(home, name):
    whole = (RECORDED / f"{name}.jsonl").read_bytes()
    reader = agents.get("copilot").transcripts()
    growing = home / "events.jsonl"
    cursor = Cursor()
    records = []
    first_request = whole.index(b"assistant.turn_start")  # by when it is known whether a script runs it
    for end in [*range(first_request, len(whole), 701), len(whole)]:
        growing.write_bytes(whole[:end])
        for batch in reader.read(growing, cursor):
            assert not batch.may_withdraw
            cursor = batch.cursor
            records += batch.records
    assert records == records_of(growing)


def test_only_the_last_turns_are_parsed_again(db, home, monkeypatch):
    events = Events(home, "/srv/elsewhere").write("session.context_changed", cwd=SHOP)
    events.cwd = SHOP
    for number in range(100):
        events.user(f"Step {number}").edit("a.py").assistant("Done.")
    session = read(db, events.path)
    events.user("One more").call("create", {"path": "b.py"})
    parsed = []
    read_placed = jsonlines.read_placed

    def counting(*arguments):
        for placed in read_placed(*arguments):
            parsed.append(placed)
            yield placed

    monkeypatch.setattr(jsonlines, "read_placed", counting)
    read(db, events.path)
    assert 0 < len(parsed) < 40
    assert sorted(step_log.activity(db, session.n, subagent=False).files) == ["a.py", "b.py"]


def test_a_rewind_takes_back_what_was_read(db, home):
    events = Events(home, SHOP).user("Move auth to JWT").edit("a.py").assistant("Done.")
    kept = events.path.read_bytes()
    read(db, events.user("Drop the users table").edit("drop.sql").assistant("Dropped.").path)
    events.path.write_bytes(kept)
    events.write("session.info", infoType="rewind").user("Port signup").edit("b.py")
    assert [target for target, *_ in calls_in(db, events.path)] == ["a.py", "b.py"]
    assert facts.load(db, read(db, events.path).n).prompts == 2


def test_what_it_made(db, home):
    events = Events(home, SHOP).user("Plan the refunds")
    for title, verdict in [("Refund by cheque", "Plan not approved."), ("Refund by card", "Plan approved!")]:
        plan = {"path": str(events.path.with_name("plan.md")), "file_text": f"# {title}\n## Ledger entries\n"}
        events.call("create", plan).call("exit_plan_mode", {"summary": "- two steps"}, verdict)
    events.run("git commit -m 'Add refunds by card'", output="[main 1a2b3c4] Add refunds by card")
    made = facts.load(db, read(db, events.path).n).made
    assert [(each.kind, each.title) for each in made] == [
        ("plan", "Refund by card"),
        ("commit", "Add refunds by card"),
    ]


def test_a_patch_and_an_earlier_releases_exit_code(db, home):
    events = Events(home, SHOP).user("Fix it").call("apply_patch", patch("a.py", "b.py"))
    events.call("bash", {"command": "make"}, "make: *** No rule to make target\n<exited with exit code 2>")
    assert [call[:2] for call in calls_in(db, events.path)] == [
        ("a.py", "ok"),
        ("b.py", "ok"),
        ("make", "error"),
    ]


def test_only_typed_text_is_the_users_own(home):
    events = Events(home, SHOP).user("Typed").user("A skill's text", source="skill-pdf")
    events.user("From another agent", source="agent-1").user("/engram:search tokens")
    items = [record.items[0] for record in records_of(events.path)]
    assert [item.own_words for item in items if isinstance(item, Speech)] == ["Typed", ""]
    assert items[-1] == Mark("aside")


@pytest.mark.parametrize(
    ("workspace", "title"),
    [
        ("name: Token work\nuser_named: true\n", "Token work"),
        ("name: 'Auth: it''s JWT'\nuser_named: true\n", "Auth: it's JWT"),
        ('name: "Auth: \\"JWT\\""\nuser_named: true\n', 'Auth: "JWT"'),
        ("name: Move au\nuser_named: false\n", "Move auth to JWT"),
    ],
)
def test_the_name_that_the_user_gave_is_its_title(db, home, workspace, title):
    events = Events(home, SHOP).user("Move auth to JWT")
    events.path.with_name("workspace.yaml").write_text(workspace)
    assert facts.load(db, read(db, events.path).n).title == title


def test_a_digest_is_shown_a_subagents_answer(db, home):
    events = Events(home, SHOP).user("Survey the code")
    events.write("tool.execution_start", toolCallId="t", toolName="task", arguments={})
    events.write("assistant.message", content="Billing has no tests at all.", parentToolCallId="t")
    events.write("tool.execution_complete", toolCallId="t", success=True).assistant("Surveyed.")
    assert "Billing has no tests at all." in prompt_for(db, events).request.prompt


def test_any_field_may_be_of_another_type(db, home):
    lines = [*(RECORDED / "script.jsonl").open(), *(RECORDED / "terminal.jsonl").open()]
    events = Events(home, SHOP).user("Move auth to JWT")
    for event in map(json.loads, lines):
        fields = event["data"] if isinstance(event["data"], dict) else {}
        for wrong in (None, 7, [[]], {"content": [7], "message": 7, "exitCode": "x"}):
            append(events.path, *({**event, "data": {**fields, name: wrong}} for name in fields))
    assert facts.load(db, read(db, events.path).n).prompts >= 1


def test_all_finds_its_history_and_nothing_else_in_that_folder(home, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(home / "moved"))
    folder = home / "moved/session-state/695a6764-3e8c-4e42-bba2-44a04f94e5c6"
    (folder / "rewind-file-snapshots").mkdir(parents=True)
    (folder / "rewind-file-snapshots/index.json").write_text('{"version": 1, "snapshots": []}')
    with closing(sqlite3.connect(folder / "session.db")) as todos:
        todos.execute("CREATE TABLE todos (id TEXT, title TEXT)")
    shutil.copy(RECORDED / "script.jsonl", folder / "events.jsonl")
    assert released.run("ingest", "--all")["skipped"] == []
    (session,) = released.run("sessions", "--project", SHOP)
    assert (session["agent"], session["id"]) == ("copilot", folder.name)
