"""The process in which another package's reducer runs. It reads an order on stdin and writes one reply."""

import inspect
import json
import os
import sys
from dataclasses import asdict, dataclass
from importlib.metadata import EntryPoint
from pathlib import Path

from engram_core.errors import EngramError
from engram_core.model.reduction import ReducerInput, Reduction
from engram_core.text.strings import storable

_STDOUT = 1
_STDERR = 2


@dataclass(frozen=True)
class Order:
    target: str  # module:function
    search_path: list[str]
    folder: str = ""  # without one, the reducer is only described
    branch: str = ""
    text: str = ""


@dataclass(frozen=True)
class Reply:
    description: str = ""
    reduction: Reduction | None = None
    problem: str = ""


def main() -> None:
    order = Order(**json.load(sys.stdin))
    replies = os.fdopen(os.dup(_STDOUT), "w", encoding="utf-8", errors="replace")
    os.dup2(_STDERR, _STDOUT)
    sys.path += [folder for folder in order.search_path if folder not in sys.path]
    try:
        reply = json.dumps(asdict(_reply_to(order)), ensure_ascii=False, default=os.fspath)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the process ends here, and the user is told
        reply = json.dumps({"problem": storable(_described(error))})
    replies.write(reply)
    replies.close()
    os._exit(0)  # a thread that the reducer has left running must not hold up the reply


def _reply_to(order: Order) -> Reply:
    reducer = EntryPoint(name="", value=order.target, group="").load()
    if not callable(reducer):
        return Reply(problem=f"{order.target} is not a function")
    if not order.folder:
        return Reply(description=(inspect.getdoc(reducer) or "").partition("\n")[0])
    result = reducer(ReducerInput(Path(order.folder), order.branch, order.text))
    if isinstance(result, str):
        result = Reduction(result)
    if not isinstance(result, Reduction):
        return Reply(problem=f"it returned a {type(result).__name__}, not a str or a Reduction")
    return Reply(reduction=result)


def _described(error: BaseException) -> str:
    if isinstance(error, EngramError):
        return str(error)
    return f"{type(error).__name__}: {error}"
