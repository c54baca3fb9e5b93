"""A team gets only what was meant for it: wishes, what descends from a withdrawal, and rules."""

import json
import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest

from engram_core.errors import CannotUndo, NotAllowed, SwitchedOff, Unavailable
from tests.support.isolation import ROOT
from tests.support.machines import REMOTE, Machine, decrypted, joined, sync_all
from tests.support.model import reply
from tests.support.world import changed_env, git

OTHER_REMOTE = "git@example.com:rival/blimp.git"
SECRET = "The walrus may sue"


class Team:
    """The owner's laptop and desktop, which sync with each other, and one teammate."""

    def __init__(self, home, laptop, desktop):
        self.laptop = laptop
        self.desktop = desktop
        self.ben = Machine(home, "ben")
        self.own_target = home / "mine"
        self.target = home / "ours"
        self.own_key = joined(self.own_target, laptop, desktop)
        self.key = joined(self.target, laptop, desktop, self.ben, command="team")

    def sync(self):
        sync_all(self.laptop, self.desktop, self.ben)

    def files(self):
        return decrypted(self.target, self.key)

    def shared(self, text):
        memory = self.laptop.add(text)
        self.laptop("share", memory)
        self.sync()
        assert text in self.ben.texts()
        return memory

    def set_rule(self):
        self.laptop("team", "rule", "fact")
        self.desktop("team", "rule", "fact")

    def held_back(self):
        return sorted(each["reason"] for each in self.laptop("team")["held_back"])


@pytest.fixture
def team(home, laptop, desktop):
    return Team(home, laptop, desktop)


@contextmanager
def unmounted(target):
    away = target.with_name("away")
    target.rename(away)
    yield
    away.rename(target)


def try_to_sync(machine):
    with suppress(Unavailable):
        machine("sync")


def digest_fact(machine, text, quote, **fields):
    fact = {"kind": "fact", "scope": "project", "topic": "", "text": text, "quote": quote, **fields}
    machine.digest(machine.transcript().user(f"Mind that {quote}").edit("a.py"), reply(fact))


def told_at_start(machine, session):
    event = {"hook_event_name": "SessionStart", "session_id": session, "cwd": str(machine.shop)}
    event |= {"source": "startup", "transcript_path": str(machine.home / f"{session}.jsonl")}
    hook = subprocess.run(
        ["sh", ROOT / "scripts/hook"],
        input=json.dumps(event),
        env=changed_env(machine.env),
        capture_output=True,
        text=True,
    )
    return json.loads(hook.stdout or "{}").get("systemMessage", "")


# A withdrawal holds on all of the owner's devices


def test_an_edit_after_a_withdrawal_that_could_not_reach_the_team_never_goes(team):
    memory = team.shared("We retry twice")
    with unmounted(team.target):
        team.laptop("share", memory, "--undo")
        team.laptop("edit", memory, "--text", SECRET)
        try_to_sync(team.laptop)
    sync_all(team.desktop, team.ben)
    assert team.desktop.texts() == [SECRET]
    assert team.ben.texts() == []
    assert "walrus" not in team.files()


def test_a_device_that_has_left_the_team_withdraws_and_shares(team):
    memory = team.shared("We retry twice")
    team.laptop("team", "off")
    team.laptop("share", memory, "--undo")
    team.sync()
    assert team.ben.texts() == []
    team.laptop("edit", memory, "--text", "We retry once")
    team.laptop("share", memory)
    team.sync()
    assert team.ben.texts() == ["We retry once"]


def test_a_device_that_never_joined_keeps_a_memory_from_anothers_rule(home, team):
    team.set_rule()
    third = Machine(home, "third")
    third("sync", "init", team.own_target, "--key", team.own_key)
    third("share", third.add(SECRET), "--undo")
    third.add("The port is 80")
    third("sync")
    team.sync()
    assert team.ben.texts() == ["The port is 80"]


def test_a_withdrawal_travels_in_an_export(home, team):
    memory = team.shared("We retry twice")
    team.laptop("share", memory, "--undo")
    team.laptop("export", home / "export.jsonl")
    team.desktop("import", home / "export.jsonl")
    sync_all(team.desktop, team.ben)
    assert team.ben.texts() == []


