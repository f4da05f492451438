"""The best cut of a numeric feature at one node.

A cut is named by the number of entries to its left, and gains are in bits: C4.5's gain times the
node's weight. Logarithms cost more than anything else, so the column is taken in blocks, and only
a block whose upper bound could beat the best cut so far is searched.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records, x_log_x
from tenfold.models.c45.columns import add_weights, end_of_rank
from tenfold.models.compiling import subroutine

BLOCK = np.dtype(
    [
        ("end", "i8"),
        ("left_weight", "f8"),
        ("gain", "f8"),  # of the cut at its end
        ("bound", "f8"),  # on the gains of the cuts inside it
    ]
)
SHORTEST_BLOCK = 8
FEW_CUTS = 8  # these get a block each: trying them is cheaper than bounding them
_NO_GAIN = -1.0


class Tallies(NamedTuple):
    """Scratch space for judging features. The first three are indexed by class."""

    known: Floats  # the weight of the rows whose value is known
    left: Floats  # the weight to the left of a cut, or in one branch
    terms: Floats  # the class's part of the gain at a cut
    blocks: Records
    block_lefts: Floats  # `left` at each block's end, for the node's classes


class Column(NamedTuple):
    """The entries of one feature at one node whose value is known."""

    entries: Integers
    members: Records
    values: Floats  # by row
    classes: Integers  # those that the node has
    weight: float
    impurity: float
    gap: float
    far: int


@subroutine
def best_cut(
    column: Column, least_side: float, tolerance: float, tallies: Tallies
) -> tuple[float, float, int]:
    """The gain less the cost of naming the cut, the weight to the left, and the cut."""
    first, last = _allowed_range(column.entries, column.members, least_side - EPSILON)
    if 0 < first <= last:  # no cut lies within a value, such as a sparse column's zero
        first = end_of_rank(column.entries, first - 1, column.entries[first - 1] >> 32)
    n_cuts = _count_cuts(column, first, last) if first <= last else 0
    if n_cuts == 0:
        return 0.0, 0.0, 0
    cost = np.log2(float(n_cuts))
    blocks = tallies.blocks[: _bound_blocks(column, first, last, n_cuts, tallies)]
    floor = cost
    for block in blocks:
        floor = block.gain if block.gain > floor else floor
    floor = floor - 4 * tolerance if floor > 4 * tolerance else 0.0
    while True:
        gain, left_weight, cut, certain = _climb(column, blocks, floor, tolerance, tallies)
        if certain or gain + tolerance <= cost:
            return gain - cost, left_weight, cut
        floor = 0.0


@subroutine
def _allowed_range(entries: Integers, members: Records, least_side: float) -> tuple[int, int]:
    first, weight = 0, 0.0
    while first < len(entries) and weight < least_side:
        weight += members[np.uint32(entries[first])].weight
        first += 1
    last, weight = len(entries), 0.0
    while last > 0 and weight < least_side:
        last -= 1
        weight += members[np.uint32(entries[last])].weight
    return first, last


@subroutine
def _is_cut(column: Column, at: int) -> bool:
    below, above = column.entries[at - 1], column.entries[at]
    apart = (above >> 32) - (below >> 32)
    if apart == 0 or apart >= column.far:
        return apart != 0
    low = column.values[column.members[np.uint32(below)].row]
    return low + column.gap < column.values[column.members[np.uint32(above)].row]


@subroutine
def _count_cuts(column: Column, first: int, last: int) -> int:
    below, above = column.entries[first - 1 : last], column.entries[first : last + 1]
    possible = certain = 0
    for at in range(len(above)):
        apart = (above[at] >> 32) - (below[at] >> 32)
        possible += apart > 0
        certain += apart >= column.far
    if certain == possible:
        return certain
    count = 0
    for at in range(first, last + 1):
        count += _is_cut(column, at)
    return count


@subroutine
def _bound_blocks(column: Column, first: int, last: int, n_cuts: int, tallies: Tallies) -> int:
    """Fill the blocks, each of which ends at a cut or at `last`, and give their number.

    The gain is a sum of one convex term for each class, less a convex term in the left weight.
    With a tangent in place of the latter, each class's part is largest at one end of a block.
    """
    entries, classes, left = column.entries, column.classes, tallies.left
    for label in classes:
        left[label] = tallies.terms[label] = 0.0
    slack = 1e-4 * len(classes) + 1e-10 * column.weight  # for rounding, and x_log_x's zero
    count = start = 0
    end, left_weight = first, 0.0
    while start < last and count < n_cuts:
        while end < last and not _is_cut(column, end):
            end = end_of_rank(entries, end, entries[end] >> 32)
        block = tallies.blocks[count]
        block.end = end = end if end < last else last
        if end - start > len(entries) - end + len(classes):  # as for a column of mostly zeros
            for label in classes:
                left[label] = tallies.known[label]
            add_weights(entries[end:], column.members, left, -1.0)
        else:
            add_weights(entries[start:end], column.members, left, 1.0)
        earlier_weight, left_weight = left_weight, 0.0
        for label in classes:
            left_weight += left[label]
        has_inner_cuts = count > 0 and entries[start] >> 32 != entries[end - 1] >> 32
        middle = (earlier_weight + left_weight) / 2
        slope = np.log2(middle / (column.weight - middle)) if has_inner_cuts else 0.0
        gain = bound = 0.0
        for place in range(len(classes)):
            label, stored = classes[place], count * len(classes) + place
            term = _term(left[label], tallies.known[label])
            gain += term
            if has_inner_cuts:
                before = tallies.terms[label] - slope * tallies.block_lefts[stored - len(classes)]
                after = term - slope * left[label]
                bound += before if before > after else after
            tallies.terms[label], tallies.block_lefts[stored] = term, left[label]
        block.left_weight, block.gain, block.bound = left_weight, _NO_GAIN, _NO_GAIN
        if _is_cut(column, end):
            block.gain = column.impurity + gain - _term(left_weight, column.weight)
        if has_inner_cuts:
            tangent = _term(middle, column.weight) - slope * middle
            block.bound = column.impurity + bound - tangent + slack
        count += 1
        start = end
        end += 1 if n_cuts <= FEW_CUTS else _block_length(end, len(entries) - end, len(classes))
    return count


@subroutine
def _block_length(n_left: int, n_right: int, n_classes: int) -> int:
    """The bound loosens with the square of the length over the smaller side."""
    return SHORTEST_BLOCK + n_classes + int(math.sqrt(n_left if n_left < n_right else n_right))


@subroutine
def _term(left: float, whole: float) -> float:
    return x_log_x(left) + x_log_x(whole - left)


@subroutine
def _climb(
    column: Column, blocks: Records, floor: float, tolerance: float, tallies: Tallies
) -> tuple[float, float, int, bool]:
    """Go up through the cuts; one replaces the best so far if it gains `tolerance` more.

    Cuts that gain less than `floor` are passed over. The result is certain to be that of a full
    search once some cut has beaten all earlier ones by `tolerance`, for any search takes that cut.
    """
    entries, classes, left, terms = column.entries, column.classes, tallies.left, tallies.terms
    best = highest = floor
    best_left, best_at, certain = 0.0, 0, floor == 0
    for index in range(len(blocks)):
        block = blocks[index]
        at, left_weight, class_part = block.end, 0.0, 0.0
        if block.bound > best:
            at, left_weight = blocks[index - 1].end, blocks[index - 1].left_weight
            for place in range(len(classes)):
                label = classes[place]
                left[label] = tallies.block_lefts[(index - 1) * len(classes) + place]
                terms[label] = _term(left[label], tallies.known[label])
                class_part += terms[label]
        last_rank, inside = entries[block.end - 1] >> 32, True
        while inside:
            inside = at < block.end and entries[at] >> 32 != last_rank
            if inside:
                member = column.members[np.uint32(entries[at])]
                at += 1
                left_weight += member.weight
                left[member.label] += member.weight
                term = _term(left[member.label], tallies.known[member.label])
                class_part += term - terms[member.label]
                terms[member.label] = term
                if not _is_cut(column, at):
                    continue
                gain = column.impurity + class_part - _term(left_weight, column.weight)
            else:
                at, left_weight, gain = block.end, block.left_weight, block.gain
            if gain > best:
                certain |= gain > highest + tolerance
                highest = gain if gain > highest else highest
                if gain > best + tolerance:
                    best, best_left, best_at = gain, left_weight, at
    return best, best_left, best_at, certain


@subroutine
def midpoint(entries: Integers, members: Records, values: Floats, cut: int) -> Any:
    below = values[members[np.uint32(entries[cut - 1])].row]
    above = values[members[np.uint32(entries[cut])].row]
    middle = below / 2 + above / 2
    return middle if middle < above else below
