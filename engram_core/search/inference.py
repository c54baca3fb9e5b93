"""Runs a transformer in ONNX on one text, or on one pair of texts. It needs the `semantic` extra."""

from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

_MOST_TOKENS = 256
_MOST_CHARACTERS = 10 * _MOST_TOKENS
_LOG_ONLY_FATAL_ERRORS = 4


class Transformer:
    def __init__(self, weights: Path, vocabulary: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # It runs beside someone's work, so it takes one core and keeps quiet.
        options.intra_op_num_threads = 1
        options.log_severity_level = _LOG_ONLY_FATAL_ERRORS
        self._model = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._input_names = [model_input.name for model_input in self._model.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary)).compile()

    def token_ids(self, text: str) -> list[int]:
        """Returns those of the text's start, between the model's markers."""
        return _cut(self._tokenizer.encode(text[:_MOST_CHARACTERS], padding=None, truncation=None).ids)

    def token_ids_of_word(self, word: str) -> list[int]:
        return self._tokenizer.encode(word, add_special_tokens=False, padding=None, truncation=None).ids

    def token_vectors(self, ids: list[int]) -> NDArray[np.float32]:
        """Returns a row for each token. A model that gives anything else raises ValueError."""
        output = self._run(ids, [0] * len(ids))
        if output.shape[:-1] != (len(ids),):
            raise ValueError("it is no embedding model")
        return output

    def score(self, query: str, passage: str) -> float:
        """Returns a cross-encoder's one number for the pair. Any other model raises ValueError."""
        pair = (query[:_MOST_CHARACTERS], passage[:_MOST_CHARACTERS])
        encoding = self._tokenizer.encode(pair, padding=None, truncation=None)
        output = self._run(_cut(encoding.ids), _cut(encoding.type_ids))
        if output.size != 1:
            raise ValueError("it is no cross-encoder")
        return float(output.item())

    def _run(self, ids: list[int], type_ids: list[int]) -> NDArray[np.float32]:
        # A batch of one: in a quantised model, a larger batch changes each of its results a little.
        batch = np.array([ids], dtype=np.int64)
        known_inputs = {
            "input_ids": batch,
            "token_type_ids": np.array([type_ids], dtype=np.int64),
            "attention_mask": np.ones_like(batch),
        }
        inputs = {name: known_inputs.get(name, np.zeros_like(batch)) for name in self._input_names}
        batch_output = self._model.run(None, inputs)[0]
        return np.asarray(batch_output[0])


def _cut(tokens: list[int]) -> list[int]:
    if len(tokens) <= _MOST_TOKENS:
        return tokens
    end_marker = tokens[-1]
    return [*tokens[: _MOST_TOKENS - 1], end_marker]
