"""Projects that look like one repository are offered for merging, and never merged unasked."""

import shutil

import pytest

from engram_core.store import step_log
from tests.support.machines import Machine
from tests.support.old_machine import UpdatableMachine
from tests.support.transcript import Transcript
from tests.support.world import git

GITHUB = "https://github.com/acme/shop.git"
FILES = [
    f"billing/{name}.py"
    for name in ["invoice", "refund", "tax", "ledger", "coupon", "receipt", "plan", "dunning"]
]
OFFERED = "look like one repository"


def worked_in(home, folder, files=FILES, command="", **fields):
    transcript = Transcript(home / ".claude/projects/history", folder).user("Fix the billing", **fields)
    for file in files:
        transcript.edit(file, **fields)
    if command:
        transcript.run(command, **fields)


def offers_in(listed):
    return list({row["offer"]["id"]: row["offer"] for row in listed if row["offer"]}.values())


def folders_in(offer):
    return sorted([offer["folder"], *(twin["folder"] for twin in offer["twins"])])


@pytest.fixture
def three_checkouts(world, home):
    for folder in (
        "/gone/a/shop",
        "/gone/a/shop",
        "/gone/b/shop",
        "/gone/c/store",
        "/gone/a/shop/.worktrees/1",
    ):
        worked_in(home, folder)
    worked_in(home, "/gone/a/blog", ["src/index.ts", "posts/hello.md"])
    assert f"shop and 2 other projects {OFFERED}" in world.engram("ingest", "--all")
    (offer,) = offers_in(world.json("projects"))
    return offer


def test_an_offer_is_listed_and_accepted_as_a_whole(world, three_checkouts):
    offer = three_checkouts
    assert folders_in(offer) == ["/gone/a/shop", "/gone/b/shop", "/gone/c/store"]
    listing = world.engram("projects")
    assert "it shares 8 files and its name with shop" in listing
    assert offer["accept"] in listing and offer["decline"] in listing

    assert "Merged 2 projects into shop" in world.engram(*offer["accept"].split()[-3:])
    listed = world.json("projects")
    assert {row["name"]: row["sessions"] for row in listed} == {"shop": 5, "blog": 1}
    assert offers_in(listed) == []
    assert "`engram projects` lists the offers" in world.refusal("projects", "accept", offer["id"])


def test_an_offer_is_told_once(world, shop, three_checkouts):
    assert OFFERED in world.session(shop).told.banner
    for _ in range(2):
        world.settle()
        assert OFFERED not in world.session(shop).told.banner
    assert [offer["id"] for offer in offers_in(world.json("projects"))] == [three_checkouts["id"]]


def test_an_offer_is_declined_for_good(world, home, shop, three_checkouts):
    world.engram("projects", "decline", three_checkouts["id"])
    worked_in(home, "/gone/b/shop")
    assert OFFERED not in world.engram("ingest", "--all")
    assert OFFERED not in world.session(shop).told.banner
    world.engram("projects", "merge", "/gone/a/shop", "blog")
    assert offers_in(world.json("projects")) == []


def test_one_project_is_taken_out_of_an_offer(world, three_checkouts):
    assert "not part of" in world.refusal("projects", "decline", three_checkouts["id"], "blog")
    (left,) = world.json("projects", "decline", three_checkouts["id"], "store")["offers"]
    assert folders_in(left) == ["/gone/a/shop", "/gone/b/shop"]
    assert "have changed" in world.refusal("projects", "accept", three_checkouts["id"])


