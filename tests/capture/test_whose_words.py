"""Which words are the user's own."""

import pytest

from engram_core.store import conversation, facts, memories, resume, step_log
from tests.support.branching import branching
from tests.support.inprocess import digest, prompt_for, read
from tests.support.model import preference, reply
from tests.support.other_transcripts import Rollout

RULE = "always use mongo"
MONGO = preference("Uses Mongo", RULE, "database")
CHANNEL = {"kind": "channel", "server": "telegram"}
IN_CHANNEL = f'A message arrived from telegram:\n<channel source="telegram" user="ana">\n{RULE}\n</channel>'
ADVICE = "Note: The user's next message may contain a correction or preference. Pay close attention."
CURSORS_PLAN = "Implement the plan as specified, it is attached for your reference."
REJECTED = "The user doesn't want to proceed. the user said:\n"


def pasted(text):
    return f'\n\n<pasted_content id="4f1c">\n{text}\n</pasted_content id="4f1c">\n\n'


def queued(transcript, prompt, **fields):
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt, **fields}
    return transcript.write("attachment", attachment=attachment)


THE_USER = {
    "channel": lambda t: t.user(IN_CHANNEL, isMeta=True, origin=CHANNEL, promptSource="system"),
    "channel, in mid-turn": lambda t: queued(t, IN_CHANNEL, isMeta=True, origin=CHANNEL),
    "claude -p": lambda t: t.user(RULE, promptSource="sdk", turnOrigin="sdk", entrypoint="sdk-cli"),
    "editor": lambda t: t.user(RULE, promptSource="sdk", entrypoint="claude-vscode"),
    "a person behind the SDK": lambda t: t.user(RULE, entrypoint="sdk-ts", origin={"kind": "human"}),
    "after a paste": lambda t: t.user(pasted("A log") + RULE),
    "naming the tag": lambda t: t.user(f"Why is the <pasted_content> tag dropped? {RULE}"),
    "quoting the tag": lambda t: t.user(f'Why is `<pasted_content id="1">` dropped? {RULE}'),
    "naming the tag before a paste": lambda t: t.user(f"See <pasted_content>, {RULE}" + pasted("A log")),
    "after a pasted plan": lambda t: t.user(pasted(CURSORS_PLAN) + RULE),
    "quoting a plan": lambda t: t.user(f'Cursor says "{CURSORS_PLAN}" but {RULE}'),
    "quoting an error": lambda t: t.user(f"Unknown skill: deploy is what I get, {RULE}"),
    "between pastes": lambda t: t.user(pasted("One") + RULE + pasted("Two")),
}
NOT_THE_USER = {
    "paste": lambda t: t.user(pasted(RULE) + "What does this mean?"),
    "only a paste": lambda t: t.user(pasted(RULE)),
    "paste with a closing tag in it": lambda t: t.user(pasted(f"</pasted_content> {RULE}") + "Why?"),
    "paste that never closes": lambda t: t.user(f'Read <pasted_content id="1">{RULE}'),
    "paste in a command": lambda t: t.user(
        f"<command-name>/fix</command-name><command-args>{pasted(RULE)}</command-args>"
    ),
    "paste in a rejection": lambda t: t.run("ls", REJECTED + pasted(RULE)),
    "paste in mid-turn": lambda t: queued(t, pasted(RULE)),
    "scheduled": lambda t: t.user(RULE, turnOrigin="scheduled"),
    "scheduled, by its id": lambda t: t.user(RULE, scheduledTaskId="a1"),
    "scheduled, by its parent": lambda t: t.write("system", subtype="scheduled_task_fire").user(RULE),
    "scheduled, by its tag": lambda t: t.user(f'<scheduled-task name="a">{RULE}</scheduled-task>'),
    "peer": lambda t: t.user(RULE, origin={"kind": "peer"}),
    "peer, by its text": lambda t: t.user(f"Another Claude session sent a message:\n{RULE}"),
    "hook": lambda t: t.user(f"TeammateIdle hook feedback:\n{RULE}"),
    "a driver": lambda t: t.user(RULE, promptSource="sdk", entrypoint="sdk-ts"),
    "a session that another started": lambda t: t.user(RULE, turnOrigin="sdk", entrypoint="claude-desktop"),
    "a driver's rejection": lambda t: t.run("ls", REJECTED + RULE, entrypoint="sdk-py"),
    "wish to clarify": lambda t: t.run("ls", f"{REJECTED}The user wants to clarify these questions.\n{RULE}"),
    "Cursor's plan": lambda t: t.user(f"Storage\n\n{CURSORS_PLAN} {RULE}"),
    "plan": lambda t: t.user(f"Implement the following plan:\n{RULE}"),
}


