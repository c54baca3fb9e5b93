"""What the commands that change one memory print."""

from engram_core.app.results import MemoryInfo
from engram_core.cli import output
from engram_core.text.strings import clip
from engram_core.views.as_json import fields_of


def report(verb: str, memory: MemoryInfo, as_json: bool, **more_json: object) -> None:
    if as_json:
        output.print_json({**fields_of(memory), **more_json})
    else:
        scope = memory.project or "global"
        output.say(f"{verb} {memory.kind} {memory.id} ({scope}): {clip(memory.text, 200)}")