@pytest.mark.parametrize("is_in_team", [True, False])
def test_an_excluded_project_withdraws_without_any_words(team, is_in_team):
    memory = team.shared("We retry twice")
    if not is_in_team:
        team.laptop("team", "off")
    team.laptop("exclude")
    team.laptop("edit", memory, "--text", SECRET)
    team.laptop("share", memory, "--undo")
    team.laptop("sync")
    if not is_in_team:
        team.desktop("sync")
    team.ben("sync")
    assert team.ben.texts() == []
    assert "walrus" not in team.files() + decrypted(team.own_target, team.own_key)
    team.laptop("include")
    team.sync()
    assert team.desktop.texts() == [SECRET]
    assert "walrus" not in team.files()


def test_a_share_from_an_excluded_project_does_not_bring_the_old_words_back(team):
    memory = team.shared(SECRET)
    team.laptop("exclude")
    team.laptop("share", memory, "--undo")
    team.laptop("edit", memory, "--text", "We retry")
    team.laptop("share", memory)
    team.sync()
    assert SECRET not in team.ben.texts()
    team.laptop("include")
    team.sync()
    assert team.ben.texts() == ["We retry"]


def test_a_withdrawal_goes_while_engram_is_off_and_nothing_else_does(team):
    memory = team.shared("We retry twice")
    team.laptop("share", team.laptop.add("The seal is in"))
    team.laptop("config", "set", "off", "true")
    with unmounted(team.target):
        assert len(team.laptop("share", memory, "--undo")["warnings"]) == 1
    assert team.laptop("share", memory, "--undo")["warnings"] == []
    with pytest.raises(SwitchedOff):
        team.laptop("sync")
    team.ben("sync")
    assert team.ben.texts() == []
    assert "seal" not in team.files() + decrypted(team.own_target, team.own_key)
    team.laptop("config", "set", "off", "false")
    team.sync()
    assert team.ben.texts() == ["The seal is in"]


@pytest.mark.parametrize("command", [["sync"], ["team", "compact"]])
def test_while_the_own_target_is_away_only_what_was_just_shared_goes(team, command):
    memory = team.shared("We retry twice")
    with unmounted(team.target):
        team.laptop("share", memory, "--undo")
        try_to_sync(team.laptop)
    team.desktop("edit", memory, "--text", SECRET)
    team.desktop("share", team.desktop.add("The port is 80"))
    with unmounted(team.own_target), pytest.raises(Unavailable):
        team.desktop(*command)
    team.ben("sync")
    assert "The port is 80" in team.ben.texts()
    sync_all(team.desktop, team.ben)
    assert team.ben.texts() == ["The port is 80"]
    assert "walrus" not in team.files()


def test_what_has_waited_for_the_own_target_goes_once_that_is_back(team):
    memory = team.shared("We retry twice")
    team.desktop("edit", memory, "--text", "We retry once")
    with unmounted(team.own_target):
        try_to_sync(team.desktop)
    assert "own target" in team.desktop("team")["problem"]
    sync_all(team.desktop, team.ben)
    assert team.ben.texts() == ["We retry once"]


def test_queued_words_stay_home_if_another_device_has_withdrawn_and_shared_anew(team):
    memory = team.laptop.add(SECRET)
    team.laptop("share", memory)
    with unmounted(team.target):
        try_to_sync(team.laptop)
        try_to_sync(team.desktop)
        team.desktop("share", memory, "--undo")
        team.desktop("edit", memory, "--text", "We retry")
        team.desktop("share", memory)
        try_to_sync(team.desktop)
    team.sync()
    assert team.ben.texts() == ["We retry"]
    assert "walrus" not in team.files()


def test_mending_a_lost_file_does_not_send_what_was_withdrawn_elsewhere(team):
    memory = team.shared(SECRET)
    team.desktop("team", "off")
    team.desktop("share", memory, "--undo")
    team.desktop("sync")
    for segment in team.target.rglob("*.seg"):
        segment.unlink()
    team.laptop("sync")
    assert "walrus" not in team.files()


