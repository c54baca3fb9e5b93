"""The tools' public shapes, who is calling from where, and the two transports."""

import hmac
import os
import re
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import uvicorn
from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context, ListRoots, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ListRootsResult, Tool, ToolAnnotations

from engram_core import __version__, agents, limits, paths, project
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.mcp.tools import Call
from engram_core.memories.write import Wording
from engram_core.model.memory import USER, MemoryKind, Scope
from engram_core.redaction.redactor import Redactor
from engram_core.store import database, opening
from engram_core.store.connection import DatabaseError
from engram_core.views import advice

_INSTRUCTIONS = "Memory of the user's earlier sessions. Search it when they refer to earlier work."
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(destructive_hint=False)
_SHORTEST_TOKEN = 8


class _Server(MCPServer[None]):
    async def list_tools(self) -> list[Tool]:
        """Every session pays for these schemas, and pydantic's say much that is obvious."""
        return [
            tool.model_copy(update={"input_schema": _lean(tool.input_schema)})
            for tool in await super().list_tools()
        ]


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    lean = {key: value for key, value in schema.items() if key != "title" and value not in (None, "")}
    if "anyOf" in lean:  # X or null, where leaving it out does as well
        lean |= lean.pop("anyOf")[0]
    if "properties" in lean:
        lean["properties"] = {name: _lean(part) for name, part in lean["properties"].items()}
    return lean


def _roots(context: Context[None, Any]) -> ListRoots | ListRootsResult:
    capabilities = context.client_capabilities
    return ListRoots() if capabilities and capabilities.roots else ListRootsResult(roots=[])


_Roots = Annotated[ListRootsResult, Resolve(_roots)]
_Context = Context[None, Any]


def _agent(context: _Context) -> str:
    """The client's own name for itself, which must not pass for the user's."""
    client = context.session.client_params
    name = (
        "-".join(re.findall(r"[a-z0-9]+", Redactor()(client.client_info.name[:200]).lower()))[:40]
        if client
        else ""
    )
    if name in ("", "engram") or USER in name.split("-"):
        return f"mcp-{name or 'client'}"
    return agents.behind_mcp_client(name)


