"""Charts with one labelled row for each model, feature or class."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from tenfold.reporting.charts.axes import Legend, Scale, segments, ticks_for, x_axis
from tenfold.reporting.charts.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    WIDTH,
    Canvas,
    drawing,
    fitted,
    text_width,
)

_WIDEST_LABEL = 190
_AXIS_HEIGHT = 28
_DOT = {"marker": "o", "markersize": 8, "linestyle": "none"}
_SERIES: list[dict[str, Any]] = [
    _DOT | {"colour": BLUE},
    _DOT | {"colour": ORANGE, "marker": "s", "markersize": 10, "markerfacecolor": "none"},
    _DOT | {"colour": PALETTE[2], "marker": "^", "markerfacecolor": "none"},
]
_INTERVAL: dict[str, Any] = {"colour": BLUE, "width": 2}
_FOLD: dict[str, Any] = _DOT | {"colour": GREY, "marker": "|", "markeredgewidth": 1.5}


class Estimate(Struct, frozen=True):
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    folds: Sequence[float] = ()
    text: str = ""


class _Rows:
    """The layout that these charts share: labels on the left, and a scale below."""

    def __init__(self, labels: Sequence[str], step: float, right: float = 22) -> None:
        self.labels = [fitted(label, _WIDEST_LABEL) for label in labels]
        self.left = max(map(text_width, self.labels)) + 14
        self.right = WIDTH - right
        self.ys = [step * (index + 0.5) for index in range(len(labels))]
        self.bottom = step * len(labels)

    def draw_labels(self, canvas: Canvas) -> None:
        for y, label in zip(self.ys, self.labels, strict=True):
            canvas.text(self.left - 12, y, label, ha="right")

    def draw_scale(self, canvas: Canvas, values: Sequence[float | None], percent: bool) -> Scale:
        scale = Scale(ticks_for(values), self.left, self.right, percent)
        x_axis(canvas, scale, 0, self.bottom)
        self.draw_labels(canvas)
        return scale

    def draw_ranges(
        self, canvas: Canvas, scale: Scale, estimates: Sequence[Estimate], **style: Any
    ) -> None:
        known = [
            ((scale(each.low), scale(each.high)), (y, y))
            for each, y in zip(estimates, self.ys, strict=True)
            if each.low is not None and each.high is not None
        ]
        canvas.line(segments(xs for xs, _ in known), segments(ys for _, ys in known), **style)


def intervals(estimates: Sequence[Estimate], percent: bool) -> str:
    """Each score with its interval, above a tick for each fold."""
    rows = _Rows([each.label for each in estimates], 34)
    legend = Legend([("score", _SERIES[0]), ("95% interval", _INTERVAL), ("one fold", _FOLD)])
    values = [v for each in estimates for v in (each.value, each.low, each.high, *each.folds)]
    with drawing(WIDTH, rows.bottom + _AXIS_HEIGHT + legend.height) as canvas:
        scale = rows.draw_scale(canvas, values, percent)
        for each, y in zip(estimates, rows.ys, strict=True):
            canvas.line(list(map(scale, each.folds)), [y + 9] * len(each.folds), **_FOLD)
        rows.draw_ranges(canvas, scale, estimates, **_INTERVAL)
        canvas.line([scale(each.value) for each in estimates], rows.ys, **_SERIES[0])
        legend.draw(canvas)
        return canvas.svg()


def dots(labels: Sequence[str], series: dict[str, list[float | None]], percent: bool) -> str:
    """Up to three values in each row, joined by a line."""
    rows, styled = _Rows(labels, 34), list(zip(series, _SERIES, strict=False))
    legend = Legend(styled)
    with drawing(WIDTH, rows.bottom + _AXIS_HEIGHT + legend.height) as canvas:
        scale = rows.draw_scale(canvas, [v for each in series.values() for v in each], percent)
        for y, *values in zip(rows.ys, *series.values(), strict=True):
            xs = [scale(value) for value in values if value is not None]
            canvas.line(xs, [y] * len(xs), GREY, 1.5)
        for name, style in styled:
            xs = [float("nan") if value is None else scale(value) for value in series[name]]
            canvas.line(xs, rows.ys, **style)
        legend.draw(canvas)
        return canvas.svg()


def bars(estimates: Sequence[Estimate]) -> str:
    """Bars from zero, each with its range if it has one, and its text at the right."""
    room = max(text_width(each.text) for each in estimates) + 10
    rows = _Rows([each.label for each in estimates], 22, room)
    longest = max(max(each.value, each.high or 0) for each in estimates)
    scale = Scale([0, longest or 1], rows.left, rows.right)
    with drawing(WIDTH, rows.bottom) as canvas:
        rows.draw_labels(canvas)
        xs = segments((rows.left, scale(each.value)) for each in estimates)
        canvas.line(xs, segments((y, y) for y in rows.ys), PALETTE[5], 14)
        rows.draw_ranges(canvas, scale, estimates, colour=INK, marker="|", markersize=6)
        canvas.line([rows.left] * 2, [0, rows.bottom], GREY)
        for each, y in zip(estimates, rows.ys, strict=True):
            canvas.text(scale(max(each.value, each.high or 0)) + 6, y, each.text)
        return canvas.svg()
