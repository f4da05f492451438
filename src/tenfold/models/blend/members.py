"""The fitted members, as plain arrays. Each gives rows by outputs: log-odds, or numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenfold.models.blend.features import Features
from tenfold.models.blend.inputs import Floats
from tenfold.models.blend.kernels import Singles, add_leaves, dot_rows, product

_BLOCK_ROWS = 128


class Forest(NamedTuple):
    """Boosted trees. A tree's nodes lie together, and a leaf is its own child."""

    roots: NDArray[np.int32]  # rounds by outputs
    columns: NDArray[np.uint16]
    numbers: Singles  # a split's threshold, or a leaf's value
    children: NDArray[np.uint16]  # counted from the root: at or below, above, and missing

    def scores(self, features: Features) -> Floats:
        out = np.zeros((len(features), self.roots.shape[1]))
        cursors = np.empty(_BLOCK_ROWS, np.uint16)
        nodes = self.columns, self.numbers, self.children
        add_leaves(features.for_trees(), self.roots.ravel(), *nodes, cursors, out)
        return out

    def first(self, rounds: int) -> "Forest":
        """The first rounds, sharing this forest's nodes."""
        return self._replace(roots=self.roots[:rounds])

    def trimmed(self) -> "Forest":
        """Without the nodes of later rounds."""
        root, size = self.roots[-1, -1], 1
        while (reached := int(self.children[root : root + size].max()) + 1) > size:
            size = reached
        nodes = slice(root + size)
        return Forest(self.roots, self.columns[nodes], self.numbers[nodes], self.children[nodes])


class Additive(NamedTuple):
    """A smooth curve for each number, and a step for each category."""

    coefficients: Singles  # outputs by columns
    intercepts: Floats

    def scores(self, features: Features) -> Floats:
        return dot_rows(features.additive(), self.coefficients) + self.intercepts


class Corrected(NamedTuple):
    """An additive model's fields, then those of trees that were boosted on its errors."""

    coefficients: Singles
    intercepts: Floats
    roots: NDArray[np.int32]
    columns: NDArray[np.uint16]
    numbers: Singles
    children: NDArray[np.uint16]

    @classmethod
    def of(cls, start: Additive, forest: Forest) -> "Corrected":
        return cls(**start._asdict(), **forest._asdict())

    def scores(self, features: Features) -> Floats:
        return Additive(*self[:2]).scores(features) + Forest(*self[2:]).scores(features)

    def trimmed(self) -> "Corrected":
        return Corrected.of(Additive(*self[:2]), Forest(*self[2:]).trimmed())


class Words(NamedTuple):
    """Linear in the terms of the texts, and in the other columns."""

    terms: Singles  # terms by outputs
    coefficients: Singles
    intercepts: Floats

    def scores(self, features: Features) -> Floats:
        assert features.words is not None
        others = dot_rows(features.smooth(), self.coefficients) + self.intercepts
        return features.words @ self.terms + others


class KernelMachine(NamedTuple):
    """A sum of bumps, one on each of some training rows."""

    scales: Singles  # of the smooth columns
    landmarks: Singles  # scaled columns by landmarks
    norms: Singles  # their squared lengths
    coefficients: Singles  # outputs by landmarks
    intercepts: Floats

    def scores(self, features: Features) -> Floats:
        return self.total(self.bumps(features))

    def bumps(self, features: Features) -> Singles:
        points = features.smooth() * self.scales
        return matern(distances(product(points, self.landmarks), points, self.norms))

    def total(self, bumps: Singles) -> Floats:
        return dot_rows(bumps, self.coefficients) + self.intercepts


class Network(NamedTuple):
    """A perceptron with two hidden layers."""

    first: Singles  # smooth columns by units
    first_biases: Singles
    second: Singles
    second_biases: Singles
    coefficients: Singles  # outputs by units
    intercepts: Singles

    def scores(self, features: Features) -> Floats:
        units = np.maximum(product(features.smooth(), self.first) + self.first_biases, 0)
        units = np.maximum(product(units, self.second) + self.second_biases, 0)
        return dot_rows(units, self.coefficients) + self.intercepts


def distances(products: Singles, points: Singles, norms: Singles) -> Singles:
    """From the points' products with the landmarks, which it overwrites."""
    products *= -2
    products += norms
    products += (points * points).sum(axis=1, keepdims=True)
    return np.sqrt(np.abs(products, out=products), out=products)


def matern(apart: Singles) -> Singles:
    """The Matérn kernel of smoothness 3/2."""
    return (1 + apart) * np.exp(-apart)


Member = Forest | Additive | Corrected | Words | KernelMachine | Network


def scores_at_each(settings: Sequence[Member], features: Features) -> list[Floats]:
    """One member's scores at each of its settings. A kernel machine's all have the same bumps."""
    machines = [member for member in settings if isinstance(member, KernelMachine)]
    if machines:
        bumps = machines[0].bumps(features)
        return [machine.total(bumps) for machine in machines]
    return [member.scores(features) for member in settings]
