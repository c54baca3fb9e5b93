"""A folder's project, name and branch: in odd layouts, in the middle of a rebase, and once it is gone."""

import shutil
import subprocess
from itertools import permutations

import pytest

from engram_core import project
from engram_core.capture.excerpts import stored_path
from engram_core.store import identity, projects
from tests.support.world import git

REMOTE = "https://example.com/acme/atlas.git"


def place(folder):
    return project.locate(str(folder))


def project_of(db, folder):
    return identity.register(db, place(folder))


@pytest.mark.parametrize(
    "folders",
    [
        ["/Users/ann/cli", "/Users/ann/cli/.worktrees/1", "/Users/ann/cli/.worktrees/ann/fix-login"],
        ["/Users/ann/cli", "/Users/ann/cli/.claude/worktrees/calm-owl/src", "/Users/ann/cli.worktrees/jwt"],
        ["C:\\code\\cli", "C:\\code\\cli\\.worktrees\\2", "C:\\code\\cli\\.claude\\worktrees\\calm-owl"],
    ],
)
def test_a_checkout_and_its_worktrees_are_one_in_any_order_when_all_are_gone(db, folders):
    for order in permutations(folders):
        db.execute("BEGIN")
        ids = {project_of(db, folder) for folder in order}
        assert ids == {project.default_id(place(folders[0]))}
        assert db.execute("SELECT name, root FROM projects").fetchall() == [("cli", folders[0])]
        db.execute("ROLLBACK")


def test_what_only_looks_like_one_checkout_stays_apart(db, home):
    (home / "code").mkdir()
    folders = [
        *("/Users/ann/cli", "/Users/ann/cli-docs", "/Users/ann/tmp/cli"),
        *("/Users/ann/.worktrees/shop", "/Users/ann/.worktrees/blog"),
        *("/Users/ann/my-worktrees/shop", "/Users/ann/my-worktrees/blog"),
        *(home / "code/.worktrees/shop", home / "code/.worktrees/blog"),
        *(home / ".codex/worktrees/1a2b/shop", home / ".codex/worktrees/1a2b/blog"),
    ]
    assert len({project_of(db, folder) for folder in folders}) == len(folders)


@pytest.mark.parametrize(
    "path",
    ["shop-jwt", "trees/ann/jwt", "shop/.worktrees/ann/jwt", "shop/wt/jwt", ".codex/worktrees/1a2b/shop"],
)
def test_a_deleted_worktree_that_git_still_lists(db, home, shop, path):
    worktree = home / path
    git(shop, "worktree", "add", "-b", "jwt", worktree)
    shutil.rmtree(worktree)
    assert project_of(db, shop) == project_of(db, worktree / "src")
    assert projects.roots(db) == {project_of(db, worktree): str(shop)}


def test_a_deleted_sibling_that_is_read_before_its_checkout(db, home, shop):
    git(shop, "worktree", "add", "../shop-jwt")
    shutil.rmtree(home / "shop-jwt")
    assert place(home / "shop-jwt/src")["root"] == str(home / "shop-jwt")
    assert project_of(db, home / "shop-jwt") == project_of(db, shop)
    assert db.execute("SELECT name, root FROM projects").fetchall() == [("shop", str(shop))]


def test_a_pruned_worktree_and_a_deleted_subfolder(db, home, shop):
    roots = {
        shop / ".worktrees/ann/jwt": shop / ".worktrees/ann/jwt",
        shop / ".claude/worktrees/owl/src": shop / ".claude/worktrees/owl",
        home / "shop-worktrees/jwt": home / "shop-worktrees/jwt",
        shop / "old/lib": shop,
    }
    for folder, root in roots.items():
        assert place(folder)["root"] == str(root)
        assert project_of(db, folder) == project_of(db, shop)


def test_an_agents_worktree_is_named_for_its_repository_and_keeps_the_project_it_was_seen_in(db, home, shop):
    assert place("/Users/ann/.cursor/worktrees/shop/891")["name"] == "shop"
    assert place("/Users/ann/.codex/worktrees/22aa/shop/src")["name"] == "shop"
    worktree = home / ".cursor/worktrees/shop/891"
    git(shop, "worktree", "add", "-b", "jwt", worktree)
    first = project_of(db, worktree)
    git(shop, "worktree", "remove", worktree)
    assert project_of(db, worktree) == project_of(db, shop) == first
    assert projects.root_of(db, first) == str(shop)


