"""Sending training rows down a grown tree, in place.

Dividing a range leaves `[gap | child | child | ...]`, and sets aside the rows whose value is
missing. Each child in turn takes them in, with its share of their weight, just before its own rows.
"""

from typing import Any, NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records
from tenfold.models.c45.dividing import copy
from tenfold.models.compiling import subroutine

NODE = np.dtype(
    [
        ("threshold", "f8"),  # NaN for a nominal feature
        ("feature", "i8"),  # -1 for a leaf
        ("branch", "i8"),
        ("child", "i8"),
        ("sibling", "i8"),
        # As of the last time that it was pruned.
        ("start", "i8"),
        ("stop", "i8"),
        ("n_missing", "i8"),  # with none, its children's ranges are parts of its own
        ("first_tally", "i8"),
        ("n_tallies", "i8"),
        ("weight", "f8"),
        ("as_leaf", "f8"),  # estimated errors
        ("as_tree", "f8"),
    ]
)
VISIT = np.dtype(
    [
        ("node", "i8"),  # -1 for a branch that no row has taken before
        ("branch", "i8"),
        ("parent", "i8"),  # the visit
        ("start", "i8"),
        ("stop", "i8"),
        ("n_missing", "i8"),  # at the parent; they end at `aside`
        ("aside", "i8"),
        ("share", "f8"),
        ("state", "i8"),
    ]
)
TALLY = np.dtype([("label", "i8"), ("weight", "f8")])
NO_ROOM = -1


class Routes(NamedTuple):
    """The tree and the values, and scratch space for sending rows."""

    nodes: Records
    values: Floats  # [feature, row]
    visits: Records  # a stack
    aside: Records  # a stack of rows
    spare: Records
    visit_of_row: Integers
    visit_of_branch: Integers  # 0 between uses
    class_weights: Floats  # 0 between uses


@subroutine
def take_in_missing(visit: Any, members: Records, aside: Records) -> None:
    visit.start -= visit.n_missing
    for at in range(visit.n_missing):
        members[visit.start + at] = aside[visit.aside - visit.n_missing + at]
        members[visit.start + at].weight *= visit.share


@subroutine
def add_rows(members: Records, class_weights: Floats) -> None:
    for member in members:
        class_weights[member.label] += member.weight


@subroutine
def add_tallies(node: Any, tallies: Records, class_weights: Floats) -> None:
    for each in tallies[node.first_tally : node.first_tally + node.n_tallies]:
        class_weights[each.label] += each.weight


@subroutine
def take_tallies(class_weights: Floats, tallies: Records) -> tuple[int, float, float]:
    """Moves the weights to `tallies`. Gives their number, their sum, and all but the largest."""
    count, weight, majority = 0, 0.0, 0.0
    for label in range(len(class_weights)):
        if class_weights[label] > 0:
            tallies[count].label, tallies[count].weight = label, class_weights[label]
            count += 1
            weight += class_weights[label]
            majority = class_weights[label] if class_weights[label] > majority else majority
            class_weights[label] = 0.0
    return count, weight, weight - majority


@subroutine
def divide(routes: Routes, members: Records, top: int) -> tuple[int, int]:
    """Divides the rows of `visits[top]`, and stacks a visit for each branch above it.

    Gives the new top, or NO_ROOM, and the number of rows that were set aside.
    """
    visit = routes.visits[top]
    node, rows = routes.nodes[visit.node], members[visit.start : visit.stop]
    aside, visits = routes.aside[visit.aside :], routes.visits[top:]
    if len(rows) >= len(aside) or len(routes.visit_of_branch) >= len(visits):
        return NO_ROOM, 0
    if node.threshold == node.threshold:
        n_branches = _divide_in_two(routes, node, rows, aside, visits)
    else:
        n_branches = _divide_by_value(routes, node, rows, aside, visits)
    known_weight, n_missing, child = 0.0, visits[n_branches].start, node.child
    for place in range(1, n_branches + 1):
        known_weight += visits[place].share
        visits[place].node = -1
        routes.visit_of_branch[visits[place].branch] = place
    while child >= 0:
        place = routes.visit_of_branch[routes.nodes[child].branch]
        if place:
            visits[place].node = child
        child = routes.nodes[child].sibling
    for each in visits[1 : n_branches + 1]:
        routes.visit_of_branch[each.branch] = 0
        share = each.share / known_weight if known_weight >= EPSILON else 1 / n_branches
        each.share, each.parent, each.state = share if share > EPSILON else 0.0, top, visit.state
        each.start, each.stop = visit.start + each.start, visit.start + each.stop
        each.n_missing, each.aside = n_missing, visit.aside + n_missing
    return top + n_branches, n_missing


@subroutine
def _divide_in_two(
    routes: Routes, node: Any, rows: Records, aside: Records, visits: Records
) -> int:
    """Like its sibling below, it leaves each branch's weight in `share`."""
    values, spare, threshold = routes.values[node.feature], routes.spare, node.threshold
    kept, moved, n_missing, below, above = len(rows) - 1, 0, 0, 0.0, 0.0
    for at in range(len(rows) - 1, -1, -1):
        spare[np.uint64(moved)] = rows[np.uint64(at)]
        member = spare[np.uint64(moved)]
        value = values[member.row]
        if value != value:
            aside[n_missing] = member
            n_missing += 1
            continue
        # Writing both ways spares an unpredictable jump.
        rows[np.uint64(kept)] = member
        is_above = 1 if value > threshold else 0
        above += member.weight * is_above
        below += member.weight * (1 - is_above)
        kept -= is_above
        moved += 1 - is_above
    for at in range(moved):
        rows[np.uint64(kept - at)] = spare[np.uint64(at)]
    last, first = visits[1], visits[2]
    first.branch, first.start, first.stop, first.share = 0, n_missing, kept + 1, below
    last.branch, last.start, last.stop, last.share = 1, kept + 1, len(rows), above
    return 2


@subroutine
def _divide_by_value(
    routes: Routes, node: Any, rows: Records, aside: Records, visits: Records
) -> int:
    values, places = routes.values[node.feature], routes.visit_of_branch
    n_branches = n_known = n_missing = 0
    for member in rows:
        value = values[member.row]
        if value != value:
            aside[n_missing] = member
            n_missing += 1
            continue
        branch = np.uint32(value)
        if places[branch] == 0:
            n_branches += 1
            places[branch], new = n_branches, visits[n_branches]
            new.branch, new.stop, new.share = branch, 0, 0.0
        visits[places[branch]].stop += 1
        visits[places[branch]].share += member.weight
        routes.spare[n_known], routes.visit_of_row[n_known] = member, places[branch]
        n_known += 1
    start = n_missing
    for place in range(n_branches, 0, -1):
        size = visits[place].stop
        visits[place].start = visits[place].stop = start
        start += size
    for at in range(n_known):
        visit = visits[np.uint64(routes.visit_of_row[at])]
        rows[np.uint64(visit.stop)] = routes.spare[at]
        visit.stop += 1
    return n_branches


@subroutine
def any_missing(rows: Records, values: Floats) -> bool:
    count = 0
    for member in rows:
        count += values[member.row] != values[member.row]
    return count > 0


@subroutine
def drop_missing(rows: Records, values: Floats) -> None:
    """Packs the other rows at the front, which moves the gap on to the next child."""
    kept = 0
    for at in range(len(rows)):
        value = values[rows[at].row]
        rows[np.uint64(kept)] = rows[at]
        kept += value == value


@subroutine
def join(first: Records, second: Records, target: Records) -> int:
    copy(first, target)
    copy(second, target[len(first) :])
    return len(first) + len(second)
