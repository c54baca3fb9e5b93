"""The pure rules: who may edit, forget or replace, and which preference wins."""

import pytest

from engram_core.errors import EngramError
from engram_core.model import policy
from engram_core.model.memory import Memory

ACTORS = {
    "user": policy.THE_USER,
    "agent": policy.agent("codex"),
    "digest": policy.digest("codex"),
    "teammate": policy.teammate("a teammate", "team-1"),
}


def memory(kind="fact", project="shop", time=100, id="a", **fields):
    return Memory(id, kind, project, "", "Text", "", "codex", "", time, **fields)


def who_passes(check):
    passed = []
    for name, actor in ACTORS.items():
        try:
            if check(actor) is not False:
                passed.append(name)
        except EngramError:
            pass
    return " ".join(passed)


@pytest.mark.parametrize(
    ("stored", "changes", "allowed"),
    [
        (memory(), {"text": "New"}, "user agent digest teammate"),
        (memory(), {"kind": "preference"}, "user"),
        (memory("preference"), {"text": "New"}, "user"),
        (memory(pinned=True), {"text": "New"}, "user"),
        (memory(state="superseded"), {"text": "New"}, "user"),
        (memory(team="team-1"), {"text": "New"}, "user"),
        (memory(team="team-1"), {"pinned": True}, ""),
        (memory(team="team-1"), {"kind": "preference"}, ""),
    ],
)
def test_who_may_edit(stored, changes, allowed):
    assert who_passes(lambda actor: policy.check_edit(actor, stored, changes)) == allowed


@pytest.mark.parametrize("stored", [memory(pinned=True), memory(team="team-1")])
def test_only_the_user_forgets_a_pinned_or_a_teams_memory(stored):
    assert who_passes(lambda actor: policy.check_forget(actor, stored)) == "user"
    assert "agent" in who_passes(lambda actor: policy.check_forget(actor, memory()))


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        (memory(), memory(), "user agent digest"),
        (memory(project=""), memory(), "user"),
        (memory(), memory(project=""), "user agent digest"),
        (memory("preference"), memory(), "user"),
        (memory("preference"), memory("preference"), "user digest"),
        (memory(pinned=True), memory(), "user"),
        (memory(edited_at=1), memory(), "user"),
        (memory("preference", pinned=True), memory("preference"), "user digest"),
    ],
)
def test_who_may_replace(old, new, allowed):
    assert who_passes(lambda actor: policy.may_replace(actor, old, new)) == allowed


def test_only_the_users_words_make_a_preference():
    assert (
        who_passes(lambda actor: policy.kind_stated_by(actor, "preference") == "preference") == "user digest"
    )


def test_the_later_preference_wins_unless_the_user_sets_one_by_hand():
    earlier = memory("preference", time=100)
    later = memory("preference", time=200, id="b")
    assert policy.wins(ACTORS["digest"], later, earlier)
    assert not policy.wins(ACTORS["digest"], earlier, later)
    assert policy.wins(policy.THE_USER, earlier, later)
    assert policy.latest([memory(time=100, edited_at=300), later]).id == "a"
    assert policy.latest([memory(id="b"), memory(id="a")]).id == "b"
