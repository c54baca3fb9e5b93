"""Search by meaning, with the real model."""

import sys

import pytest

from engram_core.app.search import Query, search
from engram_core.project import locate
from engram_core.search import models
from tests.support import isolation
from tests.support.browser import drive
from tests.support.inprocess import core_of, remember
from tests.support.model import preference, reply

CAR = "The automobile would not start in winter"
needs_the_extra = pytest.mark.skipif(sys.version_info >= (3, 15), reason="ONNX Runtime has no build for it")


@needs_the_extra
def test_it_downloads_embeds_in_the_worker_and_fuses(db, world, model, shop):
    for text in (CAR, "Invoices are sent monthly", "Cold brew is in the kitchen"):
        remember(db, text, shop)
    query = "vehicle breaks down"
    assert world.json("search", query, cwd=shop) == []
    world.engram("config", "set", "semantic_reranker", "off")
    assert "lexical" not in world.run("config", "set", "semantic", "true", **isolation.installer_env()).stderr

    (hit,) = world.json("search", query, "--explain", cwd=shop)
    assert (hit["text"], hit["explain"]["factors"]["meaning"]) == (CAR, 1)
    assert world.json("search", "cold brew", cwd=shop)[0]["text"] == "Cold brew is in the kitchen"

    # One stray word in common does not outweigh what the rest of the question means.
    first, second = world.json("search", "cold engine of my vehicle breaks down", "--explain", cwd=shop)
    assert first["text"] == CAR
    assert 0 < second["explain"]["factors"]["words"] < 0.3

    async def in_the_browser(press, _):
        (row,) = await press("/", *query)
        assert row.endswith(CAR)

    drive(db, in_the_browser)

    model.digest = reply(preference("Uses uv, not pip", "always use uv"))
    world.worked(shop, "Set it up, and always use uv")
    assert world.sql("SELECT count(*) FROM vectors") == world.sql("SELECT count(*) FROM documents") == [(6,)]
    world.engram("forget", hit["id"])
    assert world.sql("SELECT count(*) FROM vectors") == [(5,)]


@needs_the_extra
@pytest.mark.slow
def test_the_real_reranker_lowers_what_is_no_answer(db, world):
    answer = "Berlin had a population of 3,520,031 registered inhabitants"
    for text in (answer, "Berlin is well known for its museums"):
        remember(db, text)
    assert world.run("config", "set", "semantic", "true", **isolation.installer_env()).stderr == ""
    first, second = world.json("search", "How many people live in Berlin?", "--explain")
    assert (first["text"], first["explain"]["factors"]["rerank"]) == (answer, 1)
    assert second["explain"]["factors"]["rerank"] < 0.75


@needs_the_extra
def test_without_the_model_search_says_so_once_and_stays_lexical(db, world):
    remember(db, CAR)
    first, second = (world.run("search", "winter", ENGRAM_SEMANTIC=1) for _ in range(2))
    assert CAR in first.stdout and CAR in second.stdout
    assert "stays lexical" in first.stderr and "not downloaded" in first.stderr
    assert second.stderr == ""


@needs_the_extra
def test_a_damaged_model_is_named(db, world, home):
    for name in ("tokenizer.json", "model.onnx"):
        (home / name).write_text("junk")
    remember(db, CAR)
    run = world.run("search", "winter", ENGRAM_SEMANTIC=1, ENGRAM_SEMANTIC_MODEL=home)
    assert CAR in run.stdout and "cannot be used" in run.stderr


def test_without_the_extra_search_says_so_once(db, monkeypatch):
    monkeypatch.setenv("ENGRAM_SEMANTIC", "1")
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    query = Query("winter", locate("/"))
    assert "extra is not installed" in search(core_of(db), query).warning
    assert search(core_of(db), query).warning == ""
