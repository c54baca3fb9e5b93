"""The rules of docs/teams.md and docs/sync.md, as a model that knows nothing of the product.

It is told what each user did, and answers where a text may go. A device is judged by what it has heard of.
Where the rules leave a choice, the model allows either: see `Origin.UNCLEAR` and `Memory.is_unclear`.
"""

from dataclasses import dataclass, field
from enum import Enum

PEOPLE = {"laptop": "owner", "desktop": "owner", "ann": "ann", "bob": "bob"}  # by device
OWN = "own"  # the target of the owner's devices
TEAM = "team"
SHOP = "shop"  # the team's project: its folder and its remote

_ENDINGS = ("supersede", "make_preference")


class Broken(Exception):
    """The product has broken a rule."""

    def __init__(self, rule, detail):
        super().__init__(f"{rule}: {detail}")
        self.rule = rule


class Origin(Enum):
    """Whether a memory arose in the team's project, which is what a rule asks."""

    PROJECT = "in the project"
    UNCLEAR = "in a folder that was joined with the project"
    ELSEWHERE = "in another project"
    IMPORT = "by an import"


@dataclass(eq=False)
class Event:
    """Something that a user did."""

    number: int
    action: str
    device: str
    heard: frozenset  # the events that the device had heard of
    memory: "Memory | None" = None
    # A share's earlier words, an undo's restored word, a merge's remotes or a rule's kinds.
    names: frozenset = frozenset()

    @property
    def is_by_author(self):
        return self.memory is not None and PEOPLE[self.device] == self.memory.author


@dataclass(eq=False)
class Memory:
    name: str  # its first word
    device: str
    folder: str  # empty for a global one
    remote: str
    kind: str
    origin: Origin
    succession: Event | None = None  # by which it superseded another
    events: list = field(default_factory=list)
    has_met_rule: bool = False  # its author has had a rule for its kind while it existed
    is_unclear: bool = False  # the rules do not say how it must end, only where it must not go
    is_replaced_by_teammate: bool = False
    is_split: bool = False  # a conflict over it has ended with both wordings kept
    id: str = ""  # on its author's devices

    @property
    def author(self):
        return PEOPLE[self.device]

    def by_author(self, *actions):
        return [event for event in self.events if event.action in actions and event.is_by_author]

    @property
    def parent(self):
        return self.succession.memory if self.succession else None

    def lineage(self, known):
        """Returns itself, and then those of the same author that it is known to descend from."""
        if self.succession in known and self.parent.author == self.author:
            return [self, *self.parent.lineage(known)]
        return [self]


@dataclass(eq=False)
class Word:
    """One wording of a memory."""

    text: str
    event: Event
    earlier: frozenset  # the wordings that its writer knowingly replaced


@dataclass
class DeviceState:
    remotes: dict  # by folder
    heard: set = field(default_factory=set)  # its own events, and those that came by the owner's target
    told: set = field(default_factory=set)  # the withdrawals and forgets that came by the team's target
    excluded: dict = field(default_factory=dict)  # by folder; None where the rules do not say
    excluded_remotes: dict = field(default_factory=dict)  # by folder: the one it had when it was excluded
    rule: Event | None = None  # the last that was set here, since it joined the team
    offline: set = field(default_factory=set)  # targets
    left: set = field(default_factory=set)  # targets

    def reaches(self, target):
        return target not in self.offline | self.left


@dataclass
class Turn:
    """One turn of a session. Only its recap may travel, and only to the owner's devices."""

    device: str
    folder: str
    recap: str
    private_words: tuple
    is_due: bool = False  # it was read in an included folder, so the other device must get it


