"""What `capture diff` says, on real repositories."""

import os
import subprocess
import sys

import pytest

from engram_core.api import Invalid, WrongState
from engram_core.reducers.diff.definitions import touched_by
from tests.support.checkouts import captured, commit, write
from tests.support.world import files_under, git

TOKEN = "ghp_" + "a1B2" * 9
CART = "class Cart:\n    def total(self):\n        return 1\n\n    def empty(self):\n        return 2\n"


def lines_of(folder, *arguments):
    return captured(folder, "diff", *arguments).text.splitlines()


def test_it_tells_all_that_is_uncommitted_and_folds_the_dull(world, shop):
    before = {"cart.py": CART, "old.py": "a = 1\n", "a.txt": "A\n", "b.txt": "B\n", "uv.lock": "1\n"}
    commit(shop, "Add the cart", {**before, "logo.png": b"\0one", "same.png": b"\0", ".gitignore": "*.log\n"})
    git(shop, "mv", "a.txt", "moved.txt")
    (shop / "b.txt").rename(shop / "by-hand.txt")
    (shop / "old.py").unlink()
    os.utime(shop / "same.png", (1, 1))
    cart = CART.replace("return 1", f"return '{TOKEN}'").replace("empty", "clear")
    after = {
        "cart.py": cart,
        "auth/password.py": "def check_token():\n    hunter = 2\n",
        "uv.lock": "2\n" * 99,
    }
    write(shop, {**after, "logo.png": b"\0two", "dist/app.js": "x\n", "debug.log": "x\n"})

    memory = world.json("capture", "diff", cwd=shop)

    head = git(shop, "rev-parse", "HEAD")[:7]
    assert memory["text"].splitlines() == [
        f"Diff of uncommitted changes on main, at {head}:"
        " 8 files (1 staged, 4 unstaged, 3 untracked), +4 -3.",
        "- cart.py (+2 -2) adds clear; changes total; removes empty",
        "- auth/password.py (new, +2) adds check_token",
        "Binary: logo.png.",
        "Deleted: old.py.",
        "Generated: dist/app.js.",
        "Lock files: uv.lock.",
        "Renamed: b.txt → by-hand.txt, a.txt → moved.txt.",
    ]
    assert memory["files"] == ["cart.py", "auth/password.py", "by-hand.txt", "moved.txt", "old.py"]
    assert memory.keys() == world.json("add", "Port 80", cwd=shop).keys() | {"kept"}
    assert world.json("search", "check_token", cwd=shop)[0]["id"] == memory["id"]
    assert "capture:diff" in world.engram("show", memory["id"])
    assert TOKEN not in world.on_disk() and "hunter" not in world.on_disk()
    assert world.model.requests == []


def test_a_range_has_its_own_commits_and_not_what_the_other_side_gained(world, shop):
    git(shop, "checkout", "-b", "cart")
    commit(shop, "Add the cart <private>for Initech", {"cart.py": CART})
    commit(shop, f"{'Sign in ' * 9}with {TOKEN}", {"notes.md": "x\n"})
    git(shop, "checkout", "main")
    commit(shop, "Unrelated", {"other.py": "x = 1\n"})
    git(shop, "checkout", "cart")
    write(shop, {"draft.md": "x\n"})

    headline, commits, *files = lines_of(shop, "main..HEAD")
    assert headline.startswith("Diff of main..cart, at ") and headline.endswith(": 2 files, +7.")
    assert commits.startswith("2 commits: “Add the cart”, “Sign in")
    assert files == ["- cart.py (new, +6) adds Cart", "- notes.md (new, +1)"]
    assert "ghp_" not in world.on_disk() and "Initech" not in world.on_disk()
    assert captured(shop, "diff", "main...").id == captured(shop, "diff", "main..cart").id
    assert lines_of(shop, "HEAD~1^!")[1:] == ["1 commit: “Add the cart”.", files[0]]
    assert "cart since main" in lines_of(shop, "main")[0]
    assert "- draft.md (new, +1)" in lines_of(shop, "main")


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_it_works_before_and_at_the_first_commit(home, hashes):
    git(home, "init", "-b", "main", f"--object-format={hashes}", "new")
    write(home / "new", {"a.py": "def a():\n    pass\n", "b.md": "x\n"})
    git(home / "new", "add", "a.py")
    assert lines_of(home / "new")[:2] == [
        "Diff of uncommitted changes on main, before the first commit: 2 files (1 staged, 1 untracked), +3.",
        "- a.py (new, +2) adds a",
    ]
    with pytest.raises(Invalid, match="no commits yet"):
        captured(home / "new", "diff", "HEAD~1")
    commit(home / "new", "Begin")
    assert lines_of(home / "new", "HEAD^!")[1] == "1 commit: “Begin”."


