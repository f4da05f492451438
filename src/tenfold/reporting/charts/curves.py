"""Charts of lines against two scales."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from msgspec import Struct

from tenfold.reporting.charts.figure import BLUE, GREY, ORANGE, PALETTE, plot, scale, to_svg

MOST_CURVES = len(PALETTE)
# Dashes and markers tell the curves apart in black and white.
_DASHES = ["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)), (0, (8, 2)), "-."]
_MARKERS = "os^Dv<>"


class Curve(Struct, frozen=True):
    label: str
    xs: Sequence[float]
    ys: Sequence[float]


def against_diagonal(
    curves: Sequence[Curve], titles: tuple[str, str], diagonal: str, markers: bool = False
) -> str:
    """Shares against shares, with the line on which they are equal."""
    with plot(260) as axes:
        [equal] = axes.plot([0, 1], [0, 1], GREY, linewidth=1)
        legend = draw_curves(axes, curves, titles, markers)
        axes.set(xlim=(0, 1), ylim=(0, 1))
        scale(axes.xaxis, percent=True)
        scale(axes.yaxis, percent=True)
        return to_svg(axes, [*legend, (equal, diagonal)])


def by_decile(curves: Sequence[Curve], titles: tuple[str, str]) -> str:
    with plot(220) as axes:
        legend = draw_curves(axes, curves, titles, markers=True)
        axes.set_ylim(bottom=0)
        scale(axes.xaxis, most=10, whole=True)
        scale(axes.yaxis, percent=True)
        return to_svg(axes, legend)


def draw_curves(
    axes: Axes, curves: Sequence[Curve], titles: tuple[str, str], markers: bool = False
) -> list[tuple[Artist, str]]:
    """Gives the legend's entries."""
    axes.set(xlabel=titles[0], ylabel=titles[1])
    legend: list[tuple[Artist, str]] = []
    for index, curve in enumerate(curves):
        style: dict[str, Any] = {"linestyle": _DASHES[index], "zorder": 20 - index}
        style |= {"marker": _MARKERS[index], "markersize": 5} if markers else {}
        [line] = axes.plot(curve.xs, curve.ys, PALETTE[index], linewidth=2, clip_on=False, **style)
        legend.append((line, curve.label))
    return legend


def history(
    promised: dict[int, float],
    held: set[int],
    live: dict[int, tuple[float, float, float]],
    percent: bool,
) -> str:
    """Scores by run number. `live` has each live score with the ends of its interval."""
    with plot(110) as axes:
        passed = {run: score for run, score in promised.items() if run not in held}
        marker = "o" if len(promised) <= 40 else "none"
        [line] = axes.plot([*passed], [*passed.values()], BLUE, marker=marker, markersize=4)
        legend: list[tuple[Artist, str]] = [(line, "promised")]
        if live:
            values, lows, highs = zip(*live.values(), strict=True)
            axes.vlines([*live], lows, highs, PALETTE[2], linewidth=1)
            [dots] = axes.plot([*live], values, "s", color=PALETTE[2], markersize=5)
            legend.append((dots, "live, with 95% interval"))
        if runs := sorted(held):
            [crosses] = axes.plot(runs, [promised[run] for run in runs], "x", color=ORANGE, mew=2)
            legend.append((crosses, "held"))
        axes.set_xlabel("Run")
        scale(axes.xaxis, whole=True)
        scale(axes.yaxis, percent=percent, most=3)
        return to_svg(axes, legend)
