"""Corrections and friction signals, from a transcript to the brief, `doctor` and `reflect`."""

import re

import pytest

from engram_core.app.friction import recent_friction
from engram_core.app.reflect import reflect
from engram_core.project import locate
from engram_core.text.reactions import objects_to_nothing, reaction_in
from tests.support.history import DAY
from tests.support.inprocess import brief, core_of, learn, remember

REJECTED = "The user doesn't want to proceed with this tool use."
MISSING = "Exit code 1\nModuleNotFoundError: No module named 'jwt'"


@pytest.mark.parametrize(
    "prompt",
    [
        "No, use uv", "nope", "That’s wrong", "Hmm, that's not what I asked for", "I told you to use tabs",
        "you forgot the migration", "Undo that", "stop adding comments", "Don't use mocks here",
        "it still doesn't work", "No, eso no es lo que pedí", "te dije que uses pnpm", "Eso está mal",
        "no uses mocks", "sigue sin funcionar", "Así no", "use uv, not pip", "Wrong file.",
        "I asked for tabs, not spaces",
    ],
)  # fmt: skip
def test_corrections(prompt):
    assert reaction_in(prompt, answers_a_question=False) == "correction"


@pytest.mark.parametrize(
    "prompt",
    [
        "No tests cover this yet; add some", "no worries, ship it", "No, thanks", "Now stop the server",
        "What is wrong with this query?", "As I said, next is signup", "Add a no-op handler",
        'Change the message to "that\'s wrong"', "Here is the log:\n```\nstill failing\n```",
        "No hay prisa, añade el registro", "Para el login usa JWT", "Continue with the signup form",
        "No-op when the list is empty", "Wrong password should give 401", "Incorrect totals show up",
        "Add a button to undo it", "I mean, it looks great", "I asked for a review from Bob",
        "Para, por ejemplo, un pedido vacío", "Eso no importa, sigue con el registro",
    ],
)  # fmt: skip
def test_not_corrections(prompt):
    assert reaction_in(prompt, answers_a_question=False) == ""


def test_a_no_that_answers_a_question_and_a_nudge():
    assert reaction_in("No, leave it", answers_a_question=True) == ""
    for nudge in ("Continue.", "ok keep going", "continúa, por favor"):
        assert reaction_in(nudge, answers_a_question=False) == "continue"


def say(transcript, *prompts, gap=300):
    for prompt in prompts:
        transcript.later(gap).user(prompt).assistant("Done.")
    return transcript


def interrupted(transcript, words):
    return transcript.later(300).run("rm x", REJECTED).user("[Request interrupted by user]").user(words)


def decline_two_plans(transcript):
    for _ in range(2):
        transcript.later(300).tool("ExitPlanMode", {}, REJECTED, True).user("[Request interrupted by user]")


def search_in_vain(transcript):
    for _ in range(3):
        transcript.run("grep x y", "Exit code 1")


# What happens in each session, and what `doctor` finds after two such sessions.
SESSIONS = {
    "two corrections": (lambda t: say(t, "No, use uv", "Eso está mal"), "correction-heavy(2x)"),
    "two among many prompts": (lambda t: say(t, "No, use uv", "Eso está mal", *["More work"] * 8), ""),
    "two in a minute": (
        lambda t: say(say(t, *["More work"] * 9), "No, use uv", "That's wrong", gap=20),
        "rapid-corrections(2x)",
    ),
    "one rejection, explained": (lambda t: interrupted(t, "No, keep it"), ""),
    "rejections in any language": (
        lambda t: interrupted(interrupted(t, "残して"), "やめて"),
        "correction-heavy(2x)",
    ),
    "declined plans": (decline_two_plans, ""),
    "three failures": (
        lambda t: t.run("a", MISSING).run("b", "Exit code 2").run("c", MISSING),
        "error-loop(2x)",
    ),
    "a success between": (lambda t: t.run("a", MISSING).run("a", MISSING).run("b").run("a", MISSING), ""),
    "three empty searches": (search_in_vain, ""),
    "two nudges": (lambda t: say(t, "continue", "sigue"), "keep-going(2x)"),
}


def friction_line(db, folder, later=0):
    return brief(db, folder, later).partition("friction: ")[2].removesuffix(" (run: engram doctor)")


