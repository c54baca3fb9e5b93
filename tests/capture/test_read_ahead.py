"""A large import is read by several processes."""

from engram_core.capture import read_ahead
from tests.support import released


def test_what_other_processes_read_is_stored(world, shop, monkeypatch):
    monkeypatch.setattr(read_ahead, "_process_count", lambda groups: 2)
    for prompt in ("Fix the cart", "Fix the tax"):
        world.transcript(shop, age=60).user(prompt).edit("cart.py").assistant("Fixed.")
    released.run("ingest", "--all")
    assert [session["prompts"] for session in released.run("sessions", "--project", shop)] == [1, 1]
