"""The chart of how a column of numbers has moved."""

from collections.abc import Sequence

import numpy as np

from tenfold.reporting.charts.curves import Curve, draw_curves
from tenfold.reporting.charts.figure import fitted, plot, scale, to_svg

_TAIL = 0.02
_WIDEST_TITLE = 360


def cumulative_shares(curves: Sequence[Curve], column: str) -> str:
    """The share of rows up to each value. The curves have the same `xs`."""
    xs, shares = np.array(curves[0].xs), np.array([curve.ys for curve in curves])
    # A few far values would squeeze the rest into a line.
    first = max(int(np.argmax(shares.max(axis=0) > _TAIL)) - 1, 0)
    last = int(np.argmax(np.append(shares.min(axis=0) >= 1 - _TAIL, True)))
    kept = slice(first, max(last, first + 1) + 1)
    shown = [
        Curve(c.label, xs[kept].tolist(), ys[kept]) for c, ys in zip(curves, shares, strict=True)
    ]
    with plot(150) as axes:
        legend = draw_curves(axes, shown, (fitted(column, _WIDEST_TITLE), "Rows up to it"))
        for line in axes.get_lines():
            line.set_drawstyle("steps-post")
        axes.set_ylim(0, 1)
        scale(axes.xaxis)
        scale(axes.yaxis, percent=True, most=4)
        return to_svg(axes, legend)