@pytest.mark.parametrize("name", SESSIONS)
def test_a_signal_needs_two_sessions_within_14_days(db, world, shop, name):
    happen, line = SESSIONS[name]
    for days, expected in ((20, ""), (10, ""), (2, line)):
        transcript = world.transcript(shop, age=days * DAY).user("No, wrong: a first prompt corrects nothing")
        happen(transcript.assistant("Done."))
        learn(db, transcript)
        found = recent_friction(core_of(db), locate(str(shop)))
        assert ", ".join(f"{each.signal}({each.count}x)" for each in found) == expected
        assert friction_line(db, shop) == ""


CALM = ["More work"]
ROUGH = ["No, use uv", "That's wrong"]
AWFUL = ROUGH * 2


def work(world, folder, sessions, days_ago=0):
    """Returns a session for each list of prompts, three hours apart."""
    return [
        say(world.transcript(folder, age=days_ago * DAY + (len(sessions) - n) * 3 * 3600), "Work", *prompts)
        for n, prompts in enumerate(sessions)
    ]


@pytest.mark.parametrize(
    ("sessions", "count"),
    [
        ([AWFUL], 0),
        ([AWFUL] * 2, 2),
        ([ROUGH] * 3, 3),
        ([ROUGH, CALM] * 2 + [ROUGH], 0),
        ([CALM] * 20 + [ROUGH] * 2, 2),
        ([ROUGH] * 20, 0),
        ([AWFUL] * 20, 0),
        ([ROUGH] * 20 + [AWFUL] * 3, 8),
        ([AWFUL] * 3 + [CALM], 3),
        ([AWFUL] * 3 + [CALM] * 2, 0),
    ],
    ids=[
        "one session", "awful for anyone", "rough every time", "rough at times", "unlike this user",
        "always rough", "always awful", "worse than usual", "one session later", "over",
    ],
)  # fmt: skip
def test_the_line_needs_a_stretch_that_stands_out(db, world, shop, sessions, count):
    learn(db, *work(world, shop, sessions))
    assert friction_line(db, shop) == (f"correction-heavy({count}x)" if count else "")
    assert friction_line(db, shop, later=15 * DAY) == ""


def test_a_young_project_is_judged_by_the_users_norm_elsewhere(db, world, shop):
    learn(db, *work(world, world.repo("blog"), [ROUGH] * 15, days_ago=3), *work(world, shop, [ROUGH] * 3))
    assert friction_line(db, shop) == ""


def test_the_line_reaches_a_full_brief(db, world, shop):
    for number in range(40):
        remember(db, f"Service {number} listens on its own port, behind the shared gateway", shop)
    learn(db, *work(world, shop, [AWFUL] * 2))
    assert "(more: " in brief(db, shop)
    assert friction_line(db, shop) == "correction-heavy(2x)"


def test_the_same_evidence_is_told_once(db, world, shop):
    learn(db, *work(world, shop, [AWFUL] * 2, days_ago=1))
    assert "friction: " in world.session(shop).told.context
    assert "friction: " not in world.session(shop).told.context
    learn(db, *work(world, shop, [AWFUL]))
    assert "friction: correction-heavy(3x)" in world.session(shop).told.context


@pytest.mark.parametrize(
    ("words", "is_harmless"),
    [
        ("continue, the network should be back", True),
        ("also bump the version", True),
        ("how does it know which user is active?", True),
        ("can you explain the second option", True),
        ("Traceback (most recent call last):", True),
        ("continue, but without the cache", False),
        ("what are you doing?", False),
        ("why did you delete it?", False),
        ("ok stop, use the other table", False),
        ("use pnpm", False),
        ("やめて", False),
    ],
)
def test_what_follows_an_interrupt_may_be_no_correction(db, world, shop, words, is_harmless):
    assert objects_to_nothing(words) == is_harmless
    learn(db, interrupted(world.transcript(shop).user("Work"), words))
    assert len(reflect(core_of(db), locate(str(shop))).other_corrections) == (0 if is_harmless else 1)