def build(chosen: str, **auth: Any) -> MCPServer[None]:
    server = _Server("engram", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING", **auth)
    started_in = os.getcwd()

    @contextmanager
    def calling(context: _Context, roots: ListRootsResult, folder: str = "") -> Iterator[Call]:
        """An editor may start the server in the home folder and offer no root, so a call can name one."""
        if folder and not (os.path.isabs(folder := os.path.expanduser(folder)) and os.path.isdir(folder)):
            raise ToolError("folder must be the absolute path of the project's folder")
        offered = (url2pathname(urlsplit(str(root.uri)).path) for root in roots.roots)
        place = project.locate(chosen or folder or next(filter(os.path.isdir, offered), started_in))
        try:
            with closing(database.connect(users_folder())) as db:  # each call runs in a thread of its own
                call = Call(db, place, _agent(context))
                call.require_on()
                yield call
        except EngramError as error:
            raise ToolError(advice.for_the_user(error, users_folder().command())) from None
        except (DatabaseError, OSError) as error:
            raise ToolError(
                opening.explain(users_folder(), error).message(users_folder().command())
            ) from None

    @server.tool(annotations=_READS, structured_output=False)
    def search(
        context: _Context,
        roots: _Roots,
        query: str,
        limit: int = 8,
        kind: str = "",
        tag: str = "",
        file: str = "",
        agent: str = "",
        since: str = "",
        until: str = "",
        all_projects: bool = False,
        folder: str = "",
    ) -> str:
        """Search memories, handoffs, sessions and patterns. A whole question works. Dates: 2026-03-01, 7d."""
        given = {"kind": kind, "tag": tag, "file": file, "agent": agent, "since": since, "until": until}
        with calling(context, roots, folder) as call:
            return call.search(query, limit, all_projects, dict(given))

    @server.tool(annotations=_READS, structured_output=False)
    def get(context: _Context, roots: _Roots, id: str, offset: int = 0) -> str:
        """The full text, evidence and history of one result."""
        with calling(context, roots) as call:
            return call.get(id, offset)

    @server.tool(annotations=_ADDS, structured_output=False)
    def remember(
        context: _Context,
        roots: _Roots,
        text: str,
        kind: MemoryKind = "fact",
        scope: Scope = "project",
        topic: str = "",
        tags: list[str] | None = None,
        files: list[str] | None = None,
        folder: str = "",
    ) -> str:
        """Save one lasting, self-contained statement. A preference is a fact until the user confirms it."""
        with calling(context, roots, folder) as call:
            return call.remember(Wording(text, kind, topic, tags, files), scope == "global")

    @server.tool(annotations=_ADDS, structured_output=False)
    def update(
        context: _Context, roots: _Roots, id: str, text: str | None = None, tags: list[str] | None = None
    ) -> str:
        """Correct a memory. Its earlier text stays in its history."""
        with calling(context, roots) as call:
            return call.update(id, Wording(text, tags=tags))

    @server.tool(annotations=ToolAnnotations(destructive_hint=True), structured_output=False)
    def forget(context: _Context, roots: _Roots, id: str) -> str:
        """Erase a memory for good. Only when the user asks."""
        with calling(context, roots) as call:
            return call.forget(id)

    @server.tool(annotations=_READS, structured_output=False)
    def resume(context: _Context, roots: _Roots, agent: str = "", folder: str = "") -> str:
        """Where were we? The status, next step and the user's preferences; `agent` picks whose work."""
        with calling(context, roots, folder) as call:
            return call.resume(agent)

    @server.tool(annotations=_ADDS, structured_output=False)
    def handoff(context: _Context, roots: _Roots, text: str, folder: str = "") -> str:
        """Say in a sentence or two where the next session should carry on."""
        with calling(context, roots, folder) as call:
            return call.handoff(text)

    @server.tool(annotations=_READS, structured_output=False)
    def timeline(context: _Context, roots: _Roots, id: str = "", time: str = "", folder: str = "") -> str:
        """What came before and after a result or a date; with neither, the latest."""
        with calling(context, roots, folder) as call:
            return call.timeline(id or time)

    return server


class _OneToken:
    def __init__(self, token: str) -> None:
        self._token = token.encode()

    async def verify_token(self, token: str) -> AccessToken | None:
        is_right = hmac.compare_digest(token.encode(), self._token)
        return AccessToken(token=token, client_id="engram", scopes=[]) if is_right else None


def _token() -> tuple[str, str]:
    """With where it is kept."""
    source, token = "ENGRAM_MCP_TOKEN", os.environ.get("ENGRAM_MCP_TOKEN", "").strip()
    if not token:
        source = users_folder().file(paths.MCP_TOKEN)
        if not paths.read_text(source):
            paths.write_whole(source, secrets.token_urlsafe(32) + "\n")
        token = paths.read_text(source).removeprefix("\ufeff")
    if not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        raise EngramError(
            f"{source} must hold {_SHORTEST_TOKEN} or more ASCII characters, no space; correct or remove it"
        )
    return token, source


def serve_http(folder: str, host: str, port: int) -> None:
    token, source = _token()
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise EngramError(
            f"cannot listen on {host}:{port} ({error.strerror}); give another --port or --host"
        ) from None
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    # No OAuth takes place, but the package checks tokens only where it is given an issuer.
    auth = AuthSettings.model_validate({"issuer_url": address, "resource_server_url": None})
    server = build(folder, token_verifier=_OneToken(token), auth=auth)
    app = server.streamable_http_app(host=host, max_request_body_size=limits.REQUEST)
    print(
        f"Serving {address}/mcp. The bearer token is in {source}. Ctrl-C stops.", file=sys.stderr, flush=True
    )
    if host not in ("127.0.0.1", "::1", "localhost"):
        print("Other machines can reach this, and it is not encrypted; put TLS in front.", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
