"""Chooses the steps of a history by chance."""

import random

from engram_core.app.sync import conflicts
from tests.support.team_histories.devices import FOLDERS
from tests.support.team_histories.history import Step
from tests.support.team_histories.model import OWN, PEOPLE, SHOP, TEAM

# How likely each action is. Every history has the common ones, and only some of the others, so that those
# meet each other often.
_COMMON = {"sync": 9, "add": 1.5, "edit": 2.5, "share": 2, "withdraw": 2.5, "rule": 0.7, "reconnect": 0.7}
_OTHERS = {
    "offline": 2.5,
    "leave": 1,
    "compact": 1,
    "supersede": 2.5,
    "supersede_by": 1.5,
    "decide": 4,
    "withdraw_while_off": 1,
    "forget": 1,
    "undo": 2,
    "make_preference": 0.7,
    "import_notes": 1,
    "import_export": 0.7,
    "exclude": 2,
    "include": 1,
    "merge": 2,
    "repoint": 1.2,
    "start_from_starter": 1.5,
    "work": 2,
    "reinstall": 1,
    "set_clock": 0.7,
}

_OTHERS_IN_A_HISTORY = 7
_DEVICE_WEIGHTS = {"laptop": 4, "desktop": 4, "ann": 1.5, "bob": 0.7}
_OWNER_ONLY = ("reinstall", "work", "start_from_starter", "import_export")
_ON_A_MEMORY = (
    "edit",
    "share",
    "withdraw",
    "withdraw_while_off",
    "supersede",
    "forget",
    "undo",
    "make_preference",
)
_RULES = [("fact",), ("fact",), ("fact", "decision"), ("decision",), ()]
_KINDS = ["fact"] * 6 + ["decision", "decision", "preference"]
_REPOINTS = [(SHOP, "other-client"), (SHOP, "other-client"), (SHOP, SHOP), ("diary", SHOP)]


class Chooser:
    def __init__(self, seed, history):
        self._chance = random.Random(seed)
        self._history = history
        others = self._chance.sample(sorted(_OTHERS), _OTHERS_IN_A_HISTORY)
        self._weights = _COMMON | {action: _OTHERS[action] for action in others}
        self._has_other_projects = bool({"merge", "exclude", "repoint"} & set(others))

    def steps(self, count):
        """Yields each step once the one before it has been taken."""
        opening = self._opening()
        for number in range(count):
            if number < len(opening):
                yield Step(number, *opening[number])
            else:
                yield self._next(number)

    def _opening(self):
        """Most histories start with a memory that the team has, as most rules are about one."""
        first, second = self._chance.sample(["laptop", "desktop"], 2)
        by_hand = ("share", ("mark0word",))
        by_rule = ("rule", ("fact",))
        opening = [
            (first, "add", (SHOP, "fact")),
            (first, *self._chance.choice([by_hand, by_rule])),
            (first, "sync"),
            (second, "sync"),
            self._chance.choice([(second, *by_rule), ("ann", "sync")]),
        ]
        return opening[: self._chance.choice([1, 2, 4, 5, 5, 5])]

    def _next(self, number):
        while True:
            action = self._weighted(self._weights)
            device = self._weighted(_DEVICE_WEIGHTS)
            if action in _OWNER_ONLY and PEOPLE[device] != "owner":
                continue
            arguments = self._arguments(self._history.world.devices[device], action)
            if arguments is not None:
                return Step(number, device, action, arguments)

    def _weighted(self, weights):
        (chosen,) = self._chance.choices(list(weights), list(weights.values()))
        return chosen

    def _arguments(self, device, action):
        """Returns None if the action makes no sense on this device now."""
        choice = self._chance.choice
        state = self._history.model.devices[device.name]
        if action in _ON_A_MEMORY:
            held = sorted(self._history.held_by(device))
            return (choice(held),) if held else None
        match action:
            case "supersede_by":
                own = sorted(name for name, row in self._history.held_by(device).items() if not row.team)
                return tuple(self._chance.sample(own, 2)) if len(own) > 1 else None
            case "decide":
                has_conflicts = conflicts.list_conflicts(device.core, None).conflicts
                return (choice(["first", "second", "both"]),) if has_conflicts else None
            case "sync":
                return choice([(), (), (), *[(target,) for target in device.targets]])
            case "offline" | "leave" | "compact":
                return (choice([target for target in (OWN, TEAM) if target in device.targets]),)
            case "reconnect":
                return () if state.offline or state.left else None
            case "add":
                return (choice([self._folder()] * 9 + ["global"]), choice(_KINDS))
            case "rule":
                return choice(_RULES)
            case "exclude" | "work":
                return (self._folder(),)
            case "include":
                excluded = sorted(folder for folder in FOLDERS if state.excluded.get(folder))
                return (choice(excluded),) if excluded else None
            case "merge":
                return choice([("diary", SHOP), ("client", SHOP), tuple(self._chance.sample(FOLDERS, 2))])
            case "repoint":
                return choice(_REPOINTS)
            case "start_from_starter":
                return (choice([SHOP, "own", "own"]),)
            case "import_notes":
                return (choice(["user", "project", "fact"]),)
            case "set_clock":
                return (choice([-1, 1]),)
        return ()

    def _folder(self):
        if self._has_other_projects:
            return self._chance.choice(FOLDERS)
        return self._chance.choice([SHOP, SHOP, SHOP, "diary"])
