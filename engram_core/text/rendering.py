"""Jinja templates: at the top of a checkout, and inside the package in a wheel."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2

from engram_core import __version__, paths
from engram_core.text.strings import defang, one_line

_SHIPPED = Path(paths.PACKAGE, "templates")
TEMPLATES = _SHIPPED if _SHIPPED.is_dir() else Path(paths.CODE_ROOT, "templates")


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Beside Python's own bytecode, and as dispensable: compiling takes a fifth of a worker's time."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError, EOFError, ValueError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        bytecode_cache=_Compiled(str(Path(paths.PACKAGE, "__pycache__")), f"{__version__}-%s.jinja"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters["line"] = lambda text: defang(one_line(text))
    return made


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values).strip()
