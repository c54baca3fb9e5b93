"""Sessions whose transcripts Claude Code has deleted are recovered from its prompt history."""

import json
import time

import pytest

from tests.support.machines import Machine, joined, sync_all
from tests.support.model import BULLETS
from tests.support.old_machine import UpdatableMachine
from tests.support.transcript import Transcript
from tests.support.world import text_under

LOST = "0a1b2c3d-0000-4000-8000-000000000001"
DAY = 86400
LONG_AGO = int(time.time()) - 60 * DAY
PROMPTS = ("Move auth to JWT", "No, that's wrong, ask the walrus first", "Now port the signup")


def line(text, folder, at=LONG_AGO, session=LOST, **fields):
    entry = {"display": text, "pastedContents": {}, "timestamp": int(at * 1000), "project": str(folder)}
    if session:
        entry["sessionId"] = session
    return json.dumps(entry | fields) + "\n"


def typed(home, folder, *texts, at=LONG_AGO, session=LOST, **fields):
    (home / ".claude").mkdir(exist_ok=True)
    with (home / ".claude/history.jsonl").open("a", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            file.write(line(text, folder, at + 300 * number, session, **fields))


def sessions(world):
    return world.json("sessions", "--all-projects")


def marks(found):
    return [(session["prompts"], session["prompts_only"]) for session in found]


def kept(world):
    return [text for (text,) in world.sql("SELECT text FROM turns ORDER BY session, seq")]


def test_it_is_recovered_once_and_marked_wherever_it_shows(world, home, shop):
    typed(home, shop, *PROMPTS)
    assert "Recovered 1 session as prompts only" in world.engram("ingest", "--all")
    (session,) = sessions(world)
    assert (session["id"], session["title"], session["project"]) == (LOST, PROMPTS[0], "shop")
    assert marks([session]) == [(3, True)]
    for command in (["sessions"], ["sessions", LOST], ["search", "JWT"], ["timeline"]):
        assert "prompts only" in world.engram(*command, cwd=shop)
    assert "only its prompts are known" in world.engram("show", LOST, cwd=shop)
    assert [hit["prompts_only"] for hit in world.json("search", "JWT", cwd=shop)] == [True]

    export = world.engram("export", "-")
    assert "walrus" not in export
    assert world.json("ingest", "--all")["prompts_only"] == 0
    assert world.engram("export", "-") == export


def test_reports_of_work_say_how_little_is_known(world, home, shop):
    typed(home, shop, *PROMPTS)
    world.engram("ingest", "--all")
    assert "(prompts only, " in world.engram("activity", "--since", "90d", cwd=shop)
    day, *_ = world.json("activity", "--since", "90d", cwd=shop)
    assert day["sessions"] == [{"id": LOST, "title": PROMPTS[0], "prompts_only": True}]
    (story,) = world.json("sessions", LOST)
    assert (story["resume"], "cannot resume" in story["resume_note"]) == (None, True)
    assert "--resume" not in world.engram("sessions", LOST)
    assert [group["thin"] for group in world.json("stats", "--by", "project", cwd=shop)] == [1]
    world.engram("patterns", cwd=shop)
    assert "JWT" not in text_under(home / ".claude/patterns")


def test_its_prompts_are_searchable_once_the_conversation_is_kept(world, home, shop):
    typed(home, shop, *PROMPTS)
    world.engram("ingest", "--all")
    for _ in range(2):
        assert world.json("ingest", "--all", "--keep-conversation")["prompts_only"] == 0
        assert kept(world) == list(PROMPTS)
    hit = world.json("search", "--in", "conversation", "walrus", cwd=shop)[0]
    assert (hit["session"], hit["prompts_only"]) == (LOST, True)


def test_only_requests_to_the_agent_count(world, home, shop):
    others = ("!cat .env", "/model opus", "/usage-credits", "/forget the walrus", "/engram:remember it", "")
    typed(home, shop, *others, "/review-pr 12", "/etc/hosts is wrong")
    typed(home, shop, "/login", "hi", "/exit", session="only-commands")
    world.engram("ingest", "--all", "--keep-conversation")
    assert kept(world) == ["/review-pr 12", "/etc/hosts is wrong"]
    assert len(sessions(world)) == 1


def test_pastes_are_put_back_and_everything_is_redacted(world, home, shop):
    pastes = {
        "1": {"id": 1, "type": "text", "content": "Traceback one\npassword=hunter2x9Q"},
        "2": {"id": 2, "type": "text", "contentHash": "eb9dd9b8cb90ab67"},
        "3": {"id": 3, "type": "text", "contentHash": "../outside"},
    }
    prompts = (
        "Explain [Pasted text #1 +1 lines]",
        "And [Pasted text #2 +199 lines] with hunter2x9Q",
        "Then [Pasted text #3]",
        "Ship it <private>to [Pasted text #2 +199 lines] at dawn</private>",
    )
    typed(home, shop, *prompts, pastedContents=pastes)
    (home / ".claude/paste-cache").mkdir()
    (home / ".claude/paste-cache/eb9dd9b8cb90ab67.txt").write_text("Traceback two")
    (home / ".claude/outside.txt").write_text("Not a paste")
    world.engram("ingest", "--all", "--keep-conversation")
    first, second, third, fourth = kept(world)
    assert "[pasted] Traceback one" in first
    assert "[pasted] Traceback two" in second
    assert (third, fourth) == ("Then [Pasted text #3]", "Ship it")
    assert "hunter2x9Q" not in world.on_disk()


def test_a_damaged_file_gives_what_it_can(world, home, shop):
    unfit = [{"timestamp": "noon"}, {"timestamp": 10**30}, {"display": 7}, {"project": "a\0b"}]
    unfit += [{"sessionId": "../up"}, {"sessionId": 7}, {"project": None}]
    text = "\ufeff" + line("Move auth \ud83d", shop, pastedContents=[1]) + "{broken\n[1]\n"
    text += "".join(line("Unfit", shop, **fields) for fields in unfit)
    text += line("Port the signup", shop, LONG_AGO + 1) * 2 + '{"display": "cut sh'
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/history.jsonl").write_bytes(text.replace("\n", "\r\n").encode())
    report = world.json("ingest", "--all")
    assert (report["prompts_only"], report["skipped_lines"]) == (1, 1)
    assert marks(sessions(world)) == [(2, True)]


def test_a_session_that_has_or_had_a_transcript_is_left_alone(world, home, shop):
    read = world.transcript(shop).user("Read before it went")
    world.engram("ingest", "--all")
    read.path.unlink()
    empty = world.transcript(shop)
    empty.path.write_text("")
    off = world.session(shop, ENGRAM_OFF=1)
    for session in (read, empty, off):
        typed(home, shop, *PROMPTS, session=session.id)
    assert world.json("ingest", "--all", "--keep-conversation")["prompts_only"] == 0
    assert marks(sessions(world)) == [(1, False)]
    assert "JWT" not in world.on_disk()


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize("named", [True, False])
def test_a_transcript_that_turns_up_takes_its_place(world, home, shop, named, whole):
    transcript = Transcript(home / "saved", shop, LOST, age=60 * DAY)
    transcript.user(PROMPTS[0]).edit("auth.py").assistant("Done.")
    typed(home, shop, PROMPTS[0], at=time.time() - 60 * DAY, session=LOST if named else None)
    world.engram("ingest", "--all", "--keep-conversation")
    assert [hit["prompts_only"] for hit in world.json("search", "JWT", cwd=shop)][:1] == [True]

    if whole:
        (home / ".claude/projects/shop").mkdir(parents=True)
        transcript.path.rename(home / ".claude/projects/shop" / transcript.path.name)
    world.engram("ingest", "--all" if whole else transcript.path)
    for _ in range(2):
        (session,) = sessions(world)
        assert (session["id"], marks([session]), len(session["files"])) == (LOST, [(1, False)], 1)
        assert kept(world) == [PROMPTS[0], "Done."]
        assert "prompts" not in world.engram("search", "JWT", cwd=shop)
        world.engram("ingest", "--all")


def test_prompts_that_name_no_session_are_grouped_by_folder_and_pause(world, home, shop):
    typed(home, shop, "Add the cart", "Test the cart", "/clear", "Add the search", session=None)
    typed(home, shop, "Add the checkout", at=LONG_AGO + DAY, session=None)
    typed(home, home / "gone", "Write the post", session=None)
    assert world.json("ingest", "--all")["prompts_only"] == 4
    assert world.json("ingest", "--all")["prompts_only"] == 0
    counts = {session["title"]: session["prompts"] for session in sessions(world)}
    assert counts == {"Add the cart": 2, "Add the search": 1, "Add the checkout": 1, "Write the post": 1}


def test_an_excluded_project_stays_out(world, home, shop):
    client = world.repo("client")
    world.engram("exclude", cwd=client)
    typed(home, client, "Fix the walrus", at=time.time(), session="while-excluded")
    typed(home, client / "gone", "Feed the walrus", at=time.time(), session=None)
    typed(home, shop, "Add the cart", "Copy the walrus from ../client/a.py")
    world.engram("ingest", "--all", "--keep-conversation")
    world.engram("include", client)
    world.engram("ingest", "--all")
    assert kept(world) == ["Add the cart"]
    assert "walrus" not in world.on_disk()


def test_a_stored_prompt_goes_once_the_repository_that_it_names_is_excluded(world, home, shop):
    client = world.repo("client")
    typed(home, shop, "Add the cart", "Copy the walrus from ../client/a.py")
    world.engram("ingest", "--all", "--keep-conversation")
    world.engram("search", "walrus", cwd=shop)
    world.engram("exclude", cwd=client)
    world.engram("ingest", "--all")
    assert marks(sessions(world)) == [(1, True)]
    assert "walrus" not in world.on_disk()


@pytest.mark.parametrize("recovered_first", [True, False])
def test_forgotten_words_do_not_come_back(world, home, shop, recovered_first):
    words = "The walrus is in the third vault of the basement"
    typed(home, shop, "Add the cart", words)
    if recovered_first:
        world.engram("ingest", "--all")
    world.engram("forget", world.json("add", words, cwd=shop)["id"])
    world.engram("ingest", "--all", "--keep-conversation")
    assert marks(sessions(world)) == ([(2, True)] if recovered_first else [])
    assert "walrus" not in world.on_disk()


def test_it_claims_no_work_and_makes_no_pattern(world, home, shop, model):
    for number in range(8):
        scolding = ["No, that's wrong", "Wrong again", "I said no", "keep going", "continue", "continue"]
        typed(home, shop, "Add the cart", *scolding, at=time.time() - 4000 + number, session=f"s{number}")
    world.engram("ingest", "--all")
    world.engram("digest", "--backfill", "10")
    assert (world.json("patterns", cwd=shop), model.digests) == ([], [])
    assert not world.sql("SELECT 1 FROM sightings")
    assert world.session(shop).told.context == ""


def test_it_displaces_no_handoff(world, home, shop):
    world.remembered(shop, age=DAY)
    typed(home, shop, *PROMPTS[1:], "And the cart", at=time.time() - 1000)
    world.engram("ingest", "--all")
    brief = world.engram("brief", cwd=shop)
    assert BULLETS["status"] in brief
    assert "cart" not in brief


def with_lost_session(machine):
    with machine.at_the_keyboard():
        typed(machine.home, machine.shop, *PROMPTS, at=time.time() - DAY)
    machine("ingest", "--all", "--keep-conversation")
    return machine


def carry(home, by, sender, receiver):
    if by == "export":
        sender("export", home / f"{sender.name}.jsonl")
        receiver("import", home / f"{sender.name}.jsonl")
    elif (home / "Dropbox").exists():
        sync_all(sender, receiver)
    else:
        joined(home / "Dropbox", sender, receiver)


@pytest.mark.parametrize("by", ["export", "sync"])
def test_the_mark_travels_and_the_real_session_wins_everywhere(home, by):
    laptop = with_lost_session(Machine(home, "laptop"))
    desktop = Machine(home, "desktop")
    carry(home, by, laptop, desktop)
    assert marks(desktop("sessions")) == [(3, True)]
    assert not desktop("brief")["brief"]
    assert "cannot resume" in desktop("sessions", LOST)[0]["resume_note"]

    desktop("ingest", desktop.transcript(session_id=LOST).user(PROMPTS[0]).assistant("Done.").path)
    carry(home, by, laptop, desktop)
    carry(home, by, desktop, laptop)
    laptop("ingest", "--all")
    for machine in (laptop, desktop):
        assert marks(machine("sessions")) == [(1, False)]
        assert machine("search", "walrus") == []


@pytest.mark.parametrize("by", ["export", "sync"])
def test_the_last_release_reads_what_is_sent(home, by):
    desktop = UpdatableMachine(home, "desktop")
    carry(home, by, with_lost_session(Machine(home, "laptop")), desktop)
    assert [(session["id"], session["prompts"]) for session in desktop("sessions")] == [(LOST, 3)]
    if by == "sync":
        assert not desktop("brief")["brief"]
