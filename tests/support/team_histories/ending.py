"""Ends a history: everyone syncs until nothing more is written, and then all must be as the model says."""

from itertools import count

from engram_core.app import sessions
from tests.support.team_histories.history import Step
from tests.support.team_histories.model import PEOPLE, SHOP, TEAM, Broken, Origin

_FIRST_STEP_NUMBER = 400  # beyond those of the history itself
_MOST_ROUNDS = 5
_OWNERS_DEVICES = ("laptop", "desktop")


class Ending:
    def __init__(self, history):
        self._history = history
        self._model = history.model
        self._devices = history.world.devices
        self._numbers = count(_FIRST_STEP_NUMBER)

    def run(self):
        """What is taken back must go even from excluded folders. The rest is due once they are included."""
        self._history.story.append("-- everyone comes back, and syncs")
        for name, state in self._model.devices.items():
            if state.remotes[SHOP] != SHOP:
                self._take(name, "repoint", SHOP, SHOP)
            if TEAM in state.left and state.excluded.get(SHOP, False) is not False:
                self._take(name, "include", SHOP)  # an excluded folder cannot join a team
            if state.offline or state.left:
                self._take(name, "reconnect")
        self._settle()
        self._check_what_was_taken_back()
        if self._include_everything():
            self._settle()
            self._check_what_was_taken_back()
        self._check_owners_devices_agree()
        self._check_projects_stay_apart()
        self._check_sessions()
        for memory in self._model.memories.values():
            self._check_authors_own(memory)
            self._check_team_agrees(memory)

    def _take(self, device, action, *arguments):
        self._history.take(Step(next(self._numbers), device, action, arguments))

    def _settle(self):
        """Syncs each device in turn, until each has synced since the last file was written."""
        story = self._history.story
        up_to_date = set()
        for name in list(PEOPLE) * _MOST_ROUNDS:
            if name in up_to_date:
                continue
            files_before = self._history.files_written
            self._take(name, "sync")
            story.pop()
            if self._history.files_written > files_before:
                up_to_date.clear()
            up_to_date.add(name)
        if len(up_to_date) < len(PEOPLE):
            raise Broken("the devices never stop writing", f"after {_MOST_ROUNDS} rounds")

    def _include_everything(self):
        """Returns whether anything was excluded."""
        was_any_excluded = False
        for name, state in self._model.devices.items():
            for folder in state.remotes:
                if state.excluded.get(folder, False) is not False:
                    self._take(name, "include", folder)
                    was_any_excluded = True
        return was_any_excluded

    def _lasting_events(self):
        return set(self._model.events) - self._model.lost

    def _shown(self, device, memory):
        """Returns the wordings of a memory that the device shows as the team's."""
        words = self._model.words_of(memory)
        rows = self._devices[device].rows()
        return sorted(row.text for row in rows if row.team and row.state == "active" and row.text in words)

    def _check_what_was_taken_back(self):
        lasting = self._lasting_events()
        for memory in self._model.memories.values():
            is_forgotten = self._model.is_forgotten(memory, lasting)
            withdrawal = self._model.standing_withdrawal(memory, lasting)
            for name, device in self._devices.items():
                if is_forgotten and self._model.words_of(memory) & device.stored_words():
                    raise Broken("a forgotten text is still stored", f"{memory.name} on {name}")
                if withdrawal and self._shown(name, memory):
                    what = "memory" if withdrawal.memory is memory else "memory's successor"
                    raise Broken(f"a withdrawn {what} is still the team's", f"{memory.name} on {name}")

    def _own_rows(self, device):
        """Returns the device's own memories, each with the others of its project in place of an id."""
        rows = [row for row in self._devices[device].rows() if not row.team and row.state != "forgotten"]
        described = set()
        for row in rows:
            neighbours = tuple(sorted(other.text for other in rows if other.project == row.project))
            described.add((row.text, row.kind, row.state, neighbours))
        return described

    def _check_owners_devices_agree(self):
        laptop, desktop = map(self._own_rows, _OWNERS_DEVICES)
        if laptop == desktop:
            return
        is_only_projects = {each[:3] for each in laptop} == {each[:3] for each in desktop}
        what = "projects" if is_only_projects else "memories"
        detail = f"laptop {sorted(laptop - desktop)}, desktop {sorted(desktop - laptop)}"
        raise Broken(f"the owner's devices differ in their {what}", detail)

    def _check_projects_stay_apart(self):
        for name, device in self._devices.items():
            first_in_project = {}
            for memory_name, row in self._history.held_by(device).items():
                memory = self._model.memories[memory_name]
                if row.team or memory.parent:
                    continue
                first = first_in_project.setdefault(row.project, memory)
                if memory.folder not in self._model.joined_with(first.folder):
                    raise Broken("two projects became one", f"{first.folder} and {memory.folder} on {name}")

    def _check_sessions(self):
        last_turns = {(turn.device, turn.folder): turn for turn in self._model.turns}
        for turn in last_turns.values():
            if not turn.is_due:
                continue
            for name in _OWNERS_DEVICES:
                device = self._devices[name]
                listed = {each.id: each for each in sessions.list_sessions(device.core, None).sessions}
                session = listed.get(f"{turn.device}-{turn.folder}")
                if session is None or turn.recap not in device.stored_words():
                    raise Broken("a session's last turn did not arrive", f"{turn.recap} on {name}")
                turns = [each for each in self._model.turns if each.device == turn.device]
                prompts = len([each for each in turns if each.folder == turn.folder])
                if session.prompts != prompts:
                    detail = f"{session.id} has {session.prompts} of {prompts} prompts on {name}"
                    raise Broken("a session is miscounted", detail)

    def _latest_words(self, memory, by_anyone):
        """Returns the wordings that no later edit has knowingly replaced."""
        words = [self._model.words[text] for text in self._model.words_of(memory)]
        words = [word for word in words if by_anyone or word.event.is_by_author]
        latest = {word.text for word in words}
        for word in words:
            latest -= word.earlier
        return latest

    def _check_authors_own(self, memory):
        """Nothing that a teammate does touches it, and nothing of it is lost."""
        if memory.is_unclear or memory.by_author("forget"):
            return
        state = "superseded" if memory.by_author("supersede") else "active"
        for name, device in self._devices.items():
            if PEOPLE[name] != memory.author:
                continue
            row = self._history.held_by(device).get(memory.name)
            if row is None or row.state != state or row.text not in self._latest_words(memory, False):
                raise Broken(
                    "an author's own memory is not as they left it", f"{memory.name} on {name}: {row}"
                )

    def _check_team_agrees(self, memory):
        if memory.is_replaced_by_teammate:
            return  # where the successor is private, that holds on one device alone
        forgetters = {event.device for event in memory.events if event.action == "forget"}
        readers = [name for name in PEOPLE if PEOPLE[name] != memory.author and name not in forgetters]
        shown = {name: self._shown(name, memory) for name in readers}
        if len({tuple(words) for words in shown.values()}) > 1:
            raise Broken("the team's devices differ", f"{memory.name}: {shown}")
        if memory.author == "owner":
            laptop, desktop = (self._shown(name, memory) for name in _OWNERS_DEVICES)
            if laptop != desktop:
                raise Broken("the owner's devices show different team copies", f"{laptop} and {desktop}")
        if memory.is_unclear:
            return
        for name, words in shown.items():
            if words and self._model.has_ended(memory, self._lasting_events()):
                raise Broken("a memory that has ended is still the team's", f"{memory.name} on {name}")
            if not self._is_due_to_team(memory):
                continue
            if not words:
                raise Broken("a shared memory is missing", f"{memory.name} on {name}")
            if not self._is_changed_by_teammate(memory) and not set(words) <= self._latest_words(
                memory, False
            ):
                raise Broken("an edit did not reach the team", f"{memory.name} is {words} on {name}")

    def _is_changed_by_teammate(self, memory):
        return any(event.action in ("edit", "undo") and not event.is_by_author for event in memory.events)

    def _is_due_to_team(self, memory):
        if memory.by_author("forget", "supersede", "make_preference"):
            return False
        withdrawals = memory.by_author("withdraw")
        for share in memory.by_author("share"):
            if share.heard.issuperset(withdrawals):
                return True
        if any(each.by_author("withdraw") or each.is_unclear for each in memory.lineage(self._model.events)):
            return False
        if memory.name in self._model.written[TEAM]:
            return True
        if any(each.by_author("make_preference") for each in memory.lineage(self._model.events)):
            return False  # a rule holds back what replaces a preference, also if it did so unawares
        return memory.origin == Origin.PROJECT and memory.kind in self._kinds_due_by_rule(memory.author)

    def _kinds_due_by_rule(self, person):
        """Returns those of the person's last rule, if the device that set it has stayed in the team."""
        for name, state in self._model.devices.items():
            if PEOPLE[name] == person and self._model.latest_rules(state.heard) == [state.rule]:
                return state.rule.names
        return ()