def test_a_share_is_for_one_team(home, team):
    team.shared(SECRET)
    team.laptop("team", "off")
    key = team.laptop("team", "init", home / "theirs")["key"]
    assert "walrus" not in decrypted(home / "theirs", key)


# and for everything that descends from the memory


@pytest.mark.parametrize("how", ["supersede", "digest", "topic", "same text", "same quote", "twice"])
def test_what_descends_from_a_withdrawn_memory_waits_for_a_share(team, how):
    laptop = team.laptop
    team.set_rule()
    digest_fact(laptop, "We retry twice", "we retry twice", topic="retries")
    team.sync()
    memory = laptop("list")[0]["id"]
    assert team.ben.texts() == ["We retry twice"]
    laptop("share", memory, "--undo")
    if how == "supersede":
        laptop("supersede", memory, "--text", SECRET)
    elif how == "digest":
        digest_fact(laptop, SECRET, "the walrus is cross", supersedes=[memory])
    elif how == "topic":
        laptop.add(SECRET, "--topic", "retries")
    elif how == "same text":
        laptop("forget", memory)
        laptop.add("we retry  twice")
    elif how == "same quote":
        digest_fact(laptop, SECRET, "we retry twice")
    else:
        between = laptop("supersede", memory, "--text", "We retry thrice")["id"]
        laptop("supersede", between, laptop.add(SECRET))
    laptop.add("The port is 80")
    team.sync()
    assert team.ben.texts() == ["The port is 80"]
    assert "walrus" not in team.files()
    (heir,) = [each["id"] for each in laptop("team")["held_back"] if each["reason"] == "descends"]
    text = laptop("share", heir)["text"]
    team.sync()
    assert team.ben.texts() == sorted([text, "The port is 80"])


@pytest.mark.parametrize(
    ("is_forgotten", "later"),
    [
        (False, "We settle, as the walrus may sue; the seal is a witness, sadly"),
        (False, "As THE WALRUS may `sue` - the seal is a witness - we settle"),
        (False, "We settle because the walrus may sue"),
        (True, "We settle. The walrus may sue. The seal is a witness. So be it."),
    ],
)
def test_a_memory_of_another_kind_that_repeats_withdrawn_words_waits_for_a_share(team, is_forgotten, later):
    team.laptop("team", "rule", "fact", "decision")
    memory = team.laptop.add(f"{SECRET}. The seal is a witness.")
    team.laptop("share", memory, "--undo")
    if is_forgotten:
        team.laptop("forget", memory)
    digest_fact(team.laptop, later, "we settle", kind="decision")
    team.sync()
    assert "descends" in team.held_back()
    assert "walrus" not in team.files().lower()


def test_a_withdrawal_leaves_a_longer_word_and_an_earlier_memory_with_one_of_its_sentences(team):
    team.set_rule()
    team.laptop.add("We retry twice")
    team.laptop("share", team.laptop.add("We retry twice. The port is 80."), "--undo")
    team.laptop.add("The port is 8080")
    team.sync()
    assert team.ben.texts() == ["The port is 8080", "We retry twice"]


def test_a_second_wording_of_a_withdrawn_memory_stays_home(team):
    team.set_rule()
    memory = team.shared("We retry twice")
    team.laptop("share", memory, "--undo")
    team.sync()
    team.laptop("edit", memory, "--text", SECRET)
    team.desktop("edit", memory, "--text", "The walrus has sued")
    team.sync()
    team.laptop("conflicts", "keep", team.laptop("conflicts")[0]["id"], "both")
    team.sync()
    assert len(team.desktop.texts()) == 2
    assert "walrus" not in team.files()


def test_sharing_a_memory_anew_frees_only_the_words_that_are_shared(team):
    team.laptop("team", "rule", "fact", "decision")
    memory = team.laptop.add(SECRET)
    team.laptop("share", memory, "--undo")
    team.laptop("edit", memory, "--text", "We retry")
    team.laptop("edit", memory, "--text", "We retry twice")
    team.laptop("share", memory)
    digest_fact(team.laptop, "We settle because the walrus may sue", "we settle", kind="decision")
    team.laptop.add("Uploads are slow, so we retry them")
    team.sync()
    assert team.held_back() == ["descends"]
    assert team.ben.texts() == ["Uploads are slow, so we retry them", "We retry twice"]
    assert "walrus" not in team.files()


