"""A page as one self-contained HTML file, with no script."""

import base64
import hashlib
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from tenfold.reporting.blocks import CODE, Block, Cell, Page
from tenfold.reporting.wording import visible

_SHADES = 6
_LONGEST_WHOLE_WORD = 20


def to_html(page: Page) -> str:
    style = (files("tenfold.reporting") / "templates" / "page.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return visible(_template().render(page=page, style=Markup(style), style_hash=digest)).lstrip()


def to_fragment(blocks: Sequence[Block]) -> str:
    """For another's page, such as a notebook, whose styles it takes."""
    return visible(_template().render(page=None, fragment=blocks)).strip()


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("tenfold.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["prose"] = _prose
    environment.globals["classes"] = _classes
    return environment.get_template("page.html")


def _prose(text: str) -> Markup:
    parts = enumerate(CODE.split(text))
    return Markup().join(Markup("<code>%s</code>") % p if odd % 2 else p for odd, p in parts)


def _classes(cell: Cell) -> str:
    names = {
        "number": cell.numeric,
        "strong": cell.strong,
        "long": any(len(word) > _LONGEST_WHOLE_WORD for word in cell.text.split()),
        cell.tone: cell.tone != "plain",
        f"shade{math.ceil((cell.shade or 0) * _SHADES)}": cell.shade,
    }
    return " ".join(name for name, applies in names.items() if applies)
