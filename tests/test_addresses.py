"""One repository has many addresses. Engram joins those that it can prove to be one, and no others."""

import subprocess

import pytest

from engram_core import project
from engram_core.store import identity, projects
from engram_core.system import git_config, ssh_config
from engram_core.text.strings import fingerprint
from tests.support.world import git

GITHUB = "https://github.com/acme/shop.git"
AZURE = "https://acme@dev.azure.com/acme/Web%20Apps/_git/shop"
ALIAS = "git@github-work:acme/shop.git"


@pytest.fixture(autouse=True)
def users_own_git_config(home, monkeypatch):
    monkeypatch.delenv("GIT_CONFIG_GLOBAL", raising=False)
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        stream.write(text)


def project_of(db, folder):
    return identity.register(db, project.locate(str(folder)))


@pytest.fixture
def aliases(home):
    write(home / ".ssh/config", "Include conf.d/*\nHost elsewhere\n  HostName git.example.com\n")
    write(home / ".ssh/conf.d/work", "Host github-work\n  HostName github.com\n")
    write(home / ".gitconfig", '[url "git@github-work:"]\n\tinsteadOf = work:\n')


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "remotes",
    [
        (GITHUB, ALIAS),
        (GITHUB, "ssh://git@ssh.github.com:443/acme/shop.git"),
        (GITHUB, "work:acme/shop"),
        (ALIAS, "work:acme/shop"),
        (AZURE, "git@ssh.dev.azure.com:v3/acme/Web%20Apps/shop"),
        (AZURE, "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Apps/shop"),
        (AZURE, "https://acme.visualstudio.com/DefaultCollection/Web Apps/_git/shop"),
        ("https://dev.azure.com/acme/_git/shop", "git@ssh.dev.azure.com:v3/acme/shop/shop"),
    ],
)
def test_two_spellings_are_one_project_with_the_id_of_the_first(db, world, aliases, remotes, step):
    first, second = (world.repo(name, remote) for name, remote in zip("ab", remotes[::step], strict=True))
    expected = fingerprint(f"remote:{project.normalise_remote(remotes[::step][0])}")
    assert project_of(db, first) == expected
    assert identity.find(db, project.locate(str(second))) == expected
    assert [project_of(db, folder) for folder in (second, first, second)] == [expected] * 3
    assert world.sql("SELECT * FROM remote_changes") == []


@pytest.mark.parametrize(
    "remotes",
    [
        (GITHUB, "git@elsewhere:acme/shop.git"),
        (GITHUB, "git@github-work:fork/shop.git"),
        (GITHUB, "https://github-work/acme/shop.git"),  # ssh's aliases are nothing to HTTPS
        (GITHUB, "git@unknown:acme/shop.git"),
        (GITHUB, "https://gitlab.com/acme/shop.git"),
        (AZURE, "git@ssh.dev.azure.com:v3/acme/Mobile/shop"),
    ],
)
def test_other_addresses_stay_apart(db, world, aliases, remotes):
    assert project_of(db, world.repo("a", remotes[0])) != project_of(db, world.repo("b", remotes[1]))


def test_a_clone_that_is_given_another_spelling_stays_where_it_is(db, world, aliases):
    shop = world.repo("shop", GITHUB)
    first = project_of(db, shop)
    assert project_of(db, world.repo("second", GITHUB)) == first
    git(shop, "remote", "set-url", "origin", ALIAS)
    assert project_of(db, shop) == first
    assert world.sql("SELECT * FROM remote_changes") == []


def test_a_rule_in_the_repositorys_own_config(db, world):
    short = world.repo("short", "acme:shop")
    git(short, "config", "url.https://github.com/acme/.insteadOf", "acme:")
    assert project_of(db, short) == project_of(db, world.repo("long", GITHUB))


@pytest.mark.parametrize("excluded, cloned", [(GITHUB, ALIAS), (ALIAS, GITHUB)])
def test_an_exclusion_covers_another_spelling(db, world, aliases, excluded, cloned):
    first = world.repo("first", excluded)
    world.engram("exclude", cwd=first)
    second = world.repo("second", cloned)
    world.worked(second, "Plan the secret takeover", ENGRAM_SKIP_LLM=1)
    assert "takeover" not in str(world.sql("SELECT * FROM facts"))
    assert identity.is_excluded(db, project.locate(str(second)))

    world.engram("include", cwd=first)
    assert not identity.is_excluded(db, project.locate(str(second)))
    assert list(projects.roots(db)) == [project_of(db, second)]


@pytest.mark.parametrize(
    "config, host",
    [
        ("Host a work b\nHostName=GitHub.com # the job", "github.com"),
        ('host w?rk\n\thostname "%h.example.com"', "work.example.com"),
        ("Host work\nHostName first.com\nHost *\nHostName second.com", "first.com"),
        ("Host * !work\nHostName github.com", "work"),
        ("Host other\nInclude more", "work"),
        ("Host work\nInclude ~/.ssh/more", "included.com"),
        ("Match originalhost home,work\nHostName github.com", "github.com"),
        ('Match exec "on-vpn"\nHostName inner.com\nHost work\nHostName github.com', "work"),
        ("Host work\nHostName localhost\nPort 2222", "work"),
        ("Include config\nHost\n\0 = [", "work"),
    ],
)
def test_ssh_config(home, config, host):
    write(home / ".ssh/config", config)
    write(home / ".ssh/more", "HostName included.com")
    assert ssh_config.host_name("work") == host


@pytest.mark.parametrize(
    "config",
    [
        '[url "https://a.com/"]\ninsteadOf = gh:\n[URL "https://b.com/"] InsteadOf = "gh:acme/" ; longer',
        '[url "https://a.com/"]\npushInsteadOf = gh:\n# insteadOf = gh:',
        "[include]\npath = more",
        '[includeIf "gitdir:~/shop/"]\npath = ~/more',
        '[includeIf "gitdir/i:SHOP/"]\npath = more',
        '[includeIf "gitdir:~/blog/"]\npath = more',
    ],
)
def test_instead_of_is_applied_as_git_does(home, world, config):
    shop = world.repo("shop", "gh:acme/shop")
    write(home / ".gitconfig", f"\n{config}\n")
    write(home / "more", '[url "https://included.com/"]\n\tinsteadOf = gh:\n')
    by_git = subprocess.check_output(["git", "remote", "get-url", "origin"], cwd=shop, text=True)
    assert git_config.rewritten("gh:acme/shop", str(shop / ".git")) == by_git.strip()
