"""Turns text into a vector, with a sentence-embedding model. It needs the `semantic` extra."""

import numpy as np
from numpy.typing import NDArray

from engram_core.search.inference import Transformer

_LARGEST_BYTE = 127  # a vector is kept as one signed byte for each dimension


class Embedder:
    """Returns, when called with a text, that text's vector."""

    def __init__(self, transformer: Transformer) -> None:
        self._transformer = transformer

    def __call__(self, text: str) -> bytes:
        token_vectors = self._transformer.token_vectors(self._transformer.token_ids(text))
        return _packed(token_vectors.mean(axis=0))

    def weighted(self, text: str, word_weights: dict[str, float]) -> bytes:
        """Returns the text's vector with each word counting as given, and any other word not at all."""
        weight_by_id = {}
        for word in sorted(word_weights, key=word_weights.__getitem__):
            weight_by_id.update(dict.fromkeys(self._transformer.token_ids_of_word(word), word_weights[word]))
        ids = self._transformer.token_ids(text)
        weights = np.array([weight_by_id.get(token, 0) for token in ids], dtype=np.float32)
        if not weights.any():
            return self(text)
        return _packed(weights @ self._transformer.token_vectors(ids))


def _packed(vector: NDArray[np.float32]) -> bytes:
    scaled = vector / np.abs(vector).max() * _LARGEST_BYTE
    return bytes(np.round(scaled).astype(np.int8).tobytes())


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
