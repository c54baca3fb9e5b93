"""`ui` and `mcp`. Textual and the MCP package are slow to import, so each waits for its command."""

import sys

import click

from engram_core.cli.old_options import chosen_project, place_of, project_option, scope_options
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.store import database


@click.command(short_help="Browse, search and edit in the terminal.")
@scope_options
def ui(folder: str | None, all_projects: bool) -> None:
    """Browse projects, memories, sessions and patterns, searching as you type. ? shows the keys."""
    db = database.connect(users_folder())
    project = chosen_project(db, folder, all_projects)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise EngramError(f"ui needs a terminal; in a script, use `{users_folder().command()} search --json`")
    from engram_core.tui.app import Browser

    Browser(db, project).run()


@click.command(short_help="Serve memory to any MCP client.")
@click.option("--http", is_flag=True, help="Serve streamable HTTP at /mcp instead of stdio.")
@click.option("--host", default="127.0.0.1", show_default=True, help="With --http.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=7437,
    show_default=True,
    help="With --http; 0 takes a free one.",
)
@project_option
def mcp(http: bool, host: str, port: int, folder: str | None) -> None:
    """Run the MCP server. The project is --project, else the client's first root, else this folder.

    HTTP always needs a bearer token: ENGRAM_MCP_TOKEN, or else the one in mcp-token in the data folder,
    which is made on first use.
    """
    chosen = place_of(database.connect(users_folder()), folder)["root"] if folder else ""
    from engram_core.mcp import server

    if http:
        server.serve_http(chosen, host, port)
    else:
        server.build(chosen).run()
