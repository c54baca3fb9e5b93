"""`watch`."""

import os
from pathlib import Path

import click

from engram_core import agents, settings
from engram_core.app import follow
from engram_core.app.core import Core
from engram_core.app.old_core import core_of
from engram_core.app.sync.schedule import wake_sync_worker
from engram_core.app.wiki import refresh_wiki, wiki_root
from engram_core.app.work import current_route
from engram_core.cli import output
from engram_core.cli.old_options import json_option
from engram_core.data_folder import users_folder
from engram_core.store import database, pages
from engram_core.system.wake import wake_worker
from engram_core.system.watching import changes


@click.command(short_help="Follow wiki edits, and agents that run no hooks.")
@json_option
def watch(as_json: bool) -> None:
    """Until Ctrl-C, apply each edit in the wiki at once, and capture sessions from their transcripts.

    Use it for an agent whose hooks are missing or not trusted. Such a session gets a draft as it goes, and
    counts as ended after 30 idle minutes. --json prints one object on each line.
    """

    def tell(event: str, text: str) -> None:
        output.print_json_line({"event": event, "text": text}) if as_json else output.say(text)

    db, root, told = database.connect(users_folder()), Path(wiki_root(Core.open(users_folder()))), set[str]()
    follower, announced, woken_for = follow.Follower(core_of(db)), set[int](), 0.0
    os.makedirs(root, 0o700, exist_ok=True)
    try:
        for turn, changed in enumerate(changes(lambda: [root, *follow.places()])):
            if not turn:
                tell("watching", f"Watching {root} and the agents' transcripts. Ctrl-C stops.")
            for edit in refresh_wiki(core_of(db), root=str(root)):
                tell("applied", edit)
            problems = set(pages.problems(db, str(root)))
            for problem in sorted(problems - told):
                tell("problem", problem)
            told = problems
            for session in follower.take(path for path in changed if not path.is_relative_to(root)):
                if session.n not in announced:
                    tell("following", f"Following {agents.get(session.agent).label} in {session.root}.")
                announced.add(session.n)
            wake_sync_worker(Core.open(db.folder))
            if (newest := follower.newest_job()) > woken_for:
                chosen, woken_for = settings.load(), newest
                wake_worker(users_folder(), current_route(chosen), chosen.skip_llm, at_start=False)
    except KeyboardInterrupt:
        return
