"""The real client changes folder: `/cd` fires no hook, and moves the transcript."""

import json

from tests.support.pinned_client import Terminal


def test_cd_in_the_interactive_client(claude, world, model, shop, monkeypatch):
    monkeypatch.setenv("ENGRAM_SKIP_LLM", "1")
    blog = world.repo("blog")
    world.engram("add", "--pin", "Never publish on Fridays", cwd=blog)
    model.script = {
        "Fix the cart": [("Write", {"file_path": str(shop / "cart.py"), "content": "x"}), "Cart fixed."],
        "Write the post": [("Write", {"file_path": str(blog / "post.md"), "content": "x"}), "Post written."],
    }
    terminal = Terminal(world, shop)
    state_file = world.home / ".claude/.claude.json"
    state = json.loads(state_file.read_text())
    state["projects"][str(blog)] = {"hasTrustDialogAccepted": True}
    state_file.write_text(json.dumps(state))
    try:
        terminal.open("--allowedTools", "Write")
        terminal.type("Fix the cart")
        terminal.wait_for("Cart fixed.")
        terminal.type(f"/cd {blog}")
        terminal.wait_for("Moved to")
        world.settle()
        terminal.type("Write the post")
        terminal.wait_for("Post written.")
        terminal.quit()
    finally:
        terminal.close()
    world.settle()

    assert any("Never publish on Fridays" in request.text for request in model.requests)
    assert [session["files"] for session in world.json("sessions", cwd=shop)] == [[f"{shop}/cart.py"]]
    assert [session["files"] for session in world.json("sessions", cwd=blog)] == [[f"{blog}/post.md"]]
    assert "Write the post" in world.engram("brief", cwd=blog)
