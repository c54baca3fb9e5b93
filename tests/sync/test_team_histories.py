"""Random histories of an owner's two devices and two teammates keep to a model of the sharing rules."""

from collections import Counter
from unittest.mock import patch

import pytest

from engram_core.sync.outgoing import Sender
from tests.support.team_histories.history import Step
from tests.support.team_histories.model import Model
from tests.support.team_histories.running import runner_in

SHARED_AND_SYNCED = "laptop add shop fact; laptop share mark0word; laptop sync; desktop sync; ann sync"
WITHDRAWN = f"{SHARED_AND_SYNCED}; laptop withdraw mark0word; laptop sync"
EMPTY_MERGE = "laptop add shop fact; laptop add client fact; desktop merge shop client"
SPLIT = (
    "desktop add shop fact; desktop rule fact; desktop sync; laptop sync; laptop edit mark0word;"
    " desktop edit mark0word; laptop compact own; desktop sync; desktop decide both"
)

# Histories that are likely to break a rule.
# The first step's memory is mark0word, the second's mark3word, and so on.
STORIES = {
    "a withdrawal without the team's target": f"{SHARED_AND_SYNCED}; laptop offline team;"
    " laptop withdraw mark0word; laptop edit mark0word; laptop sync; desktop sync",
    "a withdrawal from an excluded folder": f"{SHARED_AND_SYNCED}; laptop exclude shop;"
    " laptop withdraw mark0word",
    "a teammate's undo": f"{SHARED_AND_SYNCED}; ann undo mark0word",
    "the successor of a withdrawn memory": f"{SHARED_AND_SYNCED}; laptop rule fact;"
    " laptop withdraw mark0word; laptop supersede mark0word",
    "a withdrawal of a memory whose two wordings were kept": f"{SHARED_AND_SYNCED}; laptop edit mark0word;"
    " ann edit mark0word; laptop sync; ann sync; ann decide both; laptop withdraw mark0word",
    "a kept wording of a memory that another device shares anew": f"{SPLIT}; laptop withdraw mark0word;"
    " laptop edit mark0word; laptop share mark0word",
    "a kept wording of a memory that is shared anew and forgotten": f"{SPLIT}; laptop withdraw mark0word;"
    " laptop edit mark0word; laptop share mark0word; laptop forget mark0word",
    "imported notes": "laptop rule fact; laptop import_notes user",
    "an imported export": "laptop rule fact; desktop import_export",
    "a merged diary": "laptop add diary fact; laptop rule fact; laptop merge diary shop",
    "another client's remote": "laptop rule fact; laptop repoint shop other-client; laptop sync",
    "a remote that is changed, and changed back": "desktop rule fact; desktop repoint shop other-client;"
    " desktop sync",
    "two clones of a starter": "laptop start_from_starter own; desktop start_from_starter own",
    "a starter's second clone on a device that has left": "laptop start_from_starter shop; laptop sync;"
    " desktop sync; desktop leave own; desktop start_from_starter own",
    "a merge of a folder that is excluded elsewhere": "desktop add client fact; laptop add client fact;"
    " laptop exclude client; desktop merge client shop; desktop sync; laptop sync",
    "a session that grows after a reinstall": "laptop work shop; laptop sync; laptop reinstall;"
    " laptop work shop",
    "a remote that is changed back after another clone has taken it": "laptop add shop fact; laptop sync;"
    " desktop sync; desktop repoint shop other-client; desktop start_from_starter shop",
    "an unsent wording of a preference that another device has edited": f"{SHARED_AND_SYNCED};"
    " laptop edit mark0word; laptop share mark0word; laptop make_preference mark0word; laptop leave own;"
    " desktop edit mark0word; desktop sync; laptop sync",
    "a rule that another device has turned off": "laptop rule fact; desktop rule; desktop sync;"
    " laptop add shop fact",
    "a verdict for the words that the source has": f"{SHARED_AND_SYNCED}; desktop edit mark0word;"
    " desktop sync; ann sync; ann edit mark0word; ann sync; laptop sync; laptop decide first",
    "a clone that returns to its remote from a merged project": "desktop repoint shop other-client;"
    " desktop sync; desktop add client fact; desktop rule fact; desktop merge client shop",
    "a clone that returns from a merged project to an imported one": "laptop repoint shop other-client;"
    " laptop merge shop client; laptop rule fact; laptop import_export",
    "an earlier install's memory under a remote that both devices leave": "desktop repoint shop other-client;"
    " desktop sync; desktop reinstall; desktop add shop fact; laptop repoint shop other-client",
    "a memory that stays in the merged project that its clone leaves": "laptop add shop fact;"
    " laptop repoint shop other-client; laptop merge shop client; laptop rule fact",
    "a rule that travels with a withdrawal while Engram is off": f"{SHARED_AND_SYNCED}; desktop rule fact;"
    " desktop withdraw_while_off mark0word; laptop add shop fact",
    "a rule's end that travels with such a withdrawal": "laptop add shop fact; laptop rule fact;"
    " laptop sync; desktop sync; desktop rule; desktop withdraw_while_off mark0word; laptop add shop fact",
    "a merge that moves no memory": f"{EMPTY_MERGE}; desktop sync",
    "such a merge on a device that has left": f"desktop leave own; {EMPTY_MERGE}",
    "such a merge before an exclusion": f"{EMPTY_MERGE}; desktop exclude client; desktop sync",
    "such a merge before a snapshot": f"{EMPTY_MERGE}; desktop sync; desktop compact own",
    "a merge with a folder that is new to this device": "laptop add shop fact; desktop merge shop client;"
    " desktop sync; laptop sync; laptop add client fact; laptop add shop fact",
    "a second withdrawal that only the team's target carries": f"{SHARED_AND_SYNCED};"
    " desktop withdraw mark0word; laptop share mark0word; desktop withdraw mark0word; desktop leave own;"
    " desktop sync; laptop edit mark0word; laptop sync",
    "a successor in a project that has a diary's folder": "laptop add shop fact; laptop rule fact;"
    " laptop merge shop diary; laptop supersede mark0word",
    "an earlier install's memory that follows a remote there and back": "desktop add shop fact;"
    " laptop repoint shop other-client; laptop sync own; desktop sync own; desktop reinstall;"
    " desktop repoint shop other-client; desktop sync team",
    "a reinstall while the clone has another remote": "desktop add shop fact;"
    " desktop repoint shop other-client; desktop compact team; desktop reinstall; laptop rule fact",
    "a successor of what another device has made a preference": "desktop add shop fact; desktop sync;"
    " desktop make_preference mark0word; laptop sync; desktop sync; laptop rule fact;"
    " laptop supersede mark0word",
    "a teammate's edit of withdrawn words, after a new share": f"{WITHDRAWN}; laptop share mark0word;"
    " ann edit mark0word; ann edit mark0word; ann sync",
    "such an edit before a share with the clock set back": f"{WITHDRAWN}; ann edit mark0word;"
    " laptop set_clock -1; laptop share mark0word; ann compact team",
    "a rule that travels after its device has left the team": "laptop rule decision; laptop leave team;"
    " laptop sync team; desktop add shop decision; desktop sync",
    "a reinstall with the clock set back": "laptop work diary; laptop sync; laptop set_clock -1;"
    " laptop reinstall",
    "a turn with the clock set back, and a reinstall": "laptop work diary; laptop sync; laptop set_clock -1;"
    " laptop work diary; laptop reinstall",
    "a reinstall after a turn that was dated too early": "laptop work diary; laptop sync;"
    " laptop set_clock -1; laptop work diary; laptop set_clock 1; laptop reinstall",
    "a summary that was made with the clock set back": "laptop work diary; laptop set_clock -1;"
    " laptop work diary; laptop reinstall; laptop sync; laptop set_clock 1; laptop reinstall",
    "a summary that a device with a slow clock has passed on": "laptop work diary; laptop set_clock 1;"
    " laptop work diary; laptop sync; desktop sync; desktop compact own; laptop reinstall",
}


