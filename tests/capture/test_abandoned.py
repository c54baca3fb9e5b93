"""A turn that the user has taken back supports nothing."""

import json
import shutil

import pytest

from engram_core.digest.commit import commit
from engram_core.digest.reply import validate
from engram_core.digest.undigested import read_undigested
from engram_core.redaction.redactor import Redactor
from engram_core.store import facts, handoffs, memories
from tests.support.branching import branching
from tests.support.inprocess import digest, prompt_for, read
from tests.support.model import preference, reply
from tests.support.other_transcripts import Chat, Rollout
from tests.support.transcript import Transcript

RULE = "always use mongo"
MONGO = preference("Uses Mongo", RULE, "database")
POSTGRES = preference("Uses Postgres", "always use postgres", "database")


@pytest.fixture
def transcript(world, shop):
    made = branching(world, shop)
    made.turn("Add a login page", "Added.")
    return made


def active(db):
    return sorted(memory.text for memory in memories.visible(db, None))


def prompts_in(db, transcript):
    return facts.load(db, read(db, transcript.path).n).prompts


def rewind(transcript, point, prompt="Add a logout page"):
    transcript.tip = point
    transcript.turn(prompt)
    return transcript


@pytest.mark.parametrize("stage", ["unread", "read", "digested"])
def test_a_rewound_turn_leaves_nothing(db, world, transcript, stage):
    point = transcript.turn(RULE, "Mongo it is.")
    transcript.tool("TodoWrite", {"todos": [{"content": "Install mongo"}]}).recap("Moving to mongo")
    transcript.turn("No, that is wrong, mongo 7")
    if stage != "unread":
        read(db, transcript.path, keep_turns=True)
    if stage == "digested":
        digest(db, transcript, reply(MONGO, status="moving to mongo"))
    session = read(db, rewind(transcript, point, "Thanks").path, keep_turns=True)

    prompt = prompt_for(db, transcript).request.prompt
    assert "mongo" not in prompt.lower()
    assert "Add a login page" in prompt
    known = facts.load(db, session.n)
    assert (known.prompts, known.request) == (2, "Add a login page")
    assert "mongo" not in str(db.execute("SELECT * FROM facts, turns, resume_points").fetchall()).lower()
    digest(db, transcript, reply(MONGO))
    assert active(db) == []


def test_a_rewind_through_the_hooks_clears_every_projects_brief(world, model, shop):
    model.digest = reply(MONGO)
    blog = world.repo("blog")
    world.worked(blog)
    session = world.session(shop)
    session.transcript = transcript = branching(world, shop, session_id=session.id)
    transcript.turn("Add a login page")
    point = transcript.turn(RULE)
    session.fire("PreCompact", trigger="manual")
    world.settle()
    assert "Uses Mongo" in world.session(blog).told.context

    rewind(transcript, point)
    session.fire("Stop")
    world.settle()
    assert "Uses Mongo" not in world.session(blog).told.context


def test_an_import_leaves_out_a_rewound_first_prompt_and_its_title(db, world, shop):
    transcript = branching(world, shop)
    point = transcript.turn(RULE)
    rewind(transcript.title("Mongo everywhere"), point)
    world.engram("ingest", transcript.path)
    world.engram("ingest", transcript.title("Mongo everywhere").path)
    (session,) = world.json("sessions", "--all-projects")
    assert (session["title"], session["prompts"]) == ("Add a logout page", 1)


@pytest.mark.parametrize("support", ["pin", "edit", "add", "another session", "a kept turn"])
def test_a_preference_with_other_support_stays(db, world, shop, transcript, support):
    if support == "another session":
        digest(db, world.transcript(shop, age=60).user(RULE), reply(MONGO))
    if support == "a kept turn":
        transcript.turn(f"Remember, {RULE}")
    point = transcript.turn(RULE)
    digest(db, transcript, reply(MONGO))
    (memory,) = memories.visible(db, None)
    commands = {
        "pin": ["pin", memory.id],
        "edit": ["edit", memory.id, "--text", "Uses Mongo 7"],
        "add": ["add", "Uses Mongo", "--kind", "preference", "--global"],
    }
    if support in commands:
        world.engram(*commands[support], cwd=shop)
    read(db, rewind(transcript, point, "Go on").path)
    assert [kept.id for kept in memories.visible(db, None)] == [memory.id]


def test_a_prompt_that_is_edited_and_sent_again_supports_its_preference(db, transcript):
    point = transcript.turn(RULE)
    digest(db, transcript, reply(MONGO))
    digest(db, rewind(transcript, point, f"Please {RULE}"), reply(MONGO))
    assert active(db) == ["Uses Mongo"]


def test_what_an_abandoned_turn_replaced_or_retracted_comes_back(db, world, shop, transcript):
    tabs = preference("Prefers tabs", "tabs please", "indentation")
    digest(db, world.transcript(shop, age=60).user("always use postgres, tabs please"), reply(POSTGRES, tabs))
    ids = {memory.text: memory.id for memory in memories.visible(db, None)}
    world.engram("pin", ids["Uses Postgres"])
    point = transcript.turn(f"{RULE}, and drop the rule on tabs")
    digest(db, transcript, reply(MONGO, retracts=[ids["Prefers tabs"]]))
    assert active(db) == ["Uses Mongo"]
    read(db, rewind(transcript, point).path)
    assert active(db) == ["Prefers tabs", "Uses Postgres"]