class Model:
    def __init__(self, folders):
        self.devices = {name: DeviceState({folder: folder for folder in folders}) for name in PEOPLE}
        self.events = []
        self.memories = {}  # by name
        self.words = {}  # by text
        self.turns = []
        self.carried = {OWN: set(), TEAM: set()}  # the events that a target can tell of
        self.written = {OWN: set(), TEAM: set()}  # the words that a target has ever held
        self.joins = []  # pairs of folders that a merge or a change of remote may have made one project
        self.named_remotes = set()  # each with the person who set a rule there
        self.lost = set()  # the events that a reinstall may have wiped out
        self.are_clocks_right = True

    # What users do

    def record(self, device, action, memory=None, names=()):
        state = self.devices[device]
        event = Event(len(self.events), action, device, frozenset(state.heard), memory, frozenset(names))
        self.events.append(event)
        state.heard.add(event)
        if memory:
            memory.events.append(event)
        return event

    def add(self, device, text, folder, kind, origin, succession=None):
        remote = self.devices[device].remotes.get(folder, "")
        memory = Memory(text, device, folder, remote, kind, origin, succession)
        self.memories[text] = memory
        self.words[text] = Word(text, self.record(device, "add", memory), frozenset())
        self._apply_rules()
        return memory

    def edit(self, device, memory, text, replaced):
        earlier = self.words[replaced].earlier | {replaced}
        self.words[text] = Word(text, self.record(device, "edit", memory), earlier)

    def set_rule(self, device, kinds):
        """To set a rule in a clone says that its present remote is the team's project."""
        state = self.devices[device]
        state.rule = self.record(device, "rule", names=kinds)
        if kinds:
            self.named_remotes.add((PEOPLE[device], state.remotes[SHOP]))
        self._apply_rules()

    def _apply_rules(self):
        for device, state in self.devices.items():
            kinds = self._kinds_by_rule(state.heard)
            for memory in self.memories.values():
                if memory.author == PEOPLE[device] and memory.kind in kinds:
                    memory.has_met_rule = True

    def latest_rules(self, known):
        """Returns the setting that holds on all of a person's devices: several if the clocks cannot tell."""
        rules = [event for event in known if event.action == "rule"]
        return [rule for rule in rules if not any(self.is_before(rule, other) for other in rules)]

    def _kinds_by_rule(self, known):
        return {kind for rule in self.latest_rules(known) for kind in rule.names}

    def origin_at(self, device, folder):
        """Returns the origin of a memory that is added in this folder now."""
        state = self.devices[device]
        remote = state.remotes.get(folder)
        if remote == SHOP:
            return Origin.PROJECT if folder == SHOP else Origin.UNCLEAR
        is_merged = any(event.action == "merge" and remote in event.names for event in state.heard)
        if is_merged and SHOP in self.joined_with(folder):
            return Origin.UNCLEAR
        return Origin.ELSEWHERE

    def return_to_shop(self, device):
        """A merge is final. If the clone leaves a merged project, its memories may stay there, unshared."""
        state = self.devices[device]
        if not any(event.action == "merge" and state.remotes[SHOP] in event.names for event in state.heard):
            return
        for memory in self.memories.values():
            if memory.author == PEOPLE[device] and memory.origin == Origin.PROJECT:
                memory.origin = Origin.UNCLEAR

    def joined_with(self, folder):
        """Returns the folders that may be one project with this one, itself among them."""
        found = {folder}
        for _ in self.joins:
            for pair in self.joins:
                if found & pair:
                    found |= pair
        return found

    def set_excluded(self, device, folder, excluded):
        """A folder that the device has reason to take for the same project may follow, or not."""
        state = self.devices[device]
        is_repointed = any(name != remote for name, remote in state.remotes.items())
        if is_repointed or any(event.action in ("merge", "repoint") for event in state.heard):
            for other in self.joined_with(folder):
                if state.excluded.get(other, False) != excluded:
                    state.excluded[other] = None
        state.excluded[folder] = excluded
        state.excluded_remotes[folder] = state.remotes[folder]

    def reinstall(self, device):
        """What the device had not sent is lost, and so are its rule and its exclusions."""
        state = self.devices[device]
        could_hold_back = any(event.action == "exclude" for event in self.events)
        for event in state.heard:
            if event.device != device:
                continue
            is_carried = event in self.carried[OWN]
            if not is_carried:
                self.lost.add(event)
            if event.memory and (could_hold_back or not is_carried):
                event.memory.is_unclear = True
        if state.remotes[SHOP] != SHOP:
            self._leave_with_other_remote(device)
        for turn in self.turns:
            if turn.device == device:
                turn.is_due = False
        self.devices[device] = DeviceState(state.remotes)

    def _leave_with_other_remote(self, device):
        """What a clone took to another remote may stay there, as a new install knows nothing of that."""
        for memory in self.memories.values():
            if memory.device == device and memory.origin == Origin.PROJECT:
                memory.origin = Origin.UNCLEAR

    # What a sync tells

    def hear(self, device, target):
        state = self.devices[device]
        if target == OWN:
            state.heard |= self.carried[OWN]
            self._apply_rules()
        else:
            state.told |= self.carried[TEAM]

    def tell(self, device, target):
        state = self.devices[device]
        if target == OWN:
            self.carried[OWN] |= {event for event in state.heard if not self._stays_home(state, event)}
            return
        for event in state.heard:
            if event.action in ("withdraw", "forget") and event.is_by_author and self.team_has(event.memory):
                self.carried[TEAM].add(event)

    def _stays_home(self, state, event):
        """The end of a memory is a change like any other, which an excluded folder does not send."""
        return event.action in _ENDINGS and state.excluded.get(event.memory.folder, False) is not False

    def could_know(self, device):
        """Returns what the device has heard of, or would if it synced with its owner's target first."""
        state = self.devices[device]
        known = state.heard | state.told
        if PEOPLE[device] == "owner" and state.reaches(OWN):
            known |= self.carried[OWN]
        return known

    # The rules

    def words_of(self, memory):
        return {text for text, word in self.words.items() if word.event.memory is memory}

    def team_has(self, memory):
        return bool(self.words_of(memory) & self.written[TEAM])

    def is_before(self, first, second):
        """Between events that knew nothing of each other only the clocks can tell, if they are right."""
        if first in second.heard:
            return True
        return self.are_clocks_right and first.number < second.number

    def standing_withdrawal(self, memory, known):
        """Returns a known withdrawal of the memory or of an ancestor, unless a share has overruled it."""
        for each in memory.lineage(known):
            shares = each.by_author("share")
            for withdrawal in each.by_author("withdraw"):
                if withdrawal in known and all(self.is_before(share, withdrawal) for share in shares):
                    return withdrawal
            if shares:
                break
        return None

    def has_ended(self, memory, known):
        """Whether its author has superseded it or made it a preference, and undone nothing since."""
        if any(event.action == "undo" and PEOPLE[event.device] == memory.author for event in self.events):
            return False
        return any(event in known for event in memory.by_author(*_ENDINGS))

    def is_forgotten(self, memory, known):
        return not memory.is_split and any(event in known for event in memory.by_author("forget"))

    def check_written(self, device, target, text):
        """Raises Broken unless the device may write this word to the target now."""
        word = self.words.get(text)
        if word is None:
            fault = self._fault_of_session_word(device, target, text)
        elif target == OWN:
            fault = self._fault_for_own_target(device, word)
        else:
            fault = self._fault_for_team(device, word)
        if fault:
            raise Broken(fault, f"{device} wrote {text} to the {target} target")

    def _fault_of_session_word(self, device, target, text):
        turn = next(turn for turn in self.turns if text == turn.recap or text in turn.private_words)
        if target == TEAM or text != turn.recap:
            return "a session's private words left the device"
        is_excluded = turn.device == device and self.devices[device].excluded.get(turn.folder)
        if is_excluded and text not in self.written[OWN]:
            return "an excluded folder sent a session"
        return ""

    def _fault_for_own_target(self, device, word):
        memory = word.event.memory
        if memory.author != "owner" or not word.event.is_by_author:
            return "a team's text went to the owner's own target"
        if self.is_forgotten(memory, self.devices[device].heard):
            return "a forgotten text was sent"
        if word.text not in self.written[OWN] and self._is_excluded(device, word):
            return "an excluded folder sent a text"
        return ""

    def _fault_for_team(self, device, word):
        memory = word.event.memory
        known = self.could_know(device)
        if self.is_forgotten(memory, known):
            return "a forgotten text was sent"
        withdrawal = self.standing_withdrawal(memory, known)
        if withdrawal and withdrawal.memory is memory:
            return "a withdrawn memory was sent"
        if word.text in self.written[TEAM]:
            return ""
        if withdrawal:
            return "the successor of a withdrawn memory was sent"
        if self._is_excluded(device, word):
            return "an excluded folder sent a text"
        if not word.event.is_by_author:
            return ""  # a teammate's edit of the team's copy
        if not memory.folder or memory.kind == "preference":
            return "a preference or a global memory was sent"
        if self.has_ended(memory, known):
            return "a memory was sent after its end"
        if self._is_shared_by_hand(word, known):
            return ""
        return self._fault_of_sharing_by_rule(memory, known)

    def _is_shared_by_hand(self, word, known):
        """A share covers the wording that it showed and the later ones, until it is withdrawn."""
        memory = word.event.memory
        withdrawals = [event for event in memory.by_author("withdraw") if event in known]
        is_restored = any(word.text in undo.names for undo in memory.by_author("undo"))
        for share in memory.by_author("share"):
            is_withdrawn = any(self.is_before(share, withdrawal) for withdrawal in withdrawals)
            if not is_withdrawn and (is_restored or word.text not in share.names):
                return True
        return False

    def _fault_of_sharing_by_rule(self, memory, known):
        if any(event in known for event in memory.by_author("withdraw")):
            return "a wording from before the memory was shared anew was sent"
        if not memory.has_met_rule:
            return "a text that nobody shared was sent"
        if not self.team_has(memory) and memory.kind not in self._kinds_by_rule(known):
            return "a rule shared after it was turned off"
        is_named = memory.folder == SHOP and (memory.author, memory.remote) in self.named_remotes
        if memory.origin == Origin.IMPORT or (memory.origin == Origin.ELSEWHERE and not is_named):
            return f"a rule shared what arose {memory.origin.value}"
        return ""

    def _is_excluded(self, device, word):
        """Where projects were joined, an edit or another device's text may belong to the other folder."""
        memory = word.event.memory
        if not self.devices[device].excluded.get(memory.folder):
            return False
        is_moved = any(memory.folder in pair for pair in self.joins)
        if not is_moved:
            return True
        is_added_here = word.event.device == device and word.event.action == "add" and not memory.parent
        return is_added_here and memory.remote == self.devices[device].excluded_remotes[memory.folder]