def test_a_successor_that_was_shared_in_ignorance_is_taken_back(team):
    team.set_rule()
    memory = team.shared("We retry twice")
    team.laptop("share", memory, "--undo")
    team.desktop("supersede", memory, "--text", "We retry thrice")
    sync_all(team.desktop, team.ben)
    assert team.ben.texts() == ["We retry thrice"]
    team.sync()
    assert team.ben.texts() == []


# A rule shares what arises in its own project


def test_a_rule_leaves_imported_notes_and_their_successors(home, team):
    team.set_rule()
    note = home / "me.md"
    note.write_text(f"---\nname: me\ntype: user\n---\n{SECRET}\n")
    team.laptop("import", note)
    team.sync()
    assert team.held_back() == ["imported"]
    successor = team.laptop("supersede", team.laptop("list")[0]["id"], "--text", "The walrus has sued")["id"]
    team.set_rule()
    team.sync()
    assert "walrus" not in team.files()
    team.laptop("share", successor)
    team.sync()
    assert team.ben.texts() == ["The walrus has sued"]


def test_a_rule_leaves_someones_export(home, team):
    team.set_rule()
    team.ben.add(SECRET)
    team.ben("export", home / "export.jsonl")
    team.laptop("import", home / "export.jsonl")
    team.sync()
    assert team.desktop.texts() == [SECRET]
    assert team.held_back() == ["imported"]
    assert "walrus" not in team.files()


def test_a_rule_leaves_a_former_preference(team):
    team.set_rule()
    team.laptop("edit", team.laptop.add(SECRET, "--kind", "preference"), "--kind", "fact")
    team.sync()
    assert team.held_back() == ["preference"]
    assert "walrus" not in team.files()


@pytest.mark.parametrize("is_rule_first", [True, False])
@pytest.mark.parametrize("is_diary_kept", [True, False])
@pytest.mark.parametrize("merger", ["laptop", "desktop"])
def test_a_rule_leaves_a_project_that_was_merged_in(team, merger, is_diary_kept, is_rule_first):
    machine = getattr(team, merger)
    diary = machine.home / "diary"
    diary.mkdir()
    machine.add(SECRET, "--project", diary)
    machine.add("The port is 80")
    if is_rule_first:
        team.set_rule()
    machine("projects", "merge", *([machine.shop, diary] if is_diary_kept else [diary, machine.shop]))
    machine.add("The walrus has sued", "--project", diary)
    machine.add("Staging runs Postgres")
    team.sync()
    team.set_rule()
    team.sync()
    assert team.ben.texts() == ["Staging runs Postgres", "The port is 80"]
    assert "walrus" not in team.files()


@pytest.mark.parametrize("change", [["set-url", "origin", OTHER_REMOTE], ["remove", "origin"]])
@pytest.mark.parametrize("device", ["laptop", "desktop"])
def test_a_rule_leaves_what_arises_under_another_remote(team, device, change):
    machine = getattr(team, device)
    team.laptop("team", "rule", "fact")
    memory = machine.add("The port is 80")
    team.sync()
    git(machine.shop, "remote", *change)
    machine.add(SECRET)
    machine("supersede", memory, "--text", "The walrus has port 81")
    digest_fact(machine, "The walrus has sued", "the walrus has sued")
    team.sync()
    git(machine.shop, "config", "remote.origin.url", REMOTE)
    machine.add("Staging runs Postgres")
    team.sync()
    assert team.ben.texts() == ["Staging runs Postgres"]
    assert "walrus" not in team.files()


