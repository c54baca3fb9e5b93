"""Wires an agent to Engram and back: first a plan of whole files, and then the writing of it."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engram_core import limits, paths
from engram_core.agents.common import entries
from engram_core.agents.common.entries import Entry, Launch
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.setup.editors import Memo, editor_for
from engram_core.setup.launcher import write_launcher
from engram_core.text import jsontext

if TYPE_CHECKING:
    from collections.abc import Collection

    from engram_core.agents.common.protocol import Agent

EVERY_PART = ("hooks", "mcp", "rule", "statusline")
_BOM = "\ufeff"


@dataclass
class Edit:
    path: str
    before: str | None  # None where there is no file
    after: str | None
    memo: Memo


@dataclass
class Plan:
    agent: "Agent"
    removes: bool
    entries: list[Entry]
    edits: list[Edit] = field(default_factory=list)
    left_alone: list[Entry] = field(default_factory=list)  # the user has their own in that place


def launch() -> Launch:
    launcher = users_folder().file(paths.LAUNCHER).replace(os.sep, "/")
    return Launch((launcher,) if os.name == "posix" else ("sh", launcher))


def is_installed(agent: "Agent") -> bool:
    return os.path.isdir(agent.home()) or any(map(shutil.which, agent.programs))


def wired_parts(agent: "Agent") -> list[str]:
    """Those that are whole. Raises EngramError for a file that mentions Engram and cannot be read."""
    whole: dict[str, bool] = {}
    for entry in agent.wiring(launch()):
        try:
            state = editor_for(entry, None).state(_ours_to_read(entry.path).removeprefix(_BOM))
        except ValueError as error:
            raise _broken(entry.path, error) from None
        whole[entry.part] = whole.get(entry.part, True) and state in ("current", "stale")
    return [part for part, is_whole in whole.items() if is_whole]


def plan(agent: "Agent", remove: bool, parts: "Collection[str]" = EVERY_PART) -> Plan:
    """Changes nothing. Raises EngramError where any of its files cannot be edited."""
    receipt, wanted = _receipt(), agent.wiring(launch())
    if remove:  # also from where its files were, should a variable have moved them since
        earlier = [_entry_from(each) for each in receipt.get("entries", {}).get(agent.name, ())]
        wanted = [*wanted, *(entry for entry in earlier if entry not in wanted)][::-1]
    made = Plan(agent, remove, [entry for entry in wanted if entry.part in parts])
    for path in dict.fromkeys(entry.path for entry in made.entries):
        if remove and not _ours_to_read(path):
            continue
        noted = receipt.get("files", {}).get(path)
        try:
            edit = _edit(made, path, Memo(**noted) if noted else None)
        except ValueError as error:
            raise _broken(path, error) from None
        if edit.after != edit.before:
            _require_writable(path)
            made.edits.append(edit)
    return made


def _edit(made: Plan, path: str, noted: Memo | None) -> Edit:
    before, memo = _read(path), noted or Memo()
    if before is None:
        folders = [Path(path), *Path(path).parents]
        memo = Memo(new_paths=[str(each) for each in folders if not os.path.lexists(each)])
    text = (before or "").removeprefix(_BOM)
    for entry in (entry for entry in made.entries if entry.path == path):
        editor = editor_for(entry, noted if made.removes else memo)
        state = editor.state(text)
        if state == "stale" or (state == "current" and made.removes):
            text = editor.remove(text)
        if state in ("stale", "missing") and not made.removes:
            text = editor.add(text)
            if editor.state(text) != "current":
                raise ValueError("Engram's entry does not fit into it")
        if state == "theirs" and not made.removes:
            made.left_alone.append(entry)
    is_needless = not text and (before is None or noted is None or path in memo.new_paths)
    return Edit(path, before, None if is_needless else _BOM * (before or "").startswith(_BOM) + text, memo)


def apply(made: Plan) -> None:
    """The receipt goes first and leaves last, so that a run that is cut short can be undone."""
    if not made.removes:
        write_launcher(for_agents=True)
        _note(made)
    for edit in made.edits:
        if _read(edit.path) != edit.before:
            raise EngramError(f"{edit.path} has changed meanwhile; run this again")
        _write(edit)
    if made.removes and os.path.exists(users_folder().file(paths.WIRING)):
        _note(made)


def _write(edit: Edit) -> None:
    real = Path(os.path.realpath(edit.path))  # it may be a link into someone's dotfiles
    if edit.after is None:
        real.unlink()
        return
    real.parent.mkdir(parents=True, exist_ok=True)
    temporary = Path(paths.temporary_for(str(real)))
    try:
        temporary.touch(0o600)
        temporary.write_bytes(edit.after.encode())
        if edit.before is not None:
            shutil.copymode(real, temporary)
        paths.replace(str(temporary), str(real))
    finally:
        temporary.unlink(missing_ok=True)


def _note(made: Plan) -> None:
    """It holds our own entries and the shape of each file, and nothing that the user wrote."""
    receipt = _receipt()
    files, by_agent = receipt.get("files", {}), receipt.get("entries", {})
    kept = [each for each in by_agent.pop(made.agent.name, ()) if _entry_from(each) not in made.entries]
    added = (
        [] if made.removes else [{"kind": type(entry).__name__, **asdict(entry)} for entry in made.entries]
    )
    by_agent |= {made.agent.name: kept + added} if kept or added else {}
    if not made.removes:
        files |= {edit.path: asdict(edit.memo) for edit in made.edits}
    folders = {*receipt.get("folders", ()), *(new for memo in files.values() for new in memo["new_paths"])}
    in_use = {each["path"] for listed in by_agent.values() for each in listed}
    for folder in sorted(folders, reverse=True) if made.removes else ():
        with suppress(OSError):
            os.rmdir(folder)
    files = {path: memo for path, memo in files.items() if path in in_use}
    whole = {"entries": by_agent, "files": files, "folders": sorted(filter(os.path.isdir, folders))}
    if by_agent:
        paths.write_whole(users_folder().file(paths.WIRING), json.dumps(whole, indent=1) + "\n")
    else:
        paths.remove(users_folder().file(paths.WIRING))


def _receipt() -> dict[str, Any]:
    try:
        return jsontext.read_object(users_folder().file(paths.WIRING))
    except ValueError:
        return {}  # removing then takes out what it leaves empty


def _entry_from(noted: dict[str, Any]) -> Entry:
    fields = {name: tuple(value) if name == "keys" else value for name, value in noted.items()}
    entry: Entry = getattr(entries, str(fields.pop("kind")))(**fields)
    return entry


def _read(path: str) -> str | None:
    try:
        if os.path.getsize(path) > limits.AGENT_CONFIG:
            raise EngramError(f"{path} is over the limit of {limits.AGENT_CONFIG // 2**20} MiB; shorten it")
        return Path(path).read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise EngramError(f"{path} is not UTF-8, so it was left as it is; save it as UTF-8") from None
    except OSError as error:
        raise EngramError(f"{path} cannot be read ({error.strerror}); correct that and try again") from None


def _ours_to_read(path: str) -> str:
    """Nothing for a file that does not mention Engram, whatever else is wrong with it."""
    return (_read(path) or "") if "engram" in paths.read_text(path) else ""


def _require_writable(path: str) -> None:
    real = Path(os.path.realpath(path))
    folder = next(filter(Path.exists, real.parents))
    if not os.access(folder, os.W_OK) or (real.exists() and not os.access(real, os.W_OK)):
        raise EngramError(f"{path} is read-only; make it writable, or edit it where it is generated")


def _broken(path: str, error: ValueError) -> EngramError:
    return EngramError(f"{path} does not parse ({error}), so it was left as it is; correct it and try again")