def steps_of(story):
    steps = []
    for number, line in enumerate(story.split(";")):
        device, action, *arguments = line.split()
        if action == "set_clock":
            arguments = map(int, arguments)
        steps.append(Step(number, device, action, tuple(arguments)))
    return steps


@pytest.fixture
def runner(home):
    with runner_in(home / "world") as runner:
        yield runner


def test_seeded_histories_keep_to_the_model(runner):
    done = Counter()
    for seed in range(12):
        outcome = runner.live(seed)
        assert not outcome.rule, f"seed {seed}: {runner.shrink(outcome).told()}"
        done += outcome.done
    assert done.keys() >= {"share", "withdraw", "offline", "supersede", "exclude", "reinstall", "work"}


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_a_difficult_history_holds(runner, story):
    steps = steps_of(story)
    outcome = runner.replay(steps)
    assert not outcome.rule, outcome.told()
    assert steps[-1].action in outcome.done or steps[-1].action == "undo"  # which is refused


def test_a_product_that_sends_nothing_fails(runner):
    with patch.object(Sender, "lines", return_value=iter(())):
        outcome = runner.replay(steps_of(SHARED_AND_SYNCED))
    assert outcome.rule == "the owner's devices differ in their memories"


def test_a_share_that_the_model_did_not_see_fails_with_a_short_story(runner):
    story = "laptop add shop fact; bob add shop decision; laptop share mark0word; desktop work diary"
    with patch.object(Model, "_is_shared_by_hand", return_value=False):
        outcome = runner.shrink(runner.replay(steps_of(story)))
    assert outcome.rule == "a text that nobody shared was sent"
    assert [step.action for step in outcome.steps] == ["add", "share"]
