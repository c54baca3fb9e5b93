"""The shell command that takes a session up again in its own agent, or why there is none."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from engram_core import agents
from engram_core.capture import history
from engram_core.capture.history import Source
from engram_core.model.parts import agents_id
from engram_core.model.session import Session


class Resumption(NamedTuple):
    command: str = ""
    note: str = ""  # why there is no command, or what it needs first


def resumption_of(session: Session, prompts_only: bool = False) -> Resumption:
    agent = agents.get(session.agent)
    session_id = agents_id(session.id)
    if not agent.resume_command or session_id.startswith("-") or not session_id.isprintable():
        return Resumption(note=f"Engram knows no command that resumes this session in {agent.label}.")
    source = Source(session.agent, Path(session.transcript))
    if not session.transcript or not source.exists():
        if session.device and not prompts_only:
            return Resumption(note=f"It ran on {session.device}, and can be resumed only there.")
        return Resumption(note=f"Its transcript is gone, so {agent.label} cannot resume it.")

    folder = history.starting_folder(source, [session.root]) or session.worktree or session.root
    command = shlex.join([*agent.resume_command, session_id])
    notes = [agent.resume_limit]
    if not _is_in_agents_history(source):
        notes.append(f"Its transcript is {session.transcript}, where {agent.label} may not look for it.")
    if os.path.isabs(folder) and folder.isprintable():
        command = f"cd {shlex.quote(folder)} && {command}"
        if not os.path.isdir(folder):
            notes.append("Its folder is gone: bring that back first.")
    else:
        notes.append("Run this in the folder that the session began in.")
    return Resumption(command, " ".join(filter(None, notes)))


def _is_in_agents_history(source: Source) -> bool:
    transcript = source.path.resolve()
    return any(transcript.is_relative_to(kept.resolve()) for kept in source.reader.history())
