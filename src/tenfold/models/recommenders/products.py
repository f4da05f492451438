"""Sparse products that are consumed a row at a time, so that no dense result is ever built."""

import numpy as np
from scipy.sparse import csr_array

from tenfold.models.recommenders import kernels
from tenfold.models.recommenders.kernels import Array, Product, Rows
from tenfold.models.recommenders.running import Kernel, over_rows

MEASURES = {
    "tanimoto": kernels.TANIMOTO,
    "jaccard": kernels.TANIMOTO,  # of ones
    "cosine": kernels.COSINE,
    "pearson": kernels.PEARSON,
    "euclidean": kernels.EUCLIDEAN,
}


def lengths(matrix: csr_array) -> Array:
    return np.diff(matrix.indptr)


def row_of_entries(matrix: csr_array) -> Array:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), lengths(matrix))


def row_sums(matrix: csr_array, values: Array) -> Array:
    """Each row's sum of `values`, which has one for each entry."""
    sums, filled = np.zeros(matrix.shape[0]), lengths(matrix) > 0
    sums[filled] = np.add.reduceat(values, matrix.indptr[:-1][filled], dtype=float)
    return sums


def with_values(matrix: csr_array, values: Array) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def ones_like(matrix: csr_array) -> csr_array:
    return with_values(matrix, np.ones(matrix.nnz))


def from_lengths(counts: Array, columns: Array, values: Array, width: int) -> csr_array:
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    return csr_array((values, columns.astype(np.int32, copy=False), starts), (len(counts), width))


def from_dense(block: Array) -> csr_array:
    height, width = block.shape
    columns = np.tile(np.arange(width, dtype=np.int32), height)
    return from_lengths(np.full(height, width), columns, block.ravel(), width)


def one_a_row(columns: Array, width: int) -> csr_array:
    """A matrix with a 1 in each row's given column, unless that is -1."""
    given = columns >= 0
    return from_lengths(given, columns[given], np.ones(given.sum()), width)


def _rows(matrix: csr_array) -> Rows:
    # Other types, or arrays that are read-only, would each be compiled for anew.
    return Rows(
        matrix.indptr.astype(np.int64),
        np.require(matrix.indices, np.int32, ["C", "W"]).view(np.uint32),
        np.require(matrix.data, np.float64, ["C", "W"]),
    )


class Multiplier:
    """The right side of a product, whose columns are compared with the rows of any left side."""

    def __init__(self, right: csr_array, similarity: str | None, n_jobs: int | None) -> None:
        """Without a `similarity`, the product is the plain one."""
        self.of_ones = similarity == "jaccard"
        self.right = ones_like(right) if self.of_ones else right
        self.measure = MEASURES[similarity] if similarity else kernels.DOT
        self.width: int = right.shape[1]
        self.n_jobs = n_jobs
        self.binary = bool((self.right.data == 1).all())
        self.squares = np.zeros(0)
        if self.measure in (kernels.TANIMOTO, kernels.COSINE):
            squared = self.right if self.binary else with_values(right, right.data**2)
            self.squares = np.ones(right.shape[0]) @ squared

    def top(
        self,
        left: csr_array,
        k: int | None,
        barred: csr_array,
        allowed: Array | None = None,
        floor: float = kernels.NOISE,
    ) -> csr_array:
        """Each row's k largest values. Values of 0 are left out, whatever the `floor`."""
        product, steps = self._product(left)
        k = self._limit(k)
        open_columns = (np.ones(self.width) if allowed is None else allowed).astype(np.int8)
        barred_rows = _rows(barred)

        def part(kernel: Kernel, first: int, stop: int) -> tuple[Array, Array, Array]:
            room = int(np.minimum(steps[first:stop], k).sum())
            starts = np.zeros(stop - first + 1, np.int64)
            best = Rows(starts, np.empty(room, np.uint32), np.empty(room))
            kernel(first, stop, product, barred_rows, open_columns, floor, k, best)
            return np.diff(starts), best.columns[: starts[-1]], best.values[: starts[-1]]

        cost = steps + 3 * np.minimum(steps, self.width)
        parts = over_rows(kernels.top_products, cost, self.n_jobs, part)
        counts, columns, values = map(np.concatenate, zip(*parts, strict=True))
        return from_lengths(counts, columns, values, self.width)

    def neighbour_sums(
        self, left: csr_array, own: Array, wanted: csr_array, raters: csr_array, k: int | None
    ) -> tuple[Array, Array]:
        """For each entry of `wanted`: its neighbours' weighted ratings, and their weights."""
        product, steps = self._product(left)
        weighted, weights = np.empty(wanted.nnz), np.empty(wanted.nnz)
        arguments = product, own.astype(np.int64), _rows(wanted), _rows(raters), self._limit(k)
        over_rows(
            kernels.neighbour_sums,
            steps + 8 * row_sums(wanted, lengths(raters)[wanted.indices] + 1),
            self.n_jobs,
            lambda kernel, first, stop: kernel(first, stop, *arguments, weighted, weights),
        )
        return weighted, weights

    def dense(self, left: csr_array, dtype: type[np.floating]) -> Array:
        product, steps = self._product(left)
        result = np.zeros((left.shape[0], self.width), dtype)
        over_rows(
            kernels.gram_rows,
            steps,
            self.n_jobs,
            lambda kernel, first, stop: kernel(first, stop, product, result),
        )
        return result

    def _limit(self, k: int | None) -> int:
        return int(max(1, min(k or self.width, self.width)))

    def _product(self, left: csr_array) -> tuple[Product, Array]:
        """The product, and the number of multiplications in each of its rows."""
        pattern = left if (left.data == 1).all() else ones_like(left)
        rows = _rows(pattern if self.of_ones else left)
        product = Product(
            rows, _rows(self.right), self.measure, self.width, self.squares, self.binary
        )
        return product, pattern @ lengths(self.right).astype(float)


def quadratic_forms(rows: csr_array, symmetric: Array, n_jobs: int | None) -> Array:
    """x @ symmetric @ x for each row x."""
    forms, pattern = np.empty(rows.shape[0]), _rows(rows)
    over_rows(
        kernels.quadratic_forms,
        lengths(rows).astype(float) ** 2,
        n_jobs,
        lambda kernel, first, stop: kernel(first, stop, pattern, symmetric, forms),
    )
    return forms
