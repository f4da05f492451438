"""A Matplotlib figure of a fixed size, as reproducible inline SVG. Lengths are CSS pixels."""

import io
import math
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tenfold.reporting.wording import brief, visible

WIDTH = 460  # two fit side by side on a desktop, and one is still legible on a phone
FONT_SIZE = 13
INK, MUTED, GREY, RULE = "#1c2530", "#566270", "#9aa5b1", "#dde2e8"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
BLUE, ORANGE = PALETTE[:2]

_LEGEND_ROW, _LEGEND_SAMPLE = 21, 46
_STYLE = {
    "svg.fonttype": "none",  # the browser sets each label, in a font that has its letters
    "svg.hashsalt": "tenfold",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": FONT_SIZE,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "legend.frameon": False,
    "lines.solid_capstyle": "butt",
    **{f"axes.spines.{side}": False for side in ("top", "right", "bottom", "left")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
# The page's security policy refuses a style sheet, and these ids would clash between charts.
_NOT_FOR_A_PAGE = re.compile(r'<style.*?</style>| id="[\w.]+_\d+"| font-family: [^;"]*;?', re.S)
# Matplotlib's settings and fonts belong to the whole process.
_MATPLOTLIB = threading.RLock()


@contextmanager
def _own_settings() -> Iterator[None]:
    with _MATPLOTLIB, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@contextmanager
def plot(
    height: float, *, width: float = WIDTH, left: float = 66, right: float = 22, below: float = 46
) -> Iterator[Axes]:
    """Axes of that height, with room around them for their labels.

    The margins are given, since a layout engine would draw every chart twice.
    """
    with _own_settings():
        top = 10
        size = round(width), round(top + height + below)
        figure = Figure((size[0] / 72, size[1] / 72), dpi=72, frameon=False)
        box = left / size[0], below / size[1], (size[0] - left - right) / size[0], height / size[1]
        yield figure.add_axes(box, facecolor="none")


def scale(axis: Axis, *, percent: bool = False, most: int = 5, whole: bool = False) -> None:
    """A few round ticks, with grid lines."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
    axis.grid(True)
    if percent:
        axis.set_major_formatter(PercentFormatter(1))


def to_svg(axes: Axes, legend: Sequence[tuple[Artist, str]] = ()) -> str:
    """Call it within `plot`. The figure grows at its foot to take the legend."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    width, height = map(round, figure.get_size_inches() * 72)
    if legend:
        labels = [fitted(label, width / 2 - _LEGEND_SAMPLE) for _, label in legend]
        widths = [text_width(label) + _LEGEND_SAMPLE for label in labels]
        columns = len(labels) if sum(widths) < width else max(1, int(width // max(widths)))
        added = _LEGEND_ROW * math.ceil(len(labels) / columns)
        x, y, across, up = axes.get_position().bounds
        axes.set_position(
            (x, (y * height + added) / (height + added), across, up * height / (height + added))
        )
        height += added
        figure.set_size_inches(width / 72, height / 72)
        handles = [handle for handle, _ in legend]
        spacing = {"borderaxespad": 0, "borderpad": 0.1, "columnspacing": 0.8, "handletextpad": 0.4}
        figure.legend(handles, labels, loc="lower left", ncols=columns, **spacing)
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=_NO_METADATA)
    shapes = _NOT_FOR_A_PAGE.sub("", text.getvalue().partition("<svg")[2].partition(">")[2])
    return f'<svg width="{width}" height="{height}" viewBox="0 0 {width} {height}">{shapes.strip()}'


@cache
def _letter_width(letter: str) -> float:
    with _MATPLOTLIB:
        font = get_font(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
        if not (index := font.get_char_index(ord(letter))):
            return 1.25 if ord(letter) > 0xFFFF else 1.0  # emoji, and East Asian letters
        return font.load_glyph(index, LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def text_width(text: str) -> float:
    """At least what a browser needs, since DejaVu Sans is wider than the page's fonts."""
    return FONT_SIZE * sum(map(_letter_width, text))


def fitted(text: str, width: float) -> str:
    """The text, cut if it is wider than `width`."""
    label = visible(brief(text))
    cuts = (brief(label, limit) for limit in range(len(label), 3, -1))
    return next((cut for cut in cuts if text_width(cut) <= width), brief(label, 3))
