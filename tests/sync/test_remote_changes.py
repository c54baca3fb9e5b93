"""A clone's remote changes, also while it is excluded. Devices agree, and two repositories stay two."""

import json
import shutil

import pytest

from engram_core import project
from engram_core.app.capture import CatchUp
from engram_core.store import identity
from engram_core.sync import exchange
from tests.support.machines import REMOTE, joined, sync_all
from tests.support.team_histories.running import runner_in
from tests.support.world import git
from tests.sync.test_exclusion import CLIENT, clone, is_excluded, lose_store, shown
from tests.sync.test_starters import APP, BLOG, here, point
from tests.sync.test_team_histories import steps_of

# After each, the shop's clones go back to their first remote, and every folder is included.
STORIES = {
    "back while excluded, with a successor made elsewhere": "desktop add shop fact; desktop sync;"
    " laptop sync; desktop repoint shop other-client; laptop supersede mark0word; desktop exclude shop",
    "back on both devices, of which one is excluded": "laptop repoint shop other-client;"
    " desktop repoint shop other-client; desktop exclude shop",
    "back to a remote that an excluded clone has taken": "desktop repoint shop other-client;"
    " desktop exclude diary; laptop repoint shop other-client; desktop repoint diary shop; desktop sync",
    "back from a visit, as the last clone of the team's project": "laptop rule fact; laptop exclude client;"
    " laptop repoint diary shop; laptop repoint shop other-client; laptop repoint diary diary",
}


def groups(machine):
    """Returns the texts of each project that has any."""
    by_project = {}
    for memory in machine("list", "--all-projects"):
        by_project.setdefault(memory["project"], []).append(memory["text"])
    return sorted(map(sorted, by_project.values()))


def merge_offers(machine):
    return [notice.read_text() for notice in machine.data.glob("notices/left-behind-*")]


def catch_up(machine):
    with machine.core() as core:
        CatchUp(core).run()


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_the_devices_agree_in_the_end(home, story):
    with runner_in(home / "world") as runner:
        outcome = runner.replay(steps_of(story))
    assert not outcome.rule, outcome.told()
    assert "include" in outcome.done


@pytest.mark.parametrize("loses_store", [False, True])
def test_an_excluded_clone_that_visits_another_remote_joins_nothing(laptop, desktop, folder, loses_store):
    key = joined(folder, laptop, desktop)
    laptop.add("Shop uses Postgres")
    sync_all(laptop, desktop)
    laptop("exclude")
    point(laptop, CLIENT)
    laptop("sync")
    if loses_store:
        lose_store(laptop, with_backups=True)
        laptop("sync", "init", folder, "--key", key, "--name", "laptop")
    desktop.add("Client pays late", "--project", clone(desktop))
    sync_all(desktop, laptop)
    assert is_excluded(laptop, clone(laptop))
    assert not laptop("search", "client", "--all-projects")

    point(laptop, REMOTE)
    laptop("include")
    laptop.add("Shop ships on Fridays")
    sync_all(laptop, desktop)
    expected = [["Client pays late"], ["Shop ships on Fridays", "Shop uses Postgres"]]
    assert groups(laptop) == groups(desktop) == expected


def test_a_remote_that_came_and_went_while_excluded_leaves_no_project(laptop):
    laptop.add("Shop uses Postgres")
    before = laptop("projects")
    laptop("exclude")
    point(laptop, APP)
    laptop("exclude")
    point(laptop, REMOTE)
    laptop("include")
    assert laptop("projects") == before


def test_a_change_from_before_an_exclusion_and_a_join_draws_nothing_in(laptop, desktop, folder):
    laptop.add("Shop uses Postgres")
    point(laptop, CLIENT)
    laptop("exclude")
    desktop.add("Shop ships on Fridays")
    desktop.add("Client pays late", "--project", clone(desktop))
    joined(folder, desktop, laptop)
    assert not laptop("search", "client", "--all-projects")
    point(laptop, REMOTE)
    laptop("include")
    sync_all(laptop, desktop)
    expected = [["Client pays late"], ["Shop ships on Fridays", "Shop uses Postgres"]]
    assert groups(laptop) == groups(desktop) == expected


def test_a_remote_that_was_only_passed_through_joins_nothing(laptop, desktop, folder):
    joined(folder, laptop, desktop)
    desktop.add("Shop uses Postgres")
    sync_all(desktop, laptop)
    laptop.add("Laptop's first")
    for remote in (CLIENT, APP):
        point(laptop, remote)
        laptop.add("Laptop's first")
    desktop.add("Client pays late", "--project", clone(desktop))
    sync_all(desktop, laptop)
    expected = [["Client pays late"], ["Laptop's first"], ["Shop uses Postgres"]]
    assert groups(laptop) == groups(desktop) == expected


