"""A finished tree as plain arrays, and its class probabilities."""

from typing import NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records
from tenfold.models.compiling import kernel, subroutine


class Tree(NamedTuple):
    """The root is first. Siblings stand together by branch, without those that no row took."""

    feature: Integers  # -1 for a leaf
    threshold: Floats  # NaN for a nominal feature
    branch: Integers  # a nominal value's code, or 0 for <= and 1 for >
    first_child: Integers
    n_children: Integers
    weight: Floats
    first_tally: Integers  # one more than there are nodes
    tally_class: Integers
    tally_weight: Floats


def finished_tree(nodes: Records, tallies: Records, values: Floats) -> Tree:
    order, parents, first_child = np.empty((3, len(nodes)), np.int64)
    count = _breadth_first(nodes, order, parents, first_child)
    by_branch = np.lexsort((nodes["branch"][order[:count]], parents[:count]))
    kept = nodes[order[by_branch]]
    first_tally = np.append(0, kept["n_tallies"].cumsum())
    shifts = np.repeat(kept["first_tally"] - first_tally[:-1], kept["n_tallies"])
    own = tallies[shifts + np.arange(len(shifts))]
    return Tree(
        kept["feature"].copy(),
        _observed_thresholds(kept, values),
        kept["branch"].copy(),
        first_child[by_branch],
        np.bincount(parents[1:count], minlength=count)[by_branch],
        kept["weight"].copy(),
        first_tally,
        own["label"].copy(),
        own["weight"].copy(),
    )


@kernel
def _breadth_first(
    nodes: Records, order: Integers, parents: Integers, first_child: Integers
) -> int:
    order[0], parents[0], count, place = 0, -1, 1, 0
    while place < count:
        node, first_child[place] = nodes[order[place]], count
        child = node.child if node.feature >= 0 else -1
        while child >= 0:
            if nodes[child].weight >= EPSILON:
                order[count], parents[count] = child, place
                count += 1
            child = nodes[child].sibling
        place += 1
    return count


def _observed_thresholds(nodes: Records, values: Floats) -> Floats:
    """Each midpoint moves down to the nearest training value."""
    thresholds = np.where(nodes["feature"] < 0, np.nan, nodes["threshold"])
    cuts = np.flatnonzero(~np.isnan(thresholds))
    features = nodes["feature"][cuts]
    for feature in set(features.tolist()):
        ordered, own = np.sort(values[feature]), cuts[features == feature]
        thresholds[own] = ordered[ordered.searchsorted(thresholds[own], "right") - 1]
    return thresholds


def probabilities(tree: Tree, values: Floats, n_classes: int) -> tuple[Floats, Integers]:
    """For `values[feature, row]`: each row's class probabilities, and its last certain node."""
    result, ends = np.zeros((values.shape[1], n_classes)), np.empty(values.shape[1], np.int64)
    waiting, shares = np.empty(len(tree.feature), np.int64), np.empty(len(tree.feature))
    _predict(tree, values, waiting, shares, result, ends)
    return result, ends


@kernel
def _predict(
    tree: Tree, values: Floats, waiting: Integers, shares: Floats, result: Floats, ends: Integers
) -> None:
    for row in range(values.shape[1]):
        waiting[0], shares[0], count, ends[row] = 0, 1.0, 1, -1
        while count:
            count -= 1
            node, is_missing = _descend(tree, values, row, waiting[count])
            scale = shares[count] / tree.weight[node]
            ends[row] = node if ends[row] < 0 else ends[row]
            if is_missing:
                first = tree.first_child[node]
                for child in range(first, first + tree.n_children[node]):
                    waiting[count], shares[count] = child, scale * tree.weight[child]
                    count += 1
            else:
                for at in range(tree.first_tally[node], tree.first_tally[node + 1]):
                    share = tree.tally_weight[at] / tree.weight[node]
                    result[row, tree.tally_class[at]] += shares[count] * share


@subroutine
def _descend(tree: Tree, values: Floats, row: int, node: int) -> tuple[int, bool]:
    """Stops at a leaf, before an empty branch, or, which it flags, at a missing value."""
    while tree.feature[np.uint64(node)] >= 0:
        at = np.uint64(node)
        value, threshold = values[np.uint64(tree.feature[at]), row], tree.threshold[at]
        if value != value:
            return node, True
        branch = np.int64(value > threshold) if threshold == threshold else np.int64(value)
        child, count = tree.first_child[at], tree.n_children[at]
        if branch < count and tree.branch[np.uint64(child + branch)] == branch:
            node = child + branch
            continue
        while count > 1:
            half = count >> 1
            child += half if tree.branch[child + half] <= branch else 0
            count -= half
        if tree.branch[child] != branch:
            break
        node = child
    return node, False
