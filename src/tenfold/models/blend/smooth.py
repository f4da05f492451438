"""Fits the members that are linear in some expansion of the columns, at several strengths."""

import numpy as np
from scipy import sparse

from tenfold.models.blend.features import Features
from tenfold.models.blend.inputs import Floats, Target, sample
from tenfold.models.blend.linear import dense_path, sparse_path
from tenfold.models.blend.members import Additive, KernelMachine, Words, similarities

LANDMARKS = 500
POWER = 0.25
WIDTH = 0.3


def fit_additive(features: Features, target: Target) -> list[Additive]:
    strengths = (100, 20, 4, 0.5, 0.03) if target.n_classes else (1000, 200, 40, 5, 0.3)
    return [Additive(*found) for found in dense_path(features.additive(), target, strengths)]


def fit_words(features: Features, target: Target) -> list[Words]:
    assert features.words is not None
    strengths = (1, 0.1, 0.01) if target.n_classes else (10, 2, 0.4)
    count = features.words.shape[1]
    scale = np.float32(0.2)  # a column counts for as much as a term in a short text
    design = sparse.hstack([features.words, sparse.csr_array(features.smooth() * scale)], "csr")
    return [
        Words(found[:, :count].T.copy(), found[:, count:] * scale, intercepts)
        for found, intercepts in sparse_path(design, target, strengths)
    ]


def fit_kernel(features: Features, target: Target, gains: Floats, seed: int) -> list[KernelMachine]:
    """Distances count each column by its gain in the trees, so that noise does not blur them."""
    strengths = (1, 0.1, 0.01, 0.001) if target.n_classes else (10, 2, 0.3, 0.02)
    smooth = features.smooth()
    scales = (gains[features.tree_columns()] + 1e-12) ** POWER
    scales *= WIDTH / np.sqrt(scales**2 @ smooth.var(axis=0) + 1e-12)
    scales = scales.astype(np.float32)
    points = smooth * scales
    chosen = sample(len(points), LANDMARKS, seed)
    landmarks = points[chosen].T.copy()
    norms = (landmarks**2).sum(axis=0)
    design = similarities(points @ landmarks, points, norms)
    path = dense_path(design, target, strengths, penalty=design[chosen])
    return [KernelMachine(scales, landmarks, norms, *found) for found in path]