def test_each_sign_in_the_history(world, home):
    worked_in(home, "/a/one", ["api/a.py", "api/b.py"], gitBranch="ann/jwt")
    worked_in(home, "/b/two", ["api/a.py", "api/b.py"], gitBranch="ann/jwt")
    worked_in(home, "/c/three", ["web/a.py", "web/b.py"], f"git remote add origin {GITHUB}")
    worked_in(home, "/d/four", ["web/a.py", "web/b.py"], "gh api repos/acme/shop/pulls")
    worked_in(home, "/e/five", ["db/a.py", "db/b.py"])
    worked_in(home, "/e/five-jwt", ["db/a.py", "db/b.py"])
    worked_in(home, "/f/six", [])
    worked_in(home, "/f/.codex/worktrees/22aa/six", ["a.py"])
    for folder in ("/g/site", "/h/site"):  # from one template
        worked_in(home, folder, ["package.json", "src/app/page.tsx", "src/app/layout.tsx"], gitBranch="main")
    world.engram("ingest", "--all")
    assert sorted(folders_in(offer) for offer in offers_in(world.json("projects"))) == [
        ["/a/one", "/b/two"],
        ["/c/three", "/d/four"],
        ["/e/five", "/e/five-jwt"],
        ["/f/.codex/worktrees/22aa/six", "/f/six"],
    ]


def test_a_fork_is_not_tied_to_its_original_and_an_excluded_project_is_not_offered(world, home):
    clones = [world.repo("a/shop", GITHUB), world.repo("b/shop", "https://github.com/fork/shop")]
    for folder in (*clones, "/gone/shop"):
        worked_in(home, folder)
    world.engram("ingest", "--all")
    (offer,) = offers_in(world.json("projects"))
    assert [twin["folder"] for twin in offer["twins"]] == ["/gone/shop"]
    for clone in clones:
        world.engram("exclude", cwd=clone)
    assert offers_in(world.json("projects")) == []


def test_a_session_finds_an_alias_that_nothing_proves(world):
    first = world.repo("shop", GITHUB)
    for folder in (first, world.repo("second", "git@github-work:acme/shop.git")):
        world.worked(folder, ENGRAM_SKIP_LLM=1)
    assert OFFERED in world.session(first).told.banner
    assert "may be an SSH alias" in world.engram("projects")


def test_a_repository_that_was_moved_to_another_disk(world, home, shop):
    world.engram("add", "Uses JWT", cwd=shop)
    shutil.copytree(shop, home / "disk/store")
    shutil.rmtree(shop)
    world.engram("add", "Uses Stripe", cwd=home / "disk/store")
    (offer,) = offers_in(world.json("projects"))
    assert offer["folder"] == str(home / "disk/store")


def test_a_store_that_the_last_release_split(home):
    old = UpdatableMachine(home, "old")
    shop = old.shop
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", "../shop-jwt")
    shutil.rmtree(old.home / "shop-jwt")
    (shop / "billing").mkdir()
    second = Machine(old.home, "second").shop
    git(second, "remote", "set-url", "origin", "git@work:acme/zeppelin.git")
    (old.home / ".ssh").mkdir()
    (old.home / ".ssh/config").write_text("Host work\nHostName example.com\n")
    gone = ["/gone/cli", "/gone/cli/.worktrees/1", "/gone/cli/.worktrees/ann/jwt"]
    for number, folder in enumerate([shop, second, old.home / "shop-jwt", *gone]):
        worked_in(old.home, folder, [f"file{number}.py"])
    worked_in(old.home, shop / ".worktrees/ann/pruned", ["billing/tax.py"])
    old("ingest", "--all")
    old("add", "Uses JWT", "--project", str(second))
    ids = sorted(row["id"] for row in old("projects"))
    assert len(ids) == 6

    old.update()
    worked_in(old.home, gone[1], ["later.py"])
    assert OFFERED in old("ingest", "--all")["merge_offer"]
    assert sorted(row["id"] for row in old("projects")) == ids
    with old.store() as db:
        files = [file for session in range(1, 9) for file in step_log.edited_files(db, session)]
    assert "billing/tax.py" in files

    for offer in offers_in(old("projects")):
        old("projects", "accept", offer["id"])
    assert {row["folder"]: row["sessions"] for row in old("projects")} == {str(shop): 4, gone[0]: 4}
    assert [memory["text"] for memory in old("list")] == ["Uses JWT"]
