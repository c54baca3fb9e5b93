"""Jinja templates: at the top of a checkout, and inside the package in a wheel."""

from functools import cache
from pathlib import Path

import jinja2

from engram_core import paths
from engram_core.text import defang, one_line

_SHIPPED = Path(paths.PACKAGE, "templates")
TEMPLATES = _SHIPPED if _SHIPPED.is_dir() else Path(paths.CODE_ROOT, "templates")


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters["line"] = lambda text: defang(one_line(text))
    return made


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values).strip()
