"""What the blend learns from: a table's columns, and its target."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Rows = NDArray[np.integer]


@dataclass(frozen=True)
class Inputs:
    """A table's features, neither scaled nor imputed."""

    values: Floats  # rows by columns; NaN is missing
    nominal: NDArray[np.bool_]  # which columns hold category codes, counted from 0
    texts: NDArray[np.object_] | None = None  # rows by columns of free text; "" is missing

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_text(self) -> bool:
        return self.texts is not None and self.texts.shape[1] > 0

    def take(self, rows: Rows | slice) -> "Inputs":
        texts = None if self.texts is None else self.texts[rows]
        return Inputs(self.values[rows], self.nominal, texts)


@dataclass(frozen=True)
class Target:
    """Class codes counted from 0, or numbers if `n_classes` is 0."""

    values: NDArray[np.number]
    n_classes: int
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Rows | slice) -> "Target":
        weights = None if self.weights is None else self.weights[rows]
        return Target(self.values[rows], self.n_classes, weights)

    @property
    def relative_weights(self) -> Floats:
        """Weights that average 1, so that their unit does not change a penalty's strength."""
        if self.weights is None or not self.weights.any():
            return np.ones(len(self))
        return self.weights / self.weights.mean()

    @property
    def n_outputs(self) -> int:
        """How many scores a model gives for a row. Two classes need only the second's log-odds."""
        return self.n_classes if self.n_classes > 2 else 1

    def outputs(self) -> NDArray[np.float32]:
        """Rows by outputs: the numbers, or 1 for each row's class."""
        if self.n_classes > 2:
            return (self.values[:, None] == np.arange(self.n_classes)).astype(np.float32)
        return self.values[:, None].astype(np.float32)


def sample(count: int, limit: int, seed: int) -> Rows | slice:
    """At most `limit` of `count` rows, in their order."""
    if count <= limit:
        return slice(None)
    return np.sort(np.random.default_rng(seed).choice(count, limit, replace=False))
