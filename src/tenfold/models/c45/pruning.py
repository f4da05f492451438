"""Collapsing a grown tree, then pruning it by estimated errors, with subtree raising."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Integers, Records, estimated_errors
from tenfold.models.c45.choosing import Training
from tenfold.models.c45.columns import MEMBER
from tenfold.models.c45.dividing import copy
from tenfold.models.c45.routing import (
    NO_ROOM,
    NODE,
    TALLY,
    VISIT,
    Routes,
    add_rows,
    add_tallies,
    any_missing,
    divide,
    drop_missing,
    join,
    take_in_missing,
    take_tallies,
)
from tenfold.models.compiling import kernel, subroutine

_COLLAPSE_SLACK, _PRUNE_SLACK = 1e-3, 0.1
_NEW, _DIVIDED = 0, 1  # the states of a visit that prunes
_ADDED_ROWS, _ALL_ROWS, _DONE = 0, 1, 2  # and of one that tries a subtree on more rows


class _Pruning(NamedTuple):
    members: Records
    trial: Records  # twice as long
    tallies: Records
    trial_tallies: Records
    has_missing: Integers  # by feature
    is_complete: bool  # whether no value is missing
    confidence: float  # 0 to leave the tree unpruned
    z: float


def prune(
    grown: Records, training: Training, members: Records, confidence: float | None
) -> tuple[Records, Records]:
    """The linked nodes, of which the first is the root, and the class weights they point to."""
    n_rows, n_classes = len(members), training.n_classes
    branches = max(2, int(training.features["n_values"].max()))
    order = np.lexsort((grown["branch"], grown["parent"]))
    z = NormalDist().inv_cdf(1 - confidence) if confidence else 0.0
    room = 4  # memory that is never touched costs nothing
    while True:
        nodes = np.empty(room * (len(grown) + 8), NODE)
        routes = Routes(
            nodes,
            training.values,
            np.empty(room * (branches + len(grown)), VISIT),
            np.empty(room * n_rows, MEMBER),
            np.empty(n_rows + 1, MEMBER),
            np.empty(n_rows, np.int64),
            np.zeros(branches, np.int64),
            np.zeros(n_classes),
        )
        pruning = _Pruning(
            members.copy(),
            np.empty(2 * n_rows, MEMBER),
            np.empty(len(nodes) * min(n_classes, 8) + n_classes, TALLY),
            np.empty(n_classes, TALLY),
            training.features["n_missing"].copy(),
            not training.features["n_missing"].any(),
            float(confidence or 0),
            z,
        )
        _collapse(grown, order, nodes)
        if _prune(routes, pruning, len(grown)):
            return nodes, pruning.tallies
        room *= 4


@kernel
def _collapse(grown: Records, order: Integers, nodes: Records) -> None:
    """Links the nodes. A subtree that makes no fewer training errors than a leaf becomes one."""
    for index in range(len(grown)):
        node = nodes[index]
        node.threshold, node.branch = grown[index].threshold, grown[index].branch
        node.child, node.sibling, node.as_tree = -1, -1, 0.0
    for index in order[1:]:
        parent = nodes[grown[index].parent]
        nodes[index].sibling, parent.child = parent.child, index
    for index in range(len(grown) - 1, -1, -1):
        node, errors = nodes[index], grown[index].errors
        node.as_tree = node.as_tree if node.child >= 0 else errors
        node.feature = -1 if node.as_tree >= errors - _COLLAPSE_SLACK else grown[index].feature
        if index:
            nodes[grown[index].parent].as_tree += node.as_tree


@kernel
def _prune(routes: Routes, pruning: _Pruning, n_nodes: int) -> bool:
    """Prunes children first. False if a buffer is too small."""
    nodes, visits, members = routes.nodes, routes.visits, pruning.members
    root = visits[0]
    root.node = root.start = root.n_missing = root.aside = root.state = top = n_tallies = 0
    root.stop = len(members)
    while top >= 0:
        visit = visits[top]
        if n_nodes == len(nodes) or n_tallies + len(routes.class_weights) > len(pruning.tallies):
            return False
        if visit.node < 0:
            _add_leaf(nodes, n_nodes, visits[visit.parent].node, visit)
            n_nodes += 1
        node = nodes[visit.node]
        if visit.state == _NEW:
            take_in_missing(visit, members, routes.aside)
            node.start, node.stop = visit.start, visit.stop
        goes_down = visit.state == _NEW and node.feature >= 0
        if not goes_down:
            n_tallies += _weigh(routes, pruning, node, n_tallies)
        if visit.state == _DIVIDED:
            outcome = _settle(routes, pruning, top)
            if outcome == NO_ROOM:
                return False
            goes_down = outcome == 1
        if goes_down:
            visit.state = _NEW  # which the children inherit
            top, node.n_missing = divide(routes, members, top)
            if top == NO_ROOM:
                return False
            visit.state = _DIVIDED
            continue
        if visit.n_missing:
            feature = nodes[visits[visit.parent].node].feature
            drop_missing(members[visit.start : visit.stop], routes.values[feature])
        top -= 1
    return True


@subroutine
def _add_leaf(nodes: Records, index: int, parent: int, visit: Any) -> None:
    leaf, visit.node = nodes[index], index
    leaf.feature, leaf.child, leaf.branch, leaf.threshold = -1, -1, visit.branch, np.nan
    leaf.sibling, nodes[parent].child = nodes[parent].child, index


@subroutine
def _weigh(routes: Routes, pruning: _Pruning, node: Any, n_tallies: int) -> int:
    """A leaf by its rows, and any other node by its children."""
    if node.feature < 0:
        add_rows(pruning.members[node.start : node.stop], routes.class_weights)
    child = node.child if node.feature >= 0 else -1
    while child >= 0:
        add_tallies(routes.nodes[child], pruning.tallies, routes.class_weights)
        child = routes.nodes[child].sibling
    node.first_tally = n_tallies
    node.n_tallies, node.weight, errors = take_tallies(
        routes.class_weights, pruning.tallies[n_tallies:]
    )
    node.as_tree = node.as_leaf = estimated_errors(
        node.weight, errors, pruning.confidence, pruning.z
    )
    return node.n_tallies


@subroutine
def _settle(routes: Routes, pruning: _Pruning, top: int) -> int:
    """Keeps, cuts or raises a subtree whose children are done. 1 if it must be pruned again."""
    nodes, visit = routes.nodes, routes.visits[top]
    node = nodes[visit.node]
    missing = routes.aside[visit.aside : visit.aside + node.n_missing]
    copy(missing, pruning.members[visit.stop - node.n_missing :])
    if pruning.confidence == 0:
        return 0
    heaviest = child = node.child
    node.as_tree = 0.0
    while child >= 0:
        node.as_tree += nodes[child].as_tree
        lead = nodes[child].weight - nodes[heaviest].weight
        later = nodes[child].branch > nodes[heaviest].branch
        heaviest = child if lead > EPSILON or (later and lead > -EPSILON) else heaviest
        child = nodes[child].sibling
    raised = node.as_leaf
    if nodes[heaviest].feature >= 0:
        raised = _errors_if_raised(routes, pruning, top, heaviest)
    if raised < 0:
        return NO_ROOM
    slack = _PRUNE_SLACK + EPSILON
    if node.as_leaf < node.as_tree + slack and node.as_leaf < raised + slack:
        node.feature, node.as_tree = -1, node.as_leaf
    elif raised < node.as_tree + slack:
        heir = nodes[heaviest]
        node.feature, node.threshold, node.child = heir.feature, heir.threshold, heir.child
        return 1
    return 0


@subroutine
def _errors_if_raised(routes: Routes, pruning: _Pruning, base: int, heaviest: int) -> float:
    """The estimate of a child's subtree on all the rows of `visits[base]`, or NO_ROOM.

    Only the rows that are new to the subtree go down it. A node's own rows join them at a leaf, or
    where a missing value makes the branches' shares matter.
    """
    nodes, members, trial = routes.nodes, pruning.members, pruning.trial
    node, child, top = nodes[routes.visits[base].node], nodes[heaviest], base + 1
    first = routes.visits[top]
    first.node, first.start, first.n_missing = heaviest, 0, 0
    first.aside, first.state = (
        routes.visits[base].aside,
        _ALL_ROWS if node.n_missing else _ADDED_ROWS,
    )
    start, stop = (node.stop, node.stop) if node.n_missing else (child.start, child.stop)
    first.stop = join(members[node.start : start], members[stop : node.stop], trial)
    total = 0.0 if node.n_missing else child.as_tree
    # The sum only grows, so the trial can stop once it has lost; unless shares may yet change.
    lost_at = node.as_tree + 2 * _PRUNE_SLACK if node.n_missing or pruning.is_complete else np.inf
    while top > base and total < lost_at:
        visit = routes.visits[top]
        top -= 1
        if visit.state == _DONE or visit.stop - visit.start + visit.n_missing == 0:
            continue
        take_in_missing(visit, trial, routes.aside)
        if visit.state == _ADDED_ROWS and visit.node >= 0:
            total -= _add_own_rows_if_needed(routes, pruning, visit)
        if visit.node < 0 or nodes[visit.node].feature < 0:
            add_rows(trial[visit.start : visit.stop], routes.class_weights)
            _, weight, errors = take_tallies(routes.class_weights, pruning.trial_tallies)
            total += estimated_errors(weight, errors, pruning.confidence, pruning.z)
        else:
            top, _ = divide(routes, trial, top + 1)
            if top == NO_ROOM:
                return NO_ROOM
            visit.state = _DONE
    return total if total > 0 else 0.0


@subroutine
def _add_own_rows_if_needed(routes: Routes, pruning: _Pruning, visit: Any) -> float:
    """Gives the estimate that no longer holds."""
    node, added = routes.nodes[visit.node], pruning.trial[visit.start : visit.stop]
    if node.feature < 0:
        add_tallies(node, pruning.tallies, routes.class_weights)
        return node.as_tree
    if not (
        pruning.has_missing[node.feature]
        and (node.n_missing or any_missing(added, routes.values[node.feature]))
    ):
        return 0.0
    own, middle = pruning.members[node.start : node.stop], len(pruning.members)
    visit.start, visit.stop = middle, middle + join(added, own, pruning.trial[middle:])
    visit.state = _ALL_ROWS
    return node.as_tree
