"""Scales, grids and legends. Matplotlib's own axes cost several times as much to draw."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.ticker import MaxNLocator
from msgspec import Struct

from tenfold.reporting.charts.canvas import MUTED, RULE, WIDTH, Canvas, fitted, text_width

LINE_HEIGHT = 20
_LEGEND_SAMPLE = 26


class Scale(Struct, frozen=True):
    """Maps values, from the first tick to the last, onto pixels from `start` to `end`."""

    ticks: Sequence[float]
    start: float
    end: float
    percent: bool = False

    def __call__(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return self.start + (self.end - self.start) * (value - low) / (high - low)

    def labels(self) -> list[str]:
        ticks = [round(tick * 100 if self.percent else tick, 9) for tick in self.ticks]
        places = max(len(f"{tick:.9f}".rstrip("0").partition(".")[2]) for tick in ticks)
        return [f"{tick:z,.{places}f}{'%' if self.percent else ''}" for tick in ticks]


def ticks_for(values: Iterable[float | None], most: int = 5, whole: bool = False) -> list[float]:
    """Round numbers that span the values."""
    known = [value for value in values if value is not None] or [0]
    low, high = min(known), max(known)
    if high - low < 1e-4:
        low, high = (low - 0.05, high) if low >= 0.05 else (low, high + 0.05)
    return list(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))


def segments(pairs: Iterable[tuple[float, float]]) -> list[float]:
    """One coordinate of many separate lines, for a single call of `Canvas.line`."""
    return [value for pair in pairs for value in (*pair, math.nan)]


def x_axis(canvas: Canvas, scale: Scale, top: float, bottom: float, title: str = "") -> None:
    xs = [scale(tick) for tick in scale.ticks]
    canvas.line(segments((x, x) for x in xs), segments([(top, bottom)] * len(xs)), RULE)
    for x, label in zip(xs, scale.labels(), strict=True):
        canvas.text(x, bottom + 12, label, MUTED, ha="center")
    if title:
        canvas.text((scale.start + scale.end) / 2, bottom + 31, title, MUTED, ha="center")


def y_axis(canvas: Canvas, scale: Scale, left: float, right: float, title: str = "") -> None:
    ys = [scale(tick) for tick in scale.ticks]
    canvas.line(segments([(left, right)] * len(ys)), segments((y, y) for y in ys), RULE)
    for y, label in zip(ys, scale.labels(), strict=True):
        canvas.text(left - 6, y, label, MUTED, ha="right")
    if title:
        middle = (scale.start + scale.end) / 2
        canvas.text(14, middle, title, MUTED, ha="center", rotation=90, rotation_mode="anchor")


class Legend:
    """Entries flow from left to right. Each has a label and the arguments of `Canvas.line`."""

    def __init__(self, entries: Iterable[tuple[str, dict[str, Any]]]) -> None:
        self._placed = []
        x, y = 0.0, 0
        for text, style in entries:
            label = fitted(text, WIDTH / 2 - _LEGEND_SAMPLE)
            width = _LEGEND_SAMPLE + 5 + text_width(label)
            if x and x + width > WIDTH:
                x, y = 0, y + LINE_HEIGHT
            self._placed.append((x, y, label, style))
            x += width + 8
        self.height = y + LINE_HEIGHT if self._placed else 0

    def draw(self, canvas: Canvas) -> None:
        """At the foot of the canvas."""
        top = canvas.height - self.height + LINE_HEIGHT / 2
        for x, y, label, style in self._placed:
            xs = [x, x + _LEGEND_SAMPLE / 2, x + _LEGEND_SAMPLE]
            canvas.line(xs, [top + y] * 3, markevery=[1], **style)
            canvas.text(x + _LEGEND_SAMPLE + 5, top + y, label)
