"""What still holds a forgotten memory's text is named: a retired page that is back, or a longer memory."""

VAULT = "The zebra vault lives in rack-nine"


def test_a_retired_page_that_is_put_back_is_named(world, wiki, shop):
    added = world.json("add", VAULT, cwd=shop)
    world.engram("patterns", cwd=shop)
    page = wiki / "projects/shop/Decisions.md"
    old_text = page.read_text()
    world.engram("forget", added["id"], cwd=shop)
    page.parent.mkdir(parents=True)
    page.write_text(old_text)
    assert f"{page} is an old copy" in world.run("patterns", cwd=shop).stderr
    page.unlink()
    assert "old copy" not in world.run("patterns", cwd=shop).stderr


def test_a_longer_memory_with_the_same_words_is_named(world, shop):
    added = world.json("add", VAULT, cwd=shop)
    longer = world.json("add", f"Note that {VAULT}, says Ann", cwd=shop)
    result = world.run("forget", added["id"], cwd=shop)
    assert f"{longer['id']} holds the same words" in result.stdout + result.stderr