@pytest.mark.parametrize("place", ["repository", "nested repository", "plain folder", "removed folder"])
@pytest.mark.parametrize("is_said_before_the_cd", [True, False])
def test_a_rule_leaves_what_a_session_learns_after_a_cd_to_another_place(team, place, is_said_before_the_cd):
    laptop = team.laptop
    team.set_rule()
    other = (laptop.shop if place == "nested repository" else laptop.home) / "blimp"
    if place != "removed folder":
        other.mkdir()
    if place.endswith("repository"):
        git(other, "init")
        git(other, "remote", "add", "origin", OTHER_REMOTE)
    (laptop.shop / "src").mkdir()

    transcript = laptop.transcript().user("Mind that the port is 80").edit("a.py")
    transcript.user("Go to blimp, where the walrus may sue" if is_said_before_the_cd else "Go to blimp")
    transcript.cwd = other
    transcript.edit("b.py")
    if not is_said_before_the_cd:
        transcript.user("Mind that the walrus may sue").edit("c.py")
    transcript.cwd = laptop.shop / "src"
    transcript.user("Mind that we retry twice").edit("d.py")
    texts = ["The port is 80", SECRET, "We retry twice"]
    facts = [{"kind": "fact", "scope": "project", "topic": "", "text": each, "quote": each} for each in texts]
    laptop.digest(transcript, reply(*facts))

    team.sync()
    assert team.ben.texts() == ["The port is 80", "We retry twice"]
    is_filed_there = place == "repository" and not is_said_before_the_cd
    assert team.held_back() == ([] if is_filed_there else ["elsewhere"])


def test_after_a_rename_the_user_is_told_and_sets_the_rule_again(team):
    team.set_rule()
    git(team.laptop.shop, "remote", "set-url", "origin", OTHER_REMOTE)
    team.laptop.add("The port is 80")
    team.sync()
    assert team.held_back() == ["elsewhere"]
    assert "team rule fact" in told_at_start(team.laptop, "one")
    team.laptop("team", "rule", "fact")
    team.sync()
    assert team.ben.texts() == ["The port is 80"]


def test_a_rule_shares_what_arose_before_the_clone_had_a_remote(home, laptop, folder):
    git(laptop.shop, "remote", "remove", "origin")
    laptop.add("The port is 80")
    git(laptop.shop, "remote", "add", "origin", REMOTE)
    ben = Machine(home, "ben")
    joined(folder, laptop, ben, command="team")
    laptop("team", "rule", "fact")
    sync_all(laptop, ben)
    assert ben.texts() == ["The port is 80"]


def test_after_a_reinstall_an_export_gives_the_author_their_memories_back(home, team):
    memory = team.shared("We retry twice")
    team.laptop("export", home / "export.jsonl")
    shutil.rmtree(team.laptop.data)
    team.laptop("import", home / "export.jsonl")
    team.laptop("team", "init", team.target, "--key", team.key, "--name", "laptop")
    team.laptop("edit", memory, "--text", "We retry once")
    sync_all(team.laptop, team.ben)
    assert team.ben.texts() == ["We retry once"]
    team.laptop("share", memory, "--undo")
    sync_all(team.laptop, team.ben)
    assert team.ben.texts() == []


# The rule that was set last holds on all of the owner's devices


@pytest.mark.parametrize("setting", ["--off", "decision"])
@pytest.mark.parametrize("is_excluded", [True, False])
def test_ending_a_rule_on_one_device_ends_it_on_the_other(team, setting, is_excluded):
    team.set_rule()
    team.sync()
    rule = team.laptop("team", "rule", setting)
    team.laptop.add(SECRET)
    if is_excluded:
        team.laptop("exclude")
    team.desktop.add("The walrus has sued")
    team.sync()
    assert team.desktop("team", "rule") == rule
    assert "walrus" not in team.files()


def test_a_rule_reaches_a_device_that_joins_later(home, team):
    team.laptop("team", "rule", "fact")
    team.sync()
    third = Machine(home, "third")
    third("sync", "init", team.own_target, "--key", team.own_key)
    third("team", "init", team.target, "--key", team.key)
    third.add("The port is 80")
    sync_all(third, team.ben)
    assert team.ben.texts() == ["The port is 80"]


def test_a_rule_makes_no_copy_while_its_end_may_wait_in_the_own_target(team):
    team.set_rule()
    team.sync()
    team.laptop("team", "rule", "--off")
    team.laptop("sync")
    team.desktop.add(SECRET)
    with unmounted(team.own_target):
        try_to_sync(team.desktop)
    assert "own target" in team.desktop("team")["problem"]
    team.sync()
    assert "walrus" not in team.files()