def test_the_deleted_worktrees_of_an_excluded_repository_are_excluded(db, world, home, shop):
    git(shop, "worktree", "add", "../jwt")
    shutil.rmtree(home / "jwt")
    world.engram("exclude", cwd=shop)
    for path in ("jwt", "shop/.worktrees/1", "shop.worktrees/1", ".codex/worktrees/22aa/shop"):
        assert identity.is_excluded(db, place(home / path)), path
    assert not identity.is_excluded(db, place(home / ".codex/worktrees/22aa/blog"))
    shutil.rmtree(shop)
    assert identity.is_excluded(db, place(home / "shop.worktrees/1"))


@pytest.mark.parametrize(
    "root, path, stored",
    [
        ("", ".claude/worktrees/owl/src/a.py", "src/a.py"),
        ("", ".worktrees/1/a.py", "a.py"),
        ("", "src/worktrees/a.py", "src/worktrees/a.py"),
        ("", ".worktrees/ann/jwt/src/a.py", "/x/cli/.worktrees/ann/jwt/src/a.py"),  # its top is unknown
        ("/.worktrees/ann/jwt", ".worktrees/ann/jwt/src/worktree.py", "src/worktree.py"),
        ("/.worktrees/1", "src/a.py", "src/a.py"),
        ("/.worktrees/1", ".claude/worktrees/owl/src/a.py", "src/a.py"),
    ],
)
def test_a_path_is_stored_from_the_top_of_its_worktree(root, path, stored):
    assert stored_path(f"/x/cli/{path}", f"/x/cli{root}") == stored
    assert stored_path("/x/blog/.worktrees/1/a.py", f"/x/cli{root}") == "/x/blog/.worktrees/1/a.py"


def test_the_top_of_a_worktree_with_a_long_name_is_found_on_disk(shop):
    (shop / "src").mkdir()
    git(shop, "worktree", "add", ".worktrees/ann/jwt")
    assert stored_path(f"{shop}/.worktrees/ann/jwt/new/a.py", str(shop)) == "new/a.py"
    assert stored_path(f"{shop}/.worktrees/ann/pruned/src/a.py", str(shop)) == "src/a.py"


def test_a_bare_layout_and_a_container_are_named_for_the_repository(db, world, home, shop):
    git(home, "clone", "--bare", shop, "atlas/.bare")
    (home / "atlas/.git").write_text("gitdir: ./.bare\n")
    git(home / "atlas", "worktree", "add", "main")
    workspace = world.repo("workspace", REMOTE)
    assert [place(folder)["name"] for folder in (home / "atlas", home / "atlas/main", workspace)] == [
        "atlas"
    ] * 3
    assert place(world.repo("my-atlas", REMOTE))["name"] == "my-atlas"

    named_earlier = project_of(db, workspace)
    db.execute("UPDATE projects SET name = 'workspace'")
    assert project_of(db, workspace) == named_earlier
    assert projects.names(db)[named_earlier] == "atlas"
    projects.rename(db, named_earlier, "workspace")
    assert project_of(db, workspace) == named_earlier
    assert projects.names(db)[named_earlier] == "workspace"


def test_a_project_follows_its_folder(db, home, shop):
    first = project_of(db, shop)
    moved = shop.rename(home / "store")
    assert project_of(db, moved) == first
    assert projects.root_of(db, first) == str(moved)
    assert project_of(db, shop) == first  # as history from before the move names it
    assert projects.root_of(db, first) == str(moved)


@pytest.mark.parametrize(
    "command", ["rebase --merge main", "rebase --apply main", "bisect start HEAD HEAD~3"]
)
def test_the_branch_while_git_has_set_it_aside(shop, command):
    def commit(text):
        (shop / "a.txt").write_text(text)
        git(shop, "add", ".")
        git(shop, "commit", "-m", text)

    commit("theirs")
    git(shop, "checkout", "-b", "ann/jwt", "HEAD~")
    for text in ("one", "two", "three"):
        commit(text)
    committer = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *committer, *command.split()], cwd=shop, capture_output=True)
    assert not (shop / ".git/HEAD").read_text().startswith("ref:")
    assert place(shop)["branch"] == "ann/jwt"


def test_a_bisection_from_no_branch(shop):
    git(shop, "checkout", "--detach")
    git(shop, "bisect", "start")
    assert place(shop)["branch"] == ""
