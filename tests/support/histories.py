"""Three devices live a seeded history. Each has its own copy of the folder, unreliably carried."""

import os
import random
import shutil
import time
from unittest.mock import patch

from engram_core.data_folder import users_folder
from engram_core.memories import erase
from engram_core.model.memory import USER, Memory
from engram_core.store import changelog, database, forgetting, memories
from engram_core.sync import links, segments
from engram_core.sync.exchange import Exchange
from engram_core.sync.folder import Folder
from engram_core.sync.keys import Key
from engram_core.sync.store import channels

_NOW = time.time


class Device:
    def __init__(self, folder, template, key, days_off):
        self.data, self.target, self.skew = folder / "data", folder / "target", days_off * 86400
        self.data.mkdir(parents=True)
        shutil.copy(template, self.data / "engram.db")
        self.link = links.Link(str(self.target), False, key, folder.name)
        self.forgotten = set()
        Folder(str(self.target)).create()
        self.sit_down()
        self.db = database.connect(users_folder())
        self.db.execute("UPDATE meta SET value = ? WHERE key = 'device'", (os.urandom(8).hex(),))
        links.save(self.db, [self.link])

    def sit_down(self):
        os.environ["ENGRAM_HOME"] = str(self.data)
        Device.skew_now = self.skew
        return self

    def sync(self, compact=False):
        Exchange(self.sit_down().db, self.link, self.link.transport(users_folder()), lambda _: None).run(
            compact
        )

    def files(self):
        return {path.relative_to(self.target): path for path in self.target.glob("*/*/*/*.seg")}

    def refused(self):
        return {
            file.name for file in channels.files(self.db, self.link.id).values() if file.state == "refused"
        }

    def rows(self):
        return self.db.execute("SELECT * FROM memories ORDER BY id").fetchall()


class History:
    def __init__(self, folder, template, seed):
        self.chance, key = random.Random(seed), Key.new(False).text
        self.devices = [Device(folder / f"d{n}", template, key, n - 1) for n in range(3)]
        self.wordings, self.replaced, self.forgotten = {}, set(), set()
        self.counts = dict.fromkeys(("set aside", "add", "edit", "forget", "carry", "damage", "compact"), 0)

    def _word(self, memory_id):
        word = f"word{self.chance.getrandbits(40):x}ish"
        self.wordings.setdefault(memory_id, set()).add(word)
        return word

    def _pick(self, device):
        return self.chance.choice(sorted(memories.visible(device.db, None), key=lambda m: m.id) or [None])

    def add(self, device):
        name = f"{self.chance.getrandbits(48):012x}"
        memories.add(device.db, Memory(name, "fact", "", "", self._word(name), "", USER, "", time.time()))

    def edit(self, device):
        if memory := self._pick(device):
            self.replaced |= forgetting.wordings(changelog.history(device.db, memory.id))
            memories.update(device.db, memory.id, text=self._word(memory.id))

    def change(self, device):
        if memory := self._pick(device):
            memories.update(
                device.db, memory.id, **self.chance.choice([{"pinned": True}, {"state": "retracted"}])
            )

    def forget(self, device):
        if memory := self._pick(device):
            with changelog.action(device.db, "forget", USER):
                erase.erase_memory(device.db, memory)
            self.forgotten.add(memory.id)

    def carry(self, device):
        """Some files, in any order, whether or not they have come before."""
        other = self.chance.choice([each for each in self.devices if each is not device])
        for name, path in sorted(other.files().items(), key=lambda _: self.chance.random()):
            if self.chance.random() < 0.7:
                (device.target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, device.target / name)

    def damage(self, device):
        """Also a device's own file, which may be the only copy."""
        if paths := sorted(device.files().values(), key=lambda path: (path.stat().st_size, path.name[:8])):
            data = bytearray((path := self.chance.choice(paths)).read_bytes() or b"x")
            at = self.chance.randrange(len(data))
            data[at] ^= 1 + self.chance.randrange(255)
            path.write_bytes(self.chance.choice([data, data[:at]]))
            os.utime(path, ns=(0, self.chance.getrandbits(60)))

    def compact(self, device):
        device.sync(compact=True)

    def sync(self, device):
        device.sync()
        known = channels.files(device.db, device.link.id)
        for name, path in device.files().items():
            state = known["/".join(name.parts[2:])].state
            assert state != "refused" or not self._is_whole(device, name, path), "a good file was held up"
        self.counts["set aside"] += bool(device.refused())

    def _is_whole(self, device, name, path):
        try:
            return bool(list(segments.unpack(device.link.key, "/".join(name.parts[2:]), path.read_bytes())))
        except segments.Refused:
            return False

    def step(self):
        weights = {
            "add": 3,
            "edit": 4,
            "change": 1,
            "forget": 2,
            "sync": 7,
            "carry": 6,
            "damage": 2,
            "compact": 0.5,
        }
        (name,) = self.chance.choices(list(weights), list(weights.values()))
        device = self.chance.choice(self.devices).sit_down()
        getattr(self, name)(device)
        self.counts[name] = self.counts.get(name, 0) + 1
        gone = {memory.id: memory.text for memory in memories.forgotten(device.db)}
        assert device.forgotten <= gone.keys() and not any(gone.values()), "something forgotten came back"
        device.forgotten = set(gone)

    def finish(self):
        """Each device's own files at last reach the others."""
        for _ in range(2):
            for device in self.devices:
                device.sync()
                own = f"engram-sync/{device.link.id}/{changelog.device(device.db)}"
                for other in (each for each in self.devices if each is not device):
                    shutil.rmtree(other.target / own, ignore_errors=True)
                    shutil.copytree(device.target / own, other.target / own)
        for device in self.devices:
            device.sync()
            assert device.rows() == self.devices[0].rows(), "the devices differ"
            for memory_id, words in self.wordings.items():
                memory = memories.get(device.db, memory_id)
                assert (memory.state == "forgotten") == (memory_id in self.forgotten)
                assert memory_id in self.forgotten or memory.text in words - self.replaced, (
                    "a later edit lost"
                )
            database.empty_wal(device.db, 0)
            stored = (device.data / "engram.db").read_bytes()
            assert not any(word.encode() in stored for each in self.forgotten for word in self.wordings[each])


def template_in(folder):
    with patch.dict(os.environ, {"ENGRAM_HOME": str(folder / "template")}):
        database.connect(users_folder()).close()
    return folder / "template/engram.db"


def live(folder, template, seed, steps=40):
    """Returns how often each thing happened."""
    with patch.dict(os.environ), patch("time.time", lambda: _NOW() + getattr(Device, "skew_now", 0)):
        history = History(folder, template, seed)
        try:
            for _ in range(steps):
                history.step()
            history.finish()
        finally:
            for device in history.devices:
                device.db.close()
    shutil.rmtree(folder)
    return history.counts
