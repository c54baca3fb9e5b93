"""Three devices live a seeded history. Each has its own copy of the target, which is carried unreliably."""

import os
import random
import shutil
import time
from collections import Counter
from unittest.mock import patch

from engram_core.data_folder import users_folder
from engram_core.memories import erase, gate
from engram_core.model.memory import USER, Memory
from engram_core.model.phrases import phrases_of
from engram_core.store import changelog, database, memories, opening
from engram_core.sync import links, segments
from engram_core.sync.exchange import Exchange
from engram_core.sync.folder import Folder
from engram_core.sync.keys import Key
from engram_core.sync.store import channels

_REAL_TIME = time.time
_DAY = 86400
_CHANCE_OF_BEING_CARRIED = 0.7
# How likely each step is, by the name of its method in `History`.
_WEIGHTS = {"add": 3, "edit": 4, "change": 1, "forget": 2, "sync": 7, "carry": 6, "damage": 2, "compact": 0.5}


class Clock:
    """Tells the time of the device that is in use."""

    def __init__(self):
        self.seconds_off = 0

    def time(self):
        return _REAL_TIME() + self.seconds_off


def _folder_at(path):
    with patch.dict(os.environ, {"ENGRAM_HOME": str(path)}):
        return users_folder()


def _segment_name(path):
    return "/".join(path.parts[-2:])


class Device:
    def __init__(self, folder, template, key, clock, days_off):
        self.data = folder / "data"
        self.target = folder / "target"
        self.link = links.Link(str(self.target), False, key, folder.name)
        self.forgotten = set()  # the ids that it has known as forgotten
        self._clock = clock
        self._seconds_off = days_off * _DAY

        self.data.mkdir(parents=True)
        shutil.copy(template, self.data / "engram.db")
        Folder(str(self.target)).create()
        self.use_its_clock()
        self.db = opening.connect(_folder_at(self.data))
        channels.start_as_new_device(self.db)
        links.save(self.db, [self.link])

    def use_its_clock(self):
        self._clock.seconds_off = self._seconds_off

    def sync(self, compact=False):
        self.use_its_clock()
        transport = self.link.transport(self.db.folder)
        Exchange(self.db, self.link, transport, after_merge=lambda merged: None).run(compact)

    def segment_paths(self):
        return list(self.target.glob("*/*/*/*.seg"))

    def set_aside(self):
        files = channels.files(self.db, self.link.id).values()
        return {file.name for file in files if file.state == "refused"}

    def can_read(self, path):
        try:
            list(segments.unpack(self.link.key, _segment_name(path), path.read_bytes()))
        except segments.Refused:
            return False
        return True

    def rows(self):
        return self.db.execute("SELECT * FROM memories ORDER BY id").fetchall()