def test_a_conflict_is_named(shop):
    git(shop, "branch", "other")
    commit(shop, "Ours", {"a.txt": "ours\n"})
    git(shop, "checkout", "other")
    commit(shop, "Theirs", {"a.txt": "theirs\n"})
    with pytest.raises(subprocess.CalledProcessError):
        git(shop, "merge", "main")
    headline, file = lines_of(shop)
    assert "1 file (1 in conflict)" in headline and file == "- a.txt (+4, in conflict)"


def test_what_cannot_be_compared_is_refused_and_nothing_is_saved(world, shop, home):
    (home / "plain").mkdir()
    assert "not in a git repository" in world.refusal("capture", "diff", cwd=home / "plain")
    assert "no uncommitted changes" in world.refusal("capture", "diff", "--json", cwd=shop)
    assert "not a range" in world.refusal("capture", "diff", "--", "--output=x", cwd=shop)
    assert "No such option" in world.refusal("capture", "diff", "--output=x", cwd=shop)
    for typed in ("nope", "main..nope", "main..--output=x", "^main", "main:", "a\0b", "a b", "x" * 201):
        with pytest.raises(Invalid):
            captured(shop, "diff", typed)
    with pytest.raises(WrongState, match="has no changes"):
        captured(shop, "diff", "main..main")
    (shop / ".git/config").write_text("[broken")
    assert "git failed" in world.refusal("capture", "diff", cwd=shop)
    assert [path.name for path in shop.iterdir()] == [".git"]
    assert world.json("list", "--all-projects") == []


@pytest.mark.parametrize("arguments", [["diff"], ["diff", "HEAD~1"], ["diff", "HEAD^!"], ["scan"]])
def test_no_program_that_the_repository_names_is_run_and_nothing_in_it_is_written(shop, home, arguments):
    attributes = "a.py diff=own filter=one\nb.py filter=t=wo\n"
    commit(shop, "Add", {"a.py": "a = 1\n", "b.py": "b = 1\n", ".gitattributes": attributes})
    write(shop, {"a.py": "a = 2\n", "b.py": "b = 2\n"})
    program = shop / ".git/hooks/post-index-change"
    write(shop, {program: f"#!/bin/sh\ntouch '{home}/ran'\n"})
    program.chmod(0o755)
    keys = "diff.external diff.own.command diff.own.textconv core.fsmonitor core.pager gpg.program"
    for key in [*keys.split(), "filter.one.clean", "filter.t=wo.process"]:
        git(shop, "config", key, str(program))
    for key in ("filter.one.required", "filter.t=wo.required", "log.showSignature", "diff.noprefix"):
        git(shop, "config", key, "true")
    before = files_under(shop)

    assert "b.py" in captured(shop, *arguments).text
    assert not (home / "ran").exists()
    assert files_under(shop) == before


def test_a_huge_diff_is_still_short(shop):
    commit(shop, "Add", {"big.py": "def big():\n"})
    write(shop, {f"src/part{n % 30}/file{n}.py": f"def work{n}():\n    pass\n" for n in range(1500)})
    write(shop, {"big.py": "def big():\n" + "    x = 1\n" * 300_000, "blob.bin": b"\0" * 2**21})
    memory = captured(shop, "diff")
    assert "1502 files" in memory.text and "- big.py (+300000)\n" in memory.text
    assert "1492 more files in src/part" in memory.text
    assert len(memory.text) < 1500 and len(memory.files) == 32


