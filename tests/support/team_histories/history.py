"""The steps of a history. Each is done through the product's use cases, and then told to the model."""

from contextlib import suppress
from typing import NamedTuple

from engram_core.app import exclusion, forget, importing, ingest, memories, projects, undo
from engram_core.app.memories import Wording
from engram_core.app.sync import conflicts, membership, run, sharing
from engram_core.errors import EngramError, Unavailable
from engram_core.model.policy import THE_USER
from engram_core.store import identity
from tests.support.team_histories.devices import EXPORTED_WORD, FOLDERS, marker
from tests.support.team_histories.model import OWN, PEOPLE, SHOP, TEAM, Broken, Model, Origin, Turn
from tests.support.transcript import Transcript

_WORDS_IN_A_STEP = 3


class Step(NamedTuple):
    """One call of a method of `History`. Its number makes its marker words, so they survive shrinking."""

    number: int
    device: str
    action: str
    arguments: tuple = ()


class NotPossible(Exception):
    """The step names something that this device does not have, as happens once earlier steps are cut."""


class History:
    def __init__(self, world, clock):
        self.world = world
        self.clock = clock
        self.model = Model(FOLDERS)
        self.story = []
        self.done = []  # the actions that the product accepted
        self.files_written = 0
        self._number = 0
        self._words = []

    def take(self, step):
        """Does a step, and checks what it wrote. One that the product refuses changes nothing."""
        self._number = step.number
        self._words = []
        self.clock.start_step(step)
        line = " ".join([f"{step.device}:", step.action, *map(str, step.arguments)])
        self.story.append(line)
        try:
            getattr(self, step.action)(self.world.devices[step.device], *step.arguments)
        except NotPossible:
            self.story.pop()
        except EngramError as error:
            self.story[-1] += f" (refused: {error})"
        else:
            self.done.append(step.action)
        self._check_exclusions(self.world.devices[step.device])

    def _new_word(self):
        word = marker(self._number * _WORDS_IN_A_STEP + len(self._words))
        self._words.append(word)
        self.story[-1] += f" -> {word}"
        return word

    def _check_exclusions(self, device):
        state = self.model.devices[device.name]
        if not state.excluded:
            return
        for folder in state.remotes:
            expected = state.excluded.get(folder, False)
            found = identity.is_excluded(device.core.db, device.place(folder))
            if expected is not None and found != expected:
                detail = f"{folder} on {device.name} is {'excluded' if found else 'included'}"
                raise Broken("a folder did not keep its state", detail)

    def held_by(self, device):
        """Returns the row of each memory that the device has words of, by the memory's name."""
        held = {}
        for row in device.rows():
            word = self.model.words.get(row.text)
            if word is None:
                continue
            memory = word.event.memory
            if memory.author != PEOPLE[device.name]:
                held[memory.name] = row
            elif not row.team and memory.id in ("", row.id):
                memory.id = row.id
                held[memory.name] = row
        return held

    def _find(self, device, name):
        row = self.held_by(device).get(name)
        if row is None:
            raise NotPossible
        return self.model.memories[name], row

    # Memories

    def add(self, device, folder, kind):
        """With the folder "global", the memory has no project."""
        folder = folder.removeprefix("global")
        place = device.place(folder) if folder else None
        word = self._new_word()
        memories.add(device.core, THE_USER, place, Wording(word, kind))
        self.model.add(device.name, word, folder, kind, self.model.origin_at(device.name, folder))

    def edit(self, device, name):
        memory, row = self._find(device, name)
        word = self._new_word()
        memories.edit(device.core, THE_USER, row.id, Wording(word))
        self.model.edit(device.name, memory, word, replaced=row.text)

    def make_preference(self, device, name):
        memory, row = self._find(device, name)
        memories.edit(device.core, THE_USER, row.id, Wording(kind="preference"))
        self.model.record(device.name, "make_preference", memory)

    def supersede(self, device, name):
        old, row = self._find(device, name)
        word = self._new_word()
        memories.supersede_with_text(device.core, row.id, word)
        event = self.model.record(device.name, "supersede", old)
        if event.is_by_author:
            self.model.add(device.name, word, old.folder, row.kind, self._origin_after(device, old), event)
        else:
            old.is_replaced_by_teammate = True
            self.model.add(device.name, word, SHOP, row.kind, Origin.UNCLEAR, event)

    def supersede_by(self, device, name, successors_name):
        old, old_row = self._find(device, name)
        new, new_row = self._find(device, successors_name)
        is_own_pair = not old_row.team and not new_row.team
        if not is_own_pair or new.succession or new in old.lineage(self.model.events):
            raise NotPossible
        memories.supersede(device.core, old_row.id, new_row.id)
        new.succession = self.model.record(device.name, "supersede", old)
        new.is_unclear = True

    def decide(self, device, verdict):
        """Decides the first conflict in the device's list."""
        listed = conflicts.list_conflicts(device.core, None).conflicts
        if not listed:
            raise NotPossible
        conflict = min(listed, key=lambda each: (each.first.text, each.second.text))
        self.story[-1] += f" of {conflict.first.text} and {conflict.second.text}"
        conflicts.keep(device.core, conflict.id, verdict)
        for side in (conflict.first, conflict.second):
            memory = self.model.words[side.text].event.memory
            self.model.record(device.name, "decide", memory)
            memory.is_unclear = True
            if verdict == "both":
                memory.is_split = True

    def _origin_after(self, device, old):
        """The successor is in the old one's project, whichever that is by now."""
        if old.origin == Origin.PROJECT and self.model.devices[device.name].remotes[SHOP] == SHOP:
            return Origin.PROJECT
        if SHOP in self.model.joined_with(old.folder):
            return Origin.UNCLEAR
        return old.origin

    def forget(self, device, name):
        memory, row = self._find(device, name)
        forget.forget(device.core, THE_USER, row.id)
        self.model.record(device.name, "forget", memory)

    def undo(self, device, name):
        """What its author undoes is not modelled. What anyone else undoes must not take it from the team."""
        memory, row = self._find(device, name)
        undo.undo(device.core, row.id)
        wording_now = [each.text for each in device.rows() if each.id == row.id]
        self.model.record(device.name, "undo", memory, wording_now)
        for other in self.model.memories.values():
            is_affected = other is memory or other is memory.parent or other.parent is memory
            if is_affected and other.author == PEOPLE[device.name]:
                other.is_unclear = True

    def import_notes(self, device, note_type):
        word = self._new_word()
        file = device.home / f"note-{self._number}.md"
        file.write_text(f"---\ntype: {note_type}\n---\n{word}\n")
        importing.import_from(device.core, file, project=str(device.home / SHOP))
        self.model.add(device.name, word, SHOP, "fact", Origin.IMPORT)

    def import_export(self, device):
        """Imports what someone outside the team has exported from a clone of the same repository."""
        if EXPORTED_WORD in self.model.words:
            raise NotPossible
        self.story[-1] += f" -> {EXPORTED_WORD}"
        importing.import_from(device.core, self.world.strangers_export)
        memory = self.model.add(device.name, EXPORTED_WORD, SHOP, "fact", Origin.IMPORT)
        memory.remote = SHOP

    # Sharing

    def share(self, device, name):
        memory, row = self._find(device, name)
        sharing.share(device.core, row.id)
        self.model.record(device.name, "share", memory, self.model.words[row.text].earlier)
        self._doubt_if_repointed(device, memory)

    def withdraw(self, device, name):
        memory, row = self._find(device, name)
        try:
            sharing.withdraw(device.core, row.id)
        except EngramError as error:
            if self._has_just_shared(device, memory):
                raise Broken("a withdrawal was refused", f"{name} on {device.name}: {error}") from error
            raise
        self.model.record(device.name, "withdraw", memory)

    def withdraw_while_off(self, device, name):
        """No sync follows while Engram is off, so the withdrawal must go at once."""
        with device.switched_off():
            self.withdraw(device, name)
        withdrawal = self.model.events[-1]
        self._check_writes(device)
        state = self.model.devices[device.name]
        if OWN in device.targets and state.reaches(OWN):
            rules = {event for event in state.heard if event.action == "rule"}  # which have no words either
            self.model.carried[OWN] |= {withdrawal, *rules}

    def _has_just_shared(self, device, memory):
        state = self.model.devices[device.name]
        last = memory.events[-1]
        is_shared_here = last.action == "share" and last.device == device.name and last in state.heard
        return is_shared_here and not self.model.joins and TEAM not in state.left

    def _doubt_if_repointed(self, device, memory):
        if self.model.devices[device.name].remotes[SHOP] != SHOP:
            memory.is_unclear = True

    def rule(self, device, *kinds):
        sharing.set_rule(device.core, device.place(SHOP), kinds)
        self.model.set_rule(device.name, kinds)

    # Projects

    def exclude(self, device, folder):
        exclusion.set_excluded(device.core, device.place(folder), True)
        self.model.set_excluded(device.name, folder, True)
        self.model.record(device.name, "exclude")

    def include(self, device, folder):
        exclusion.set_excluded(device.core, device.place(folder), False)
        self.model.set_excluded(device.name, folder, False)

    def merge(self, device, old, new):
        projects.merge(device.core, str(device.home / old), str(device.home / new))
        remotes = self.model.devices[device.name].remotes
        self.model.record(device.name, "merge", names=(old, new, remotes[old], remotes[new]))
        self.model.joins.append({old, new})

    def repoint(self, device, folder, remote):
        """Gives a clone another remote, and lets Engram see it by adding a fact there."""
        state = self.model.devices[device.name]
        if state.remotes[folder] == remote:
            raise NotPossible
        device.set_remote(folder, remote)
        if folder == remote == SHOP:
            self.model.return_to_shop(device.name)
        state.remotes[folder] = remote
        self.model.record(device.name, "repoint")
        self.model.joins.append({folder, remote})
        for other in self.model.joined_with(folder):  # one repository, if either is excluded
            if any(state.excluded.get(each, False) is not False for each in self.model.joined_with(folder)):
                state.excluded[other] = state.excluded.get(other) or None
        self.add(device, folder, "fact")

    def start_from_starter(self, device, remote):
        """Clones the starter that everyone clones, uses Engram in it, and gives it a remote of its own."""
        folder = f"site-of-{device.name}"
        state = self.model.devices[device.name]
        if folder in state.remotes:
            raise NotPossible
        device.clone(folder, "starter")
        state.remotes[folder] = "starter"
        self.add(device, folder, "fact")
        self.repoint(device, folder, SHOP if remote == SHOP else folder)

    # Sessions

    def work(self, device, folder):
        """Adds a turn to the device's session in that folder, and reads the transcripts."""
        session_id = f"{device.name}-{folder}"
        transcript = Transcript(device.home / "transcripts", device.home / folder, session_id)
        prompt = self._new_word()
        command = self._new_word()
        recap = self._new_word()
        transcript.user(f"Please build {prompt}").run(f"make {command}").edit("app.py").recap(recap)
        self.model.turns.append(Turn(device.name, folder, recap, (prompt, command)))
        self._ingest(device)

    def _ingest(self, device):
        transcripts = device.home / "transcripts"
        if not transcripts.exists():
            return
        ingest.ingest(device.core, [transcripts], whole_history=False)
        excluded = self.model.devices[device.name].excluded
        for turn in self.model.turns:
            if turn.device != device.name:
                continue
            if turn.folder not in excluded:
                turn.is_due = True
            is_new = turn.recap in self._words
            if is_new and excluded.get(turn.folder) and turn.recap in device.stored_words():
                raise Broken("a turn in an excluded folder was stored", f"{turn.recap} on {device.name}")

    # Targets

    def offline(self, device, target):
        device.unmount(target)
        self.model.devices[device.name].offline.add(target)

    def leave(self, device, target):
        membership.leave(device.core, device.place(SHOP) if target == TEAM else None)
        state = self.model.devices[device.name]
        state.left.add(target)
        if target == TEAM:
            state.rule = None

    def reconnect(self, device):
        """Reaches every target again, and joins those that it had left. Joining syncs, as `init` does."""
        state = self.model.devices[device.name]
        state.offline.clear()
        for target in device.targets:
            device.mount(target)
        for target in device.targets:
            if target in state.left:
                self._join(device, target)

    def _join(self, device, target):
        state = self.model.devices[device.name]
        if target == TEAM and state.remotes[SHOP] != SHOP:
            return  # it would be telling Engram that the other remote is the team's project
        device.join(target)
        state.left.remove(target)
        self.sync(device, target)

    def reinstall(self, device):
        device.open(f"data-{self._number}")
        self.model.reinstall(device.name)
        self.model.devices[device.name].left = set(device.targets)
        self.reconnect(device)
        self._ingest(device)

    def set_clock(self, device, days_off):
        self.clock.days_off[device.name] = days_off
        self.model.are_clocks_right = False

    def sync(self, device, only=None):
        """Syncs with every target, or with one, as the worker does when only that one is due."""
        channel = device.targets[only].channel if only else None
        targets = [only] if only else list(device.targets)
        self._exchange(device, targets, lambda: run.sync_now(device.core, channel))

    def compact(self, device, target):
        team_of = device.place(SHOP) if target == TEAM else None
        self._exchange(device, [target], lambda: run.compact(device.core, team_of, drop_history=False))

    def _exchange(self, device, targets, call):
        state = self.model.devices[device.name]
        if TEAM in targets:
            targets = device.targets  # every round starts with the owner's target
        reached = [target for target in targets if state.reaches(target)]
        with suppress(Unavailable):
            self._call_checking_reach(device, call)
        for target in reached:
            self.model.hear(device.name, target)
        self._check_writes(device)
        for target in reached:
            self.model.tell(device.name, target)

    def _check_writes(self, device):
        for name, target in self.world.targets.items():
            for words in target.read_changes():
                self.files_written += 1
                for word in sorted(words):
                    self.model.check_written(device.name, name, word)
                self.model.written[name] |= words

    def _call_checking_reach(self, device, call):
        try:
            call()
        except Unavailable as error:
            if not self.model.devices[device.name].offline:
                raise Broken("a sync failed with every target in reach", f"{device.name}: {error}") from error
            raise