class History:
    def __init__(self, folder, template, seed, clock):
        key = Key.new(is_team=False).text
        self.chance = random.Random(seed)
        self.devices = [Device(folder / f"d{n}", template, key, clock, days_off=n - 1) for n in range(3)]
        self.wordings = {}  # every text that each memory was given
        self.replaced = set()  # the texts that a device knew when it edited
        self.forgotten = set()
        self.counts = Counter()

    def step(self):
        (name,) = self.chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        device = self.chance.choice(self.devices)
        device.use_its_clock()
        getattr(self, name)(device)
        self.counts[name] += 1

        forgotten = {memory.id: memory.text for memory in memories.forgotten(device.db)}
        assert device.forgotten <= forgotten.keys(), "something forgotten came back"
        assert not any(forgotten.values()), "something forgotten has words"
        device.forgotten = set(forgotten)

    def add(self, device):
        memory_id = f"{self.chance.getrandbits(48):012x}"
        text = self._new_text(memory_id)
        gate.add_copy(device.db, Memory(memory_id, "fact", "", "", text, "", USER, "", time.time()))

    def edit(self, device):
        memory = self._any_memory(device)
        if memory:
            self.replaced |= set(phrases_of(changelog.history(device.db, memory.id)))
            gate.restate(device.db, "memories", memory.id, {"text": self._new_text(memory.id)})

    def change(self, device):
        memory = self._any_memory(device)
        if memory:
            fields = self.chance.choice([{"pinned": True}, {"state": "retracted"}])
            gate.restate(device.db, "memories", memory.id, fields)

    def forget(self, device):
        memory = self._any_memory(device)
        if memory:
            with changelog.action(device.db, "forget", USER):
                erase.erase_memory(device.db, memory)
            self.forgotten.add(memory.id)

    def sync(self, device):
        device.sync()
        known = channels.files(device.db, device.link.id)
        for path in device.segment_paths():
            if known[_segment_name(path)].state == "refused":
                assert not device.can_read(path), "a good file was held up"
        if device.set_aside():
            self.counts["set aside"] += 1

    def compact(self, device):
        device.sync(compact=True)

    def carry(self, device):
        """Brings it some of another device's files, in any order, whether or not they have come before."""
        other = self.chance.choice(self._others(device))
        paths = other.segment_paths()
        self.chance.shuffle(paths)
        for path in paths:
            if self.chance.random() < _CHANCE_OF_BEING_CARRIED:
                destination = device.target / path.relative_to(other.target)
                destination.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, destination)

    def damage(self, device):
        """Changes a file or cuts it short. It may be the device's own, and the only copy."""
        paths = sorted(device.segment_paths(), key=lambda path: (path.stat().st_size, path.name[:8]))
        if not paths:
            return
        path = self.chance.choice(paths)
        data = bytearray(path.read_bytes() or b"x")
        position = self.chance.randrange(len(data))
        data[position] ^= self.chance.randrange(1, 256)
        path.write_bytes(self.chance.choice([data, data[:position]]))
        os.utime(path, ns=(0, self.chance.getrandbits(60)))

    def finish(self):
        """Has each device's own files reach the others at last, and checks that all then agree."""
        for _ in range(2):
            for device in self.devices:
                device.sync()
                self._deliver_files_of(device)
        for device in self.devices:
            device.sync()
            assert device.rows() == self.devices[0].rows(), "the devices differ"
            self._check_texts(device)
            self._check_nothing_forgotten_is_on_disk(device)

    def _deliver_files_of(self, device):
        own = f"engram-sync/{device.link.id}/{changelog.device(device.db)}"
        for other in self._others(device):
            shutil.rmtree(other.target / own, ignore_errors=True)
            shutil.copytree(device.target / own, other.target / own)

    def _check_texts(self, device):
        for memory_id, texts in self.wordings.items():
            memory = memories.require(device.db, memory_id)
            if memory_id in self.forgotten:
                assert memory.state == "forgotten"
            else:
                assert memory.state != "forgotten"
                assert memory.text in texts - self.replaced, "a later edit was lost"

    def _check_nothing_forgotten_is_on_disk(self, device):
        database.empty_wal(device.db, 0)
        stored = (device.data / "engram.db").read_bytes()
        for memory_id in self.forgotten:
            for text in self.wordings[memory_id]:
                assert text.encode() not in stored

    def _others(self, device):
        return [other for other in self.devices if other is not device]

    def _new_text(self, memory_id):
        text = f"word{self.chance.getrandbits(40):x}ish"
        self.wordings.setdefault(memory_id, set()).add(text)
        return text

    def _any_memory(self, device):
        active = sorted(memories.visible(device.db, None), key=lambda memory: memory.id)
        return self.chance.choice(active) if active else None


def template_in(folder):
    """Returns an empty store, which is quicker to copy than to make for each device."""
    opening.connect(_folder_at(folder / "template")).close()
    return folder / "template/engram.db"


def live(folder, template, seed, steps=40):
    """Runs one history, and returns how often each thing happened."""
    clock = Clock()
    with patch("time.time", clock.time):
        history = History(folder, template, seed, clock)
        try:
            for _ in range(steps):
                history.step()
            history.finish()
        finally:
            for device in history.devices:
                device.db.close()
    shutil.rmtree(folder)
    return history.counts
