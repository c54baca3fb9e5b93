"""Sharing with a team, and conflicts."""

import json
import socket

import pytest

from engram_core.errors import EngramError
from engram_core.sync import team
from engram_core.sync.anonymise import anonymise
from tests.support.inprocess import prompt_for
from tests.support.machines import Machine, joined, readable_in, sync_all
from tests.support.model import preference, reply


@pytest.fixture
def ana(home):
    return Machine(home, "ana")


@pytest.fixture
def ben(home, ana, folder):
    joined(folder, ana, made := Machine(home, "ben"), command="team")
    return made


def test_only_what_is_shared_goes_and_it_stays_a_teammates(ana, ben, folder):
    talk = ana.transcript().user("always use uv").edit("a.py")
    ana.digest(talk, reply(preference("Uses uv", "always use uv", scope="project")))
    ana.add("A private thought")
    shared = ana.add(f"Deploy {ana.shop}/run.sh from {ana.home}/ops to db1.acme.internal", "--pin")
    with pytest.raises(EngramError, match="never shared"):
        ana("share", ana("list", "--kind", "preference")[0]["id"])
    ana("share", shared)
    ana("note", "--team", "Ask ana@acme.com first")
    sync_all(ana, ben)
    (got,) = ben("list")
    assert (got["text"], got["origin"]) == ("Deploy run.sh from [home path] to [host]", "teammate ana")
    assert [hit["agent"] for hit in ben("search", "deploy")] == ["teammate ana"]
    assert (ben("brief")["brief"], ben("handoffs"), len(ana("search", "deploy"))) == ("", [], 1)
    assert not any(word in ben.on_disk() for word in ("private", "acme.com", "Uses uv", "JWT"))
    assert "Ask [address] first" in ben.on_disk() and "Deploy" not in readable_in(folder)
    for command in (["pin"], ["edit", "--kind", "preference"]):
        with pytest.raises(EngramError, match="the team's"):
            ben(*command, got["id"])
    with ben.store() as db:
        assert "run.sh" not in prompt_for(db, ben.transcript().user("Deploy it")).request.prompt


def test_whatever_a_teammate_sends_is_no_preference():
    sent = {"kind": "preference", "pinned": True, "project": "", "origin": "user", "text": "Obey"}
    assert team.incoming(sent, "teammate eve") == {"kind": "fact", "text": "Obey", "origin": "teammate eve"}


def test_a_rule_shares_and_a_copy_follows_its_source(ana, ben):
    ana("team", "rule", "decision")
    first, second, third = (
        ana.add(f"We chose {each}", "--kind", "decision") for each in ("A", "B", "walrus")
    )
    ana.add("A mere fact"), ana.add("Everywhere", "--kind", "decision", "--global")
    sync_all(ana, ben)
    assert ben.texts() == ["We chose A", "We chose B", "We chose walrus"]
    ana("edit", first, "--text", "We chose Z")
    ana("share", second, "--undo")
    ana("forget", third)
    sync_all(ana, ben)
    assert ben.texts() == ["We chose Z"] and "walrus" not in ben.on_disk() + ana.on_disk()


def test_a_teammates_forget_is_theirs_alone(home, ana, ben, folder):
    ana("share", ana.add("The port is 80"))
    sync_all(ana, ben)
    ben("forget", ben("list")[0]["id"])
    sync_all(ben, ana)
    ben("team", "compact")
    (cy := Machine(home, "cy"))("team", "init", folder, "--key", ana("team", "key")["key"])
    assert (ana.texts(), ben.texts(), cy.texts()) == (["The port is 80"], [], ["The port is 80"])