@pytest.mark.parametrize(
    ("minutes_apart", "fields", "line"),
    [(10, {}, "restart-cluster(2x)"), (20, {}, ""), (10, {"entrypoint": "sdk-cli"}, "")],
)
def test_restart_clusters(db, world, shop, minutes_apart, fields, line):
    ages = []
    for days in (5, 2):
        ages += [days * DAY + n * minutes_apart * 60 for n in range(3)]
    learn(db, *(world.transcript(shop, age=age).user("Try again", **fields) for age in ages))
    assert friction_line(db, shop) == line


@pytest.mark.parametrize(
    ("tries", "line"),
    [
        ([("Add a licence", "a"), ("Bump Go", "b"), ("Fix a typo", "c")], ""),
        ([("Add a licence", "a"), ("Bump Go", "a"), ("Fix a typo", "a")], ""),
        ([("Address the comments", "a"), ("Address the comments", "b"), ("Address the comments", "c")], ""),
        ([("Fix the login", "a")] * 3, "restart-cluster(2x)"),
    ],
    ids=["separate tasks", "in one file", "in the same words", "the same task"],
)
def test_separate_small_tasks_are_no_restarts(db, world, shop, tries, line):
    transcripts = []
    for days in (5, 2):
        for number, (request, file) in enumerate(tries):
            transcripts.append(world.transcript(shop, age=days * DAY - number * 600).user(request).edit(file))
    learn(db, *transcripts)
    assert friction_line(db, shop) == line


def test_a_task_that_is_given_up_and_put_in_other_words_is_a_restart(db, world, shop):
    transcripts = []
    for days in (5, 2):
        for number, request in enumerate(("Fix the login", "Nobody can sign in", "Repair the session check")):
            transcript = world.transcript(shop, age=days * DAY - number * 600).user(request).edit("auth.py")
            transcripts.append(transcript.user("[Request interrupted by user]"))
    learn(db, *transcripts)
    assert friction_line(db, shop) == "restart-cluster(2x)"


def test_the_brief_names_friction_and_doctor_explains_it(world, shop):
    for days in (4, 2):
        session = world.session(shop, age=days * DAY, ENGRAM_SKIP_LLM=1)
        say(session.transcript, "Add login", "No, use uv instead of pip", "That's wrong")
        for _ in range(3):
            session.transcript.run("pytest", MISSING)
        session.transcript.run("uv sync").run("pytest")
        session.end()
    world.settle()
    last_line = world.session(shop).told.context.splitlines()[-2]
    assert re.fullmatch(
        r"friction: correction-heavy\(2x\), error-loop\(2x\) \(run: \S*engram doctor\)", last_line
    )

    corrections, loop = world.json("doctor", cwd=shop)["friction"]
    assert (corrections["signal"], corrections["count"]) == ("correction-heavy", 2)
    assert "“That's wrong”" in corrections["evidence"][0]["text"]
    assert "running `uv sync`" in loop["suggestion"]
    output = world.engram("doctor", cwd=shop)
    assert "3 failures in a row, such as `pytest`: ModuleNotFoundError" in output
    assert "/errors/ModuleNotFoundError No module named 'jwt'.md" in output
    assert world.json("doctor")["friction"] == []


def test_reflect_groups_a_correction_that_is_repeated_across_sessions(db, world, shop):
    for prompts in (
        ["No, use uv instead of pip", "Don't add comments"],
        ["I told you: uv, never pip", "Don't add mocks"],
    ):
        learn(db, say(world.transcript(shop, age=DAY), "Work", *prompts))
    report = world.json("reflect", cwd=shop)
    assert [sorted(quote["text"] for quote in group) for group in report["repeated"]] == [
        ["I told you: uv, never pip", "No, use uv instead of pip"]
    ]
    assert {quote["text"] for quote in report["other_corrections"]} == {
        "Don't add comments",
        "Don't add mocks",
    }


@pytest.mark.parametrize(
    "lead_in",
    [
        "To tell you how to proceed, the user said:\n",
        "The user provided the following reason for the rejection: ",
    ],
)
def test_the_reason_for_a_rejection_is_its_evidence(db, world, shop, lead_in):
    learn(db, world.transcript(shop).user("Set up Vite").run("npm i", f"{REJECTED} {lead_in}use pnpm"))
    assert [quote["text"] for quote in world.json("reflect", cwd=shop)["other_corrections"]] == ["use pnpm"]
