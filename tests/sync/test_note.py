"""`engram note`."""

from engram_core import limits
from tests.support import released


def test_a_slow_stdin_holds_no_lock(world, folder, monkeypatch):
    class SlowStdin:
        """It answers only once other processes have written to the store and synced."""

        def read(self, most):
            world.engram("add", "The port is 80")
            world.engram("sync")
            return "Back on Monday"

    world.engram("sync", "init", folder)
    monkeypatch.setattr("sys.stdin", SlowStdin())
    assert released.run("note", "-")["text"] == "Back on Monday"


def test_a_note_is_one_redacted_line_within_the_limit(world, folder):
    world.engram("sync", "init", folder)
    note = world.json("note", "-", stdin="Back on\r\nMonday <private>after the dentist</private>")
    assert note["text"].startswith("Back on Monday")
    assert "dentist" not in note["text"] + world.on_disk()
    assert "over the limit" in world.refusal("note", "x" * (limits.NOTE + 1))
    assert "is empty" in world.refusal("note", "-", stdin=" \n")
