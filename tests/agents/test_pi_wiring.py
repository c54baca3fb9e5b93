"""Setting up Pi and OpenClaw, also over what 0.6.1 wrote, and the events that their plugins send."""

import pytest

from engram_core import agents
from engram_core.agents.common.entries import RULE, Section
from tests.setup.test_wiring import outside_the_data, setup
from tests.support import released
from tests.support.inprocess import learn
from tests.support.pi_sessions import OpenClawSession, PiSession
from tests.support.wired import run_hook
from tests.support.world import ENGRAM

EACH = pytest.mark.parametrize("kind", [PiSession, OpenClawSession])
RULES = "Always indent with tabs.\n"


def set_up_as_before(name, monkeypatch, rules_file="AGENTS.md"):
    """Gives the agent the MCP server and the rule, which were all that it got from 0.6.1."""
    agent = agents.get(name)
    wiring = agent.wiring
    rule = Section("rule", f"{agent.home()}/{rules_file}", RULE) if name == "pi" else agent.former_wiring()[0]
    with monkeypatch.context() as patched:
        patched.setattr(agent, "wiring", lambda launch: [wiring(launch)[-1], rule])
        patched.setattr(agent, "former_wiring", list)
        setup(name)


def status_of(name):
    (row,) = [row for row in released.run("status")["agents"] if row["agent"] == name]
    return row


def send(session, cwd, event, **fields):
    """Returns what the model is told."""
    payload = {"hook_event_name": event, "session_id": session.id, "cwd": str(cwd), **fields}
    payload |= {"transcript_path": str(session.path)} if session.agent == "pi" else {"owner": "main"}
    reply = run_hook(f"sh {ENGRAM} hook {session.agent}", payload)
    return reply.get("hookSpecificOutput", {}).get("additionalContext")


@pytest.mark.parametrize("has_receipt", [True, False])
@pytest.mark.parametrize("name", ["pi", "openclaw"])
def test_earlier_wiring_is_upgraded(home, name, has_receipt, monkeypatch):
    before = outside_the_data(home)
    set_up_as_before(name, monkeypatch)
    if not has_receipt:
        (home / ".claude/engram/wiring.json").unlink()
    assert any(f"engram setup {name}`" in warning for warning in released.run("status")["warnings"])
    setup(name)
    assert status_of(name)["parts"] == ["hooks", "mcp"]
    assert not any(RULE.encode() in (content or b"") for content in outside_the_data(home).values())
    assert setup(name)["agents"][0]["changed"] == []
    setup(name, "--remove")
    if has_receipt:
        assert outside_the_data(home) == before
    assert not any(b"engram" in (content or b"") for content in outside_the_data(home).values())


@pytest.mark.parametrize("name", ["pi", "openclaw"])
def test_earlier_wiring_is_removed(home, name, monkeypatch):
    before = outside_the_data(home)
    set_up_as_before(name, monkeypatch)
    setup(name, "--remove")
    assert outside_the_data(home) == before


@pytest.mark.parametrize(
    ("users", "written_to"),
    [("AGENTS.MD", None), ("AGENTS.MD", "AGENTS.md"), ("CLAUDE.MD", "AGENTS.md"), ("CLAUDE.md", "CLAUDE.md")],
)
def test_the_users_rules_are_the_only_ones_that_pi_finds(home, users, written_to, monkeypatch):
    folder = home / ".pi/agent"
    folder.mkdir(parents=True)
    (folder / users).write_text(RULES)
    if written_to:
        set_up_as_before("pi", monkeypatch, written_to)
    setup("pi")
    assert {file.name: file.read_text() for file in folder.glob("*.[mM][dD]")} == {users: RULES}


@pytest.mark.parametrize(
    ("config", "remedy"),
    [
        ("{plugins: {allow: ['voice']}}", 'add "engram-memory" to plugins.allow'),
        ('{"plugins": {"deny": ["engram-memory"]}}', "out of plugins.deny"),
        ("{plugins: {entries: {a: {}}, enabled: false}}", "set plugins.enabled to true"),
        ("{plugins: {allow: ['voice', 'engram-memory'], /* enabled: false */ }}", None),
        ("{tools: {allow: ['exec']}, plugins: {allow: [], entries: {a: {enabled: false}}}}", None),
    ],
)
def test_setup_says_what_keeps_openclaw_from_loading_the_plugin(home, config, remedy):
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text(config)
    notes = [note for note in setup("openclaw")["agents"][0]["notes"] if "will not load" in note]
    assert [remedy in note for note in notes] == ([True] if remedy else [])
    setup("openclaw", "--remove")
    assert (home / ".openclaw/openclaw.json").read_text() == config


@EACH
@pytest.mark.parametrize("agrees", [False, True])
def test_it_gets_the_brief_and_is_digested_only_by_consent(world, model, shop, kind, agrees):
    setup(kind.agent, "--digests" if agrees else "--no-digests")
    world.worked(shop, "Plan the signup page", ENGRAM_SKIP_LLM=1)
    session = kind(world.home, shop)
    assert "Plan the signup page" in send(session, shop, "start", source="startup")
    send(session, shop, "prompt", prompt="Move auth to JWT")
    session.user("Move auth to JWT").edit("auth/tokens.py").assistant("Done.")
    send(session, shop, "end")
    world.settle()
    brief = released.run("brief", "--project", shop)["brief"]
    assert f"via {agents.get(kind.agent).label}" in brief and "auth/tokens.py" in brief
    assert len(model.digests) == agrees
    story = world.json("sessions", session.id)[0]
    assert story["resume"].endswith(session.id) and "may not look" not in story["resume_note"]


@EACH
def test_a_failed_command_gets_its_hint(db, world, shop, kind):
    error = "ModuleNotFoundError: No module named 'yaml'"
    earlier = [PiSession(world.home, shop).user("Fix the import") for _ in range(3)]
    learn(db, *(each.run("pytest", error).run("uv add pyyaml").run("pytest") for each in earlier))
    session = kind(world.home, shop).run("pytest", error)
    output = session.entries[-1]["message"]["content"][0]["text"]
    assert send(session, shop, "failure", command="pytest", output=[output]) is None
    assert "uv add pyyaml" in send(session, shop, "failure", command="pytest", output=output)


@pytest.mark.parametrize("names", [{"owner": "../x"}, {"owner": 1}, {"session_id": "a/b"}])
def test_openclaws_names_make_no_path_outside_its_folder(names):
    payload = {"hook_event_name": "stop", "session_id": "a", "owner": "main"} | names
    assert agents.get("openclaw").event(payload, 0)["transcript"] == ""
