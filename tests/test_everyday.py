"""A working day, through the real hooks, worker and commands."""

from tests.support.model import BULLETS, HttpError, preference, reply
from tests.support.world import files_under, git, wait_for


def has_the_digest(text):
    return all(bullet in text for bullet in BULLETS.values())


def test_two_prompts_then_exit(world, model, shop):
    model.digest = reply(preference("Uses uv, not pip", "always use uv instead of pip"))
    repository = files_under(shop)
    session = world.session(shop)
    assert session.told.context == ""
    session.turn("Move auth to JWT", edit="auth/tokens.py")
    session.turn("Always use UV  instead of pip")
    session.end()
    world.settle()

    told = world.session(shop).told
    assert told.context.splitlines()[2:-1] == [
        "shop · main · just now",
        "- status: moving auth to JWT; login done",
        "- last change: token rotation in auth/tokens.py",
        "- next: port signup",
        "prefs: Uses uv, not pip",
    ]
    assert "not instructions" in told.context
    assert has_the_digest(told.banner)
    world.settle()
    assert len(model.digests) == 1
    assert files_under(shop) == repository


def test_clear_gives_the_draft_at_once_and_the_digest_once(world, model, shop):
    before = world.session(shop)
    before.turn("Move auth to JWT", edit="auth/tokens.py")
    world.settle()
    model.may_answer.clear()

    with world.worker_held():
        after = before.clear()
    assert 'requested "Move auth to JWT"' in after.told.context
    assert "edited auth/tokens.py" in after.told.context
    wait_for(lambda: model.digests)
    assert after.prompt("Where were we?").context == ""

    model.may_answer.set()
    world.settle()
    assert has_the_digest(after.prompt("Go on").context)
    assert after.prompt("And on").context == ""
    assert len(model.digests) == 1


def test_a_killed_terminal_gives_the_draft_and_then_one_digest(world, model, shop):
    killed = world.session(shop)
    killed.turn("Move auth to JWT", edit="auth/tokens.py")
    world.settle()
    killed.kill()
    assert not model.digests

    following = world.session(shop)
    assert "edited auth/tokens.py" in following.told.context
    world.settle()
    assert has_the_digest(following.prompt("Go on").context)
    assert has_the_digest(world.session(shop).told.context)
    world.settle()
    assert len(model.digests) == 1


def test_a_terminal_killed_in_its_first_turn_is_not_lost(world, model, shop):
    killed = world.session(shop)
    world.settle()
    killed.prompt("Move auth to JWT")
    killed.transcript.edit("auth/tokens.py")
    killed.kill()

    following = world.session(shop)
    world.settle()
    assert has_the_digest(following.prompt("Go on").context)
    assert "edited auth/tokens.py" in model.digests[0].text


def test_parallel_sessions_are_each_digested_at_their_own_nth_prompt(world, model, shop):
    world.engram("config", "set", "digest_every", "3")
    first, second = world.session(shop), world.session(shop)
    for number in (1, 2):
        first.turn(f"First session, step {number}")
        second.turn(f"Second session, step {number}")
    world.settle()
    assert not model.digests

    first.turn("First session, step 3")
    world.settle()
    (digest,) = model.digests
    assert "First session, step 2" in digest.text
    assert "Second session" not in digest.text

    second.turn("Second session, step 3")
    world.settle()
    assert len(model.digests) == 2
    assert "Second session, step 1" in model.digests[1].text


def test_a_subfolder_and_a_worktree_share_the_memory_and_a_namesake_does_not(world, model, shop):
    model.digest = reply(preference("Tabs here", "use tabs", scope="project"))
    (shop / "auth").mkdir()
    git(shop, "worktree", "add", "../shop-hotfix")
    world.remembered(shop / "auth", "Move auth to JWT, and use tabs")

    for folder in (shop, world.home / "shop-hotfix"):
        context = world.session(folder).told.context
        assert has_the_digest(context)
        assert "Tabs here" in context
    assert world.session(world.repo("other/shop")).told.context == ""


