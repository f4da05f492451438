"""Which feature splits a node: the best gain ratio among those with an average gain or more."""

from typing import Any, NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records, x_log_x
from tenfold.models.c45.columns import MISSING, NUMERIC, add_weights, end_of_rank
from tenfold.models.c45.cuts import Column, Tallies, best_cut
from tenfold.models.compiling import subroutine

PROPOSAL = np.dtype([("gain", "f8"), ("ratio", "f8"), ("cut", "i8"), ("stands", "i8")])
_GAIN_SLACK = 1e-3
_SIDE_SHARE, _LARGEST_LEAST_SIDE = 0.1, 25.0


class Training(NamedTuple):
    """What all the nodes of a tree share."""

    values: Floats  # [feature, row]
    features: Records
    n_classes: int  # declared
    min_leaf: float


class Group(NamedTuple):
    """The rows of one node."""

    members: Records
    classes: Integers  # those that it has
    class_weights: Floats
    weight: float


@subroutine
def choose(proposals: Records, features: Records) -> int:
    """The feature that splits the node, or -1."""
    total, count = 0.0, 0
    for index in range(len(proposals)):
        if proposals[index].stands and features[index].averaged:
            total += proposals[index].gain
            count += 1
    best, best_ratio = -1, 0.0
    for index in range(len(proposals) if count else 0):
        proposal = proposals[index]
        eligible = proposal.stands != 0 and proposal.gain >= total / count - _GAIN_SLACK
        if eligible and proposal.ratio - best_ratio > EPSILON:
            best, best_ratio = index, proposal.ratio
    return best


@subroutine
def propose(
    training: Training, index: int, entries: Integers, group: Group, tallies: Tallies, proposal: Any
) -> None:
    """Fill in the split that one feature proposes."""
    feature, known = training.features[index], tallies.known
    n_known = count_known(entries)
    for label in group.classes:
        known[label] = 0.0
    add_weights(entries[n_known:], group.members, known, 1.0)
    weight = impurity = 0.0
    for label in group.classes:
        known[label] = group.class_weights[label] - known[label]
        weight += known[label]
        impurity -= x_log_x(known[label])
    impurity += x_log_x(weight)

    if feature.n_values == NUMERIC:
        side = _SIDE_SHARE * weight / training.n_classes
        if side < training.min_leaf + EPSILON:
            side = training.min_leaf
        elif side > _LARGEST_LEAST_SIDE + EPSILON:
            side = _LARGEST_LEAST_SIDE
        if n_known < 2 * side - EPSILON:
            return
        column = Column(
            entries[:n_known], group.members, training.values[index], group.classes,
            weight, impurity, feature.gap, feature.far,
        )  # fmt: skip
        bits, left, proposal.cut = best_cut(column, side, EPSILON * group.weight, tallies)
        proposal.stands = bits / group.weight > EPSILON
        branch_terms = x_log_x(left) + x_log_x(weight - left)
    else:
        class_terms, branch_terms, n_heavy = _sum_branches(
            entries[:n_known], group, training.min_leaf, tallies
        )
        bits = impurity - (branch_terms - class_terms)
        bits = 0.0 if abs(bits * weight / group.weight) < EPSILON else bits
        proposal.stands = n_heavy >= 2
    information = x_log_x(group.weight) - branch_terms - x_log_x(group.weight - weight)
    proposal.gain = bits / group.weight
    proposal.ratio = bits / information if abs(information) >= EPSILON else 0.0


@subroutine
def count_known(entries: Integers) -> int:
    """Of entries whose first value is known."""
    if entries[-1] >> 32 != MISSING:
        return len(entries)
    return end_of_rank(entries, 0, MISSING - 1)


@subroutine
def _sum_branches(
    entries: Integers, group: Group, min_leaf: float, tallies: Tallies
) -> tuple[float, float, int]:
    """Sum x_log_x over the branches' class weights and weights; count the branches heavy enough.

    The branch of the middle entry is likely the largest, and gets what the others leave.
    """
    in_branch, rest = tallies.left, tallies.terms
    for label in group.classes:
        in_branch[label], rest[label] = 0.0, tallies.known[label]
    class_terms = branch_terms = 0.0
    n_heavy = start = 0
    while start < len(entries):
        end = end_of_rank(entries, start, entries[start] >> 32)
        if not start <= len(entries) // 2 < end:
            add_weights(entries[start:end], group.members, in_branch, 1.0)
            weight, by_row = 0.0, end - start < len(group.classes)
            for at in range(end - start if by_row else len(group.classes)):
                if by_row:
                    label = np.int64(group.members[np.uint32(entries[start + at])].label)
                else:
                    label = group.classes[at]
                weight += in_branch[label]
                rest[label] -= in_branch[label]
                class_terms += x_log_x(in_branch[label])
                in_branch[label] = 0.0
            branch_terms += x_log_x(weight)
            n_heavy += weight > min_leaf - EPSILON
        start = end
    weight = 0.0
    for label in group.classes:
        weight += rest[label]
        class_terms += x_log_x(rest[label])
    return class_terms, branch_terms + x_log_x(weight), n_heavy + (weight > min_leaf - EPSILON)