def test_taking_back_does_not_bar_an_older_sessions_preference(db, world, shop, transcript):
    point = transcript.turn(RULE)
    digest(db, transcript, reply(MONGO))
    read(db, rewind(transcript, point).path)
    digest(db, world.transcript(shop, age=60).user("always use postgres"), reply(POSTGRES))
    assert active(db) == ["Uses Postgres"]


def test_reading_the_kept_turns_again_brings_back_nothing_undone(db, world, transcript):
    transcript.turn("always use postgres")
    point = transcript.turn("Drop the tables")
    digest(db, transcript, reply(POSTGRES))
    world.engram("undo", memories.visible(db, None)[0].id)
    digest(db, rewind(transcript, point), reply(POSTGRES))
    assert active(db) == []


def test_a_rewind_brings_back_nothing_forgotten(db, world, transcript):
    transcript.turn("always use postgres")
    point = transcript.turn("Drop the tables")
    digest(db, transcript, reply(POSTGRES))
    world.engram("forget", memories.visible(db, None)[0].id)
    assert "postgres" not in prompt_for(db, rewind(transcript, point, "Thanks")).request.prompt
    assert "postgres" not in "\n".join(db.iterdump())


def test_a_reply_about_a_turn_that_was_rewound_during_the_call_is_dropped(db, transcript):
    point = transcript.turn(RULE)
    session = read(db, transcript.path)
    undigested = read_undigested(db, session, Redactor())
    read(db, rewind(transcript, point).path)
    commit(db, undigested, validate(reply(MONGO)), frozenset(), Redactor())
    assert (active(db), handoffs.latest_of(db, session)) == ([], None)


def parallel_calls(transcript):
    calls = [transcript.assistant([{"type": "tool_use", "id": name, "name": "Read"}]).tip for name in "ab"]
    for name, call in zip("ba", reversed(calls), strict=True):
        transcript.user([{"type": "tool_result", "tool_use_id": name}], parentUuid=call)


def two_terminals(transcript, point):
    first_terminal = transcript.tip
    rewind(transcript, point).tip = first_terminal


NO_REWIND = {
    "compaction": lambda t, point: t.compact(),
    "summary of the last turns": lambda t, point: (
        setattr(t, "tip", point),
        t.compact(compactMetadata={"messagesSummarized": 2}),
    ),
    "parallel calls": lambda t, point: parallel_calls(t),
    "missing parent": lambda t, point: setattr(t, "tip", "not-in-this-file"),
    "late progress": lambda t, point: t.write("progress", parentUuid=point, message=7),
    "two terminals": two_terminals,
}


@pytest.mark.parametrize("event", NO_REWIND)
def test_other_forks_in_the_tree_abandon_nothing(db, transcript, event):
    point = transcript.turn(RULE)
    digest(db, transcript, reply(MONGO))
    NO_REWIND[event](transcript, point)
    transcript.turn("Go on")
    read(db, transcript.path)
    assert active(db) == ["Uses Mongo"]


@pytest.mark.parametrize("then", ["compaction", "local command", "marker alone"])
def test_a_rewind_need_not_be_followed_by_a_prompt_at_once(db, transcript, then):
    transcript.tip = transcript.turn(RULE)
    digest(db, transcript, reply(MONGO))
    if then == "marker alone":
        Transcript.write(transcript, "last-prompt", uuid=None, leafUuid=transcript.tip, rewound=True)
    else:
        transcript.compact() if then == "compaction" else transcript.user(
            "<command-name>/model</command-name>"
        )
        read(db, transcript.path)
        transcript.turn("Go on")
    read(db, transcript.path)
    assert active(db) == []


def test_a_rewind_in_a_fork_leaves_the_parent_alone(db, world, shop, transcript):
    point = transcript.turn(RULE)
    digest(db, transcript, reply(MONGO))
    fork = branching(world, shop)
    shutil.copy(transcript.path, fork.path)
    assert prompts_in(db, rewind(fork, point)) == 1
    assert (active(db), prompts_in(db, transcript)) == (["Uses Mongo"], 2)


@pytest.mark.parametrize("is_digested", [False, True])
def test_codex_rolls_back(db, home, shop, is_digested):
    rollout = Rollout(home, shop).user("Add a login page").user(RULE).edit("mongo.py").user("And mongo 7")
    if is_digested:
        digest(db, rollout, reply(MONGO))
    rollout.event("thread_rolled_back", num_turns=2)
    assert "mongo" not in prompt_for(db, rollout).request.prompt.lower()
    assert (active(db), prompts_in(db, rollout)) == ([], 1)


def test_gemini_rewinds(db, home, shop):
    chat = Chat(home, shop).user("Add a login page").user(RULE)
    rewound = chat.last
    digest(db, chat.edit("mongo.py"), reply(MONGO))
    assert "mongo" not in prompt_for(db, chat.revise({"$rewindTo": rewound})).request.prompt.lower()
    assert active(db) == []


def test_opencode_deletes_what_was_undone(db, world, shop):
    export = world.transcript(shop)
    export.path = export.path.with_suffix(".json")

    def write(*prompts):
        messages = []
        for created, text in prompts:
            info = {"id": f"msg_{created}", "role": "user", "time": {"created": created * 10**11}}
            messages.append({"info": info, "parts": [{"type": "text", "text": text}]})
        info = {"id": "ses_1", "time": {}, "directory": str(shop), "title": "Login"}
        export.path.write_text(json.dumps({"info": info, "messages": messages}))
        return export

    digest(db, write((10, "Add a login page"), (11, RULE)), reply(MONGO))
    assert prompts_in(db, write((10, "Add a login page"), (12, "Add a logout page"))) == 2
    assert active(db) == []
