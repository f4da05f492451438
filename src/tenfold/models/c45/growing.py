"""Growing the full tree, depth first, from a stack of tasks.

The kernel allocates nothing. It stops when it needs more room, or to offer a branch to another
thread, and goes on from the same stack when it is called again.
"""

from collections import deque
from concurrent.futures import Executor, Future
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records, enlarged
from tenfold.models.c45.choosing import PROPOSAL, Group, Training, choose, count_known, propose
from tenfold.models.c45.columns import MEMBER, NUMERIC, level_if_spent
from tenfold.models.c45.cuts import BLOCK, FEW_CUTS, SHORTEST_BLOCK, Tallies, midpoint
from tenfold.models.c45.dividing import (
    PART,
    Moves,
    copy,
    divide_column,
    divide_members,
    lay_out,
    merge_column,
)
from tenfold.models.compiling import kernel, subroutine

# A node comes after its parent. A branch that no row takes has no node.
GROWN = np.dtype(
    [
        ("parent", "i4"),
        ("branch", "i4"),  # a nominal value's code, or 0 for <= and 1 for >
        ("feature", "i8"),  # -1 for a leaf
        ("threshold", "f8"),
        ("errors", "f8"),
    ]
)
_TASK = np.dtype(
    [
        ("node", "i8"),
        ("start", "i8"),  # of the branch's own rows
        ("stop", "i8"),
        ("n_missing", "i8"),  # rows that were set aside and have yet to be merged in
        ("aside", "i8"),  # where those start
        ("n_aside", "i8"),  # how many rows must stay aside for later tasks
        ("share", "f8"),
    ]
)
_FEWEST_CELLS_TO_OFFER = 50_000


class _Rows(NamedTuple):
    columns: Integers
    members: Records


class _Scratch(NamedTuple):
    tasks: Records
    classes: Integers
    class_weights: Floats
    proposals: Records


