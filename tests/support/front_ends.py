"""The command line, MCP and the Python API behind one interface, so that a scenario can run through each."""

import asyncio
import json
import re
from contextlib import contextmanager

from mcp import Client, types

from engram_core.api import Engram, EngramError
from engram_core.data_folder import users_folder
from engram_core.mcp.server import build
from engram_core.project import locate


class Refused(Exception):
    """Its message is the cause, without the advice, which each front end words for itself."""

    def __init__(self, message):
        cause, _, self.advice = message.strip().partition("; ")
        super().__init__(cause)


class CommandLine:
    def __init__(self, world, project):
        self._world = world
        self._project = project

    def add(self, text, kind="fact", tags=(), files=(), everywhere=False):
        flags = ["--kind", kind, *_repeated("--tag", tags), *_repeated("--file", files)]
        if everywhere:
            flags.append("--global")
        return self._run("add", "-", *flags, stdin=text)["id"]

    def edit(self, memory_id, text):
        self._run("edit", memory_id, "--text", "-", stdin=text)

    def forget(self, memory_id):
        self._run("forget", memory_id)

    def search(self, words, kinds=(), all_projects=False, limit=8, **filters):
        flags = ["-n", limit, *_repeated("--kind", kinds)]
        for name, value in filters.items():
            flags += [f"--{name}", value]
        if all_projects:
            flags.append("--all-projects")
        return [hit["text"] for hit in self._run("search", words, *flags)]

    def brief(self):
        return self._run("brief")["context"]

    def _run(self, *arguments, stdin=""):
        run = self._world.run(*arguments, "--json", cwd=self._project, stdin=stdin)
        if run.returncode:
            raise Refused(run.stderr.removeprefix("engram: "))
        return json.loads(run.stdout)


def _repeated(flag, values):
    return [word for value in values for word in (flag, value)]


class Mcp:
    def __init__(self, world, project):
        self._server = build(users_folder(), locate(str(project)))

    def add(self, text, kind="fact", tags=(), files=(), everywhere=False):
        scope = "global" if everywhere else "project"
        answer = self._call("remember", text=text, kind=kind, tags=list(tags), files=list(files), scope=scope)
        return re.search(r"\b[0-9a-f]{12}\b", answer)[0]

    def edit(self, memory_id, text):
        self._call("update", id=memory_id, text=text)

    def forget(self, memory_id):
        self._call("forget", id=memory_id)

    def search(self, words, kinds=(), **filters):
        answer = self._call("search", query=words, kind=",".join(kinds), **filters)
        return re.findall(r"^[0-9a-f]{12} [^:]+: (.*)$", answer, re.MULTILINE)

    def brief(self):
        return self._call("resume")

    def _call(self, tool, **arguments):
        async def call():
            info = types.Implementation(name="claude-code", version="1")
            async with Client(self._server, client_info=info) as client:
                return await client.call_tool(tool, arguments)

        result = asyncio.run(call())
        if result.is_error:
            raise Refused(result.content[0].text.removeprefix(f"Error executing tool {tool}: "))
        return result.content[0].text


class PythonApi:
    def __init__(self, world, project):
        self._project = project

    def add(self, text, everywhere=False, **labels):
        where = {"everywhere": True} if everywhere else {"project": self._project}
        with self._open() as engram:
            return engram.add(text, **where, **labels).id

    def edit(self, memory_id, text):
        with self._open() as engram:
            engram.edit(memory_id, text)

    def forget(self, memory_id):
        with self._open() as engram:
            engram.forget(memory_id)

    def search(self, words, all_projects=False, limit=8, **filters):
        where = {"all_projects": True} if all_projects else {"project": self._project}
        with self._open() as engram:
            return [hit.text for hit in engram.search(words, limit=limit, **where, **filters)]

    def brief(self):
        with self._open() as engram:
            return engram.brief(project=self._project).context

    @contextmanager
    def _open(self):
        try:
            with Engram.open() as engram:
                yield engram
        except EngramError as error:
            raise Refused(str(error)) from error