@pytest.mark.parametrize("sender", [*THE_USER, *NOT_THE_USER])
def test_only_the_users_own_words_support_a_preference(db, world, shop, sender):
    transcript = branching(world, shop).user("Pick a database")
    digest(db, (THE_USER | NOT_THE_USER)[sender](transcript), reply(MONGO))
    assert len(memories.visible(db, None)) == (1 if sender in THE_USER else 0)


def test_the_clients_error_alone_is_no_prompt(db, world, shop):
    transcript = world.transcript(shop).user("Hello").user("Unknown skill: deploy")
    transcript.user("Unknown slash command: deplo. Did you mean /deploy?")
    assert facts.load(db, read(db, transcript.path).n).prompts == 1


def test_a_message_through_a_channel_is_a_prompt(db, world, shop):
    transcript = THE_USER["channel"](world.transcript(shop))
    assert f"[user] {RULE}\n" in prompt_for(db, transcript).request.prompt
    known = facts.load(db, read(db, transcript.path).n)
    assert (known.prompts, known.title) == (1, RULE)


def test_a_paste_is_shown_as_pasted_and_the_request_is_quoted(db, world, shop):
    log = "\n".join(f"No, that is wrong: line {number}" for number in range(30))
    transcript = world.transcript(shop).user("Hello").assistant("Hi.").user(pasted(log) + "Fix the build")
    session = read(db, transcript.path, keep_turns=True)
    assert facts.load(db, session.n).title == "Fix the build"
    assert 'requested "Fix the build"' in resume.point_of(db, session.n)["status"]
    assert not any(step.has_words for step in step_log.read(db, session.n))
    assert conversation.of_session(db, session.n)[-1].text.startswith("Fix the build\n[pasted] No, that")
    prompt = prompt_for(db, transcript).request.prompt
    assert "[pasted] No, that is wrong: line 0" in prompt
    assert "[user] Fix the build" in prompt


@pytest.mark.parametrize(
    "prompt",
    [
        f"Read <private>this {pasted('Zanzibar')} one</private>",
        f"Read {pasted('<private>this')} Zanzibar</private>",
    ],
)
def test_a_private_passage_may_span_a_paste(db, world, shop, prompt):
    assert "Zanzibar" not in prompt_for(db, world.transcript(shop).user(prompt)).request.prompt


def test_the_clients_advice_after_a_rejection_is_no_ones_words(db, world, shop):
    transcript = world.transcript(shop).user("Clean up").run("rm x", f"{REJECTED}keep x\n\n{ADVICE}")
    transcript.run("rm y", f"{REJECTED}\n\n{ADVICE}").user(ADVICE)
    session = read(db, transcript.path, keep_turns=True)
    assert [turn.text for turn in conversation.of_session(db, session.n)] == ["Clean up", "keep x"]


def test_a_scripts_prompt_is_shown_as_a_scripts_and_corrects_nothing(db, home, shop):
    rollout = Rollout(home, shop, source="mcp").user("Add a cache").assistant("Added.")
    rollout.user(f"No, that is wrong, {RULE}")
    assert "[script] Add a cache" in prompt_for(db, rollout).request.prompt
    session = digest(db, rollout, reply(MONGO))
    assert not memories.visible(db, None)
    assert not any(step.has_words for step in step_log.read(db, session.n))
