"""Teams in which some devices run 0.6.1, or did until now."""

import pytest

from tests.support import last_release
from tests.support.machines import Machine, decrypted, joined, sync_all
from tests.support.world import git
from tests.sync.test_oversized import OldMachine


@pytest.fixture
def old(home):
    machine = OldMachine(home, "old")
    machine.checkout = last_release.unpack_into(home / "release")
    return machine


@pytest.fixture
def ben(home):
    return Machine(home, "ben")


def upgrade(machine):
    machine.__class__ = Machine


def test_it_takes_wishes_and_carriers_and_passes_them_on(home, old, laptop, desktop, ben, folder):
    kept = laptop.add("The port is 80")
    withdrawn = laptop.add("We retry twice")
    joined(home / "mine", laptop, desktop)
    joined(folder, desktop, ben, command="team")
    desktop("share", kept)
    desktop("share", withdrawn)
    sync_all(desktop, laptop, ben)
    laptop("exclude")
    laptop("share", withdrawn, "--undo")
    laptop("sync")

    old("sync", "init", home / "mine", "--key", laptop("sync", "key")["key"])
    assert old("sync", "compact")["problems"] == []
    assert old.texts() == ["The port is 80", "We retry twice"]
    sync_all(desktop, ben)
    assert ben.texts() == ["The port is 80"]
    desktop("export", home / "export.jsonl")
    old("import", home / "export.jsonl")


def test_it_passes_a_rules_end_on(home, old, laptop, desktop, folder):
    key = joined(home / "mine", laptop, desktop)
    joined(folder, laptop, desktop, command="team")
    laptop("team", "rule", "fact")
    sync_all(laptop, desktop)
    laptop("team", "rule", "--off")
    laptop("sync")
    old("sync", "init", home / "mine", "--key", key)
    assert old("sync", "compact")["problems"] == []
    assert old.texts() == []
    desktop("sync")
    assert desktop("team", "rule")["rule"] == []


def test_a_teammate_on_it_gets_shares_and_withdrawals_and_cannot_withdraw(old, laptop, ben, folder):
    memory = laptop.add("We retry twice")
    joined(folder, laptop, ben, command="team")
    laptop("share", memory)
    laptop("sync")
    assert old("team", "init", folder, "--key", laptop("team", "key")["key"])["problems"] == []
    assert old.texts() == ["We retry twice"]
    laptop("share", memory, "--undo")
    laptop("sync")
    assert old("sync")["problems"] == []
    assert old.texts() == []


def test_its_undo_of_anothers_share_counts_for_nothing(home, old, ben, folder):
    teammate = OldMachine(home, "teammate")
    teammate.checkout = old.checkout
    old("team", "init", folder, "--name", "old")
    key = old("team", "key")["key"]
    old("share", old.add("We retry twice"))
    old("sync")
    teammate("team", "init", folder, "--key", key)
    teammate("undo", teammate("list")[0]["id"])
    teammate("sync")
    ben("team", "init", folder, "--key", key)
    assert ben.texts() == ["We retry twice"]
    upgrade(old)
    old("sync")
    teammate("sync")
    assert teammate.texts() == ["We retry twice"]


def test_what_it_shared_withdrew_and_ruled_holds_after_the_upgrade(home, old, desktop, ben, folder):
    shared = old.add("We chose Kafka", "--kind", "decision")
    withdrawn = old.add("We retry twice")
    joined(home / "mine", old, desktop)
    key = joined(folder, old, desktop, ben, command="team")
    old("share", shared)
    old("team", "rule", "fact")
    old("sync")
    old("share", withdrawn, "--undo")
    upgrade(old)

    old("export", home / "export.jsonl")
    desktop("import", home / "export.jsonl")
    sync_all(desktop, ben)
    assert ben.texts() == ["We chose Kafka"]
    old("edit", shared, "--text", "We chose NATS")
    old("supersede", withdrawn, "--text", "The walrus may sue")
    old.add("The port is 80")
    git(old.shop, "remote", "set-url", "origin", "git@example.com:rival/blimp.git")
    old.add("The walrus has sued")
    sync_all(old, desktop, ben)
    assert ben.texts() == ["The port is 80", "We chose NATS"]
    assert "walrus" not in decrypted(folder, key)


def test_its_withdrawal_and_its_new_share_bind_the_owners_newer_device(home, old, desktop, ben, folder):
    memory = desktop.add("We retry twice")
    joined(home / "mine", desktop, old)
    desktop("team", "init", folder)
    desktop("share", memory)
    desktop("sync")
    for machine in (old, ben):
        machine("team", "init", folder, "--key", desktop("team", "key")["key"], "--name", machine.name)
    old("share", memory, "--undo")
    old("sync")
    sync_all(desktop, ben)
    assert ben.texts() == []
    old("share", memory)
    old("sync")
    desktop("sync")
    desktop("edit", memory, "--text", "We retry once")
    sync_all(desktop, ben)
    assert ben.texts() == ["We retry once"]
