"""A turn that reaches an excluded repository is neither stored nor sent. The session's others are."""

import shutil

import pytest

from engram_core.store import facts, memories
from tests.support.inprocess import digest, prompt_for, read
from tests.support.model import preference, reply
from tests.support.other_transcripts import Chat, Conversation, Rollout
from tests.support.transcript import Transcript
from tests.support.world import git

WORD = "zanzibar"  # said only in the turn that must be left out
REMOTE = "git@example.com:acme/client.git"


@pytest.fixture
def client(world):
    return world.repo("code/client", remote=REMOTE)


@pytest.fixture
def code(world, client):
    world.engram("exclude", client)
    return client.parent


def around(transcript, act):
    transcript.user("Tidy the notes").assistant("Tidied.").user(f"Fix {WORD}")
    act(transcript)
    return transcript.assistant(f"Fixed {WORD}.").user("Sort the notes").assistant("Sorted.")


def assert_only_that_turn_is_left_out(db, world, transcript):
    read(db, transcript.path, keep_turns=True)
    prompt = prompt_for(db, transcript).request.prompt
    assert WORD not in prompt + world.on_disk()
    assert "Tidy the notes" in prompt
    assert "Sort the notes" in prompt


def subagent_of(transcript):
    agent = Transcript(transcript.path.parent / transcript.id / "subagents", transcript.cwd, transcript.id)
    agent.path = agent.path.with_name("agent-1.jsonl")
    return agent.user("Look into it", isSidechain=True)


COMMANDS = [
    "cd client && make",
    "(cd -P ./client; make)",
    "pushd client >/dev/null",
    "git -C client status",
    "make -Cclient",
    "ls client",
    "cd ~ && cd code && cat 'client/a b.txt'",
    "cat $HOME/code/client/.env",
    'D=~/code; cat "$D"/client/a',
    "echo x >client/new/a.txt",
    "bash -c 'cd client && make'",
    'echo "$(cd client && git log)"',
    "python - <<'E'\nprint(open('client/a.py').read())\nE",
    "docker run -v $(pwd)/client:/src image",
    "git --git-dir=client/.git log",
    "cat cli*/README.md",
]
ACTS = {
    "cwd": lambda t: t.assistant("There.", cwd=f"{t.cwd}/client/src"),
    "write": lambda t: t.edit("client/a.py"),
    "read": lambda t: t.tool("Read", {"file_path": f"{t.cwd}/notes/../client/a.py"}),
    "grep": lambda t: t.tool("Grep", {"pattern": "x", "path": "client"}),
    "glob": lambda t: t.tool("Glob", {"pattern": "client/**/*.py"}),
    "mcp": lambda t: t.tool("mcp__fs__read", {"paths": ["a.txt", f"{t.cwd}/client/a.py"]}),
    "mention": lambda t: t.write("attachment", attachment={"type": "file", "filename": f"{t.cwd}/client/a"}),
    "subagent": lambda t: subagent_of(t).edit("client/a.py", isSidechain=True),
    "inline subagent": lambda t: t.edit("client/a.py", isSidechain=True),
}


def test_each_way_of_reaching_it(db, world, code):
    acts = [*ACTS.values(), *(lambda t, command=command: t.run(command) for command in COMMANDS)]
    for name, act in zip([*ACTS, *COMMANDS], acts, strict=True):
        transcript = around(world.transcript(code), act)
        assert facts.load(db, read(db, transcript.path).n).prompts == 2, name
        assert_only_that_turn_is_left_out(db, world, transcript)


FROM_NEXT_DOOR = {
    "loop": lambda t: t.run("for d in client shop; do git -C ../$d log; done"),
    "loop in a loop": lambda t: t.run('for a in ..; do for b in shop client; do ls "$a/${b}"; done; done'),
    "loop over output": lambda t: t.run("for d in $(ls ..); do git -C ../$d log; done"),
    "read": lambda t: t.run("ls .. | while read -r d; do git -C ../$d log; done"),
    "braces": lambda t: t.run("cat ../{client,shop}/a.py"),
    "nested braces": lambda t: t.run("cat ../{shop,{docs,client}}/{a,b}.py"),
    "wildcard": lambda t: t.run("cat ../*/a.py"),
    "two wildcards": lambda t: t.run("cat ../../co*/cl*/a.py"),
    "matches": lambda t: t.tool("Grep", {"pattern": "x", "path": ".."}, "shop/a.py:1:x\nclient/a.py:1:x"),
    "files": lambda t: t.tool("Bash", {"command": "cd .. && rg -l x"}, "./client/a.py"),
    "failed search": lambda t: t.run("grep -r x ..", "Exit code 2\n../client/a.py:x"),
    "task": lambda t: t.tool("Task", {"prompt": f"Review {t.cwd}/../client/a.py"}),
    "task on the folder": lambda t: t.tool("Agent", {"prompt": "Look at ~/code/client. Be brief."}),
}


