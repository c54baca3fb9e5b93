"""The parts of the replay benchmark, `benchmarks/replay.py`."""

import scratch  # noqa: F401 - it makes `engram_core` and `tests` importable
