"""A finished tree as plain arrays."""

from typing import NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records
from tenfold.models.compiling import kernel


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

    def narrowed(self, classes: Integers) -> tuple["Tree", list[int]]:
        """The tree renumbered for these classes and the features that it reads, and those."""
        is_read = np.zeros(self.feature.max() + 2, bool)
        is_read[self.feature] = True
        [read] = is_read[:-1].nonzero()
        features, labels = np.full(len(is_read), -1), np.empty(classes.max() + 1, np.int64)
        features[read], labels[classes] = np.arange(len(read)), np.arange(len(classes))
        tree = self._replace(feature=features[self.feature], tally_class=labels[self.tally_class])
        return tree, read.tolist()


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
