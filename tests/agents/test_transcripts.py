"""The other agents' transcripts give the right prompts, edits and errors."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engram_core.agents.common.jsonlines import zstd_module
from engram_core.capture import history
from engram_core.capture.excerpts import Excerpter
from engram_core.errors import EngramError
from engram_core.model.transcript import Cursor
from engram_core.redaction.redactor import Redactor
from engram_core.store import conversation, facts, resume, step_log
from tests.support import released
from tests.support.inprocess import learn, prompt_for, read
from tests.support.isolation import ROOT
from tests.support.other_transcripts import Chat, Conversation, Rollout, append, message, now, patch
from tests.support.transcript import Transcript

RECORDED = ROOT / "tests/fixtures/agents"
SHOP = "/srv/sample/shop"


class Counts(NamedTuple):
    prompts: int
    files: list[str]
    errors: int


def counts(db, path):
    """Ingests the transcript, and returns what its session did, apart from subagents."""
    session = read(db, path)
    work = step_log.activity(db, session.n, subagent=False)
    return Counts(prompts=facts.load(db, session.n).prompts, files=sorted(work.files), errors=work.errors)


def database_from(dump, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(dump.read_text("utf-8"))
    return path


@pytest.fixture(params=["codex.jsonl", "gemini.jsonl", "opencode-1.sql", "opencode-2.sql"])
def recorded(request, home):
    path = RECORDED / request.param
    return database_from(path, home / "opencode.db") if path.suffix == ".sql" else path


def test_what_the_real_clients_wrote(db, recorded):
    assert counts(db, recorded) == counts(db, recorded) == (1, ["auth/tokens.py"], 1)
    (failure,) = (step for step in step_log.read(db, read(db, recorded).n) if step.outcome == "error")
    assert failure.error == "cat: missing.txt: No such file or directory"


@pytest.mark.parametrize("name", ["codex.jsonl", "gemini.jsonl"])
@pytest.mark.parametrize(
    "saved",
    [lambda b: b.replace(b"\n", b"\r\n"), lambda b: b"\xef\xbb\xbf" + b, bytes.strip, lambda b: b"\n" + b],
)
def test_however_it_was_saved_or_named(db, home, name, saved):
    copy = home / "copy.log"
    copy.write_bytes(saved((RECORDED / name).read_bytes()))
    assert read(db, copy).agent == name.removesuffix(".jsonl")
    counted = counts(db, copy)
    assert (counted.prompts, counted.errors) == (1, 1)


@pytest.mark.parametrize("name", ["codex.jsonl", "gemini.jsonl"])
def test_reading_as_it_grows_gives_the_same(db, home, name):
    whole = (RECORDED / name).read_bytes()
    growing = home / name
    for end in range(len(whole) // 2, len(whole), 997):
        growing.write_bytes(whole[:end])
        source = history.collect([growing])[0]
        has_conversation = history.origin_of(source, []) is not None
        if has_conversation:
            read(db, growing)
    growing.write_bytes(whole)
    assert counts(db, growing) == (1, ["auth/tokens.py"], 1)


def test_all_finds_each_agents_history(home):
    for kind in (Rollout, Chat, Conversation):
        kind(home, SHOP).user("Move auth to JWT").edit("a.py")
    database_from(RECORDED / "opencode-1.sql", home / ".local/share/opencode/opencode.db")
    assert released.run("ingest", "--all")["skipped"] == []
    sessions = released.run("sessions", "--project", SHOP)
    assert sorted(session["agent"] for session in sessions) == ["codex", "cursor", "gemini", "opencode"]


def test_their_errors_and_edits_make_patterns_together(db, home, monkeypatch):
    error = "ModuleNotFoundError: No module named 'yaml'"
    transcripts = [kind(home, SHOP).user("Fix the import") for kind in (Rollout, Chat, Rollout)]
    for transcript in transcripts:
        transcript.run("pytest", error).run("uv add pyyaml").run("pytest")
    (pattern,) = (pattern for pattern in learn(db, *transcripts) if pattern.kind == "error")
    assert "yaml" in pattern.summary and "uv add pyyaml" in pattern.summary
    claudes = Transcript(home, SHOP).user("Fix the import")
    assert "yaml" not in prompt_for(db, claudes).request.prompt
    monkeypatch.setenv("ENGRAM_DIGEST_AGENTS", "codex, gemini")
    assert "yaml" in prompt_for(db, claudes).request.prompt


def test_codex_counts_only_what_was_typed(db, home):
    rollout = Rollout(home, SHOP).write("response_item", message("user", "# AGENTS.md instructions for /x"))
    rollout.write("response_item", message("user", "Some new notice"))
    rollout.user("# Context from my IDE setup:\n\n## Open tabs: a.py\n\n## My request for Codex:\nFix it")
    rollout.assistant("Fixed.").write("response_item", message("user", "Another notice")).user("Again")
    rollout.assistant("Fixed.").user("# Files mentioned by the user:\n\n## a.png\n\n## My request:\nAgain")
    rollout.user("<heartbeat><automation_id>1</automation_id></heartbeat>")
    assert counts(db, rollout.path).prompts == 3
    prompt = prompt_for(db, rollout).request.prompt
    assert "[user] Fix it\n[agent] Fixed.\n[user] Again\n[agent] Fixed.\n[user] Again" in prompt


def test_codex_outcomes(db, home):
    rollout = Rollout(home, SHOP).user("Fix it").edit("a.py", "../shop/b.py")
    rollout.call("apply_patch", {"input": patch("c.py", "d.py")}, "apply_patch verification failed: no\nTEXT")
    rollout.call("exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n")
    rollout.call("write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nError: no rule")
    rollout.call("exec_command", {"cmd": "rm x"}, "exec command rejected by user")
    rollout.call("exec_command", {"cmd": "cat log"}, "Process exited with code 0\nOutput:\nExit code: 1")
    rollout.event(
        "item_completed", item={"type": "FileChange", "id": "exec-1", "changes": {f"{SHOP}/e.py": {}}}
    )
    rollout.event("exec_command_end", call_id="own", source="user_shell", exit_code=1)
    assert counts(db, rollout.path) == (1, ["a.py", "b.py", "e.py"], 2)
    session = read(db, rollout.path)
    failed = [(step.target, step.error) for step in step_log.read(db, session.n) if step.failed]
    assert failed == [("c.py", "Error: apply_patch verification failed: no"), ("make", "Error: no rule")]
    assert step_log.activity(db, session.n, subagent=False).tools["apply_patch"] == 3


@pytest.mark.parametrize("form", ["lines", "document"])
def test_codex_before_it_had_events(db, home, form):
    def shell(call, command, code):
        output = json.dumps({"output": "boom", "metadata": {"exit_code": code}})
        return [
            {
                "type": "function_call",
                "name": "shell",
                "call_id": call,
                "arguments": json.dumps({"command": command}),
            },
            {"type": "function_call_output", "call_id": call, "output": output},
        ]

    header = {"id": "old", "timestamp": now(), "instructions": None}
    items = [
        {"record_type": "state"},
        message("user", f"<environment_context>\nCurrent working directory: {SHOP}\n</environment_context>"),
        message("user", "Fix it"),
        *shell("1", ["apply_patch", patch("a.py")], 0),
        *shell("2", ["bash", "-lc", f"cd src && apply_patch <<'E'\n{patch('b.py')}\nE"], 0),
        *shell("3", ["bash", "-lc", "make"], 2),
        message("user", "Go on"),
    ]
    path = home / "rollout.json"
    if form == "lines":
        append(path, header, *items)
    else:
        path.write_text(json.dumps({"session": header, "items": items}, indent=2))
    assert (counts(db, path), read(db, path).root) == ((2, ["a.py", "src/b.py"], 1), SHOP)


def test_codex_compressed_and_without_a_folder(db, home):
    rollout = Rollout(home, "").user("Fix it").edit("a.py")
    packed = home / "rollout.jsonl.zst"
    packed.write_bytes(zstd_module().compress(rollout.path.read_bytes()))
    assert counts(db, packed) == counts(db, rollout.path) == (1, ["a.py"], 0)


@pytest.mark.parametrize("has_parent", [True, False])
def test_a_codex_subagent_has_no_prompts_and_inherits_nothing(home, has_parent):
    def ordered_id(number):
        return f"019d7d0{number}-0000-7000-8000-000000000000"

    parent = Rollout(home, SHOP, ordered_id(1)).user("Review it")
    child = Rollout(
        home, SHOP, ordered_id(3), source={"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    )
    child.write("session_meta", {"id": parent.id}).event("task_started", turn_id=ordered_id(2))
    child.user("Review it").edit("inherited.py").event("task_started", turn_id=ordered_id(4))
    child.user("Your task is to fix b.py").edit("b.py")
    if not has_parent:
        parent.path.unlink()
    released.run("ingest", "--all")
    (session,) = released.run("sessions", "--all-projects")
    edited = session["subagents"]["files"] if has_parent else session["files"]
    assert (session["prompts"], edited) == (int(has_parent), [f"{SHOP}/b.py"])


def test_an_interrupted_exit_leaves_nothing_unfinished(db, home):
    rollout = Rollout(home, SHOP).user("Fix it").edit("a.py").assistant("Fixed.").user("exit")
    assert resume.point_of(db, read(db, rollout.event("turn_aborted").path).n)["next"] == ""


def test_gemini_revisions_repeat_no_prompt(db, home):
    chat = Chat(home, SHOP).user("<session_context>\nHello\n</session_context>").user("Taken back")
    chat.revise({"$rewindTo": chat.last})
    chat.add(
        "user", [{"text": "See @a"}, {"text": "\n--- Content from referenced files ---"}, {"text": "TEXT"}]
    )
    chat.assistant("Seen.").user("yes").assistant("Done.").user("yes").user("/stats").user("Please continue.")
    assert counts(db, chat.path).prompts == 3
    chat.add("user", [{"text": "<state_snapshot>S</state_snapshot>"}], is_copy=True)
    chat.add("user", [{"text": "yes"}], is_copy=True).revise({"$patch": {"removeIds": []}})
    chat.revise({"$set": {"messages": [{"id": "new", "type": "user", "content": "See @a"}]}})
    chat.call("write_file", {"file_path": "x.py"}, "cancelled", error="[Operation Cancelled] User denied")
    assert counts(db, chat.path) == (3, [], 0)
    assert not {"Taken", "TEXT", "Hello"} & set(prompt_for(db, chat).request.prompt.split())


@pytest.mark.parametrize(("hashed", "root"), [(SHOP, SHOP), ("/elsewhere", "gemini-")])
def test_an_older_gemini_chat_finds_its_folder_by_its_hash(db, home, hashed, root):
    output = "Command: make\nOutput: Error: no rule\nError: (none)\nExit Code: 2\nSignal: (none)"
    calls = [
        {"name": "write_file", "args": {"file_path": f"{SHOP}/a.py"}, "status": "success"},
        {
            "name": "run_shell_command",
            "status": "success",
            "result": [{"functionResponse": {"response": {"output": output}}}],
        },
    ]
    messages = [
        {"id": "1", "type": "user", "content": "Fix it"},
        {"id": "2", "type": "gemini", "toolCalls": calls},
    ]
    chat = {"sessionId": "s", "projectHash": sha256(hashed.encode()).hexdigest(), "messages": messages}
    path = home / "session.json"
    path.write_text(json.dumps(chat, indent=2))
    counted = counts(db, path)
    assert (counted.prompts, counted.errors) == (1, 1)
    assert read(db, path).root.startswith(root)


def test_an_older_gemini_chat_of_an_excluded_project_stays_out(home, shop):
    released.run("exclude", shop)
    Chat(home, None, projectHash=sha256(bytes(shop)).hexdigest()).user("Confidential work")
    assert [skip["reason"] for skip in released.run("ingest", "--all")["skipped"]] == ["project excluded"]


def test_what_gemini_rewinds_after_it_was_read_is_taken_back(db, home):
    chat = Chat(home, SHOP).user("Add a login page").assistant("Added.").user("Delete the billing module")
    rewound = chat.last
    read(db, chat.assistant("Billing is gone.").path, keep_turns=True)
    session = read(db, chat.revise({"$rewindTo": rewound}).path)
    assert (
        resume.point_of(db, session.n)["status"]
        == 'requested "Add a login page"; Gemini CLI last said "Added."'
    )
    assert (counts(db, chat.path).prompts, conversation.count(db)) == (1, 2)


def test_a_gemini_subagent_counts_beside_its_session(db, home):
    chat = Chat(home, SHOP).user("Fix it")
    subagent = Chat(home, SHOP, kind="subagent").user("Task").edit("b.py")
    (chat.path.parent / chat.id).mkdir()
    subagent.path.rename(chat.path.parent / chat.id / "subagent.jsonl")
    assert len(history.collect([home / ".gemini"])) == 1
    assert step_log.activity(db, read(db, chat.path).n, subagent=True).files == ["b.py"]


def test_cursor_replaces_its_last_line_and_records_no_outcome(db, home):
    talk = Conversation(home, SHOP).user(
        "yes", "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>"
    )
    before = talk.edit("a.py").call("Shell", {"command": "make"}).assistant("Done.").path.read_bytes()
    read(db, append(talk.path, {"type": "turn_ended", "status": "success"}))
    talk.path.write_bytes(before)
    talk.user("yes").call("ApplyPatch", patch(f"{SHOP}/b.py")).assistant("Done.").user("yes")
    talk.user(
        "Briefly inform the user about the task result", "<system_notification>Done</system_notification>"
    )
    assert counts(db, talk.path) == (3, ["a.py", "b.py"], 0)
    assert facts.load(db, read(db, talk.path).n).first_at == 1787601660
    prompt = prompt_for(db, talk).request.prompt
    assert "NO RESULT from `make`" in prompt and "REDACTED" not in prompt


def test_cursors_plain_text(db, home):
    path = home / "talk.txt"
    path.write_text(
        "user:\n<user_query>\nFix it\n</user_query>\n\nA:\nOn it.\n[Thinking] hm\n[Tool call] Write\n"
        "  path: a.py\n  contents: x\n\n[Tool result] Write\n\nassistant:\nDone.\n"
    )
    assert counts(db, path) == (1, ["a.py"], 0)


@pytest.mark.parametrize("form", ["files", "export"])
def test_opencode_outside_its_database(db, home, form):
    def tool(name, state):
        return {"type": "tool", "tool": name, "callID": name, "state": {"status": "completed", **state}}

    session = {"id": "ses_1", "directory": SHOP, "time": {"created": 1}}
    parts = {
        "user": [{"type": "text", "text": "Fix it"}, {"type": "text", "text": "File", "synthetic": True}],
        "assistant": [
            tool("apply_patch", {"input": {"patchText": patch("a.py")}}),
            tool("bash", {"input": {"command": "make"}, "metadata": {"exit": 2}}),
            tool("edit", {"status": "error", "error": "The user rejected permission to use this tool"}),
        ],
    }
    if form == "export":
        messages = [{"info": {"role": role}, "parts": listed} for role, listed in parts.items()]
        path = append(home / "export.json", {"info": session, "messages": messages})
    else:
        path = append(home / "storage/session/p/ses_1.json", session)
        for number, (role, listed) in enumerate(parts.items()):
            append(home / f"storage/message/ses_1/msg_{number}.json", {"role": role})
            for index, part in enumerate(listed):
                append(home / f"storage/part/msg_{number}/prt_{index}.json", part)
    assert counts(db, path) == (1, ["a.py"], 1)


def test_what_is_no_transcript_is_named(home):
    (home / "other.db").write_text("not a database")
    with pytest.raises(EngramError, match=r"other\.db cannot be read \(file is not a database"):
        released.run("ingest", home / "other.db")
    with pytest.raises(EngramError, match=r"found no conversation in .*package\.json"):
        released.run("ingest", append(home / "package.json", {"name": "shop"}))


def fields_in(holder):
    """Yields each list or object within decoded JSON, once for each of its indexes or keys."""
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    for key in keys:
        yield holder, key
        if isinstance(holder[key], (dict, list)):
            yield from fields_in(holder[key])


@given(st.sampled_from(["codex.jsonl", "gemini.jsonl"]), st.randoms(use_true_random=True))
def test_a_field_of_another_type_breaks_no_reader(tmp_path, name, random):
    lines = [json.loads(line) for line in (RECORDED / name).read_bytes().splitlines()]
    for holder, key in random.sample(list(fields_in(lines)), 60):
        holder[key] = random.choice([None, 7, "x\ud800", [], [1, {}], {"type": []}, True])
    path = tmp_path / name
    path.unlink(missing_ok=True)
    source = history.Source(name.partition(".")[0], append(path, *lines))
    for batch in source.reader.read(path, Cursor()):
        assert repr(Excerpter(SHOP, Redactor(), {})(batch)).encode()
