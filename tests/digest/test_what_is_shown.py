"""In a full request, what a session concluded and did comes before logs and repetition."""

import json

import pytest

from engram_core.digest.logs import split_off_logs
from engram_core.digest.prompt import request_size
from engram_core.store import step_log
from tests.support.inprocess import digest, prompt_for, read, remember
from tests.support.model import preference, reply

FILLER = "Some long explanation follows here. " * 80
LOG = "".join(
    f"2026-03-01 10:00:{n % 60:02} ERROR worker {n} could not reach the queue\n" for n in range(900)
)
TOKEN = "ghp_" + "Zq7Lm2Xw9Rt4Yb6Nc1Vd8Kf3Hs5Jp0Ga2EuT"


def crowd(transcript, turns=12):
    for number in range(turns):
        transcript.user(f"Now handle case {number} as we discussed it earlier today").assistant(FILLER)
        transcript.edit(f"src/case_{number}.py").assistant(FILLER)
    return transcript


def shown(db, transcript):
    request = prompt_for(db, transcript).request
    assert request_size(request) <= 20_000
    return request.prompt.partition("<transcript>")[2]


def call(name, given, call_id="call-1"):
    return [{"type": "tool_use", "id": call_id, "name": name, "input": given}]


def result(content, call_id="call-1", failed=False):
    return [{"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}]


def test_every_commit_and_the_whole_last_reply_outlast_the_rest(db, world, shop):
    transcript = world.transcript(shop)
    for number in range(30):
        crowd(transcript, 1).run(f"git commit -m \"$(cat <<'EOF'\nHandle case {number}\n\nWhy.\nEOF\n)\"")
    last_reply = "\n".join(f'"{number}"' for number in range(340))
    text = shown(db, transcript.assistant(last_reply))
    assert all(f"[commit] Handle case {number}\n" in text for number in range(30))
    assert last_reply.replace("\n", "\n  ") in text
    assert "Why." not in text


def test_a_subagents_commit_stands_where_it_was_made(db, world, shop):
    transcript = world.transcript(shop, age=100).user("Delegate it")
    subagent = type(transcript)(transcript.path.with_suffix("") / "subagents", shop, "agent-a1", age=90)
    subagent.run('git commit -m "Split the parser"', isSidechain=True)
    text = shown(db, transcript.later(20).assistant("Delegated.").user("Thanks"))
    assert "[user] Delegate it\n[commit] Split the parser\n[claude] Delegated." in text


def test_a_commit_and_a_report_go_to_one_digest_only(db, world, shop):
    transcript = world.transcript(shop).user("Go").run("git commit -m Earlier")
    digest(db, transcript.tool("Task", {}, "An earlier finding").assistant("Done."), reply())
    text = shown(db, transcript.user("Go on").run("git commit -m Later"))
    assert "[commit] Later" in text
    assert "arlier" not in text


def test_an_unmarked_log_gives_way_and_the_sentences_around_it_stay(db, world, shop):
    sentences = ["The deploy broke again:", "Cap retries in queue/worker.py.", "Und bitte keine Mocks."]
    transcript = world.transcript(shop).user(f"{sentences[0]}\n{LOG}{sentences[1]}\n{LOG}\n{sentences[2]}")
    conclusion = "The queue's name was stale. " * 30 + "So it is read anew."
    text = shown(db, transcript.assistant(conclusion).user("Good").assistant("Anything else?"))
    assert all(sentence in text for sentence in [*sentences, conclusion])
    assert "worker 0 could not" in text


@pytest.mark.parametrize(
    "log",
    [
        "Traceback (most recent call last):\n" + '  File "a.py", line 3, in run\n    return run(job)\n' * 90,
        "".join(f"Compiling module number {n} of the project\n" for n in range(200)),
        "".join(f"Downloading the package {'x' * n} from its mirror\n" for n in range(1, 90)),
        json.dumps([{"id": n, "state": "open"} for n in range(900)]),
        "".join(f"    total_{'x' * (n % 40)} = add(total, rows[{n}])\n" for n in range(90)),
    ],
)
def test_logs_of_many_kinds_are_told_from_the_question(log):
    passages = split_off_logs(f"Why does this happen? {log} Please keep the API as it is.")
    own = "".join(passage.text for passage in passages if not passage.is_log)
    assert own.startswith("Why does this happen?")
    assert own.endswith("Please keep the API as it is.")
    assert len(own) < 1100


@pytest.mark.parametrize(
    "message",
    [
        "".join(f"{n}. Always keep module {n} free of global state.\n" for n in range(60)),
        "".join(f"- rename `{'a' * n}_id` in src/{n}.py to something shorter\n" for n in range(40)),
        "".join(f"请把第{'一' * n}个模块改成用uv管理，不要用pip\n" for n in range(40)),
        "The importer has to cope with every kind of input. " * 200,
    ],
)
def test_a_long_message_in_the_users_words_has_no_log(message):
    assert not any(passage.is_log for passage in split_off_logs(message))


@pytest.mark.parametrize(
    ("mark", "answer"),
    [("{n}.", "2"), ("**Option {letter}:**", "let's do B"), ("### {letter})", "the second one, please")],
)
def test_the_option_that_a_short_answer_chose_is_kept(db, world, shop, mark, answer):
    ways = ["Poll the table", "Listen on a channel", "Use a broker"]
    options = [f"{mark.format(n=n + 1, letter='ABC'[n])} {way}\n{FILLER}" for n, way in enumerate(ways)]
    transcript = world.transcript(shop).user("How?").assistant("\n".join([FILLER, *options])).user(answer)
    text = shown(db, crowd(transcript))
    assert "Listen on a channel" in text
    assert "Poll the table" not in text


def test_an_option_is_found_across_a_side_question_and_across_digests(db, world, shop):
    offer = f"{FILLER}\n1. Poll the table\n2. Listen on a channel\n3. Use a broker\n{FILLER}"
    transcript = world.transcript(shop).user("How?").assistant(offer).user("Is it hard?").assistant("No.")
    assert "Listen on a channel" in shown(db, crowd(transcript.user("then option 2")))

    digest(db, transcript.user("And the other queue?").assistant(offer), reply())
    assert "[claude] 3. Use a broker" in shown(db, transcript.user("3").assistant("Done."))


def test_a_question_comes_with_its_options(db, world, shop):
    options = [{"label": "Poll", "description": "simple"}, {"label": "Listen", "description": "no delay"}]
    transcript = world.transcript(shop).user("Go")
    transcript.tool("AskUserQuestion", {"questions": [{"question": "Which way?", "options": options}]})
    assert "[claude, asking] Which way?\n  1. Poll: simple\n  2. Listen: no delay" in shown(db, transcript)


def test_an_approved_plan_outweighs_the_one_that_was_turned_down(db, world, shop):
    steps = "Then one more step is taken. " * 30
    transcript = world.transcript(shop).user("Plan it")
    transcript.tool("ExitPlanMode", {"plan": f"Rewrite it. {steps}"}, "The user doesn't want to", failed=True)
    text = shown(db, crowd(transcript.tool("ExitPlanMode", {"plan": f"Patch it. {steps}"})))
    assert f"[claude, plan] Patch it. {steps.strip()}\n[tools] user APPROVED the plan" in text
    assert f"Rewrite it. {steps.strip()}" not in text


def test_an_edit_that_recurs_is_told_where_it_last_happened(db, world, shop):
    transcript = world.transcript(shop).user("Go")
    for _ in range(20):
        transcript.edit("a.py").run("make test")
    assert "[tools] ran `make test`; edited a.py\n" in shown(db, transcript.edit("a.py"))


def test_a_call_without_a_result_survives_amid_many(db, world, shop):
    transcript = world.transcript(shop).user("Go")
    for number in range(400):
        transcript.run(f"make target-{number}")
        if number == 200:
            transcript.assistant(call("Bash", {"command": "make migrate"}))
    assert "NO RESULT from `make migrate`" in shown(db, crowd(transcript))


def test_a_result_that_precedes_its_call_is_that_calls(db, world, shop):
    transcript = world.transcript(shop).user("Go")
    transcript.user(result("ok")).assistant(call("Edit", {"file_path": f"{shop}/a.py"}))
    transcript.user(result("Exit code 2\nerror: no rule", "call-2", failed=True))
    transcript.assistant(call("Bash", {"command": "make"}, "call-2"))
    assert "[tools] edited a.py; FAILED `make` (error: no rule)\n" in shown(db, transcript)
    assert step_log.edited_files(db, read(db, transcript.path).n) == ["a.py"]


def test_so_is_one_that_was_ingested_before_its_call_was_written(db, world, shop):
    transcript = world.transcript(shop).user("Go").user(result("ok"))
    read(db, transcript.path)
    transcript.assistant(call("Edit", {"file_path": f"{shop}/a.py"}))
    assert "[tools] edited a.py\n" in shown(db, transcript)


LAUNCHED = "Async agent launched successfully.\nagentId: a1 (internal ID)\nIt works in the background."
FINDING = "The cache is keyed by locale."
NOTIFICATION = (
    "<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n"
    f"<result>{FINDING}</result>\n</task-notification>"
)
FETCHED = (
    "<task_id>a1</task_id>\n<status>completed</status>\n"
    f'<output>\n[Tool: Write] {{"content":"of a file"}}\n{FINDING}\n</output>'
)
WAYS_TO_REPORT_LATER = {
    "notified": lambda transcript: transcript.user(NOTIFICATION),
    "queued": lambda transcript: transcript.write(
        "attachment",
        attachment={"type": "queued_command", "commandMode": "task-notification", "prompt": NOTIFICATION},
    ),
    "fetched": lambda transcript: transcript.tool("TaskOutput", {"task_id": "a1"}, FETCHED),
}


def test_a_subagents_result_is_shown_without_the_clients_words(db, world, shop):
    blocks = [{"type": "text", "text": FINDING}, {"type": "text", "text": "agentId: a1 (for resuming)"}]
    transcript = world.transcript(shop).user("Look").tool("Agent", {"prompt": "Look"}, blocks)
    assert f"[subagent] {FINDING}\n</transcript>" in shown(db, transcript)


@pytest.mark.parametrize("way", WAYS_TO_REPORT_LATER)
def test_a_background_subagent_may_report_after_a_digest(db, world, shop, way):
    transcript = world.transcript(shop).user("Look").tool("Agent", {}, LAUNCHED).assistant("It runs.")
    assert "[subagent]" not in shown(db, transcript)
    digest(db, transcript, reply())
    WAYS_TO_REPORT_LATER[way](transcript).assistant("It is back.")
    assert f"[subagent] {FINDING}\n[claude] It is back." in shown(db, transcript)


@pytest.mark.parametrize("way", WAYS_TO_REPORT_LATER)
def test_nothing_comes_from_a_turn_that_reached_an_excluded_repository(db, world, shop, way):
    client = world.repo("client")
    world.run("exclude", cwd=client)
    transcript = (
        world.transcript(shop).user("Look").tool("Agent", {"prompt": f"Read {client}/a.py"}, LAUNCHED)
    )
    transcript.run('git commit -m "Copy the locale cache"').user("Something else").assistant("Done.")
    WAYS_TO_REPORT_LATER[way](transcript).assistant("It is back.")
    text = shown(db, transcript.user("Go on").assistant("Done.").user("Bye"))
    assert "Something else" in text
    assert "locale" not in text


VERDICT = "The lock is taken twice in refresh, so the second caller always hangs."
WAYS_TO_CONCLUDE = [
    f"## Executive Summary\n\n{VERDICT}\n\n## Details",
    f"## Verdict: request changes\n### Why\n{VERDICT}\n## Details",
    f"**Root cause:** {VERDICT}\n\n**Details:**",
    f"TL;DR: {VERDICT}\n\n## Details",
    f"### Key Findings\n- {VERDICT}\n### Details",
    f"## 结论\n{VERDICT}\n## 细节",
]


def report_with(conclusion):
    return f"I read the code.\n{FILLER}\n```sh\n# Conclusion\nmake\n```\n{conclusion}\n{FILLER}"


@pytest.mark.parametrize("conclusion", WAYS_TO_CONCLUDE)
def test_a_conclusion_in_the_middle_of_a_report_outlasts_the_rest_of_it(db, world, shop, conclusion):
    transcript = world.transcript(shop).user("Look").tool("Task", {}, report_with(conclusion))
    assert VERDICT in shown(db, crowd(transcript))


def test_a_background_subagents_conclusion_can_be_quoted(db, world, shop):
    transcript = world.transcript(shop).user("Look").tool("Agent", {}, LAUNCHED).assistant("It runs.")
    crowd(transcript.user(NOTIFICATION.replace(FINDING, report_with(WAYS_TO_CONCLUDE[0]))))
    assert VERDICT in shown(db, transcript)
    found = preference("Refresh locks twice", VERDICT, "locking", "project", kind="discovery")
    digest(db, transcript, reply(found))
    assert db.execute("SELECT quote FROM memories").fetchall() == [(VERDICT,)]


def test_conclusions_push_out_no_words_of_the_user_no_commit_and_no_last_reply(db, world, shop):
    transcript = world.transcript(shop)
    for number in range(40):
        transcript.user(f"Review part {number} of the shop").tool("Task", {}, f"## Summary\n{FILLER}")
        transcript.run(f'git commit -m "Mend part {number}"')
    text = shown(db, transcript.assistant(FILLER[:1800].strip()))
    assert all(f"[user] Review part {number} of the shop\n" in text for number in range(40))
    assert all(f"[commit] Mend part {number}\n" in text for number in range(40))
    assert f"[claude] {FILLER[:1800].strip()}\n" in text


def test_commits_and_results_are_redacted(db, world, shop):
    transcript = world.transcript(shop).user("Go, for <private>Quillfeather</private>")
    transcript.run(f'git commit -m "Use {TOKEN} for Quillfeather <private>and Marlowe" -m "too</private>"')
    transcript.tool("Bash", {"command": "git commit -F x"}, f"[main 3f2a9c1] Drop {TOKEN}")
    text = shown(db, transcript.tool("Task", {}, f"Found {TOKEN}, Quillfeather, <private>Marlowe</private>"))
    assert "[commit] Drop [redacted]" in text
    assert "[subagent] Found [redacted]" in text
    assert not any(secret in text for secret in (TOKEN, "Quillfeather", "Marlowe"))


@pytest.mark.parametrize(("kind", "count"), [("preference", 0), ("fact", 3)])
def test_results_plans_and_commits_support_no_preference(db, world, shop, kind, count):
    quotes = ["always use tabs", "never use mocks", "always squash"]
    transcript = world.transcript(shop).user("Go").tool("Task", {}, quotes[0])
    transcript.tool("ExitPlanMode", {"plan": quotes[1]}).run(f'git commit -m "{quotes[2]}"')
    proposals = [{"kind": kind, "scope": "project", "topic": q, "text": q, "quote": q} for q in quotes]
    digest(db, transcript, reply(memories=proposals))
    assert db.execute("SELECT count(*) FROM memories").fetchone()[0] == count


def test_all_that_is_known_does_not_take_a_request_past_its_usual_size(db, world, shop):
    for number in range(60):
        remember(db, f'Service {number} keeps "its" data in a bucket. ' * 4, shop, "discovery")
        remember(db, f"Always name service {number} in full. " * 5, shop, "preference")
    for number in range(12):
        asked = {"topic": f"habit-{number}", "text": f"Mind habit {number}. " * 9, "quote": "Mind it"}
        left = [f"Finish step {number} of the long move to the new queue. " * 3]
        digest(db, world.transcript(shop).user("Mind it"), reply(requests=[asked], open=left))
    transcript = world.transcript(shop).user("Go")
    for _ in range(12):
        transcript.assistant(FILLER).edit("app.py")
    request = prompt_for(db, transcript).request
    assert request_size(request) <= 17_500  # the client adds its own
    assert all(words in request.prompt for words in ("keeps", "Always name", "Mind habit", "Finish step"))