@pytest.mark.parametrize("way", FROM_NEXT_DOOR)
def test_reaching_it_from_next_door(db, world, code, way):
    transcript = around(world.transcript(world.repo("code/shop")), FROM_NEXT_DOOR[way])
    assert_only_that_turn_is_left_out(db, world, transcript)


def test_looking_around_next_door_keeps_the_turn(db, world, code):
    def look_around(transcript):
        transcript.tool("Bash", {"command": "ls -p .."}, "client/\nshop/")
        transcript.tool("Grep", {"pattern": "client", "path": ".."}, "shop/a.py:1:client/a.py")
        transcript.tool("Grep", {"pattern": "x"}, "client/a.py:1:x")  # the shop's own folder of that name
        transcript.run("for d in shop docs; do cat ../$d/{a,b}.py; done")
        transcript.tool("Task", {"prompt": "Review the client of the shop"})

    transcript = around(world.transcript(world.repo("code/shop")), look_around)
    assert WORD in prompt_for(db, transcript).request.prompt


def test_naming_it_is_not_reaching_it(db, world, code):
    world.repo("code/client-docs")
    for command in [
        "git commit -m 'Fix the client'",
        "echo client",
        "cat client-docs/a",
        "ls",
        "ls x/client",
    ]:
        assert WORD in prompt_for(db, around(world.transcript(code), lambda t: t.run(command))).request.prompt  # noqa: B023


@pytest.mark.parametrize("way", ["worktree", "clone", "symlink", "moved", "moved, old path", "deleted"])
def test_it_is_the_repository_that_is_excluded(db, world, shop, code, client, way):
    other = world.home / "elsewhere"
    if way == "worktree":
        git(client, "worktree", "add", other)
    elif way == "clone":
        world.repo("elsewhere", remote=REMOTE)
    elif way == "symlink":
        other = shop / "link"
        other.symlink_to(client)
    elif way == "deleted":
        shutil.rmtree(client)
    else:
        client.rename(other)
    folder = client if way in ("deleted", "moved, old path") else other
    transcript = around(world.transcript(shop), lambda t: t.tool("Read", {"file_path": f"{folder}/src/a.py"}))
    assert_only_that_turn_is_left_out(db, world, transcript)


def test_another_repository_at_its_old_path_frees_only_later_turns(db, world, code, client):
    client.rename(world.home / "elsewhere")
    transcript = around(world.transcript(code, age=60), ACTS["write"])
    world.repo("code/client")
    transcript.later(60).user("Start the new client").edit("client/b.py")
    assert_only_that_turn_is_left_out(db, world, transcript)
    assert "Start the new client" in prompt_for(db, transcript).request.prompt


def test_every_agent(db, world, home, code):
    transcripts = [
        around(Rollout(home, code), lambda t: t.call("exec_command", {"cmd": "ls", "workdir": "client"}, "")),
        around(Rollout(home, code), lambda t: t.edit("client/a.py")),
        around(Chat(home, code), lambda t: t.call("list_directory", {"dir_path": "client"})),
        around(Conversation(home, code), lambda t: t.call("Shell", {"command": f"cd {code}/client"})),
    ]
    for transcript in transcripts:
        assert_only_that_turn_is_left_out(db, world, transcript)


