"""What did I do: `activity`, sessions within a span, and the command that resumes one."""

import json
import re
import shlex
import subprocess
import time
import uuid
from datetime import date, datetime, timedelta

import pytest
from msgspec.structs import replace

from engram_core.api import Engram
from engram_core.app import activity
from engram_core.app.resuming import resumption_of
from engram_core.project import locate
from engram_core.text.requests import as_task
from tests.support.inprocess import core_of, digest, read
from tests.support.model import BULLETS, reply
from tests.support.transcript import Transcript

MONDAY = datetime(2025, 3, 10, 10)
DAY = 86400


def session_at(world, folder, moment, request):
    history = world.home / ".claude/projects/history"
    return Transcript(history, folder, age=time.time() - moment.timestamp()).user(request)


def commit(transcript, subject):
    return transcript.tool("Bash", {"command": f"git commit -m '{subject}'"}, f"[main 1a2b3c4] {subject}")


@pytest.fixture
def long_session(world, shop):
    """It works on Monday and Thursday, and only stands open on the other days."""
    transcript = session_at(world, shop, MONDAY, "can you move auth to JWT?").edit("src/auth.py")
    transcript.later(DAY).recap("Auth is moving")
    commit(transcript.later(2 * DAY).user("now commit it"), "Sign tokens with RS256")
    transcript.later(DAY).recap("Auth has moved")
    world.engram("ingest", "--all")
    return transcript


def test_a_session_counts_on_each_day_that_it_worked(world, shop, long_session):
    sessions = [{"id": long_session.id, "title": "can you move auth to JWT?"}]
    assert world.json("activity", "--since", "2025-03-01", cwd=shop) == [
        {"day": "2025-03-10", "project": "shop", "sessions": sessions},
        {"day": "2025-03-13", "project": "shop", "sessions": sessions},
    ]
    assert world.engram("activity", "--until", "13 March 2025", cwd=shop).strip().splitlines() == [
        "Monday 10 March 2025 · shop",
        f"- Move auth to JWT ({long_session.id[:8]})",
        "  - Edited auth.py",
        "",
        "Thursday 13 March 2025 · shop",
        f"- Move auth to JWT (continued, {long_session.id[:8]})",
        "  - Committed: Sign tokens with RS256",
    ]


def test_sessions_within_a_span(world, shop, long_session):
    def listed(*span):
        return [session["id"] for session in world.json("sessions", *span, cwd=shop)]

    assert listed("--until", "2025-03-10") == listed("--since", "13 Mar 2025") == [long_session.id]
    assert listed("--since", "2025-03-11", "--until", "2025-03-12") == []
    assert "is not a time" in world.refusal("sessions", "--since", "soon")
    assert "would start at" in world.refusal("activity", "--since", "today", "--until", "yesterday")


def test_the_python_api(shop, long_session):
    with Engram.open() as engram:
        (thursday,) = engram.activity(project=shop, since=date(2025, 3, 11))
        assert engram.sessions(project=shop, until="9 March 2025") == []
    assert (thursday.day, thursday.sessions[0].began) == (date(2025, 3, 13), date(2025, 3, 10))
    assert [made.title for made in thursday.sessions[0].made] == ["Sign tokens with RS256"]


def test_days_are_local(world, shop, monkeypatch):
    session_at(world, shop, datetime.fromisoformat("2025-03-10T23:30+00:00"), "fix the cart")
    world.engram("ingest", "--all")
    for zone, day in [("WEST+8", "2025-03-10"), ("EAST-9", "2025-03-11")]:
        monkeypatch.setenv("TZ", zone)
        assert [
            found["day"] for found in world.json("activity", "--since", day, "--until", day, cwd=shop)
        ] == [day]


@pytest.mark.parametrize(
    ("days_worked", "days_shown"),
    [
        ([-4, -3, 0], [-3, 0]),  # Friday and today
        ([-4, -3, -1], [-3, -1]),  # a Sunday does not hide Friday
        ([-21, -20], [-20]),  # back from a holiday
        ([0], [0]),
    ],
)
def test_the_default_span_on_a_monday(db, world, shop, monkeypatch, days_worked, days_shown):
    class OnMonday(date):
        today = MONDAY.date

    for days in days_worked:
        read(db, session_at(world, shop, MONDAY + timedelta(days=days), "fix the cart").path)
    monkeypatch.setattr(activity, "date", OnMonday)
    report = activity.activity(core_of(db), locate(str(shop)))
    assert [(found.day - MONDAY.date()).days for found in report.days] == days_shown