class Grower:
    """Grows a tree. With a pool, idle threads take over branches; that changes no split."""

    def __init__(self, training: Training, threads: int, pool: Executor | None) -> None:
        self._training, self._pool = training, pool
        self._idle = Semaphore(threads - 1)
        self._most_branches = max(2, int(training.features["n_values"].max()))
        self._most_missing = int(training.features["n_missing"].max())
        n_features, n_rows = training.values.shape
        self._offer_from = n_rows if pool is None else _FEWEST_CELLS_TO_OFFER // n_features

    def grow(self, columns: Integers, members: Records) -> Records:
        """The tree's nodes. The columns and members are used up."""
        return self._gather(self._grow(_Rows(columns, members)))

    def _grow(self, rows: _Rows) -> "_Piece":
        n_features, n_rows = rows.columns.shape
        branches, missing = min(self._most_branches, n_rows), min(self._most_missing, n_rows)
        scratch, tallies, moves = _scratch(n_features, n_rows, self._training.n_classes, branches)
        nodes = np.empty(n_rows // 4 + branches + 1, GROWN)
        aside = _Rows(np.empty((n_features, 2 * missing), np.int64), np.empty(2 * missing, MEMBER))
        nodes[0], scratch.tasks[0] = (-1, 0, -1, 0, 0), (0, 0, n_rows, 0, 0, 0, 1)
        n_nodes = n_tasks = 1
        grafts: list[tuple[int, Future[_Piece]]] = []
        while True:
            limits = len(nodes) - branches, len(aside.members) - missing, self._offer_from
            n_nodes, n_tasks = _grow(
                self._training, rows, aside, nodes, scratch, tallies, moves,
                n_nodes, n_tasks, *limits,
            )  # fmt: skip
            if n_tasks == 0:
                return _Piece(nodes[:n_nodes], grafts)
            task = scratch.tasks[n_tasks - 1]
            nodes = enlarged(nodes, n_nodes, branches)
            aside = _Rows(*(enlarged(array, task["n_aside"], missing) for array in aside))
            if self._pool and n_tasks > 1 and self._idle.acquire(blocking=False):
                own = _Rows(*(array[..., task["start"] : task["stop"]].copy() for array in rows))
                grafts.append((int(task["node"]), self._pool.submit(self._grow_and_rest, own)))
                n_tasks -= 1

    def _grow_and_rest(self, rows: _Rows) -> "_Piece":
        try:
            return self._grow(rows)
        finally:
            self._idle.release()

    def _gather(self, top: "_Piece") -> Records:
        if not top.grafts:
            return top.nodes
        self._idle.release()  # this thread only waits from now on
        pieces, n_nodes = [top.nodes], len(top.nodes)
        waiting = deque((top.nodes, 0, *graft) for graft in top.grafts)
        while waiting:
            stock, stock_start, node, future = waiting.popleft()
            nodes, grafts = future.result()
            # The piece's root replaces the leaf that stood for it, and its other nodes go last.
            parents, start = nodes["parent"][1:], n_nodes - 1
            parents[:] = np.where(parents == 0, stock_start + node, start + parents)
            for field in ("feature", "threshold", "errors"):
                stock[field][node] = nodes[field][0]
            pieces.append(nodes[1:])
            n_nodes += len(nodes) - 1
            waiting.extend((nodes, start, *graft) for graft in grafts)
        return np.concatenate(pieces)


class _Piece(NamedTuple):
    """The nodes that one thread grew, and the leaves among them that other threads grow further."""

    nodes: Records
    grafts: list[tuple[int, "Future[_Piece]"]]


def _scratch(
    n_features: int, n_rows: int, n_classes: int, branches: int
) -> tuple[_Scratch, Tallies, Moves]:
    class_weights, known, left, terms = np.zeros((4, n_classes))
    classes = np.empty(n_classes, np.int64)
    return (
        _Scratch(np.empty(n_rows, _TASK), classes, class_weights, np.empty(n_features, PROPOSAL)),
        Tallies(
            known,
            left,
            terms,
            np.empty(n_rows // SHORTEST_BLOCK + FEW_CUTS, BLOCK),
            np.empty(n_rows + FEW_CUTS * n_classes),
        ),
        Moves(
            np.empty(branches + 1, PART),
            np.empty(n_rows, np.int64),
            np.empty(n_rows, np.int64),
            np.empty(n_rows, MEMBER),
            np.empty(n_rows, np.int64),
        ),
    )


@kernel
def _grow(
    training: Training,
    rows: _Rows,
    aside: _Rows,
    nodes: Records,
    scratch: _Scratch,
    tallies: Tallies,
    moves: Moves,
    n_nodes: int,
    n_tasks: int,
    most_nodes: int,
    most_aside: int,
    offer_from: int,
) -> tuple[int, int]:
    """Work through the tasks, and give the numbers of nodes and of tasks left."""
    resumed = True
    while n_tasks:
        task = scratch.tasks[n_tasks - 1]
        start, stop, node = task.start - task.n_missing, task.stop, nodes[task.node]
        members = rows.members[start:stop]
        for at in range(task.n_missing):
            members[at] = aside.members[task.aside + at]
            members[at].weight *= task.share
        group, node.errors = _weigh(members, scratch.classes, scratch.class_weights)
        if group.weight < 2 * training.min_leaf - EPSILON or node.errors < EPSILON:
            n_tasks -= 1
            continue
        for index in range(len(rows.columns) if task.n_missing else 0):
            missing = aside.columns[index][task.aside : task.aside + task.n_missing]
            merge_column(missing, rows.columns[index][start:stop])
        task.start, task.n_missing = start, 0
        worth_offering = not resumed and n_tasks > 1 and stop - start >= offer_from
        if n_nodes > most_nodes or task.n_aside > most_aside or worth_offering:
            break
        resumed = False
        n_tasks -= 1

        for index in range(len(rows.columns)):
            entries, proposal = rows.columns[index][start:stop], scratch.proposals[index]
            proposal.stands = proposal.cut = 0
            if _varies(entries):
                level_if_spent(entries, members, training.min_leaf - 2 * EPSILON)
            if _varies(entries):
                propose(training, index, entries, group, tallies, proposal)
        node.feature = choose(scratch.proposals, training.features)
        if node.feature >= 0:
            cut = scratch.proposals[node.feature].cut
            n_branches = _split(training, rows, aside, nodes, n_nodes, task, cut, moves)
            _push(scratch.tasks[n_tasks:], moves.parts[: n_branches + 1], n_nodes)
            n_nodes += n_branches
            n_tasks += n_branches
    return n_nodes, n_tasks


@subroutine
def _varies(entries: Integers) -> bool:
    """A column that does not vary is never divided, so its slots are stale and go unread."""
    return entries[0] >> 32 != entries[-1] >> 32


@subroutine
def _weigh(members: Records, classes: Integers, class_weights: Floats) -> tuple[Group, float]:
    """The rows as a group, and their weight outside the majority class."""
    for label in range(len(class_weights)):
        class_weights[label] = -1.0
    for member in members:
        so_far = class_weights[member.label]
        class_weights[member.label] = member.weight + (so_far if so_far > 0 else 0.0)
    n_classes, weight, majority = 0, 0.0, 0.0
    for label in range(len(class_weights)):
        if class_weights[label] >= 0:
            classes[n_classes] = label
            n_classes += 1
            weight += class_weights[label]
            majority = class_weights[label] if class_weights[label] > majority else majority
    return Group(members, classes[:n_classes], class_weights, weight), weight - majority


@subroutine
def _split(
    training: Training,
    rows: _Rows,
    aside: _Rows,
    nodes: Records,
    n_nodes: int,
    task: Any,
    cut: int,
    moves: Moves,
) -> int:
    """Add the node's children, divide its rows among them, and count them."""
    node, members = nodes[task.node], rows.members[task.start : task.stop]
    entries = rows.columns[node.feature][task.start : task.stop]
    values = training.values[node.feature]
    numeric = training.features[node.feature].n_values == NUMERIC
    parts = moves.parts[: lay_out(entries, count_known(entries), cut, moves.parts)]
    node.threshold = midpoint(entries, members, values, cut) if numeric else np.nan
    for index in range(1, len(parts)):
        child, source = nodes[n_nodes + index - 1], parts[index].source
        child.parent, child.feature, child.threshold = task.node, -1, np.nan
        child.branch = source > 0 if numeric else values[members[np.uint32(entries[source])].row]
    divide_members(entries, members, parts, moves)
    copy(members[: parts[0].size], aside.members[task.n_aside :])
    for index in range(len(rows.columns)):
        entries = rows.columns[index][task.start : task.stop]
        if _varies(entries):
            divide_column(entries, parts, moves)
        if parts[0].size:
            copy(entries[: parts[0].size], aside.columns[index][task.n_aside :])
    return len(parts) - 1


@subroutine
def _push(tasks: Records, parts: Records, first_child: int) -> None:
    """Replace `tasks[0]`, the parent's, by its children's, with the first child's on top."""
    start, n_aside, n_missing = tasks[0].start, tasks[0].n_aside, parts[0].size
    known_weight = 0.0
    for part in parts[1:]:
        known_weight += part.weight
    for index in range(1, len(parts)):
        part, task = parts[index], tasks[len(parts) - 1 - index]
        task.node, task.share = first_child + index - 1, part.weight / known_weight
        task.start, task.stop = start + part.start, start + part.start + part.size
        task.aside, task.n_missing = n_aside, n_missing if task.share > EPSILON else 0
        task.n_aside = n_aside + (n_missing if index < len(parts) - 1 else 0)
