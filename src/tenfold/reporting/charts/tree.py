"""A decision tree drawn from left to right, as much of it as is legible."""

import math

from matplotlib.axes import Axes

from tenfold.reporting.charts.figure import BLUE, GREY, MUTED, fitted, plot, text_width, to_svg
from tenfold.reporting.tree_nodes import Node

_WIDTH, _MOST_ROWS, _ROW_HEIGHT = 990, 32, 26
_WIDEST_CONDITION, _WIDEST_CLASS, _ROOT_LENGTH = 230, 130, 10


def tree(root: Node) -> str:
    ends, opened = _heaviest_part(root)
    ys: dict[Node, float] = {}
    rows = _place(root, opened, ys, 0)
    width = max(ends[node] + _outcome_width(node) for node in ends if node not in opened)
    height = (rows + 0.4) * _ROW_HEIGHT
    with plot(height, width=width, left=0, right=0, below=0) as axes:
        axes.set(xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        axes.plot([0, ends[root]], [ys[root]] * 2, GREY, linewidth=_thickness(root, root))
        for parent in opened:
            for node in parent.children:
                x, y = ends[parent], ys[node]
                axes.plot([x, x, ends[node]], [ys[parent], y, y], GREY, lw=_thickness(node, root))
                axes.text(x + 7, y - 6, _condition(node))
                if node not in opened:
                    _draw_outcome(axes, node, ends[node], y)
        return to_svg(axes)


def _heaviest_part(root: Node) -> tuple[dict[Node, float], list[Node]]:
    """Opens the branches that most rows take while they fit. Gives where each branch ends."""
    ends, opened, waiting, rows = {root: float(_ROOT_LENGTH)}, [], [root], 1
    while waiting:
        node = max(waiting, key=lambda each: each.weight)
        waiting.remove(node)
        if not node.children or rows + len(node.children) - 1 > _MOST_ROWS:
            continue
        new = {child: ends[node] + text_width(_condition(child)) + 8 for child in node.children}
        if all(end + _outcome_width(child) <= _WIDTH for child, end in new.items()):
            ends |= new
            opened.append(node)
            waiting += node.children
            rows += len(node.children) - 1
    return ends, opened


def can_draw(root: Node) -> bool:
    """Not if the tree is one leaf, or its first split has too many branches."""
    return 0 < len(root.children) <= _MOST_ROWS


def _place(node: Node, opened: list[Node], ys: dict[Node, float], rows: int) -> int:
    """Gives each end its own row, and centres each split on its branches."""
    if node not in opened:
        ys[node] = (rows + 0.9) * _ROW_HEIGHT
        return rows + 1
    for child in node.children:
        rows = _place(child, opened, ys, rows)
    ys[node] = (ys[node.children[0]] + ys[node.children[-1]]) / 2
    return rows


def _thickness(node: Node, root: Node) -> float:
    return 0.6 + 5 * math.sqrt(node.weight / root.weight)


def _condition(node: Node) -> str:
    return fitted(node.condition, _WIDEST_CONDITION)


def _outcome(node: Node) -> str:
    if node.is_leaf:
        return f"{fitted(node.prediction, _WIDEST_CLASS)} {node.counts}"
    return f"… {node.size}"


def _outcome_width(node: Node) -> float:
    return text_width(_outcome(node)) + 14


def _draw_outcome(axes: Axes, node: Node, x: float, y: float) -> None:
    colour, fill = (BLUE, BLUE) if node.is_leaf else (MUTED, "white")
    axes.plot([x], [y], colour, marker="o", markersize=7, markerfacecolor=fill)
    weight = "bold" if node.is_leaf else "normal"
    axes.text(x + 9, y + 4.5, _outcome(node), color=colour, weight=weight)
