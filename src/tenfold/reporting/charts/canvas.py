"""A Matplotlib figure that becomes small, safe and reproducible inline SVG.

Matplotlib never sees a label, only a number that stands for it. So it cannot read `$x$` as maths
or warn of a letter that its font lacks, and the browser sets each label in a font that has it.
"""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import matplotlib
import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.lines import Line2D
from matplotlib.transforms import IdentityTransform

from tenfold.reporting.wording import brief, visible

WIDTH = 460  # two fit side by side on a desktop, and one is still legible on a phone
FONT_SIZE = 13
INK, MUTED, GREY, RULE = "#1c2530", "#566270", "#9aa5b1", "#dde2e8"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, ORANGE = PALETTE[:2]

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tenfold",
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "lines.solid_capstyle": "butt",
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
# Matplotlib's settings and fonts belong to the whole process.
_MATPLOTLIB = threading.RLock()


class Canvas:
    """Coordinates are CSS pixels from the top left."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = round(width), round(height)
        self._figure = Figure((self.width / 72, self.height / 72), dpi=72, frameon=False)
        self._labels: list[str] = []

    def line(self, xs: Any, ys: Any, colour: str, width: float = 1, **style: Any) -> None:
        """Also draws markers, and several lines at once if NaN separates them."""
        flipped = [self.height - y for y in ys]
        style |= {"color": colour, "linewidth": width, "transform": IdentityTransform()}
        self._figure.add_artist(Line2D(xs, flipped, **style))

    def text(self, x: float, y: float, label: str, colour: str = INK, **style: Any) -> None:
        """`y` is the middle of the line."""
        place = x / self.width, 1 - (y + 0.35 * FONT_SIZE) / self.height
        self._figure.text(*place, str(len(self._labels)), color=colour, **style)
        self._labels.append(label)

    def svg(self) -> str:
        drawn = io.BytesIO()
        self._figure.savefig(drawn, format="svg", metadata=_NO_METADATA)
        size = {"width": str(self.width), "height": str(self.height)}
        root = ElementTree.Element("svg", size, viewBox=f"0 0 {self.width} {self.height}")
        root.extend(self._shapes(ElementTree.fromstring(drawn.getvalue())))
        return ElementTree.tostring(root, encoding="unicode")

    def _shapes(self, drawing: ElementTree.Element) -> Iterator[ElementTree.Element]:
        """Without ids, which would clash between charts, and without inline styles."""
        markers = {f"#{path.get('id')}": path for path in drawing.findall(".//{*}defs/{*}path")}
        for element in drawing.findall(".//{*}g/*"):
            tag, attributes = element.tag.partition("}")[2], _attributes(element)
            if tag == "use":
                marker = markers[attributes.pop("{http://www.w3.org/1999/xlink}href")]
                moved = f"translate({attributes.pop('x')} {attributes.pop('y')})"
                tag, attributes = "path", _attributes(marker) | attributes | {"transform": moved}
            if tag in ("path", "text"):
                shape = ElementTree.Element(tag, attributes)
                shape.text = self._labels[int(element.text or "")] if tag == "text" else None
                yield shape


@contextmanager
def drawing(width: float, height: float) -> Iterator[Canvas]:
    """A canvas on which the user's own Matplotlib settings have no effect."""
    with _MATPLOTLIB, matplotlib.style.context(["default", _STYLE]):
        yield Canvas(width, height)


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    rules = (rule.split(": ") for rule in element.get("style", "").split("; ") if rule)
    return {
        name: " ".join(value.split())
        for name, value in [*element.attrib.items(), *rules]
        if name not in ("id", "style", "font-family")
    }


def text_width(text: str) -> float:
    """At least what a browser needs, since DejaVu Sans is wider than the page's fonts."""
    return FONT_SIZE * sum(map(_letter_width, text))


def fitted(text: str, width: float) -> str:
    """The text, cut if it is wider than `width`."""
    label = visible(brief(text))
    cuts = (brief(label, limit) for limit in range(len(label), 3, -1))
    return next((cut for cut in cuts if text_width(cut) <= width), brief(label, 3))


@cache
def _letter_width(letter: str) -> float:
    with _MATPLOTLIB:
        font = _font()
        index = font.get_char_index(ord(letter))
        if not index:
            return 1.25 if ord(letter) > 0xFFFF else 1.0  # emoji, and East Asian letters
        return font.load_glyph(index, LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


@cache
def _font() -> FT2Font:
    return FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
