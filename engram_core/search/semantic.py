"""Search by meaning: finding and fetching the model, and keeping each document's vector."""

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
from engram_core.errors import EngramError
from engram_core.model.plain import Filters
from engram_core.store import index, indexing
from engram_core.store.connection import Connection
from engram_core.text.strings import clip, fingerprint, one_line

if TYPE_CHECKING:
    from engram_core.search.embedding import Embedder
    from engram_core.search.find import Nearest

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_VOCABULARY = "tokenizer.json"
_NEWEST_PYTHON = (3, 14)
_SLICE = 200
_AT_SEARCH = 50  # what was added since the worker last ran


def has_extra() -> bool:
    return all(map(find_spec, ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")))


def _is_folder(model: str) -> bool:
    return os.path.isabs(os.path.expanduser(model))


def _model_folder(folder: DataFolder, model: str) -> Path:
    return (
        Path(model).expanduser() if _is_folder(model) else Path(folder.file(paths.MODELS, fingerprint(model)))
    )


def _weights(folder: DataFolder, model: str) -> Path | None:
    files = _model_folder(folder, model)
    found = (files / name for name in _WEIGHTS if (files / name).is_file())
    return next(found, None) if (files / _VOCABULARY).is_file() else None


def missing(folder: DataFolder, model: str) -> str:
    """What keeps semantic search from working, with the remedy; or nothing."""
    again = f"`{folder.command()} config set semantic true`"
    if not has_extra() and sys.version_info[:2] > _NEWEST_PYTHON:
        return "the semantic extra is not installed, as ONNX Runtime needs Python 3.14 or older"
    if not has_extra():
        return f"the semantic extra is not installed; run {again}, or with pip install `engram[semantic]`"
    if _weights(folder, model):
        return ""
    if _is_folder(model):
        return f"{model} holds no {_VOCABULARY} with a {_WEIGHTS[1]}; correct semantic_model"
    return f"the model {model} is not downloaded; {again} fetches it"


def download(folder: DataFolder, model: str) -> None:
    if _is_folder(model) or _weights(folder, model) or not has_extra():
        return
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import errors, hf_hub_download

    paths.make_folder(str(_model_folder(folder, model)))
    try:
        hf_hub_download(model, _VOCABULARY, local_dir=_model_folder(folder, model))
        try:
            hf_hub_download(model, _WEIGHTS[0], local_dir=_model_folder(folder, model))
        except errors.RemoteEntryNotFoundError:
            hf_hub_download(model, _WEIGHTS[1], local_dir=_model_folder(folder, model))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        cause = clip(one_line(str(error)), 120)
        raise EngramError(
            f"the model {model} could not be downloaded ({cause}); check the network, or set semantic_model"
            " to a folder"
        ) from error


@cache
def _embedder(data_path: str, model: str) -> Embedder:
    folder = DataFolder(data_path)
    if problem := missing(folder, model):
        raise EngramError(problem)
    try:
        from engram_core.search.embedding import Embedder

        embedder = Embedder(_weights(folder, model) or Path(), _model_folder(folder, model) / _VOCABULARY)
        embedder("a first try")
    except Exception as error:  # ONNX Runtime's errors share no base
        cause = clip(one_line(str(error)), 120)
        raise EngramError(
            f"the model in {_model_folder(folder, model)} cannot be used ({cause}); replace or delete it"
        ) from error
    return embedder


def embed_some(db: Connection, model: str, most: int = _SLICE) -> int:
    """Returns how many documents were waiting, up to `most`."""
    indexing.use_model(db, model)
    waiting = index.documents(db, indexing.unembedded(db, most))
    made = [
        (document["n"], document["text"], _embedder(db.folder.path, model)(document["text"]))
        for document in waiting
    ]
    if made:
        indexing.save_vectors(db, made)
    return len(made)


def nearest_in(db: Connection, model: str) -> Nearest:
    """Never downloads. Raises EngramError where the extra or the model is missing."""
    embed = _embedder(db.folder.path, model)
    embed_some(db, model, _AT_SEARCH)
    from engram_core.search.embedding import similarities

    def nearest(query: str, filters: Filters, most: int, also: list[int]) -> dict[int, float]:
        if not any(map(str.isalnum, query)):
            return {}
        cosines = similarities(embed(one_line(query)), index.vectors(db, filters))
        return {n: cosines[n] for n in (*islice(cosines, most), *also) if n in cosines}

    return nearest