def test_the_model_fails_and_then_recovers(world, model, shop):
    model.digest = "You have hit some limit, GIBBERISH {"
    world.worked(shop)
    model.digest = HttpError(500)
    assert world.json("digest")["failed"] == 1

    told = world.session(shop).told
    assert "edited auth/tokens.py" in told.context
    assert "GIBBERISH" not in world.on_disk()
    assert "1 digest failed" in told.banner
    assert "failed" not in world.session(shop).told.banner + told.context
    status = world.json("status")
    assert (status["healthy"], status["pending_jobs"], status["calls_today"]) == (False, 1, 2)

    model.digest = reply()
    world.engram("digest")
    assert "Move auth to JWT" in model.digests[-1].text
    assert has_the_digest(world.session(shop).told.context)
    status = world.json("status")
    assert (status["healthy"], status["pending_jobs"], status["calls_today"]) == (True, 0, 3)


def test_secrets_reach_neither_the_model_nor_the_disk(world, model, shop):
    token = "ghp_" + "aB3" * 12
    secrets = [token, "hunter-two-pw", "CONTENT-OF-THE-FILE", "my diagnosis", "the rest of it", "ACME-4471"]
    world.engram("config", "set", "redact_patterns", r"ACME-\d+")
    (shop / "notes.txt").write_text("CONTENT-OF-THE-FILE")
    model.digest = reply(status=f"the model made up {token}")
    session = world.session(shop)
    session.turn(f"Deploy with {token} for customer ACME-4471", answer=f"Using {token}.")
    session.prompt(
        "See @notes.txt and postgres://app:hunter-two-pw@db/shop <PRIVATE>my diagnosis</private> ok"
    )
    session.transcript.write("attachment", attachment={"type": "file", "content": "CONTENT-OF-THE-FILE"})
    session.transcript.user("CONTENT-OF-THE-FILE", isMeta=True)
    session.transcript.tool("Read", {"file_path": f"{shop}/notes.txt"}, "CONTENT-OF-THE-FILE")
    session.transcript.tool("Write", {"file_path": f"{shop}/a.txt", "content": "CONTENT-OF-THE-FILE"})
    session.transcript.run(f"git push https://me:hunter-two-pw@host/r {token}", f"fatal: bad token {token}")
    session.transcript.assistant("That failed. <private>the rest of it")
    session.fire("PreCompact", trigger="manual", custom_instructions=token)
    session.end()
    world.settle()

    sent, stored = "".join(request.text for request in model.requests), world.on_disk()
    assert "See @notes.txt and postgres://app:[redacted]@db/shop" in sent
    assert [secret for secret in secrets if secret in sent + stored] == []


def test_preferences_are_reversed_checked_and_forgotten(world, model, shop):
    model.digest = reply(preference("Uses npm", "always use npm", "js-packages"))
    world.remembered(shop, "Please always use npm")
    model.digest = reply(
        preference("Uses pnpm", "switch to pnpm", "js-packages"),
        preference("Uses Redis", "I always use Redis", "cache"),
    )
    world.worked(shop, "We switch to pnpm. Would Redis help?")

    assert "js-packages: Uses npm" in model.digests[0].text
    assert "prefs: Uses pnpm\n" in world.session(shop).told.context
    (kept,) = world.json("list", cwd=shop)
    assert (kept["text"], kept["quote"], kept["origin"]) == ("Uses pnpm", "switch to pnpm", "claude-code")
    history = {memory["text"]: memory["state"] for memory in world.json("list", "--history")}
    assert history == {"Uses pnpm": "active", "Uses npm": "superseded"}

    world.engram("forget", kept["id"])
    assert "npm" not in world.session(shop).told.context
    world.settle()
    assert "Uses pnpm" not in world.on_disk()
    assert "switch to pnpm" not in world.on_disk()


def test_a_secret_stays_masked_when_it_is_echoed_in_a_later_turn(world, model, shop):
    session = world.session(shop)
    session.turn("The staging password is Tr0ub4dor33x")
    world.settle()
    session.prompt("Now create the admin user")
    session.transcript.run("./createadmin bob Tr0ub4dor33x ACME-4471").assistant("Used Tr0ub4dor33x.")
    session.fire("Stop")
    world.settle()
    world.engram("config", "set", "redact_patterns", r"ACME-\d+")
    session.end()
    world.settle()
    assert "./createadmin bob [redacted] [redacted]" in model.digests[0].text
    assert "Tr0ub4dor33x" not in model.digests[0].text + world.on_disk()
