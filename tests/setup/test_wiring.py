"""`engram setup` changes only our own entry, and `--remove` puts every byte back."""

import json
import os
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_core import agents
from engram_core.agents.common.entries import Element, Member, Required, Section
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.setup import jsonc, wiring
from engram_core.setup.editors import editor_for
from engram_core.setup.editors.protocol import Additions
from tests.support import released
from tests.support.world import files_under

TOML = """# My models
model = "o5" # the quick one

[mcp_servers.docs]
command = "docs"
args = ["a", ]

# About my profile
[profiles.fast]
model = "o6"
"""
SAVED = {
    "as it is": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
    "tabs, no trailing commas": lambda text: text.replace("    ", "\t").replace(", // mine", " // mine"),
    "empty": lambda text: "",
    "only comments": lambda text: text.partition("\n")[0] + "\n",
    "bare": lambda text: "{}" if "{" in text else "\n\n",
}


def launch():
    return wiring.launch(users_folder())


def setup(*arguments):
    return released.run("setup", *arguments)


def setup_agent(name, *flags):
    return setup(name, *(["--mcp", "--statusline"] if name == "claude-code" else []), *flags)


def users_file(entries):
    """A file with comments, trailing commas, and something of the user's beside each place of ours."""
    if isinstance(entries[0], Section):
        return "# My rules\n\n- Use tabs, café\n"
    if entries[0].path.endswith(".toml"):
        return TOML
    content = {"theme": "a // b, café"}
    for entry in (entry for entry in entries if not isinstance(entry, Required)):
        holder = content
        for key in entry.keys[:-1]:
            holder = holder.setdefault(key, {})
        other = {"command": "other"}
        if isinstance(entry, Element):
            holder[entry.keys[-1]] = [other]
        else:
            holder["docs"] = other
    lines = json.dumps(content, indent=4, ensure_ascii=False).splitlines()
    ended = [line if line.endswith(("{", "[", ",")) else f"{line}, // mine" for line in lines[:-1]]
    return "\n".join(["// My settings", *ended, "    /* the end */", "}\n"])


def outside_the_data(home):
    found = {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}
    return {
        path: content for path, content in found.items() if not path.is_relative_to(home / ".claude/engram")
    }


def write_configs(agent, saved):
    shared = [entry for entry in agent.wiring(launch()) if isinstance(entry, (Member, Section))]
    for path in {Path(entry.path) for entry in shared}:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(saved(users_file([entry for entry in shared if Path(entry.path) == path])).encode())
    return {Path(entry.path) for entry in shared}


@pytest.mark.parametrize("saved", [*SAVED, "no files"])
def test_setup_twice_and_remove_leave_every_agents_files_as_they_were(home, saved):
    for agent in agents.every():
        configs = write_configs(agent, SAVED[saved]) if saved in SAVED else set()
        before = outside_the_data(home)
        assert setup_agent(agent.name, "--dry-run")["agents"][0]["changed"]
        assert outside_the_data(home) == before
        setup_agent(agent.name)
        once = outside_the_data(home)
        assert set(wiring.wired_parts(users_folder(), agent)) == {
            entry.part for entry in agent.wiring(launch())
        }
        if "crlf" in saved:
            for path in configs:
                assert once[path].count(b"\n") == once[path].count(b"\r\n")
        assert setup_agent(agent.name)["agents"][0]["changed"] == []
        assert outside_the_data(home) == once
        setup(agent.name, "--remove")
        assert outside_the_data(home) == before, agent.name
    assert not (home / ".claude/engram/wiring.json").exists()


VALUES = st.recursive(
    st.sampled_from([None, 1.5, "", "// é", '"},']),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(VALUES, st.lists(VALUES, max_size=2), st.sampled_from([None, 0, 2, "\t"]), st.integers(0, 3))
def test_plain_json_stays_plain_json_and_comes_back(other, listed, indent, there):
    content = [{}, {"x": other}, {"hooks": {}, "x": other}, {"hooks": {"Stop": listed}}][there]
    text = json.dumps(content, indent=indent)
    ours = {"command": launch().line("hook", "codex")}
    editor = editor_for(users_folder(), Element("hooks", "hooks.json", ("hooks", "Stop"), ours), Additions())
    added = editor.add(text)
    assert json.loads(added) == {
        **content,
        "hooks": {"Stop": [*content.get("hooks", {}).get("Stop", []), ours]},
    }
    assert editor.remove(added) == text


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { docs = { command = "docs" } }\n',
        'mcp_servers.docs.command = "docs"\n',
        "[[a]]\nx = 1\n[mcp_servers]\n[[a]]\nx = 2\n",
    ],
)
def test_each_way_of_writing_toml(home, text):
    config = home / ".codex/config.toml"
    config.parent.mkdir()
    config.write_text(text)
    setup("codex")
    assert tomllib.loads(config.read_text())["mcp_servers"]["engram"]["args"] == ["mcp"]
    setup("codex", "--remove")
    assert config.read_text() == text


