"""Charts of lines against two scales."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from tenfold.reporting.charts.axes import Legend, Scale, ticks_for, x_axis, y_axis
from tenfold.reporting.charts.canvas import BLUE, GREY, ORANGE, PALETTE, WIDTH, drawing

MOST_CURVES = len(PALETTE)
# Dashes and markers tell the curves apart in black and white.
_DASHES = ["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)), (0, (8, 2)), "-."]
_MARKERS = "os^Dv<>"
_SHARES = [0, 0.2, 0.4, 0.6, 0.8, 1]
_TOP, _LEFT, _RIGHT, _AXIS_HEIGHT = 10, 66, WIDTH - 22, 46


class Curve(Struct, frozen=True):
    label: str
    xs: Sequence[float]
    ys: Sequence[float]


def against_diagonal(
    curves: Sequence[Curve], titles: tuple[str, str], diagonal: str, markers: bool = False
) -> str:
    """Shares against shares, with the line on which they are equal."""
    x, y = Scale(_SHARES, _LEFT, _RIGHT, True), Scale(_SHARES, 270, _TOP, True)
    return _plot(curves, x, y, titles, markers, Curve(diagonal, [0, 1], [0, 1]))


def by_decile(curves: Sequence[Curve], titles: tuple[str, str]) -> str:
    ticks = ticks_for([0, *(share for curve in curves for share in curve.ys)])
    x, y = Scale(range(1, 11), _LEFT, _RIGHT), Scale(ticks, 230, _TOP, True)
    return _plot(curves, x, y, titles, markers=True)


def _plot(
    curves: Sequence[Curve],
    x: Scale,
    y: Scale,
    titles: tuple[str, str],
    markers: bool,
    reference: Curve | None = None,
) -> str:
    styled = [(curve, _style(index, markers)) for index, curve in enumerate(curves)]
    if reference:
        styled.append((reference, {"colour": GREY}))
    legend = Legend((curve.label, style) for curve, style in styled)
    with drawing(WIDTH, y.start + _AXIS_HEIGHT + legend.height) as canvas:
        x_axis(canvas, x, y.end, y.start, titles[0])
        y_axis(canvas, y, x.start, x.end, titles[1])
        for curve, style in reversed(styled):
            canvas.line(list(map(x, curve.xs)), list(map(y, curve.ys)), **style)
        legend.draw(canvas)
        return canvas.svg()


def _style(index: int, markers: bool) -> dict[str, Any]:
    style = {"colour": PALETTE[index], "width": 2, "linestyle": _DASHES[index]}
    return style | {"marker": _MARKERS[index], "markersize": 5} if markers else style


def history(scores: dict[int, float], held: set[int], percent: bool) -> str:
    """A score by run number. A cross marks each run that the gate held."""
    runs = ticks_for(scores, whole=True)
    x, y = Scale(runs, 56, _RIGHT), Scale(ticks_for(scores.values(), 3), 100, _TOP, percent)
    cross: dict[str, Any] = {"colour": ORANGE, "marker": "x", "linestyle": "none"}
    cross |= {"markeredgewidth": 2, "markersize": 8}
    legend = Legend([("held", cross)] if held else [])
    with drawing(WIDTH, y.start + _AXIS_HEIGHT) as canvas:
        x_axis(canvas, x, y.end, y.start, "Run")
        y_axis(canvas, y, x.start, x.end)
        marker = "o" if len(scores) <= 40 else "none"
        ys = list(map(y, scores.values()))
        canvas.line(list(map(x, scores)), ys, BLUE, 1.5, marker=marker, markersize=4)
        canvas.line([x(run) for run in sorted(held)], [y(scores[n]) for n in sorted(held)], **cross)
        legend.draw(canvas)
        return canvas.svg()