def test_what_is_left_out(world, shop):
    session_at(world, shop, MONDAY, "hi").assistant("Hello")
    history = world.home / ".claude/projects/history"
    Transcript(history, shop).user("classify this ticket", entrypoint="sdk-cli").run("cat ticket")
    script = Transcript(history, shop).user("bump the version", entrypoint="sdk-cli").edit("version.py")
    secret = world.repo("secret")
    session_at(world, secret, MONDAY, "plan the merger").edit("plan.md")
    world.engram("ingest", "--all")
    assert "merger" in world.engram("activity", "--all-projects", "--since", "2025")

    world.engram("exclude", cwd=secret)
    (today,) = world.json("activity", "--all-projects", "--since", "2025")
    assert [session["id"] for session in today["sessions"]] == [script.id]


def test_a_digest_says_how_the_day_ended(db, world, shop):
    digest(db, session_at(world, shop, MONDAY, "move auth to JWT").edit("auth.py"), reply())
    assert f"  - {BULLETS['status']}" in world.engram("activity", cwd=shop)


def test_each_short_id_leads_to_its_session(world, home, shop):
    for ending in "ab":
        Transcript(home / "history", shop, f"019a2b3c-{ending}000-7000-8000-0").user(f"fix part {ending}")
    world.engram("ingest", home / "history")
    short_ids = re.findall(r"\((\S+)\)", world.engram("activity", cwd=shop))
    assert sorted(world.json("sessions", each)[0]["title"] for each in short_ids) == [
        "fix part a",
        "fix part b",
    ]


def test_a_session_whose_transcript_was_deleted(world, home, shop):
    lost = str(uuid.uuid4())
    lines = [
        {
            "display": "fix the cart",
            "timestamp": int(day.timestamp() * 1000),
            "project": str(shop),
            "sessionId": lost,
        }
        for day in (MONDAY, MONDAY + timedelta(days=1), MONDAY + timedelta(days=3))
    ]
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/history.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    world.engram("ingest", "--all")
    days = [found["day"] for found in world.json("activity", "--since", "2025", cwd=shop)]
    assert days == ["2025-03-10", "2025-03-11", "2025-03-13"]
    assert "prompts only" in world.engram("activity", cwd=shop)
    assert world.json("sessions", lost)[0]["resume"] is None


def test_an_empty_result_says_what_to_do(world, shop):
    assert "ingest --all" in world.run("activity", cwd=shop).stderr
    session_at(world, shop, MONDAY, "fix the cart")
    world.engram("ingest", "--all")
    assert "The last was on 2025-03-10" in world.run("activity", "--since", "today", cwd=shop).stderr
    assert world.json("activity", "--since", "today", cwd=shop) == []
    world.engram("exclude", shop)
    assert "is excluded" in world.run("activity", cwd=shop).stderr


def test_a_story_tells_what_the_session_made(world, long_session):
    lines = [line.split(maxsplit=1) for line in world.engram("sessions", long_session.id).splitlines()]
    assert ["commit", "Sign tokens with RS256"] in lines


@pytest.mark.parametrize(
    ("title", "task"),
    [
        ("ok, can you please fix the cart for me?", "Fix the cart"),
        ("I'd like to rename it", "Rename it"),
        ("so why does it fail?", "Why does it fail?"),
        ("npm test fails", "npm test fails"),
        ("please ", "please "),
    ],
)
def test_a_request_reads_as_a_task(title, task):
    assert as_task(title) == task


def test_a_story_ends_with_the_command_that_resumes_it(world, shop):
    folder = shop / "it's  $(here)"
    folder.mkdir()
    transcript = session_at(world, folder, MONDAY, "fix the cart")
    world.engram("ingest", "--all")

    command = world.engram("sessions", transcript.id).strip().splitlines()[-1]
    assert shlex.split(command) == ["cd", str(folder), "&&", "claude", "--resume", transcript.id]
    ran = subprocess.run(["sh", "-c", f"claude() {{ pwd; }}; {command}"], capture_output=True, text=True)
    assert ran.stdout == f"{folder}\n"

    def story():
        return world.json("sessions", transcript.id)[0]

    assert (story()["resume"], story()["resume_note"]) == (command, "")
    folder.rmdir()
    assert "Its folder is gone" in story()["resume_note"]
    transcript.path.unlink()
    assert story()["resume"] is None
    assert "Its transcript is gone" in world.engram("sessions", transcript.id)


def test_why_a_session_cannot_be_resumed(db, home, shop):
    session = read(db, Transcript(home / "copied", shop).user("fix the cart").path)
    assert "where Claude Code may not look for it" in resumption_of(session).note
    synced = replace(session, device="laptop", transcript="")
    assert resumption_of(synced) == ("", "It ran on laptop, and can be resumed only there.")
    assert not resumption_of(replace(session, agent="vscode")).command
    assert not resumption_of(replace(session, id="--dangerously-skip-permissions")).command
