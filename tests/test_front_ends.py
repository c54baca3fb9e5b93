"""One table of scenarios, with one expected result each, run through the command line, MCP and the API."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from engram_core import limits
from tests.support.front_ends import CommandLine, Mcp, PythonApi, Refused
from tests.support.inprocess import remember

TOKEN = "ghp_" + "a1" * 18


@dataclass
class Given:
    """What is stored before each scenario."""

    shop: Path
    decision: str  # an id


@pytest.fixture
def given(db, world, shop):
    decision = remember(db, "Deploy on Fridays", shop, "decision", tags=["ops"], files=["ops/deploy.sh"])
    remember(db, "Deploy takes nine minutes", shop, days_old=30)
    remember(db, "Deploy broke on a stale lock", shop, "bugfix", origin="codex", days_old=60)
    remember(db, "Deploy the blog by hand", world.repo("blog"), days_old=90)
    remember(db, "Uses uv, not pip", kind="preference")
    return Given(shop, decision)


def add_and_find(engram, given):
    engram.add("The zeppelin is moored", kind="discovery", tags=["#Air"], files=["./sky/map.py"])
    return engram.search("zeppelins", kinds=["discovery"], tag="air", file="sky")


def add_twice(engram, given):
    first = engram.add("The zeppelin is moored")
    return engram.add("the zeppelin  is moored") == first, engram.search("zeppelin")


def add_a_secret(engram, given):
    engram.add(f"The zeppelin uses {TOKEN} <private>and a spare</private>")
    return [TOKEN in text or "spare" in text for text in engram.search("zeppelin")]


def add_for_every_project(engram, given):
    engram.add("The zeppelin is moored", everywhere=True)
    return engram.search("zeppelin")


def edit_and_find(engram, given):
    engram.edit(given.decision[:6], "Ship on Mondays")
    return engram.search("Fridays"), engram.search("Mondays", tag="ops")


def forget_and_find(engram, given):
    engram.forget(given.decision)
    return engram.search("Fridays")


def forget_twice(engram, given):
    engram.forget(given.decision)
    try:
        engram.forget(given.decision)
    except Refused as refusal:
        return str(refusal).replace(given.decision, "ID")


FRIDAYS = "Deploy on Fridays"
MINUTES = "Deploy takes nine minutes"
LOCK = "Deploy broke on a stale lock"
TOO_LONG = "x" * (limits.MEMORY + 1)
OVER_THE_LIMIT = "refused: the memory is over the limit of 100,000 characters"

SCENARIOS = {
    "search": (lambda engram, _: engram.search("deploy"), [FRIDAYS, MINUTES, LOCK]),
    "search for fewer": (lambda engram, _: engram.search("deploy", limit=1), [FRIDAYS]),
    "search two kinds": (
        lambda engram, _: engram.search("deploy", kinds=["decision", "fact"]),
        [FRIDAYS, MINUTES],
    ),
    "search an absolute file": (
        lambda engram, given: engram.search("deploy", file=str(given.shop / "ops/deploy.sh")),
        [FRIDAYS],
    ),
    "search a relative file": (lambda engram, _: engram.search("deploy", file="./ops/deploy.sh"), [FRIDAYS]),
    "search one agent's": (lambda engram, _: engram.search("deploy", agent="Codex"), [LOCK]),
    "search a period": (lambda engram, _: engram.search("deploy", since="45d", until="7d"), [MINUTES]),
    "search every project": (
        lambda engram, _: engram.search("blog", all_projects=True),
        ["Deploy the blog by hand"],
    ),
    "search this project": (lambda engram, _: engram.search("blog"), []),
    "search an unknown kind": (
        lambda engram, _: engram.search("deploy", kinds=["rumour"]),
        "refused: there is no kind rumour",
    ),
    "search a bad time": (
        lambda engram, _: engram.search("deploy", since="soon"),
        "refused: 'soon' is not a time",
    ),
    "search too much": (
        lambda engram, _: engram.search("x" * (limits.QUERY + 1)),
        "refused: the query is over the limit of 10,000 characters",
    ),
    "add": (add_and_find, ["The zeppelin is moored"]),
    "add twice": (add_twice, (True, ["The zeppelin is moored"])),
    "add a secret": (add_a_secret, [False]),
    "add for every project": (add_for_every_project, ["The zeppelin is moored"]),
    "add nothing": (lambda engram, _: engram.add(" \n"), "refused: the memory is empty"),
    "add too much": (lambda engram, _: engram.add(TOO_LONG), OVER_THE_LIMIT),
    "add too many tags": (
        lambda engram, _: engram.add("Tagged", tags=[f"t{n}" for n in range(limits.LABELS + 1)]),
        "refused: a memory can have 32 tags",
    ),
    "edit": (edit_and_find, ([], ["Ship on Mondays"])),
    "edit to too much": (lambda engram, given: engram.edit(given.decision, TOO_LONG), OVER_THE_LIMIT),
    "edit an unknown id": (
        lambda engram, _: engram.edit("abcdef123456", "Anything"),
        "refused: no memory has the id abcdef123456",
    ),
    "forget": (forget_and_find, []),
    "forget twice": (forget_twice, "no memory has the id ID"),
    "brief": (
        lambda engram, _: engram.brief().splitlines()[-3:],
        [
            "prefs: Uses uv, not pip",
            "known: Deploy on Fridays (its files are gone) · Deploy takes nine minutes"
            " · Deploy broke on a stale lock (from Codex)",
            "</engram-notes>",
        ],
    ),
}


@pytest.mark.parametrize("front_end", [CommandLine, Mcp, PythonApi])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_front_end_gives_the_same_result(world, given, scenario, front_end):
    steps, expected = SCENARIOS[scenario]
    try:
        result = steps(front_end(world, given.shop), given)
    except Refused as refusal:
        result = f"refused: {refusal}"
    assert result == expected


def test_each_front_end_words_its_own_advice(world, shop):
    advice = {}
    for front_end in (CommandLine, Mcp, PythonApi):
        with pytest.raises(Refused) as refusal:
            front_end(world, shop).forget("abcdef")
        advice[front_end] = refusal.value.advice
    assert advice == {
        CommandLine: "`engram list` and `search` show the ids",
        Mcp: "the `search` and `timeline` tools show the ids",
        PythonApi: "",
    }
