"""Sending training rows down a grown tree, in place.

A node's rows are a range of the members, laid out as `[missing | child | child | ...]`. The rows
whose value is missing join each child in turn with a share of their weight, and so travel along the
range. When the last child is done the range holds the rows that it began with, in another order.
"""

from typing import Any, NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records
from tenfold.models.c45.dividing import copy
from tenfold.models.compiling import subroutine

NODE = np.dtype(
    [
        ("threshold", "f8"),  # NaN for a nominal feature
        ("feature", "i4"),  # -1 for a leaf
        ("branch", "i4"),
        ("parent", "i4"),
        ("child", "i4"),  # the heaviest
        ("sibling", "i4"),
        # The visit under way.
        ("start", "i4"),
        ("stop", "i4"),
        ("n_own", "i4"),  # rows whose value leads here from the parent
        ("n_missing", "i4"),
        # As of the last time that it was pruned.
        ("n_rows", "i4"),
        ("has_fractions", "i4"),  # whether any row in its subtree is shared among branches
        ("n_classes", "i4"),
        ("first_class", "i8"),  # in the class weights
        ("weight", "f8"),
        ("as_leaf", "f8"),  # estimated errors
        ("as_tree", "f8"),
        ("share", "f8"),  # of the parent's known weight, in the visit under way
    ]
)


class Routes(NamedTuple):
    """The rows, and scratch space for sending them."""

    values: Floats  # [feature, row]
    members: Records
    spare: Records
    branches: NDArray32  # of each row of the node; 0 for missing, else 1 + branch
    children: Integers  # by the same number; -1 between uses


@subroutine
def add_leaf(nodes: Records, index: int, parent: int, branch: int) -> None:
    leaf = nodes[index]
    leaf.feature = leaf.child = leaf.sibling = leaf.n_rows = -1
    leaf.parent, leaf.branch = parent, branch
    leaf.n_classes = leaf.first_class = leaf.has_fractions = leaf.n_own = 0
    leaf.weight = leaf.as_leaf = leaf.as_tree = leaf.share = 0.0
    if parent >= 0:
        leaf.sibling, nodes[parent].child = nodes[parent].child, index


@subroutine
def divide(nodes: Records, n_nodes: int, index: int, routes: Routes) -> int:
    """Lay out the node's rows, with a new leaf for each new value. Gives the number of nodes."""
    node, children = nodes[index], routes.children
    members, values = routes.members[node.start : node.stop], routes.values[node.feature]
    if node.threshold == node.threshold:
        _divide_in_two(nodes, node, members, values, routes)
        return n_nodes
    child = node.child
    while child >= 0:
        children[nodes[child].branch] = child
        nodes[child].n_own, nodes[child].share = 0, 0.0
        child = nodes[child].sibling
    return n_nodes
