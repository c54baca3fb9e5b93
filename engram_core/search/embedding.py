"""Turns text into a vector, with a sentence-embedding model in ONNX. Only this needs the `semantic` extra."""

from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers

_MOST_TOKENS = 256
_MOST_CHARACTERS = 10 * _MOST_TOKENS
_LARGEST_BYTE = 127  # a vector is kept as one signed byte for each dimension
_LOG_ONLY_FATAL_ERRORS = 4


class Embedder:
    """Returns, when called with a text, that text's vector."""

    def __init__(self, weights: Path, vocabulary: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # It runs beside someone's work, so it takes one core and keeps quiet.
        options.intra_op_num_threads = 1
        options.log_severity_level = _LOG_ONLY_FATAL_ERRORS
        self._model = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._input_names = [model_input.name for model_input in self._model.get_inputs()]
        self._tokenizer = tokenizers.Tokenizer.from_file(str(vocabulary)).compile()

    def __call__(self, text: str) -> bytes:
        # A batch of one: in a quantised model, a larger batch changes each of its vectors a little.
        batch = np.array([self._token_ids(text)], dtype=np.int64)
        known_inputs = {"input_ids": batch, "attention_mask": np.ones_like(batch)}
        inputs = {name: known_inputs.get(name, np.zeros_like(batch)) for name in self._input_names}

        batch_output = self._model.run(None, inputs)[0]
        token_vectors = batch_output[0]
        vector = token_vectors.mean(axis=0)
        scaled = vector / np.abs(vector).max() * _LARGEST_BYTE
        return bytes(np.round(scaled).astype(np.int8).tobytes())

    def _token_ids(self, text: str) -> list[int]:
        ids = list(self._tokenizer.encode(text[:_MOST_CHARACTERS], padding=None, truncation=None).ids)
        if len(ids) <= _MOST_TOKENS:
            return ids
        end_marker = ids[-1]
        return [*ids[: _MOST_TOKENS - 1], end_marker]


def similarities(query_vector: bytes, vectors: dict[int, bytes]) -> dict[int, float]:
    """Returns the cosine between the query and each document, by the document's number, highest first."""
    query = np.frombuffer(query_vector, np.int8).astype(np.float32)
    matrix = np.frombuffer(b"".join(vectors.values()), np.int8).reshape(len(vectors), len(query))

    # einsum works on the bytes as they are, without a copy of the whole matrix in floats.
    row_lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float32))
    dot_products = np.einsum("ij,j->i", matrix, query)
    cosines = dot_products / row_lengths / np.linalg.norm(query)

    highest_first = np.argsort(-cosines)
    numbers = np.array(list(vectors))
    return dict(zip(numbers[highest_first].tolist(), cosines[highest_first].tolist(), strict=True))
