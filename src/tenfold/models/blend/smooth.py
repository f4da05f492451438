"""Fits the members that are linear in some expansion of the columns, at several strengths."""

from typing import Any

import numpy as np
from scipy import sparse

from tenfold.models.blend.features import Features
from tenfold.models.blend.inputs import Floats, Target, sample
from tenfold.models.blend.kernels import Singles
from tenfold.models.blend.linear import dense_path, sparse_path
from tenfold.models.blend.members import Additive, KernelMachine, Words, distances, matern

_KERNEL_ROWS = 30_000
_SKETCH_ROWS, _SKETCH_LANDMARKS, _SLOPE_ROWS = 5000, 300, 600
_SPREAD = 0.7  # of the rows about their mean, in the kernel's length scale


def fit_additive(features: Features, target: Target) -> list[Additive]:
    strengths = (100, 20, 4, 0.5, 0.03) if target.n_classes else (1000, 200, 40, 5, 0.3)
    return [Additive(*found) for found in dense_path(features.additive(), target, strengths)]


def fit_words(features: Features, target: Target) -> list[Words]:
    assert features.words is not None
    strengths = (1, 0.1, 0.01, 0.002) if target.n_classes else (10, 2, 0.4, 0.05)
    count = features.words.shape[1]
    scale = np.float32(0.2)  # a column counts for as much as a term in a short text
    design = sparse.hstack([features.words, sparse.csr_array(features.smooth() * scale)], "csr")
    return [
        Words(found[:, :count].T.copy(), found[:, count:] * scale, intercepts)
        for found, intercepts in sparse_path(design, target, strengths)
    ]


def fit_kernel(
    features: Features, target: Target, relevance: Floats, landmarks: int, seed: int
) -> list[KernelMachine]:
    """Distances count each column by how much it matters, so that noise does not blur them.

    The trees' gains scale the columns for a small machine, whose slopes then refine the scales.
    """
    strengths = (1, 0.07, 0.005, 0.0003) if target.n_classes else (10, 1.4, 0.15, 0.006)
    smooth = features.smooth()

    def machines(scales: Floats, rows: int, count: int, strengths: Any) -> list[KernelMachine]:
        unit = normalised(scales, smooth) * np.float32(_SPREAD)
        kept = sample(len(smooth), rows, seed)
        points: Singles = smooth[kept] * unit
        chosen = sample(len(points), count, seed)
        marks = points[chosen].T.copy()
        norms = (marks**2).sum(axis=0)
        design = matern(distances(points @ marks, points, norms))
        path = dense_path(design, target.take(kept), strengths, penalty=design[chosen])
        return [KernelMachine(unit, marks, norms, *found) for found in path]

    (sketch,) = machines(relevance**0.25, _SKETCH_ROWS, _SKETCH_LANDMARKS, strengths[1:2])
    slopes = _slopes(sketch, smooth[sample(len(smooth), _SLOPE_ROWS, seed)])
    return machines(np.sqrt(sketch.scales * slopes), _KERNEL_ROWS, landmarks, strengths)


def normalised(scales: Floats, columns: Singles) -> Singles:
    """These scales in proportion, such that the scaled columns' variances sum to 1."""
    variances = columns.var(axis=0)
    scales = np.where(variances > 1e-10, scales + 1e-6, 0)
    return (scales / (np.sqrt(scales**2 @ variances) or 1)).astype(np.float32)


def _slopes(machine: KernelMachine, smooth: Singles) -> Floats:
    """The root mean square of the machine's slope along each column."""
    points = smooth * machine.scales
    decays = np.exp(-distances(points @ machine.landmarks, points, machine.norms))
    squares = np.zeros(points.shape[1])
    for coefficients in machine.coefficients:
        pulls = decays * coefficients
        slopes = pulls @ machine.landmarks.T - pulls.sum(axis=1, keepdims=True) * points
        squares += (slopes**2).mean(axis=0)
    return np.sqrt(squares) * machine.scales