def test_joining_again_does_not_bring_the_rule_back(team):
    team.set_rule()
    team.sync()
    for machine in (team.laptop, team.desktop):
        machine("team", "off")
    team.laptop.add(SECRET)
    for machine in (team.laptop, team.desktop):
        machine("team", "init", team.target, "--key", team.key)
    team.sync()
    assert "walrus" not in team.files()


@pytest.mark.parametrize(("mine", "bens"), [("fact", "--off"), ("--off", "fact")])
def test_a_teammates_export_does_not_change_the_rule(home, team, mine, bens):
    rule = team.laptop("team", "rule", mine)
    team.ben("team", "rule", bens)
    team.ben("export", home / "export.jsonl")
    team.laptop("import", home / "export.jsonl")
    team.sync()
    assert team.laptop("team", "rule") == team.desktop("team", "rule") == rule


def test_a_rule_does_not_pass_to_another_project_that_is_linked_to_the_same_team(home, team):
    third = Machine(home, "third")
    git(third.shop, "remote", "set-url", "origin", OTHER_REMOTE)
    third("sync", "init", team.own_target, "--key", team.own_key)
    third("team", "init", team.target, "--key", team.key)
    third.add(SECRET)
    team.set_rule()
    sync_all(team.laptop, team.desktop, third)
    assert "walrus" not in team.files()


def test_undo_passes_over_a_rule(team):
    team.laptop.add("The port is 80")
    team.laptop("team", "rule", "decision")
    team.laptop("undo")
    assert team.laptop.texts() == []


# What the owner is told


def printed(machine, *arguments):
    env = changed_env(machine.env)
    command = [ROOT / "scripts/engram", *arguments]
    run = subprocess.run(command, cwd=machine.shop, env=env, capture_output=True, text=True, check=True)
    return run.stdout + run.stderr


@pytest.mark.parametrize(
    ("before", "told", "teams_texts"),
    [
        (["team", "rule", "fact"], "the team gets the new one", ["We retry once"]),
        (["team", "rule", "decision"], "shares the new one", []),
        (["team", "off"], "you have left keeps its copy", []),
    ],
)
def test_supersede_says_what_the_team_gets(team, before, told, teams_texts):
    memory = team.shared("We retry twice")
    team.laptop(*before)
    assert told in printed(team.laptop, "supersede", memory, "--text", "We retry once")
    team.sync()
    assert team.ben.texts() == teams_texts


@pytest.mark.parametrize("has_own_sync", [True, False])
def test_a_withdrawal_after_leaving_says_what_the_team_keeps_and_joining_takes_that_back(team, has_own_sync):
    team.set_rule()
    memory = team.shared("We retry twice")
    heir = team.laptop.add("We retry twice, and then give up")
    team.sync()
    team.laptop("team", "off")
    team.desktop("team", "off")
    if not has_own_sync:
        team.laptop("sync", "off")
    told = printed(team.laptop, "share", memory, "--undo")
    assert f"may still have {memory}, {heir}" in told
    assert "team init TARGET" in told
    assert "Withdrew" not in told
    team.laptop("team", "init", team.target, "--key", team.key)
    team.ben("sync")
    assert team.ben.texts() == []
    assert team.laptop("share", memory, "--undo")["warnings"] == []


def test_a_device_that_never_joined_says_that_it_cannot_reach_the_team(home, team):
    team.set_rule()
    memory = team.laptop.add("We retry twice")
    team.sync()
    third = Machine(home, "third")
    third("sync", "init", team.own_target, "--key", team.own_key)
    (warning,) = third("share", memory, "--undo")["warnings"]
    assert "in no team for the project" in warning


# Only its author withdraws a memory


@pytest.fixture
def cy(home, team):
    machine = Machine(home, "cy")
    machine("team", "init", team.target, "--key", team.key, "--name", "cy")
    return machine


def test_a_teammate_cannot_undo_or_withdraw_a_share(team, cy):
    team.shared("We retry twice")
    copy = team.ben("list")[0]["id"]
    team.ben("edit", copy, "--text", "We retry thrice")
    team.ben("undo", copy)
    with pytest.raises(CannotUndo, match="only its author"):
        team.ben("undo", copy)
    with pytest.raises(NotAllowed, match="only its author"):
        team.ben("share", copy, "--undo")
    sync_all(team.ben, cy)
    assert cy.texts() == team.ben.texts() == ["We retry twice"]


