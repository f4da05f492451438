"""Charts of what a table's model predicts: by threshold, by a column, and against the truth."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from tenfold.reporting.charts.curves import Curve, draw_curves
from tenfold.reporting.charts.figure import BLUE, GREY, INK, ORANGE, fitted, plot, scale, to_svg

Numbers = Sequence[float]
_DOTS: dict[str, Any] = {"color": BLUE, "alpha": 0.4, "markersize": 4, "markeredgewidth": 0}


def by_threshold(curves: Sequence[Curve], threshold: float | None) -> str:
    with plot(240) as axes:
        legend = draw_curves(axes, curves, ("Threshold", ""))
        if threshold is not None:
            legend.append((axes.axvline(threshold, color=INK, linewidth=1), "in use"))
        axes.set(xlim=(0, 1), ylim=(0, 1))
        scale(axes.xaxis)
        scale(axes.yaxis, percent=True)
        return to_svg(axes, legend)


def effect(curves: Sequence[Curve], feature: str, shares: bool) -> str:
    with plot(150) as axes:
        titles = fitted(feature, 340), "Probability" if shares else "Prediction"
        legend = draw_curves(axes, curves, titles, markers=True)
        _amounts(axes)
        if shares:
            axes.set_ylim(bottom=0)
            scale(axes.yaxis, percent=True, most=4)
        return to_svg(axes, legend if shares else ())


def against_truth(actual: Numbers, predicted: Numbers) -> str:
    with plot(260) as axes:
        ends = [min(*actual, *predicted), max(*actual, *predicted)]
        [equal] = axes.plot(ends, ends, GREY, linewidth=1)
        axes.plot(predicted, actual, "o", **_DOTS)
        axes.set(xlabel="Predicted", ylabel="True")
        _amounts(axes)
        return to_svg(axes, [(equal, "no error")])


def errors_by_prediction(errors: Numbers, predicted: Numbers, low: Numbers, high: Numbers) -> str:
    """The rows come in order of their predictions."""
    with plot(260) as axes:
        axes.axhline(0, color=GREY, linewidth=1)
        axes.plot(predicted, errors, "o", **_DOTS)
        ends: list[Artist] = []
        for side in (low, high):
            offsets = [end - centre for end, centre in zip(side, predicted, strict=True)]
            ends += axes.plot(predicted, offsets, ORANGE, linestyle="--")
        axes.set(xlabel="Predicted", ylabel="True less predicted")
        _amounts(axes)
        return to_svg(axes, [(ends[0], "90% interval")])


def _amounts(axes: Axes) -> None:
    """Short labels, since the margins are fixed and a target may be in millions."""
    for axis in (axes.xaxis, axes.yaxis):
        scale(axis, most=4)
        axis.set_major_formatter(FuncFormatter(_short))


def _short(value: float, position: int) -> str:
    for size, unit in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(value) >= max(size, 1e4):
            return f"{value / size:.6g}{unit}"
    return f"{value:z.6g}"