def test_json5_is_for_openclaw_alone(home):
    text = "{\n  mcp: { servers: { docs: { command: 'it\\'s', port: 0x1F, }, }, },\n}\n"
    for path in (".openclaw/openclaw.json", ".cursor/mcp.json"):
        (home / path).parent.mkdir()
        (home / path).write_text(text)
    setup("openclaw")
    servers = jsonc.parse((home / ".openclaw/openclaw.json").read_text(), json5=True).value["mcp"]["servers"]
    assert list(servers) == ["docs", "engram"]
    setup("openclaw", "--remove")
    assert (home / ".openclaw/openclaw.json").read_text() == text
    with pytest.raises(EngramError, match="line 2"):
        setup("cursor")


def test_what_the_user_changed_since_stays(home):
    setup("codex")
    config = home / ".codex/config.toml"
    hooks = home / ".codex/hooks.json"
    later = '# Mine\n[profiles.fast]\nmodel = "o6"\n'
    config.write_text(f'{config.read_text()}\n[mcp_servers.engram.env]\nA = "1"\n\n{later}')
    content = json.loads(hooks.read_text())
    mine = {"command": launch().line("brief")}
    content["hooks"]["Stop"][0]["hooks"].append(mine)
    hooks.write_text(json.dumps(content))
    assert setup("codex")["agents"][0]["changed"] == []
    setup("codex", "--remove")
    assert config.read_text().lstrip() == later
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [{"hooks": [mine]}]}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"mcpServers": {"a": 1}', "ends too early"),
        (b'{"a": 1\n "b": 2}', "line 2"),
        (b'{"mcpServers": []}', "mcpServers is not an object"),
        (b"[]", "not an object"),
        (b"[" * 9999, "nested too deeply"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_and_nothing_is_changed(home, content, cause):
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").write_bytes(content)
    before = files_under(home)
    with pytest.raises(EngramError, match=rf"mcp\.json.*{cause}"):
        setup("codex", "cursor")
    assert files_under(home) == before


def test_the_users_own_status_line_and_namesake_server_stay(home):
    own = {".claude/settings.json": {"statusLine": {"command": "mine"}}}
    own[".claude/.claude.json"] = {"mcpServers": {"engram": {"command": "/opt/bin/engram", "args": ["mcp"]}}}
    for name, content in own.items():
        (home / name).write_text(json.dumps(content))
    assert len(setup_agent("claude-code")["agents"][0]["notes"]) == 2
    setup("--remove", "--yes")
    assert {name: json.loads((home / name).read_text()) for name in own} == own


def test_a_link_and_its_mode_are_kept_and_an_old_launcher_is_replaced(home, monkeypatch):
    real = home / "dotfiles.json"
    real.write_text("{}\n")
    real.chmod(0o640)
    (home / ".cursor").mkdir()
    (home / ".cursor/mcp.json").symlink_to(real)
    setup("cursor")
    monkeypatch.setenv("ENGRAM_HOME", str(home / "it's moved"))
    setup("cursor")
    assert json.loads(real.read_text())["mcpServers"]["engram"]["command"] == f"{home}/it's moved/bin/engram"
    assert len(json.loads((home / ".cursor/hooks.json").read_text())["hooks"]["stop"]) == 1
    assert (os.stat(real).st_mode & 0o777, (home / ".cursor/mcp.json").is_symlink()) == (0o640, True)


def test_with_no_name_it_asks_and_uninstall_puts_things_back(world, home):
    for name in ("codex", "zed"):
        write_configs(agents.get(name), str)
    (home / "other").mkdir()
    before = outside_the_data(home)
    refused = world.run("setup")
    assert refused.returncode == 1
    assert "+[mcp_servers.engram]" in refused.stdout
    assert "--yes" in refused.stderr
    assert outside_the_data(home) == before
    assert "Codex: added hooks, MCP server" in world.engram("setup", stdin="y\n", CODEX_HOME=home / "other")
    assert "Took Engram out of Zed's settings" in world.engram("uninstall")
    assert outside_the_data(home) == before
    assert "there is no agent emacs" in world.refusal("setup", "emacs")


def test_yes_is_no_agreement_to_digests(home):
    (home / ".gemini").mkdir()
    assert [each["digests"] for each in setup("--yes")["agents"]] == [False]
    assert released.run("config", "set", "digest_agents", "Gemini")["digest_agents"][0].startswith("gemini=")
    assert setup("gemini")["agents"][0]["digests"]
    assert not setup("gemini", "--no-digests")["agents"][0]["digests"]


def test_a_launcher_that_is_gone_is_reported(home):
    setup("cursor")
    (home / ".claude/engram/bin/engram").unlink()
    assert any("setup cursor" in text for text in released.run("status")["warnings"])