@pytest.mark.skipif(os.name != "posix", reason="Windows allows none of these")
def test_odd_files_are_named_and_no_link_is_followed(shop, home):
    names = ["-rf.py", ":(top)*.py", "new\nline\t\x1b[31m.py", "日本 語.py", 'q"uote.py']
    commit(shop, "Add", dict.fromkeys(names, ""))
    write(shop, {name: f"def f{n}():\n" for n, name in enumerate(names)})
    write(home, {"outside.py": "def outside():\n"})
    (shop / "link.py").symlink_to(home / "outside.py")
    git(shop, "init", "nested")
    assert set(lines_of(shop)[1:]) == {
        "- -rf.py (+1) adds f0",
        "- :(top)*.py (+1) adds f1",
        "- new line .py (+1) adds f2",
        "- 日本 語.py (+1) adds f3",
        '- q"uote.py (+1) adds f4',
        "- link.py (new)",
        "- nested/ (new)",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="needs raw names")
def test_a_name_that_is_not_utf8_is_escaped(shop):
    write(shop, {"caf\udce9.py": "def brew():\n"})
    assert lines_of(shop)[1] == "- caf\\udce9.py (new, +1) adds brew"


def test_a_part_of_a_monorepo_has_only_its_own_and_an_excluded_part_is_left_out(world, shop):
    markers = {f"{name}/.engram-project.json": f'{{"project_id": "{name}"}}' for name in ("api", "merger")}
    commit(shop, "Split", {**markers, "api/a.py": ""})
    commit(shop, "Buy Initech", {"merger/initech.py": "x = 1\n", "merger/go.mod": "go 1.22\n"})
    write(shop, {"api/a.py": "def serve():\n", "api/b.md": "x\n", "merger/initech.md": "x\n"})
    world.engram("exclude", shop / "merger")

    assert lines_of(shop / "api")[1:] == ["- a.py (+1) adds serve", "- b.md (new, +1)"]
    assert lines_of(shop, "HEAD~1")[1:] == ["- api/a.py (+1) adds serve", "- api/b.md (new, +1)"]
    assert "merger" not in captured(shop, "scan").text
    assert "initech" not in world.on_disk().lower()


@pytest.mark.parametrize(
    ("language", "opening"),
    [
        ("Python", "class Shop:\n    async def pay(\n        self,\n    ):\n        if ready(x):"),
        ("Go", "func (s *Shop) pay(n int) error {\n\tif ok(n) {"),
        ("Rust", "impl Shop {\n    pub(crate) async fn pay<T>(n: T)\n    where\n        T: Copy,\n    {"),
        ("TypeScript", "export const pay = async (n: number): Promise<void> => {\n  for (const x of y) {"),
        (
            "TypeScript",
            "class Shop {\n  private async pay(n: number): Promise<void> {\n    run(function () {",
        ),
        ("JavaScript", "shop.pay = function pay(n) {\n  it('works', () => {"),
        ("Java", "class Shop {\n  public List<Item> pay(int n) throws Oops {\n    } else if (n) {"),
        ("C#", "class Shop\n{\n  public void pay(int n)\n  {\n    return Other(n)"),
        ("C", "static char *pay(int n)\n{\n#ifdef X\n  while (n) {"),
        ("Ruby", "module Shop\n  def self.pay(n)"),
        ("Kotlin", "suspend fun Shop.pay(n: Int) {\n  repeat(n) {"),
        ("Elixir", "defmodule Shop do\n  defp pay(n) do"),
        ("Shell", "pay() {"),
    ],
)
def test_a_changed_line_belongs_to_the_function_around_it(language, opening):
    patch = [f" {line}" for line in opening.splitlines()] + [f"-{' ' * 12}a = 1", f"+{' ' * 12}a = 2"]
    assert touched_by(patch, language) == ([], ["pay"], [])


def test_a_line_after_a_function_and_prose_name_nothing():
    patch = [" def pay():", "     pass", "+# A comment", "+LIMIT = 2", "+class of things that are free"]
    assert touched_by(patch, "Python") == ([], [], [])
