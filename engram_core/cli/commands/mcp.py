"""`engram mcp`."""

import click

from engram_core.app import scope
from engram_core.app.core import Core
from engram_core.cli.options import project_option


@click.command("mcp", short_help="Serve memory to any MCP client.")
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
@click.pass_obj
def command(core: Core, http: bool, host: str, port: int, project: str | None) -> None:
    """Run the MCP server. The project is --project, else the client's first root, else this folder.

    HTTP always needs a bearer token: ENGRAM_MCP_TOKEN, or else the one in mcp-token in the data folder,
    which is made on first use.
    """
    fixed_place = scope.place_of(core, project) if project else None
    core.close()  # each call opens the store for itself
    # The MCP package is slow to import.
    if http:
        from engram_core.mcp.http import serve_http

        serve_http(core.folder, fixed_place, host, port)
    else:
        from engram_core.mcp.server import build

        build(core.folder, fixed_place).run()
