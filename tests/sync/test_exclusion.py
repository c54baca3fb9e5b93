"""An exclusion belongs to a repository, and nothing that happens on another device changes it."""

import shutil

import pytest

from engram_core import project
from engram_core.store import identity, spool
from tests.support.machines import decrypted, joined, sync_all
from tests.support.transcript import Transcript
from tests.support.world import git

CLIENT = "git@example.com:acme/client.git"
RENAMED = "git@example.com:acme/renamed.git"


def clone(machine, name="client", remote=CLIENT):
    folder = machine.home / name
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def is_excluded(machine, folder):
    with machine.store() as db:
        spool.drain(db)
        return identity.is_excluded(db, project.locate(str(folder)))


def shown(machine, folder):
    return sorted(memory["text"] for memory in machine("list", "--project", folder))


def work_in(machine, folder, title):
    transcript = Transcript(machine.home / "transcripts", folder)
    transcript.user("Carry on").edit(f"{title}.py").assistant("Done.")
    machine("ingest", transcript.path)


def lose_store(machine, with_backups):
    for file in machine.data.glob("engram.db*"):
        file.unlink()
    if with_backups:
        shutil.rmtree(machine.data / "backups", ignore_errors=True)


@pytest.mark.parametrize("direction", ["client into shop", "shop into client"])
@pytest.mark.parametrize("way", ["sync", "import"])
def test_a_merge_elsewhere_leaves_each_folder_as_it_was(home, laptop, desktop, folder, direction, way):
    client, their_client = clone(laptop), clone(desktop)
    key = joined(folder, laptop, desktop)
    laptop.add("Shop uses Postgres")
    laptop.add("Client pays late", "--project", client)
    sync_all(laptop, desktop)
    laptop.add("Client has a secret plan", "--project", client)
    laptop("handoff", "Secret work is half done", "--project", client)
    work_in(laptop, client, "secret")
    laptop("exclude", client)

    desktop.add("Client likes blue", "--project", their_client)
    desktop.add("Shop ships on Fridays")
    pair = [their_client, desktop.shop]
    desktop("projects", "merge", *(pair if direction == "client into shop" else reversed(pair)))
    if way == "import":
        desktop("export", home / "export.jsonl")
        laptop("import", home / "export.jsonl")
    sync_all(desktop, laptop)
    laptop("doctor", "--fix")
    laptop("sync", "compact")

    assert is_excluded(laptop, client)
    assert not is_excluded(laptop, laptop.shop)
    assert shown(laptop, laptop.shop) == ["Shop ships on Fridays", "Shop uses Postgres"]
    assert not laptop("search", "client", "--all-projects")
    assert "secret" not in decrypted(folder, key).lower()

    laptop("include", client)
    sync_all(laptop, desktop)
    assert len(laptop("projects")) == 1
    assert len(shown(laptop, client)) == 5
    assert shown(laptop, client) == shown(desktop, desktop.shop)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_repository_that_was_merged_in_elsewhere_is_on_when_it_is_cloned(
    laptop, desktop, folder, direction
):
    client, their_client = clone(laptop), clone(desktop)
    laptop("exclude", client)
    desktop.add("Client likes blue", "--project", their_client)
    desktop.add("Shop ships on Fridays")
    desktop("projects", "merge", *[their_client, desktop.shop][::direction])
    joined(folder, desktop, laptop)
    sync_all(desktop, laptop)
    assert is_excluded(laptop, client)
    assert not is_excluded(laptop, laptop.shop)
    assert shown(laptop, laptop.shop) == ["Shop ships on Fridays"]


def test_an_export_that_knows_it_by_another_id_stays_hidden(home, laptop, desktop):
    client, their_client = clone(laptop), clone(desktop, remote=None)
    laptop("exclude", client)
    desktop.add("Client likes blue", "--project", their_client)
    git(their_client, "remote", "add", "origin", CLIENT)
    desktop.add("Client pays late", "--project", their_client)
    desktop("export", home / "export.jsonl")
    laptop("import", home / "export.jsonl")
    assert not laptop("search", "client", "--all-projects")
    laptop("include", client)
    assert shown(laptop, client) == ["Client likes blue", "Client pays late"]


def test_it_is_renamed_on_another_device(laptop, desktop, folder):
    client, their_client = clone(laptop), clone(desktop)
    joined(folder, laptop, desktop)
    desktop.add("Client likes blue", "--project", their_client)
    sync_all(desktop, laptop)
    laptop("exclude", client)
    git(their_client, "remote", "set-url", "origin", RENAMED)
    desktop.add("Client pays late", "--project", their_client)
    desktop("projects", "rename", their_client, "Customer")
    sync_all(desktop, laptop)
    assert is_excluded(laptop, client)
    assert is_excluded(laptop, clone(laptop, "again", RENAMED))
    assert not laptop("search", "client", "--all-projects")

    laptop("include", client)
    git(client, "remote", "set-url", "origin", RENAMED)
    sync_all(laptop, desktop)
    assert shown(laptop, client) == ["Client likes blue", "Client pays late"]


@pytest.mark.parametrize("remote", [CLIENT, None])
@pytest.mark.parametrize("loss", ["none", "store", "store and backups"])
def test_it_follows_the_repository_and_leaves_its_old_path(laptop, remote, loss):
    client = clone(laptop, remote=remote)
    laptop.add("Vendor is patched", "--project", clone(laptop, "client/vendor", None))
    laptop("doctor", "--fix")  # which makes a backup
    laptop("exclude", client)
    moved = client.rename(laptop.home / "moved")
    git(moved, "commit", "--allow-empty", "-m", "Start")
    git(moved, "worktree", "add", laptop.home / "tree")
    other = clone(laptop, "client", "git@example.com:me/blog.git")
    if loss != "none":
        lose_store(laptop, with_backups=loss == "store and backups")

    for inside in (moved, moved / "vendor", clone(laptop, "moved/new", None), laptop.home / "tree"):
        assert is_excluded(laptop, inside)
    assert not is_excluded(laptop, other)
    laptop.add("Blog is static", "--project", other)
    assert laptop("search", "static", "--all-projects")
    assert not laptop("search", "vendor", "--all-projects")

    laptop("include", moved)
    lose_store(laptop, with_backups=True)
    assert not is_excluded(laptop, moved)


def test_a_clone_stays_excluded_with_a_marker_or_another_projects_remote(laptop):
    client, second = clone(laptop), clone(laptop, "second")
    laptop.add("Shop uses Postgres")
    laptop.add("Client pays late", "--project", second)
    laptop("exclude", client)
    git(second, "remote", "set-url", "origin", git(laptop.shop, "remote", "get-url", "origin").strip())
    marked = clone(laptop, "marked")
    (marked / project.MARKER).write_text('{"project_id": "client"}')
    assert is_excluded(laptop, second)
    assert is_excluded(laptop, marked)
    laptop("exclude", second)
    assert not is_excluded(laptop, laptop.shop)


def test_a_remote_that_it_gained_while_excluded_is_excluded_too(world, model):
    client = world.repo("client", CLIENT)
    world.engram("exclude", client)
    git(client, "remote", "set-url", "origin", RENAMED)
    world.worked(client)
    for file in world.data.glob("engram.db*"):
        file.unlink()
    world.worked(world.repo("again", RENAMED))
    world.worked(world.repo("old", CLIENT))
    assert not model.requests
