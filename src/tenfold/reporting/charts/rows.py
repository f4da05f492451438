"""Charts with one labelled row for each model, feature or class."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from msgspec import Struct

from tenfold.reporting.charts.figure import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    fitted,
    plot,
    scale,
    text_width,
    to_svg,
)

_WIDEST_LABEL = 190
_DOT = {"marker": "o", "markersize": 8, "linestyle": "none"}
_SERIES: list[dict[str, Any]] = [
    _DOT | {"color": BLUE},
    _DOT | {"color": ORANGE, "marker": "s", "markersize": 10, "markerfacecolor": "none"},
    _DOT | {"color": PALETTE[2], "marker": "^", "markerfacecolor": "none"},
]


class Estimate(Struct, frozen=True):
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    folds: Sequence[float] = ()
    text: str = ""


@contextmanager
def _rows(labels: Sequence[str], step: float, **margins: float) -> Iterator[Axes]:
    """Row n is at y = n, from the top."""
    cut = [fitted(label, _WIDEST_LABEL) for label in labels]
    with plot(step * len(cut), left=max(map(text_width, cut)) + 14, **margins) as axes:
        axes.set(yticks=[], ylim=(len(cut) - 0.5, -0.5))
        for y, label in enumerate(cut):  # a tick for each would cost several times as much
            axes.text(
                -0.025, y, label, transform=axes.get_yaxis_transform(), ha="right", va="center"
            )
        yield axes


def _ranges(axes: Axes, estimates: Sequence[Estimate], **style: Any) -> Line2D:
    """One line, broken between the rows."""
    xs = [math.nan if x is None else x for each in estimates for x in (each.low, each.high, None)]
    return axes.plot(xs, [place // 3 for place in range(len(xs))], **style)[0]


def intervals(estimates: Sequence[Estimate], percent: bool) -> str:
    """Each score with its interval, above a tick for each fold."""
    with _rows([each.label for each in estimates], 34, below=28) as axes:
        xs = [fold for each in estimates for fold in each.folds]
        ys = [y + 0.27 for y, each in enumerate(estimates) for _ in each.folds]
        [folds] = axes.plot(xs, ys, "|", color=GREY, markersize=8, markeredgewidth=1.5)
        ranges = _ranges(axes, estimates, color=BLUE, linewidth=2)
        [scores] = axes.plot([e.value for e in estimates], range(len(estimates)), **_SERIES[0])
        scale(axes.xaxis, percent=percent, most=4)
        return to_svg(axes, [(scores, "score"), (ranges, "95% interval"), (folds, "one fold")])


def dots(labels: Sequence[str], series: dict[str, list[float | None]], percent: bool) -> str:
    """Up to three values in each row, joined by a line."""
    with _rows(labels, 34, below=28) as axes:
        for y, values in enumerate(zip(*series.values(), strict=True)):
            xs = [value for value in values if value is not None]
            axes.plot(xs, [y] * len(xs), GREY)
        legend = [
            (
                axes.plot([math.nan if x is None else x for x in own], range(len(own)), **style)[0],
                name,
            )
            for (name, own), style in zip(series.items(), _SERIES, strict=False)
        ]
        scale(axes.xaxis, percent=percent, most=4)
        return to_svg(axes, legend)


def bars(estimates: Sequence[Estimate]) -> str:
    """Bars from zero, each with its range if it has one, and its text at the right."""
    room = max(text_width(each.text) for each in estimates) + 10
    ends = [max(each.value, each.high or 0, 0) for each in estimates]
    with _rows([each.label for each in estimates], 22, right=room, below=0) as axes:
        axes.set(xticks=[], xlim=(0, max(ends) or 1))
        axes.hlines(range(len(ends)), 0, [each.value for each in estimates], PALETTE[5], lw=14)
        _ranges(axes, estimates, color=INK, linewidth=1, marker="|")
        axes.axvline(0, color=GREY)
        for y, (each, end) in enumerate(zip(estimates, ends, strict=True)):
            axes.text(end + 0.025 * (max(ends) or 1), y, each.text, va="center")
        return to_svg(axes)
