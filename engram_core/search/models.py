"""Finds, downloads and loads the models of semantic search. Only `download` uses the network."""

from __future__ import annotations

import os
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from engram_core import paths
from engram_core.data_folder import DataFolder
from engram_core.errors import Unavailable
from engram_core.system import locks
from engram_core.text.strings import clip, fingerprint, one_line

_PACKAGES_TO_RUN = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_PACKAGES_TO_CONVERT = ("onnx", "safetensors")  # the extra of release 0.6.1 lacks these

_VOCABULARY = "tokenizer.json"
_CONFIG = "config.json"
_SAFETENSORS = "model.safetensors"
_QUANTISED_WEIGHTS = "onnx/model_quantized.onnx"
_FULL_WEIGHTS = "onnx/model.onnx"
_TOP_QUANTISED_WEIGHTS = "model_quantized.onnx"
_WEIGHTS_BY_PREFERENCE = (_QUANTISED_WEIGHTS, _FULL_WEIGHTS, _TOP_QUANTISED_WEIGHTS, "model.onnx")

_NOT_FOUND = 404
_LONGEST_QUOTED_ERROR = 120


class Model(NamedTuple):
    name: str  # on the Hugging Face hub, or the path of a folder
    setting: str  # that names it


class Files(NamedTuple):
    weights: Path
    vocabulary: Path


def has_extra() -> bool:
    """Returns whether the packages that run a model are installed."""
    return all(find_spec(package) for package in _PACKAGES_TO_RUN)


def can_convert() -> bool:
    return all(find_spec(package) for package in _PACKAGES_TO_CONVERT)


def is_ready(folder: DataFolder, model: Model) -> bool:
    return has_extra() and _find_files(_folder_of(folder, model)) is not None


def require(folder: DataFolder, model: Model) -> Files:
    """Returns the model's files. Raises Unavailable if they or the extra are missing."""
    set_up = "`engram config set semantic true`"
    if not has_extra():
        cause = "the semantic extra is not installed"
        newest = _newest_minor_version()
        if sys.version_info.minor > newest:
            raise Unavailable(f"{cause}, as ONNX Runtime needs Python 3.{newest} or older on this machine")
        raise Unavailable(cause, f"run {set_up}, or with pip install `engram[semantic]`")

    files = _find_files(_folder_of(folder, model))
    if files:
        return files
    if _is_a_path(model):
        cause = f"{model.name} holds no {_VOCABULARY} with a {_FULL_WEIGHTS}"
        raise Unavailable(cause, f"correct {model.setting}")
    raise Unavailable(f"the model {model.name} is not downloaded", f"{set_up} fetches it")


def _newest_minor_version() -> int:
    """Returns that of the newest Python 3 for which ONNX Runtime is built, as pyproject.toml has it."""
    is_intel_mac = platform.system() == "Darwin" and platform.machine() == "x86_64"
    return 13 if is_intel_mac else 14


@contextmanager
def loading(folder: DataFolder, model: Model) -> Iterator[Files]:
    """Gives the model's files to a block that loads them. Any failure in it is raised as Unavailable."""
    files = require(folder, model)
    try:
        yield files
    except Exception as error:  # ONNX Runtime's errors share no base
        cause = f"the model in {_folder_of(folder, model)} cannot be used ({_briefly(error)})"
        raise Unavailable(cause, "replace or delete it") from error


def download(folder: DataFolder, model: Model) -> None:
    """Fetches the model from the hub, unless it is here already or could not be used. Raises Unavailable."""
    model_folder = _folder_of(folder, model)
    if _is_a_path(model) or _find_files(model_folder) or not has_extra():
        return
    # The hub's client reads these when it is imported.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download

    def fetch(name: str) -> Path:
        return Path(hf_hub_download(model.name, name, local_dir=model_folder))

    lock = locks.acquire(str(model_folder / "download.lock"))
    try:
        if not _find_files(model_folder):  # another process may have fetched it meanwhile
            fetch(_VOCABULARY)
            _fetch_weights(model, fetch)
    except Unavailable:
        raise
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise Unavailable(
            f"the model {model.name} could not be downloaded ({_briefly(error)})",
            f"check the network, or set {model.setting} to a folder",
        ) from error
    finally:
        os.close(lock)


def _fetch_weights(model: Model, fetch: Callable[[str], Path]) -> None:
    """Quantised weights run fastest, so they are made here if the hub has none."""
    if _if_there(fetch, _QUANTISED_WEIGHTS):
        return
    if can_convert() and _fetch_and_convert(fetch):
        return
    if _if_there(fetch, _FULL_WEIGHTS):
        return
    if not can_convert():
        cause = f"the semantic extra is too old to convert the model {model.name}"
        raise Unavailable(cause, "with pip, install `engram[semantic]` again")
    cause = f"the model {model.name} has neither ONNX weights nor those of a BERT in safetensors"
    raise Unavailable(cause, f"correct {model.setting}")


def _fetch_and_convert(fetch: Callable[[str], Path]) -> bool:
    """Returns whether the model was one that can be converted."""
    from engram_core.search import conversion

    config = _if_there(fetch, _CONFIG)
    if not config or not conversion.is_supported(config):
        return False
    original = _if_there(fetch, _SAFETENSORS)
    if not original:
        return False
    unfinished = original.with_name("unfinished.onnx")
    unfinished.write_bytes(conversion.to_onnx(config, original))
    paths.replace(str(unfinished), str(original.with_name(_TOP_QUANTISED_WEIGHTS)))
    original.unlink()
    return True


def _if_there(fetch: Callable[[str], Path], name: str) -> Path | None:
    """Fetches a file, or returns None if the model has none of that name."""
    from huggingface_hub import errors

    try:
        return fetch(name)
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.LocalEntryNotFoundError as error:
        # A mirror's 404 lacks the header by which the hub's client knows a missing file.
        cause = error.__cause__
        if isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code == _NOT_FOUND:
            return None
        raise


def _is_a_path(model: Model) -> bool:
    return os.path.isabs(os.path.expanduser(model.name))


def _folder_of(folder: DataFolder, model: Model) -> Path:
    if _is_a_path(model):
        return Path(model.name).expanduser()
    return Path(folder.file(paths.MODELS, fingerprint(model.name)))


def _find_files(model_folder: Path) -> Files | None:
    vocabulary = model_folder / _VOCABULARY
    if not vocabulary.is_file():
        return None
    for name in _WEIGHTS_BY_PREFERENCE:
        if (model_folder / name).is_file():
            return Files(model_folder / name, vocabulary)
    return None


def _briefly(error: Exception) -> str:
    return clip(one_line(str(error)), _LONGEST_QUOTED_ERROR)
