"""Two spellings of one remote, across devices, releases and teams."""

from tests.support.machines import Machine, joined, sync_all
from tests.support.old_machine import UpdatableMachine
from tests.support.world import git

ALIAS = "git@work:acme/zeppelin.git"


def clone_by_alias(machine):
    (machine.home / ".ssh").mkdir(exist_ok=True)
    (machine.home / ".ssh/config").write_text("Host work\nHostName example.com\n")
    clone = Machine(machine.home, "second").shop
    git(clone, "remote", "set-url", "origin", ALIAS)
    return str(clone)


def texts_at(machine, *flags):
    return sorted(memory["text"] for memory in machine("list", *flags))


def test_a_device_on_the_last_release_finds_the_project_by_either(home, laptop, folder):
    old = UpdatableMachine(home, "old")
    git(old.shop, "remote", "set-url", "origin", ALIAS)
    joined(folder, old, laptop)
    laptop.add("Uses JWT")
    laptop.add("Bills with Stripe", "--project", clone_by_alias(laptop))
    sync_all(laptop, old)
    old.add("Deploys on Fridays")
    sync_all(old, laptop)
    assert texts_at(old) == texts_at(laptop) == ["Bills with Stripe", "Deploys on Fridays", "Uses JWT"]


def test_an_exclusion_on_the_last_release_is_not_merged_away(home, laptop, folder):
    old = UpdatableMachine(home, "old")
    excluded = clone_by_alias(old)
    old.add("The walrus may sue", "--project", excluded)
    old("exclude", "--project", excluded)
    old.add("Uses JWT")
    joined(folder, old, laptop)
    sync_all(old, laptop)
    laptop.add("Bills with Stripe")
    laptop.add("Deploys on Fridays", "--project", clone_by_alias(laptop))
    sync_all(laptop, old)
    assert [row["folder"] for row in old("projects") if row["excluded"]] == [excluded]
    assert texts_at(old) == laptop.texts() == ["Bills with Stripe", "Deploys on Fridays", "Uses JWT"]


def test_a_teams_rule_holds_when_the_clone_is_given_another_spelling(home, laptop, folder):
    ben = Machine(home, "ben")
    joined(folder, laptop, ben, command="team")
    laptop("team", "rule", "fact")
    clone_by_alias(laptop)
    git(laptop.shop, "remote", "set-url", "origin", ALIAS)
    laptop.add("Uses JWT")
    sync_all(laptop, ben)
    assert ben.texts() == ["Uses JWT"]


def test_an_accepted_offer_gives_a_team_nothing(home, laptop, folder):
    ben = Machine(home, "ben")
    joined(folder, laptop, ben, command="team")
    laptop("team", "rule", "fact")
    second = clone_by_alias(laptop)
    (laptop.home / ".ssh/config").unlink()
    laptop.add("The walrus may sue", "--project", second)
    laptop("projects", "accept", laptop("projects")[0]["offer"]["id"])
    laptop.add("Uses JWT")
    sync_all(laptop, ben)
    assert ben.texts() == ["Uses JWT"]
