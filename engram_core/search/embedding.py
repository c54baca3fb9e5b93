"""Text to a vector, by a sentence-embedding model in ONNX. Only this module needs the `semantic` extra."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers

_MOST_TOKENS = 256
_SCALE = 127  # a vector is kept as one signed byte for each dimension


class Embedder:
    def __init__(self, weights: Path, vocabulary: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # it runs beside someone's work
        self._model = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._model.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary)).compile()

    def __call__(self, text: str) -> bytes:
        """One at a time: in a quantised model, a batch changes each of its vectors a little."""
        ids = list(self._tokenizer.encode(text[: _MOST_TOKENS * 10], padding=None, truncation=None).ids)
        tokens = np.array([ids[:-1][: _MOST_TOKENS - 1] + ids[-1:]], dtype=np.int64)
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
        feed = {name: given.get(name, np.zeros_like(tokens)) for name in self._inputs}
        vector = self._model.run(None, feed)[0][0].mean(axis=0)
        return bytes(np.round(vector / np.abs(vector).max() * _SCALE).astype(np.int8).tobytes())


def similarities(wanted: bytes, rows: Iterable[tuple[int, bytes]]) -> dict[int, float]:
    """Cosines by number, highest first."""
    stored = dict(rows)
    query = np.frombuffer(wanted, np.int8).astype(np.float32)
    matrix = np.frombuffer(b"".join(stored.values()), np.int8).reshape(len(stored), len(query))
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float32))
    cosines = np.einsum("ij,j->i", matrix, query) / lengths / np.linalg.norm(query)
    order = np.argsort(-cosines)
    return dict(zip(np.array(list(stored))[order].tolist(), cosines[order].tolist(), strict=True))
