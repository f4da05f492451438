"""A tree in words: J48's text, rules, a table, and the path of a row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers
from tenfold.models.c45.tree import Tree

_SIX_PLACES, _EXACT = Decimal("1e-6"), Context(prec=400, rounding=ROUND_HALF_UP)


class Line(NamedTuple):
    """A node, in pre-order. Empty branches count."""

    parent: int
    depth: int
    condition: str
    is_leaf: bool
    prediction: str
    weight: float
    errors: float

    @property
    def outcome(self) -> str:
        errors = f"/{_two_places(self.errors)}" if self.errors > EPSILON else ""
        return f"{self.prediction} ({_two_places(self.weight)}{errors})"


@dataclass(frozen=True)
class Wording:
    tree: Tree
    features: list[str]
    values: dict[int, list[str]]
    classes: list[str]
    tiny: list[bool]  # by feature: whether six decimal places would hide its thresholds

    def text(self) -> str:
        root, *lines = self.lines()
        if not lines:
            return f": {root.outcome}"
        return "\n".join(
            "|   " * (line.depth - 1) + line.condition + (f": {line.outcome}" * line.is_leaf)
            for line in lines
        )

    def rules(self) -> list[str]:
        rules: list[str] = []
        path: list[str] = []
        for line in self.lines():
            path[line.depth :] = [line.condition]
            if line.is_leaf and line.weight:
                rules.append(f"IF {' AND '.join(path[1:]) or 'true'} THEN {line.outcome}")
        return rules

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.lines()).rename_axis("node").reset_index()

    def paths(self, ends: Integers, values: Floats) -> list[str]:
        """The conditions that lead each row to its last certain node, and why it stops there."""
        tree, parents = self.tree, self._parents
        paths = {}
        for end in np.unique(ends).tolist():
            node, steps = end, []
            while node:
                steps.append(self._condition(parents[node], tree.branch[node]))
                node = parents[node]
            paths[end] = steps[::-1]
        explained = []
        for row, end in enumerate(ends.tolist()):
            steps, feature = paths[end], tree.feature[end]
            if feature >= 0 and math.isnan(value := values[feature, row]):
                steps = [*steps, f"{self.features[feature]} is missing, so all its branches vote"]
            elif feature >= 0:
                steps = [*steps, f"{self._condition(end, int(value))}, which no training row had"]
            explained.append(" and ".join(steps) or "the most common class")
        return explained

    def lines(self) -> Iterator[Line]:
        tree, waiting, count = self.tree, [(-1, 0, "", 0, 0)], 0
        while waiting:
            parent, depth, condition, node, above = waiting.pop()
            if node < 0:
                yield Line(parent, depth, condition, True, self._majority(above)[0], 0.0, 0.0)
            else:
                label, right = self._majority(node)
                weight, is_leaf = float(tree.weight[node]), bool(tree.feature[node] < 0)
                yield Line(parent, depth, condition, is_leaf, label, weight, weight - right)
                for branch, child in reversed(self._branches(node)):
                    waiting.append((count, depth + 1, self._condition(node, branch), child, node))
            count += 1

    @cached_property
    def _parents(self) -> list[int]:
        order = np.argsort(self.tree.first_child, kind="stable")
        return [-1, *np.repeat(order, self.tree.n_children[order]).tolist()]

    def _branches(self, node: int) -> list[tuple[int, int]]:
        feature, first = int(self.tree.feature[node]), int(self.tree.first_child[node])
        if feature < 0:
            return []
        taken = self.tree.branch[first : first + self.tree.n_children[node]].tolist()
        children = {branch: first + place for place, branch in enumerate(taken)}
        count = len(self.values[feature]) if feature in self.values else 2
        return [(branch, children.get(branch, -1)) for branch in range(count)]

    def _majority(self, node: int) -> tuple[str, float]:
        own = slice(*self.tree.first_tally[node : node + 2].tolist())
        tallies = self.tree.tally_class[own].tolist(), self.tree.tally_weight[own].tolist()
        best, most = 0, 0.0
        for label, weight in sorted(zip(*tallies, strict=True)):
            if weight - most > EPSILON:
                best, most = label, weight
        return self.classes[best], most

    def _condition(self, node: int, branch: int) -> str:
        feature = int(self.tree.feature[node])
        if feature in self.values:
            return f"{self.features[feature]} = {self.values[feature][branch]}"
        threshold = float(self.tree.threshold[node])
        number = repr(threshold) if self.tiny[feature] else _six_places(threshold)
        return f"{self.features[feature]} {'>' if branch else '<='} {number}"


def _six_places(number: float) -> str:
    rounded = _EXACT.quantize(Decimal(number if abs(number) < 1e9 else repr(number)), _SIX_PLACES)
    return f"{rounded:f}".rstrip("0").rstrip(".")


def _two_places(number: float) -> float:
    return math.floor(number * 100 + 0.5) / 100
