"""A finished tree's class probabilities.

A batch of rows goes down the tree together. Dividing a node's rows leaves `[gap | child | ...]`,
and sets aside those whose value is missing. Each child in turn takes them in just before its own
rows, over what is by then finished. Each row's sum has the same order in any batch.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenfold.models.c45.arithmetic import Floats, Integers, Records
from tenfold.models.c45.dividing import copy
from tenfold.models.c45.encoding import Encoded
from tenfold.models.c45.tree import Tree
from tenfold.models.compiling import kernel, subroutine

_Rows = NDArray[np.uint32]

_VISIT = np.dtype(
    [
        ("node", "i8"),
        ("start", "i8"),  # of its own rows
        ("stop", "i8"),
        ("n_missing", "i8"),  # at the parent; they end at `aside`
        ("aside", "i8"),
    ]
)
_ASIDE = np.dtype([("row", "u8"), ("scale", "f8")])  # its share over the weight of the node
_BATCH = 16_384  # rows: enough to share the cost of visiting a node, and few enough for the cache
_NO_CHILD, _MISSING, _FIRST_CHILD = 0, 1, 2  # where a nominal value leads


class _Scratch(NamedTuple):
    rows: _Rows
    spare: _Rows
    shares: Floats  # by row: how much of it has reached the node
    visits: Records  # a stack
    aside: Records  # a stack
    part_of_branch: _Rows  # _NO_CHILD between uses
    part_of_row: _Rows  # or the rows whose number is missing
    cursors: _Rows  # by part


def probabilities(tree: Tree, table: Encoded, n_classes: int, threads: int) -> Floats:
    """`tree.feature` names the columns of the table, and `tree.tally_class` those of the result."""
    result, no_ends = np.empty((table.n_rows, n_classes)), np.empty(0, np.int64)

    def fill(start: int) -> None:
        rows = slice(start, start + _BATCH)
        _send(tree, table.values(rows), result[rows], no_ends)

    starts = range(0, table.n_rows, _BATCH)
    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, starts))
    else:
        list(map(fill, starts))
    return result


def last_certain_nodes(tree: Tree, values: Floats) -> Integers:
    """Where each row meets a leaf, a missing value, or a value that no training row had."""
    ends = np.full(values.shape[1], len(tree.feature))
    _send(tree, values, np.empty((len(ends), tree.tally_class.max() + 1)), ends)
    return ends


def _send(tree: Tree, values: Floats, result: Floats, ends: Integers) -> None:
    n_rows, n_branches = len(result), int(tree.branch.max()) + 1
    room = 2 * n_rows
    while True:
        result.fill(0)
        scratch = _Scratch(
            np.arange(n_rows, dtype=np.uint32),
            np.empty(n_rows + 1, np.uint32),
            np.empty(n_rows),
            np.empty(len(tree.feature), _VISIT),
            np.empty(room, _ASIDE),
            np.zeros(n_branches + 1, np.uint32),
            np.empty(n_rows, np.uint32),
            np.empty(n_branches + _FIRST_CHILD, np.uint32),
        )
        if _descend(tree, values, scratch, result, ends):
            return
        room *= 4


@kernel
def _descend(tree: Tree, values: Floats, scratch: _Scratch, result: Floats, ends: Integers) -> bool:
    """Adds to `result`, and fills `ends` unless it is empty. False if `aside` is too small."""
    for row in range(len(result)):
        scratch.shares[row] = 1.0
    root, top = scratch.visits[0], 0
    root.node = root.start = root.n_missing = root.aside = 0
    root.stop = len(result)
    while top >= 0:
        visit = scratch.visits[top]
        node, start, n_aside = visit.node, visit.start - visit.n_missing, visit.aside
        rows, aside = scratch.rows[start : visit.stop], scratch.aside[n_aside:]
        for at in range(visit.n_missing):
            taken = scratch.aside[n_aside - visit.n_missing + at]
            rows[at], scratch.shares[taken.row] = taken.row, taken.scale * tree.weight[node]
        if len(rows) > len(aside):
            return False
        children = scratch.visits[top : top + tree.n_children[node]]
        top -= 1
        if tree.feature[node] < 0:
            n_ended, n_missing = len(rows), 0
        elif tree.threshold[node] == tree.threshold[node] and len(children) == 2:
            n_ended, n_missing = _divide_in_two(tree, node, values, rows, scratch, children)
        else:
            n_ended, n_missing = _divide_by_value(tree, node, values, rows, scratch, children)
        if n_ended:
            _add_classes(tree, node, rows[:n_ended], scratch.shares, result)
        for at in range(n_missing):
            row = rows[n_ended + at]
            aside[at].row, aside[at].scale = row, scratch.shares[row] / tree.weight[node]
        for row in rows[: n_ended + n_missing if len(ends) else 0]:
            ends[row] = node if node < ends[row] else ends[row]  # a parent precedes its children
        for place in range(len(children)):
            first, last = children[place].start, children[place].stop
            if last - first + n_missing:
                top += 1
                child = scratch.visits[top]
                child.node = tree.first_child[node] + place
                child.start, child.stop = start + first, start + last
                child.n_missing, child.aside = n_missing, n_aside + n_missing
    return True


@subroutine
def _add_classes(tree: Tree, node: int, rows: _Rows, shares: Floats, result: Floats) -> None:
    for at in range(tree.first_tally[node], tree.first_tally[node + 1]):
        label, share = np.uint64(tree.tally_class[at]), tree.tally_weight[at] / tree.weight[node]
        for row in rows:
            result[row, label] += shares[row] * share


@subroutine
def _divide_in_two(
    tree: Tree, node: int, values: Floats, rows: _Rows, scratch: _Scratch, children: Records
) -> tuple[int, int]:
    """Orders the rows `[no child | missing | last child | ... | first child]`.

    Like its sibling below, it counts the first two kinds, and gives each child its range.
    """
    column, threshold, spare = values[tree.feature[node]], tree.threshold[node], scratch.spare
    n_above = n_below = n_missing = 0
    for row in rows:
        value = column[row]
        if value != value:
            scratch.part_of_row[n_missing] = row
            n_missing += 1
            continue
        # Writing both ways spares an unpredictable jump.
        rows[np.uint64(n_above)] = spare[np.uint64(n_below)] = row
        is_above = 1 if value > threshold else 0
        n_above += is_above
        n_below += 1 - is_above
    copy(spare[:n_below], rows[len(rows) - n_below :])
    if n_missing:
        copy(rows[: min(n_missing, n_above)], rows[max(n_missing, n_above) :])
        copy(scratch.part_of_row[:n_missing], rows)
    below, above = children[0], children[1]
    above.start, above.stop = n_missing, n_missing + n_above
    below.start, below.stop = above.stop, len(rows)
    return 0, n_missing


@subroutine
def _divide_by_value(
    tree: Tree, node: int, values: Floats, rows: _Rows, scratch: _Scratch, children: Records
) -> tuple[int, int]:
    """Also takes a numeric split that kept one child, because the other weighed nothing."""
    column, cursors, parts = values[tree.feature[node]], scratch.cursors, scratch.part_of_branch
    branches = tree.branch[tree.first_child[node] :][: len(children)]
    last_part, threshold = len(children) - 1 + _FIRST_CHILD, tree.threshold[node]
    for place in range(len(children)):
        parts[branches[place]] = last_part - place
    for part in range(last_part + 1):
        cursors[part] = 0
    for at in range(len(rows)):
        part = _part(column[rows[at]], threshold, parts)
        scratch.spare[at], scratch.part_of_row[at] = rows[at], part
        cursors[part] += 1
    n_ended, n_missing, start = (
        int(np.int64(cursors[_NO_CHILD])),
        int(np.int64(cursors[_MISSING])),
        0,
    )
    for part in range(last_part + 1):
        stop = start + cursors[part]
        if part >= _FIRST_CHILD:
            children[last_part - part].start, children[last_part - part].stop = start, stop
            parts[branches[last_part - part]] = _NO_CHILD
        cursors[part], start = start, stop
    for at in range(len(rows)):
        part = scratch.part_of_row[at]
        rows[cursors[part]] = scratch.spare[at]
        cursors[part] += 1
    return n_ended, n_missing


@subroutine
def _part(value: float, threshold: float, part_of_branch: _Rows) -> np.uint32:
    if value != value:
        return np.uint32(_MISSING)
    branch = np.int64(value > threshold) if threshold == threshold else np.int64(value)
    return part_of_branch[np.uint64(min(int(branch), len(part_of_branch) - 1))]
