"""The real Pi and OpenClaw: work passes to and from Claude Code, and their sessions' lives are followed."""

import shlex

import pytest

from engram_core import agents
from tests.other_clients.pi_and_openclaw import OpenClaw, Pi
from tests.other_clients.test_cues import BY_CUE, requests_with
from tests.other_clients.test_hand_over import ask_claude, session_of
from tests.support.model import BULLETS, reply
from tests.support.pi_sessions import PiSession
from tests.support.world import wait_for

EACH = pytest.mark.parametrize("kind", [Pi, OpenClaw])
# For `/back`, which goes to before the last prompt, as `/tree` does in the terminal.
GO_BACK = """export default (pi) => pi.registerCommand("back", { handler: async (_, ctx) => {
  const prompt = ctx.sessionManager.getBranch().findLast((entry) => entry.message?.role === "user")
  await ctx.navigateTree(prompt.id)
} })"""


def resume_words(world, shop, session):
    _, _, command = world.json("sessions", session["id"])[0]["resume"].partition(" && ")
    return shlex.split(command)[1:]


@EACH
def test_claude_code_carries_on_where_it_stopped(kind, claude, world, model, shop, monkeypatch):
    other = kind(world, monkeypatch)
    world.engram("setup", other.name, "--digests")
    commit = other.shell("git add -A && git commit -m 'Add the token module'")
    steps = [other.write(shop, "auth/tokens.py"), other.shell("cat missing.txt"), commit]
    model.script = {"Move auth": [*steps, "Login is done."]}
    other.ask(shop, "Move auth to JWT")
    session = session_of(world, shop, other.name)
    assert (session["prompts"], session["files"], session["errors"]) == (1, [f"{shop}/auth/tokens.py"], 1)
    (digest,) = model.digests
    assert "[user] Move auth to JWT\n[tools] edited auth/tokens.py; FAILED `cat missing.txt`" in digest.text
    assert "Add the token module" in digest.text

    told = ask_claude(claude, model, shop, "Where were we?")
    assert BULLETS["status"] in told and f"via {agents.get(other.name).label}" in told


@EACH
def test_it_carries_on_where_claude_code_stopped(kind, claude, world, model, monkeypatch):
    other, blog = kind(world, monkeypatch), world.repo("blog")
    settings = (world.home / other.config).read_bytes()
    world.engram("setup", other.name)
    model.script = {"Port signup": [("Write", {"file_path": f"{blog}/signup.py", "content": "x"}), "Ported."]}
    model.digest = reply(status="signup is ported")
    ask_claude(claude, model, blog, "Port signup")
    told = other.ask(blog, "Where were we?").text
    assert told.count("signup is ported") == 1 and "via Claude Code" in told
    assert (f'pass "{blog}" as `folder`' in told) == (kind is OpenClaw)

    world.engram("setup", other.name, "--remove")
    assert (world.home / other.config).read_bytes() == settings


@EACH
def test_it_calls_the_mcp_server_and_resumes_by_engrams_command(kind, world, model, shop, monkeypatch):
    other = kind(world, monkeypatch)
    world.engram("setup", other.name)
    remember = other.mcp("remember", text="Tokens live for an hour", folder=str(shop))
    model.script = {"Move auth": [other.shell("sleep 4"), remember, "Login is done."]}
    other.ask(shop, "Move auth to JWT")
    assert [memory["origin"] for memory in world.json("list", cwd=shop)] == [other.name]

    command = resume_words(world, shop, session_of(world, shop, other.name))
    assert "Login is done." in other.run(shop, *command, *other.saying("And the tests?")).text
    assert session_of(world, shop, other.name)["prompts"] == 2


@EACH
def test_cued_memories_and_a_hint_reach_the_model(kind, world, model, shop, monkeypatch):
    other = kind(world, monkeypatch)
    error = "ModuleNotFoundError: No module named 'yaml'"
    for _ in range(3):
        earlier = PiSession(world.home, shop).user("Fix the import")
        earlier.run("python3 app.py", error).run("uv add pyyaml").run("python3 app.py")
    world.engram("ingest", "--all")
    world.engram("setup", other.name)
    for cue, text in BY_CUE.items():
        world.engram("add", text, "--cue", cue, cwd=shop)
    (shop / "app.py").write_text(f"raise SystemExit({error!r})")
    steps = [other.write(shop, "billing/a.py"), other.shell("echo 1 >b"), other.shell("python3 app.py")]
    model.script = {"Add refunds": [*steps, "Done."]}
    other.waits_for_worker = False
    with world.worker_held():  # a hook gives up its reply rather than wait for a worker's write
        other.ask(shop, "Add refunds")

    notes = [*BY_CUE.values(), "this error was seen in 3 sessions"]
    counts = [[request.count(note) for note in notes] for request in requests_with(model, "Add refunds")]
    assert counts == [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 1, 1, 1]]
    assert (shop / "billing/a.py").read_text() + (shop / "b").read_text() == "x = 1\n1\n"


def test_pis_branches_compaction_and_forks(world, model, shop, monkeypatch):
    pi = Pi(world, monkeypatch)
    world.engram("setup", "pi", "--digests")
    world.engram("add", "--kind", "preference", "--global", "Uses uv, not pip")
    (world.home / ".pi/agent/extensions/back.js").write_text(GO_BACK)
    model.script = {
        "<conversation>": ["So far, so good."],
        "Plan the move": [pi.write(shop, "plan.py"), "Planned."],
        "Try cookies": [pi.write(shop, "cookies.py"), "Tried."],
        "Port signup": [pi.write(shop, "signup.py"), "Ported."],
        "Port billing": [pi.write(shop, "billing.py"), "Ported."],
    }

    def work():
        sessions = world.json("sessions", cwd=shop)
        return sorted((each["prompts"], sorted(each["files"])) for each in sessions)

    with pi.remote(shop) as send:

        def say(text):
            send("prompt", until="agent_settled", message=text)
            world.settle()
            return [request for request in model.requests if not request.is_digest][-1].text

        assert say("Plan the move to JWT").count("Uses uv") == 1
        assert say("Try cookies").count("Uses uv") == 1
        assert work() == [(2, [f"{shop}/cookies.py", f"{shop}/plan.py"])]
        send("prompt", message="/back")
        say("Keep the old header")
        assert work() == [(2, [f"{shop}/plan.py"])]

        send("compact")
        (digest,) = wait_for(lambda: model.digests)
        assert "Keep the old header" in digest.text and "cookies" not in digest.text
        world.settle()
        assert BULLETS["status"] in say("Now the tests")

        send("clone")
        assert "Now the tests" in say("Port signup")
    assert work() == [(1, [f"{shop}/signup.py"]), (3, [f"{shop}/plan.py"])]
    assert world.engram("export", "-").count('"compaction"') == 1
    assert world.sql("SELECT count(*) FROM sessions WHERE ended_at IS NULL") == [(0,)]

    blog = world.repo("blog")
    first = min((world.home / ".pi/agent/sessions").rglob("*.jsonl"))
    pi.ask(blog, "Port billing", "--fork", first)
    forked = session_of(world, blog, "pi")
    assert (forked["prompts"], forked["files"]) == (1, [f"{blog}/billing.py"])


def test_pi_still_reads_the_users_rules_in_capitals(world, shop, monkeypatch):
    pi = Pi(world, monkeypatch)
    (world.home / ".pi/agent/AGENTS.MD").write_text("Always indent with tabs.\n")
    world.engram("setup", "pi")
    assert "Always indent with tabs." in pi.ask(shop, "Hello").text
