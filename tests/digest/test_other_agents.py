"""The other agents' digests are shown commits, plans and subagents' results, as far as they record them."""

import json

import pytest

from tests.support.inprocess import prompt_for
from tests.support.other_transcripts import Chat, Conversation, Rollout, message

SHOP = "/srv/sample/shop"
COMMIT = "git commit -m \"$(cat <<'EOF'\nAdd refunds\n\nWhy.\nEOF\n)\""
AMEND = "git commit --amend --no-edit"
PRINTED = "[main 3f2a9c1] Add partial refunds"
FINDING = "The cache is keyed by locale."


def shown(db, transcript):
    return prompt_for(db, transcript).request.prompt


class Export:
    """An OpenCode session of one prompt, and these calls of a tool."""

    def __init__(self, home, *calls):
        parts = []
        for number, (tool, given, output) in enumerate(calls):
            state = {"status": "completed", "input": given, "output": output}
            parts.append({"type": "tool", "tool": tool, "callID": f"call-{number}", "state": state})
        prompt = {
            "info": {"role": "user", "time": {"created": 1000}},
            "parts": [{"type": "text", "text": "Go"}],
        }
        messages = [prompt, {"info": {"role": "assistant"}, "parts": parts}]
        self.path = home / "export.json"
        session = {"id": "ses_1", "directory": SHOP, "time": {"created": 1}}
        self.path.write_text(json.dumps({"info": session, "messages": messages}))


def test_commits_are_read_from_the_command_or_from_gits_output(db, home):
    codex = Rollout(home, SHOP).user("Go").run(COMMIT)
    codex.call("exec_command", {"cmd": AMEND}, f"Process exited with code 0\nOutput:\n{PRINTED}")
    gemini = Chat(home, SHOP).user("Go").run(COMMIT)
    gemini.call("run_shell_command", {"command": AMEND}, output=f"Output: {PRINTED}")
    opencode = Export(home, ("bash", {"command": COMMIT}, ""), ("bash", {"command": AMEND}, PRINTED))
    for transcript in (codex, gemini, opencode):
        assert "[commit] Add refunds\n" in shown(db, transcript)
        assert "[commit] Add partial refunds\n" in shown(db, transcript)


def test_cursor_has_its_plan_and_commits_of_unknown_outcome(db, home):
    cursor = Conversation(home, SHOP).user("Go").call("CreatePlan", {"plan": "Patch the cache."})
    text = shown(db, cursor.call("Shell", {"command": COMMIT}))
    assert "[agent, plan] Patch the cache.\n" in text
    assert "[commit] (outcome unknown) Add refunds\n" in text


@pytest.mark.parametrize("ways", [["waits"], ["is notified"], ["waits", "is notified"]])
def test_codex_has_a_subagents_result_once(db, home, ways):
    codex = Rollout(home, SHOP).user("Go").call("spawn_agent", {}, json.dumps({"agent_id": "a1"}))
    status = {"completed": FINDING}
    if "waits" in ways:
        codex.call("wait_agent", {"targets": ["a1"]}, json.dumps({"status": {"a1": status}}))
    if "is notified" in ways:
        notice = json.dumps({"agent_path": "a1", "status": status})
        text = f"<subagent_notification>\n{notice}\n</subagent_notification>"
        codex.write("response_item", message("user", text))
    assert f"[user] Go\n[subagent] {FINDING}\n[agent] Done." in shown(db, codex.assistant("Done."))


def test_gemini_has_a_subagents_result_and_no_file_that_reads_alike(db, home):
    start = "Subagent 'investigator' finished.\nTermination Reason: GOAL\nResult:\n"
    gemini = Chat(home, SHOP).user("Go").call("investigator", {}, output=start + FINDING)
    gemini.call("read_file", {"file_path": "notes.txt"}, output=start + "In a file")
    assert f"[user] Go\n[subagent] {FINDING}\n</transcript>" in shown(db, gemini)


@pytest.mark.parametrize(
    "output",
    [
        f"task_id: ses_2 (for resuming)\n\n<task_result>\n{FINDING}\n</task_result>",
        f"{FINDING}\n\n<task_metadata>\nsession_id: ses_2\n</task_metadata>",
    ],
)
def test_opencode_has_a_subagents_result(db, home, output):
    assert f"[subagent] {FINDING}\n</transcript>" in shown(db, Export(home, ("task", {}, output)))
