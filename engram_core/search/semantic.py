"""Searches by meaning: finds and downloads the model, and gives each document a vector.

A `model` is the `semantic_model` setting: a name on the Hugging Face hub, or the path of a folder.
"""

from __future__ import annotations

import os
import sys
from functools import cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.errors import Unavailable
from engram_core.model.plain import Filters
from engram_core.store import index, vectors
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, fingerprint, one_line

if TYPE_CHECKING:
    from engram_core.search.embedding import Embedder
    from engram_core.search.find import Nearest

_PACKAGES_OF_THE_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_NEWEST_SUPPORTED_PYTHON = (3, 14)

_VOCABULARY = "tokenizer.json"
_QUANTISED_WEIGHTS = "onnx/model_quantized.onnx"
_FULL_WEIGHTS = "onnx/model.onnx"
_WEIGHTS_BY_PREFERENCE = (_QUANTISED_WEIGHTS, _FULL_WEIGHTS, "model_quantized.onnx", "model.onnx")

_EMBEDDED_AT_A_TIME = 200  # documents
_EMBEDDED_BEFORE_A_SEARCH = 50  # for what was added since the worker last ran
_LONGEST_QUOTED_ERROR = 120


def has_extra() -> bool:
    """Returns whether the packages of the `semantic` extra are installed."""
    return all(find_spec(package) for package in _PACKAGES_OF_THE_EXTRA)


def missing(folder: DataFolder, model: str) -> str:
    """Returns what keeps semantic search from working, with the remedy, or "" if nothing does."""
    try:
        _require_weights(folder, model)
    except Unavailable as error:
        return str(error)
    return ""


def download(folder: DataFolder, model: str) -> None:
    """Fetches the model from the hub, unless it is here already or could not be used. Raises Unavailable."""
    model_folder = _model_folder(folder, model)
    if _is_a_path(model) or _find_weights(model_folder) or not has_extra():
        return
    # The hub's client reads these when it is imported.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import errors, hf_hub_download

    paths.make_folder(str(model_folder))
    try:
        hf_hub_download(model, _VOCABULARY, local_dir=model_folder)
        try:
            hf_hub_download(model, _QUANTISED_WEIGHTS, local_dir=model_folder)
        except errors.RemoteEntryNotFoundError:
            hf_hub_download(model, _FULL_WEIGHTS, local_dir=model_folder)
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise Unavailable(
            f"the model {model} could not be downloaded ({_briefly(error)})",
            "check the network, or set semantic_model to a folder",
        ) from error


def embed_some(db: Connection, model: str, most: int = _EMBEDDED_AT_A_TIME) -> int:
    """Gives a vector to at most `most` documents that have none, and returns how many those were."""
    vectors.use_model(db, model)
    documents = index.documents(db, vectors.documents_without(db, most))
    if not documents:
        return 0
    embed = _load_embedder(db.folder.path, model)
    embeddings = [
        vectors.Embedding(n=document["n"], text=document["text"], vector=embed(document["text"]))
        for document in documents
    ]
    vectors.save(db, embeddings)
    return len(embeddings)


def nearest_in(db: Connection, model: str) -> Nearest:
    """Returns the function with which a search finds documents by meaning.

    It never downloads, and raises Unavailable where the extra or the model is missing.
    """
    embed = _load_embedder(db.folder.path, model)
    embed_some(db, model, _EMBEDDED_BEFORE_A_SEARCH)
    from engram_core.search.embedding import similarities  # the extra is known to be there by this point

    def nearest(query: str, filters: Filters, most: int, also: list[int]) -> dict[int, float]:
        """Returns the similarity of the `most` nearest documents, and of those in `also`."""
        if not any(char.isalnum() for char in query):
            return {}
        cosines = similarities(embed(one_line(query)), index.vectors(db, filters))
        numbers = [*islice(cosines, most), *also]
        return {n: cosines[n] for n in numbers if n in cosines}

    return nearest


def cosines(folder: DataFolder, model: str, texts: list[str]) -> list[list[float]]:
    """Returns the cosine between every two of the texts. Raises Unavailable as `nearest_in` does."""
    embed = _load_embedder(folder.path, model)
    from engram_core.search.embedding import similarities

    by_position = dict(enumerate(map(embed, texts)))
    rows = (similarities(vector, by_position) for vector in by_position.values())
    return [[row[position] for position in by_position] for row in rows]


def _is_a_path(model: str) -> bool:
    return os.path.isabs(os.path.expanduser(model))


def _model_folder(folder: DataFolder, model: str) -> Path:
    if _is_a_path(model):
        return Path(model).expanduser()
    return Path(folder.file(paths.MODELS, fingerprint(model)))


def _find_weights(model_folder: Path) -> Path | None:
    """Returns the file with the model's weights, if the folder holds both that and a vocabulary."""
    if not (model_folder / _VOCABULARY).is_file():
        return None
    for name in _WEIGHTS_BY_PREFERENCE:
        if (model_folder / name).is_file():
            return model_folder / name
    return None


def _require_weights(folder: DataFolder, model: str) -> Path:
    """Returns the file with the model's weights. Raises Unavailable if it or the extra is missing."""
    # The command is spelled out here, since `missing` hands the message on as plain text.
    set_up = f"`{folder.command()} config set semantic true`"
    if not has_extra():
        cause = "the semantic extra is not installed"
        if sys.version_info[:2] > _NEWEST_SUPPORTED_PYTHON:
            raise Unavailable(f"{cause}, as ONNX Runtime needs Python 3.14 or older")
        raise Unavailable(cause, f"run {set_up}, or with pip install `engram[semantic]`")

    weights = _find_weights(_model_folder(folder, model))
    if weights:
        return weights
    if _is_a_path(model):
        raise Unavailable(f"{model} holds no {_VOCABULARY} with a {_FULL_WEIGHTS}", "correct semantic_model")
    raise Unavailable(f"the model {model} is not downloaded", f"{set_up} fetches it")


@cache
def _load_embedder(data_path: str, model: str) -> Embedder:
    """Loads the model once a process. It takes the data folder's path, which can be a key of the cache."""
    folder = DataFolder(data_path)
    weights = _require_weights(folder, model)
    model_folder = _model_folder(folder, model)
    try:
        from engram_core.search.embedding import Embedder

        embedder = Embedder(weights, model_folder / _VOCABULARY)
        embedder("a first try")  # a model of the wrong kind may load, and fail only when it runs
    except Exception as error:  # ONNX Runtime's errors share no base
        cause = f"the model in {model_folder} cannot be used ({_briefly(error)})"
        raise Unavailable(cause, "replace or delete it") from error
    return embedder


def _briefly(error: Exception) -> str:
    return clip(one_line(str(error)), _LONGEST_QUOTED_ERROR)
