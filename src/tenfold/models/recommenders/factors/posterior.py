"""What the sampler has learnt, and its stored form."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from tenfold.models.recommenders.base import Tables
from tenfold.models.recommenders.kernels import Array


@dataclass(frozen=True)
class Posterior:
    """Means over stretches of sweeps. The last two axes are stretches and factors, biases first.

    The last user and the last item stand for any that is unknown.
    """

    users: Array
    items: Array
    rated: Array  # for each item, what having rated it adds to a user; last, a typical sum
    prior_precisions: Array  # of a user's own weights, over the precision of the noise

    @property
    def stretches(self) -> int:
        return len(self.prior_precisions)

    def tables(self) -> Tables:
        """A column for each factor, and a row for each owner and stretch."""
        width = self.users.shape[-1]
        names = ["bias", *(f"factor_{number}" for number in range(1, width))]
        return {
            field.name: pd.DataFrame(getattr(self, field.name).reshape(-1, width), columns=names)
            for field in fields(self)
        }

    @classmethod
    def from_tables(cls, tables: Tables) -> "Posterior":
        users, items, rated, precisions = (
            np.ascontiguousarray(tables[field.name].to_numpy()) for field in fields(cls)
        )
        by_owner = (values.reshape(-1, *precisions.shape) for values in (users, items, rated))
        return cls(next(by_owner), next(by_owner), next(by_owner), precisions)

    def fold_in(self, items: Array, targets: Array) -> Array:
        """A newcomer's values: a ridge regression around what their choice of items suggests."""
        expected = self.users[-1] - self.rated[-1]
        expected += self.rated[items].sum(axis=0) / np.sqrt(max(len(items), 1))
        design = self.items[items].astype(float).transpose(1, 0, 2)
        gaps = targets - design[:, :, 0]
        design[:, :, 0] = 1
        gaps -= np.einsum("snf,sf->sn", design, expected)
        normal = np.einsum("snf,sng->sfg", design, design)
        normal += self.prior_precisions[:, :, None] * np.eye(design.shape[-1])
        slopes = np.einsum("snf,sn->sf", design, gaps)
        return expected + np.linalg.solve(normal, slopes[:, :, None])[:, :, 0]