def test_a_change_in_the_middle_of_a_sync_joins_nothing(laptop, desktop, folder, monkeypatch):
    joined(folder, laptop, desktop)
    desktop.add("Shop uses Postgres")
    sync_all(desktop, laptop)
    laptop.add("Laptop's first")
    gather = exchange.wish_log.gather

    def start_a_session_before_the_push(db):
        point(laptop, APP)
        identity.register(db, project.locate(str(laptop.shop)))
        gather(db)

    with monkeypatch.context() as patch:
        patch.setattr(exchange.wish_log, "gather", start_a_session_before_the_push)
        laptop("sync")
    sync_all(desktop, laptop)
    assert groups(laptop) == groups(desktop) == [["Laptop's first"], ["Shop uses Postgres"]]


@pytest.mark.parametrize("other", ["here", "on another device"])
def test_a_clone_takes_nothing_to_another_repository(laptop, desktop, folder, other):
    owner = laptop if other == "here" else desktop
    owner.add("Client pays late", "--project", clone(owner))
    laptop.add("Shop uses Postgres")
    if owner is desktop:
        joined(folder, desktop, laptop)
    point(laptop, CLIENT)
    laptop.add("Client likes blue")
    catch_up(laptop)
    assert here(laptop) == ["Client likes blue", "Client pays late"]
    assert len(merge_offers(laptop)) == 1

    point(laptop, REMOTE)
    laptop.add("Shop ships on Fridays")
    catch_up(laptop)
    assert here(laptop) == ["Shop ships on Fridays", "Shop uses Postgres"]
    assert not any("a clone of code-of-laptop" in offer for offer in merge_offers(laptop))


def test_the_merge_that_is_offered_joins_the_two(laptop):
    laptop.add("Client pays late", "--project", clone(laptop))
    laptop.add("Shop uses Postgres")
    point(laptop, CLIENT)
    laptop.add("Client likes blue")
    catch_up(laptop)
    (offer,) = merge_offers(laptop)
    laptop(*offer.strip("`").split()[-4:])
    catch_up(laptop)
    assert len(here(laptop)) == 3
    assert merge_offers(laptop) == []


def test_a_merged_project_does_not_follow_its_last_clone_into_a_third(laptop):
    client = clone(laptop)
    blog = clone(laptop, "blog", BLOG)
    laptop.add("Shop uses Postgres")
    laptop.add("Client pays late", "--project", client)
    laptop.add("Blog is static", "--project", blog)
    laptop("projects", "merge", blog, laptop.shop)
    shutil.rmtree(blog)
    point(laptop, CLIENT)
    laptop.add("Client likes blue")
    catch_up(laptop)
    assert shown(laptop, client) == ["Client likes blue", "Client pays late"]


def test_a_team_does_not_follow_a_clone_to_another_repository(home, laptop):
    laptop.add("Client pays late", "--project", clone(laptop))
    laptop.add("Shop uses Postgres")
    joined(home / "Team", laptop, command="team")
    (before,) = [link["project"] for link in json.loads((laptop.data / "sync.json").read_bytes())]
    point(laptop, CLIENT)
    laptop("sync")
    assert [link["project"] for link in json.loads((laptop.data / "sync.json").read_bytes())] == [before]


def test_two_clones_that_follow_a_rename_in_turn_stay_one_project(laptop):
    second = clone(laptop, "second", REMOTE)
    laptop.add("Shop uses Postgres")
    laptop.add("Shop ships on Fridays", "--project", second)
    for number, folder in enumerate((second, laptop.shop)):
        git(folder, "remote", "set-url", "origin", APP)
        laptop.add(f"Clone {number} has followed", "--project", folder)
        catch_up(laptop)
    assert len(here(laptop)) == 4
    assert merge_offers(laptop) == []


def test_a_name_goes_with_a_repository_that_was_renamed_while_excluded(laptop):
    laptop.add("Shop uses Postgres")
    laptop("projects", "rename", laptop.shop, "Zeppelin")
    laptop("exclude")
    point(laptop, APP)
    laptop("exclude")
    laptop("include")
    assert here(laptop) == ["Shop uses Postgres"]
    assert [each["name"] for each in laptop("projects")] == ["Zeppelin"]