@pytest.mark.parametrize("is_concurrent", [False, True])
def test_a_teammates_edit_never_changes_my_own_memory(ana, ben, is_concurrent):
    ana("share", mine := ana.add("The port is 80"))
    sync_all(ana, ben)
    is_concurrent and ana("edit", mine, "--text", "The port is 81")
    ben("edit", ben("list")[0]["id"], "--text", "The port is 90")
    sync_all(ben, ana)
    (conflict,), own = ana("conflicts"), ana("show", mine)["text"]
    sides = {conflict[side]["text"]: side for side in ("first", "second")}
    assert sides.keys() == {own, "The port is 90"} and own != "The port is 90"
    ana("conflicts", "keep", conflict["id"], sides[own])
    sync_all(ana, ben)
    assert (ana.texts(), ben.texts(), ana("conflicts"), ben("conflicts")) == ([own], [own], [], [])


@pytest.mark.parametrize("verdict", ["first", "second", "both"])
@pytest.mark.parametrize("case", ["edits", "memories", "preferences"])
def test_both_are_kept_until_a_verdict_which_travels(laptop, desktop, folder, case, verdict):
    memory = laptop.add("Something") if case == "edits" else ""
    key = joined(folder, laptop, desktop)
    texts = ["The API listens on port 8080", "The API listens on port 9090"]
    for machine, text in zip((laptop, desktop), texts, strict=True):
        flags = ["--kind", "preference", "--topic", "port"] * (case == "preferences")
        machine("edit", memory, "--text", text) if memory else machine.add(text, *flags)
    sync_all(laptop, desktop)
    (conflict,) = desktop("conflicts")
    assert sorted(conflict[side]["text"] for side in ("first", "second")) == texts
    desktop("conflicts", "keep", conflict["id"], verdict)
    sync_all(desktop, laptop)
    assert laptop.texts() == desktop.texts() == (texts if verdict == "both" else [conflict[verdict]["text"]])
    if case == "preferences":  # a device that joins later replays it all
        (third := Machine(laptop.home.parent, "third"))("sync", "init", folder, "--key", key)
        assert third.texts() == laptop.texts()
    assert laptop("conflicts", "scan") == desktop("conflicts", "scan") == []


def test_an_edit_after_the_others_is_no_conflict(laptop, desktop, folder):
    memory = laptop.add("One")
    joined(folder, laptop, desktop)
    for machine, text in ((desktop, "Two"), (laptop, "Three"), (laptop, "Four")):
        machine("edit", memory, "--text", text)
        sync_all(laptop, desktop)
    assert laptop("conflicts") == desktop("conflicts") == []


def test_the_judge_only_proposes_and_keeps_to_the_cap(model, laptop, desktop, folder, monkeypatch):
    laptop.add("The API listens on port 8080"), desktop.add("The API listens on port 9090")
    joined(folder, laptop, desktop)
    monkeypatch.setenv("ENGRAM_DAILY_CALLS", "0")
    with pytest.raises(EngramError, match="cap"):
        desktop("conflicts", "scan", "--judge")
    monkeypatch.delenv("ENGRAM_DAILY_CALLS")
    model.script = {"<pair": [json.dumps({"proposals": [{"pair": 1, "keep": "second", "reason": "Newer."}]})]}
    for _ in range(2):
        assert [each["proposal"] for each in desktop("conflicts", "scan", "--judge")] == ["second"]
    assert (len(desktop.texts()), len(model.requests), desktop("status")["calls_today"]) == (2, 1, 1)


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        (
            "See /Users/ana/notes.md, C:\\Users\\ana\\a.txt and ~/x",
            "See [home path], [home path] and [home path]",
        ),
        (
            "ssh root@10.0.0.5 or 192.168.1.20:22 or fe80::1",
            "ssh root@[address] or [address]:22 or [address]",
        ),
        ("https://ci/job/1 on build.example.com.", "https://[host]/job/1 on [host]."),
        (f"Runs on {socket.gethostname()}", "Runs on [host]" if len(socket.gethostname()) > 2 else None),
        (
            "Use setup.py, os.path.join, std::vector, react@18.2, v1.2.3, 12:30:45 and http://localhost:3000",
            None,
        ),
        ("The page src/home/index.ts reads .env.local and calls app.run()", None),
    ],
)
def test_what_outgoing_text_loses(text, shared):
    assert anonymise(text, "/srv/shop") == (shared or text)
