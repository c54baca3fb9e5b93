"""A short slice of the crash campaign. `benchmarks/crashes.py` runs it at length."""

import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="it finds processes through /proc")
@pytest.mark.slow
def test_kills_a_bad_model_and_a_full_disk_change_nothing_in_the_end(tmp_path):
    from tests.support.campaign import live

    (calm, _), (stormy, counts) = (live(1, tmp_path, 2, 6, stormy, pace=0.7) for stormy in (False, True))
    assert stormy == calm
    assert len(calm["memories"]) == 13
    assert sum(count for what, count in counts.items() if what.startswith("kills")) > 0