def test_an_import_keeps_no_title_todo_or_recap_that_tells_of_it(world, code):
    transcript = world.transcript(code).user(f"Fix {WORD}").write("ai-title", aiTitle=f"The {WORD} fix")
    transcript.tool("TodoWrite", {"todos": [{"content": f"Test {WORD}"}]}).edit("client/a.py")
    transcript.user("Sort the notes").assistant("Sorted.").recap(f"Fixed {WORD}, sorted the notes")
    world.engram("ingest", "--all", ENGRAM_KEEP_CONVERSATION=1)
    transcript.user("Thanks").recap(f"Still {WORD}").write("ai-title", aiTitle=f"The {WORD} fix")
    world.engram("ingest", "--all")
    assert WORD not in world.on_disk()
    assert world.json("sessions", "--all-projects")[0]["title"] == "Sort the notes"


def test_the_users_own_shell_command_goes_with_the_next_prompt(db, world, code):
    transcript = world.transcript(code).user("Tidy the notes").user("<bash-input>cat client/a</bash-input>")
    transcript.user(f"Explain {WORD}").user("Sort the notes")
    assert_only_that_turn_is_left_out(db, world, transcript)


def test_the_report_of_its_background_work_goes_with_it(db, world, code):
    transcript = world.transcript(code).user("Tidy the notes").user(f"Fix {WORD}")
    call = {"type": "tool_use", "id": "toolu_1", "name": "Agent", "input": {}}
    agent = subagent_of(transcript.assistant([call]))
    transcript.user("Sort the notes").assistant("Sorted.")
    agent.edit("client/a.py", isSidechain=True)
    transcript.user("<task-notification><tool-use-id>toolu_1</tool-use-id></task-notification>")
    assert_only_that_turn_is_left_out(db, world, transcript.assistant(f"The agent fixed {WORD}."))


def sent(model):
    return "\n".join(request.text for request in model.digests)


@pytest.mark.parametrize("returns", [True, False])
def test_a_live_turn_with_a_digest_and_a_compaction_before_it_goes_there(world, model, code, client, returns):
    session = world.session(code, ENGRAM_DIGEST_EVERY=2, ENGRAM_KEEP_CONVERSATION=1)
    session.turn("Tidy the notes")
    with world.worker_held():
        session.prompt(f"Fix {WORD}")
        session.transcript.tool("TodoWrite", {"todos": [{"content": f"Test {WORD}"}]})
        session.fire("PreCompact", trigger="auto")
    world.settle()
    assert "Tidy the notes" in sent(model)

    session.transcript.run("cd client").edit("client/a.py").assistant(f"Fixed {WORD}.")
    session.fire("Stop", cwd=str(code if returns else client))
    world.settle()
    session.turn("Sort the notes")
    session.end()
    world.settle()
    assert WORD not in sent(model) + world.on_disk()
    assert "Sort the notes" in sent(model)


def test_exclusion_between_the_ingest_and_the_digest(world, model, client):
    session = world.session(client.parent)
    session.turn("Tidy the notes")
    session.turn(f"Fix {WORD}", edit=f"client/{WORD}.py")
    world.settle()
    world.engram("exclude", client)
    session.end()
    world.settle()
    assert WORD not in sent(model) + world.on_disk()
    assert "Tidy the notes" in sent(model)


def test_an_earlier_digest_of_the_turn_is_not_sent_on(db, world, client):
    transcript = around(world.transcript(client.parent), ACTS["write"])
    digest(db, transcript, reply(preference(f"Likes {WORD}", f"Fix {WORD}"), status=f"Fixed {WORD}"))
    world.engram("exclude", client)
    assert WORD not in prompt_for(db, transcript).request.prompt
    assert not memories.visible(db, None)


@pytest.mark.parametrize("was_read", [True, False])
def test_include_frees_only_later_turns(db, world, code, client, was_read):
    transcript = around(world.transcript(code), ACTS["write"])
    if was_read:
        read(db, transcript.path)
    world.engram("include", client)
    transcript.recap(f"Fixed {WORD}").user("Now the client's tests").edit("client/test_a.py")
    fork = world.transcript(code)
    shutil.copy(transcript.path, fork.path)
    world.engram("ingest", transcript.path, fork.recap(f"Fixed {WORD}").path)
    assert_only_that_turn_is_left_out(db, world, transcript)
    assert "Now the client's tests" in prompt_for(db, transcript).request.prompt


def test_history_from_before_the_exclusion_is_imported_after_include(world, code, client):
    around(world.transcript(code, age=3600), ACTS["write"])
    world.engram("include", client)
    world.engram("ingest", "--all")
    assert world.json("sessions", "--all-projects")[0]["prompts"] == 3
