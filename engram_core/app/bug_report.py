"""`doctor --report`: what a bug report needs, and nothing that says who you are or what you work on."""

import os
import platform
import re
from collections.abc import Callable
from typing import Any

from engram_core import __version__, paths, settings
from engram_core.app.checks import Examination
from engram_core.data_folder import users_folder
from engram_core.errors import EngramError
from engram_core.redaction.redactor import Redactor
from engram_core.store import backups, jobs, projects, totals
from engram_core.system.logs import last_lines

_LOG_LINES = 30
_FREE_TEXT = ("base_url", "claude_path", "redact_patterns", "semantic_model", "wiki_dir")
_ADDRESS = re.compile(r"\w+://[^\s,;)'\"]+|[\w.+-]{1,64}@[\w-]+\.[\w.]+|\barn:\S+")
_PAGE = re.compile(r"projects/.*?\.md")
_PATH = re.compile(r"(?<![\w>])(?:[A-Za-z]:|~)?[/\\][^\s'\"/\\]+[/\\][^\s'\",;)]*")
# A name can hold spaces: up to the closing quote, or to the last word with a slash.
_REST_OF_A_PATH = re.compile(r"""(?<=['"])<path>[^'"]*|<path>(?:[^;,:<]*[/\\][^\s;,:]*)""")


def build(found: Examination) -> dict[str, Any]:
    db, hide = found.db, _hider(found)
    changed = [
        key for key in settings.KEYS if getattr(found.settings, key) != getattr(settings.Settings, key)
    ]
    counts = vars(totals.of_scope(db, None)) | {"pending_jobs": jobs.pending_count(db)} if db else {}
    return {
        "version": __version__,
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "settings": {
            key: "(set)" if key in _FREE_TEXT else hide(str(getattr(found.settings, key))) for key in changed
        },
        "counts": {name: count for name, count in counts.items() if isinstance(count, int)},
        "backups": [file.name for file in backups.restorable(users_folder())],
        "checks": [{"name": c.name, "level": c.level, "detail": hide(c.detail)} for c in found.checks],
        "log": [hide(line) for line in last_lines(users_folder(), _LOG_LINES)],
    }


def as_text(report: dict[str, Any]) -> str:
    lines = [f"Engram {report['version']} on {report['system']}"]
    for part in ("settings", "counts"):
        lines.append(
            f"{part}: " + (", ".join(f"{key}={value}" for key, value in report[part].items()) or "none")
        )
    lines.append(f"backups: {', '.join(report['backups']) or 'none'}")
    lines += [f"{check['level']} {check['name']}: {check['detail']}" for check in report["checks"]]
    return "\n".join([*lines, "log:", *report["log"]])


def _hider(found: Examination) -> Callable[[str], str]:
    try:
        redact = Redactor(found.settings.redact_patterns)
    except EngramError:
        redact = Redactor()
    db = found.db
    routes = {found.route, *(jobs.routes(db) if db else ())}
    known = {
        **dict.fromkeys(filter(None, projects.roots(db).values()) if db else (), "<project>"),
        **{route: " ".join(route.split()[: 3 if " via " in route else 2]) for route in routes},
        os.path.expanduser("~"): "<home>",
        users_folder().wiki_root(found.settings.wiki_dir): "<wiki>",
        paths.claude_dir(): "<config>",
        users_folder().path: "<data>",
        paths.CODE_ROOT: "<engram>",
    }

    def hide(text: str) -> str:
        for private in sorted((each for each in known if len(each) > 1), key=len, reverse=True):
            text = text.replace(private, known[private])
        text = re.sub(r"<(?:home|project)>[^\s'\",;)]*|<config>[/\\]projects[^\s'\",;)]*", "<path>", text)
        text = _PATH.sub("<path>", _ADDRESS.sub("<address>", _PAGE.sub("<page>", redact(text))))
        return _REST_OF_A_PATH.sub("<path>", text)

    return hide
