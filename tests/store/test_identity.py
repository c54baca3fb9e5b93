import shutil

import pytest

from engram_core import project
from engram_core.memories.merge import merge_pending
from engram_core.store import identity
from tests.support.model import BULLETS, preference, reply
from tests.support.world import git


@pytest.fixture
def project_of(db):
    return lambda folder: identity.register(db, project.locate(str(folder)))


@pytest.mark.parametrize(
    "remote",
    [
        "git@example.com:Team/shop.git",
        "ssh://git@example.com:2222/team/shop",
        "https://me:pw@example.com/team/shop/",
    ],
)
def test_a_second_clone_by_any_protocol(db, world, project_of, remote):
    first = project_of(world.repo("first", "https://example.com/team/shop.git"))
    assert project_of(world.repo("second", remote)) == first
    assert project_of(world.repo("third", "https://example.com/other/shop.git")) != first
    assert "me:pw" not in "".join(db.iterdump())


def test_a_symlink_a_rename_and_a_later_remote(home, shop, project_of):
    first = project_of(shop)
    (home / "link").symlink_to(shop)
    assert project_of(home / "link") == first
    renamed = shop.rename(home / "renamed")
    assert project_of(renamed) == first
    git(renamed, "remote", "add", "origin", "https://example.com/team/shop.git")
    assert project_of(renamed) == first


def test_another_repository_at_an_old_path(world, project_of):
    first = project_of(world.repo("work", "https://example.com/team/shop.git"))
    shutil.rmtree(world.home / "work")
    assert project_of(world.repo("work", "https://example.com/team/blog.git")) != first


def test_a_marker_names_the_project_and_sets_nothing_else(world, project_of):
    folders = [world.repo("a", "https://example.com/a.git"), world.repo("b")]
    for folder in folders:
        (folder / project.MARKER).write_text('\ufeff{"project_id": "../../shop", "off": true}\r\n')
    assert project_of(folders[0]) == project_of(folders[1])
    world.remembered(folders[0])
    assert BULLETS["status"] in world.session(folders[1]).told.context


def test_a_home_folder_in_git_does_not_make_everything_one_project(home, project_of):
    git(home, "init")
    for name in "ab":
        (home / name).mkdir()
    assert project_of(home / "a") != project_of(home / "b")


def test_a_repository_that_gains_a_known_remote_brings_its_memory_along(world, model, shop):
    clone = world.repo("clone", "https://example.com/team/shop.git")
    world.session(clone)
    model.digest = reply(preference("Tabs here", "use tabs", scope="project"))
    world.remembered(shop, "Use tabs")
    git(shop, "remote", "add", "origin", "git@example.com:team/shop.git")
    world.session(shop)
    world.settle()
    for folder in (shop, clone):
        assert "Tabs here" in world.session(folder).told.context


@pytest.mark.parametrize("remote", [None, "https://example.com/known.git"])
def test_a_new_repository_where_a_moved_one_stood(db, world, project_of, remote):
    project_of(world.repo("known", "https://example.com/known.git"))
    first = project_of(world.repo("app"))
    moved = (world.home / "app").rename(world.home / "moved")
    assert project_of(world.repo("app", remote)) != first
    assert project_of(moved) == first
    assert merge_pending(db) == set()


@pytest.mark.parametrize("both_at_first", [True, False])
def test_two_apps_from_one_starter(world, project_of, both_at_first):
    apps = [world.repo(name, "https://example.com/starter.git") for name in "ab"]
    for app in apps if both_at_first else []:
        project_of(app)
    for app in apps:
        project_of(app)
        git(app, "remote", "set-url", "origin", f"https://example.com/{app.name}.git")
        project_of(app)
    assert project_of(apps[0]) != project_of(apps[1])


def test_a_marker_parts_a_clone_that_was_in_use(world, project_of):
    first, second = (world.repo(name, "https://example.com/shop.git") for name in "ab")
    shared = project_of(first)
    assert project_of(second) == shared
    (second / project.MARKER).write_text('{"project_id": "my-own"}')
    assert (project_of(first), project_of(second) == shared) == (shared, False)


def test_without_git_a_session_that_moves_into_a_subfolder_keeps_its_project(home):
    (home / "notes/drafts").mkdir(parents=True)
    assert project.locate_session(f"{home}/notes/drafts", f"{home}/notes")["root"] == f"{home}/notes"


def test_a_place_that_names_its_project_gets_it_and_changes_nothing(db, world, project_of):
    shop = project_of(world.repo("shop"))
    elsewhere = project.locate(str(world.repo("elsewhere")))
    named = {**elsewhere, "project": shop}
    assert identity.find(db, named) == shop
    assert identity.find(None, named) == shop
    assert identity.is_known(db, named)
    assert identity.register(db, named) == shop
    assert not identity.is_known(db, elsewhere)