@pytest.mark.parametrize("ending", [["share", "--undo"], ["forget"]])
def test_a_memory_that_a_teammate_replaced_returns_when_the_replacement_goes(team, cy, ending):
    team.shared("We retry twice")
    successor = team.ben("supersede", team.ben("list")[0]["id"], "--text", "Give up at once")["id"]
    team.ben("share", successor)
    sync_all(team.ben, team.laptop, cy)
    assert [each["team"]["by"] for each in team.laptop("conflicts")] == ["teammate ben"]
    team.ben(*ending, successor)
    sync_all(team.ben, team.laptop, cy)
    assert cy.texts() == team.laptop.texts() == ["We retry twice"]


def test_importing_the_authors_export_gives_no_say_over_the_copy(home, team, cy):
    memory = team.shared("We retry twice")
    team.laptop("export", home / "export.jsonl")
    team.ben("import", home / "export.jsonl")
    team.ben("edit", memory, "--text", SECRET)
    with pytest.raises(NotAllowed, match="only its author"):
        team.ben("share", memory, "--undo")
    team.ben("sync")
    team.ben("forget", memory)
    sync_all(team.ben, cy)
    assert cy.texts() == ["We retry twice"]
    assert "walrus" not in team.files()


def test_a_teammate_who_shares_from_an_export_does_not_make_the_authors_edits_follow(home, team):
    memory = team.laptop.add("We retry twice")
    team.laptop("export", home / "export.jsonl")
    team.ben("import", home / "export.jsonl")
    team.ben("share", memory)
    team.sync()
    team.laptop("edit", memory, "--text", SECRET)
    team.sync()
    assert "walrus" not in team.files()


# Conflicts


@pytest.mark.parametrize("has_seen_it", [True, False])
def test_both_people_are_told_of_a_conflict_once(team, has_seen_it):
    team.laptop("share", team.laptop.add("cache uses SQLite, not Redis"))
    if has_seen_it:
        team.sync()
    team.ben("share", team.ben.add("use Redis for the cache"))
    team.sync()
    for machine in (team.laptop, team.ben):
        assert len(machine("conflicts")) == 1
        assert "1 conflict" in told_at_start(machine, "one")
        machine("sync")
        assert "conflict" not in told_at_start(machine, "two")


# Projects that part, and projects that were never one


def test_a_withdrawal_holds_for_a_successor_after_the_repository_is_renamed(team):
    memory = team.desktop.add("We retry twice")
    team.desktop("share", memory, "--undo")
    team.sync()
    team.laptop("supersede", memory, "--text", SECRET)
    team.laptop.add("The port is 80")
    git(team.laptop.shop, "remote", "set-url", "origin", OTHER_REMOTE)
    team.laptop("team", "rule", "fact")
    team.sync()
    assert team.ben.texts() == ["The port is 80"]
    assert "walrus" not in team.files()


def test_a_withdrawal_in_an_unrelated_project_holds_nothing_back(team):
    team.set_rule()
    diary = team.laptop.home / "diary"
    diary.mkdir()
    team.laptop("share", team.laptop.add("The port is 80", "--topic", "port", "--project", diary), "--undo")
    team.laptop.add("The port is 80", "--topic", "port")
    team.sync()
    assert team.ben.texts() == ["The port is 80"]
    assert team.held_back() == []


@pytest.mark.parametrize(
    ("withdrawn", "later"),
    [
        ((SECRET, "--topic", "walrus"), ("The walrus has sued", "--topic", "Walrus")),
        ((SECRET,), (f"{SECRET}.",)),
        ((f"{SECRET}.",), (SECRET,)),
    ],
)
def test_forgetting_a_withdrawn_memory_lifts_no_hold(team, withdrawn, later):
    team.set_rule()
    memory = team.laptop.add(*withdrawn)
    team.laptop("share", memory, "--undo")
    team.laptop("forget", memory)
    team.laptop.add(*later)
    team.laptop.add("Deploys go out on Tuesdays")
    team.sync()
    assert team.ben.texts() == ["Deploys go out on Tuesdays"]
