"""Ridge and logistic regression along a path of penalties, on dense or sparse columns."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import linalg, optimize

from tenfold.models.blend.inputs import Floats, Target
from tenfold.models.blend.kernels import Singles
from tenfold.models.blend.losses import constant_scores, losses_and_errors

Solution = tuple[Singles, Floats]  # outputs by columns, and intercepts
Transform = Callable[[Singles], Singles]
_DENSE_STEPS = 8
_SPARSE_STEPS = 40


def dense_path(
    design: Singles, target: Target, strengths: Sequence[float], penalty: Singles | None = None
) -> Iterator[Solution]:
    """Minimise the summed loss plus `strength * w @ penalty @ w / 2`, strongest first.

    The squared error's Hessian solves for numbers, and preconditions the search for classes.
    """
    weights = target.relative_weights.astype(np.float32)
    means = weights @ design / len(design)
    centred = design - means
    weighed = centred if target.weights is None else centred * np.sqrt(weights)[:, None]
    gram = weighed.T @ weighed
    gram[np.diag_indices_from(gram)] *= np.float32(1 + 1e-5)
    if penalty is None:
        penalty = np.eye(len(gram), dtype=np.float32)
    search = _Search(centred, target, lambda coefficients: penalty @ coefficients)
    for strength in strengths:
        root = _cholesky(search.curvature * gram + np.float32(strength) * penalty)
        search.improve(strength, _solver(root, "N"), _solver(root, "T"), _DENSE_STEPS)
        yield search.coefficients.T.copy(), search.intercepts - means @ search.coefficients


def sparse_path(design: Any, target: Target, strengths: Sequence[float]) -> Iterator[Solution]:
    search = _Search(design, target, lambda coefficients: coefficients)
    squares = design.power(2).sum(axis=0)[:, None]
    for strength in strengths:
        scale = _scaler(1 / np.sqrt(search.curvature * squares + np.float32(strength)))
        search.improve(strength, scale, scale, _SPARSE_STEPS, exact=False)
        yield search.coefficients.T.copy(), search.intercepts


def _cholesky(matrix: Singles) -> Singles:
    """The upper factor. Rounding can leave the matrix just short of positive definite."""
    for jitter in (1e-4, 1e-3, 1e-2, 1e-1):
        try:
            return np.linalg.cholesky(matrix).T
        except np.linalg.LinAlgError:
            matrix[np.diag_indices_from(matrix)] *= np.float32(1 + jitter)
    return np.linalg.cholesky(matrix).T


def _solver(root: Singles, transposed: str) -> Transform:
    return lambda right: linalg.solve_triangular(root, right, transposed, check_finite=False)


def _scaler(scales: Singles) -> Transform:
    return lambda right: scales * right


class _Search:
    """A solution that each penalty starts from the last one's."""

    def __init__(self, design: Any, target: Target, penalise: Transform) -> None:
        self.design, self.penalise, self.n_classes = design, penalise, target.n_classes
        self.outputs = target.outputs()
        self.weights = target.relative_weights.astype(np.float32)
        self.coefficients = np.zeros((design.shape[1], target.n_outputs), np.float32)
        means = (self.weights @ self.outputs / len(target)).astype(np.float64)
        self.intercepts = constant_scores(means, self.n_classes)
        # About the loss's second derivative, once the model has some skill.
        self.curvature = np.float32(
            np.mean(means * (1 - means)) / 2 + 1e-6 if self.n_classes else 1
        )

    def improve(
        self, strength: float, forward: Transform, back: Transform, steps: int, exact: bool = True
    ) -> None:
        """L-BFGS over steps that `forward` maps to coefficients; `back` is its transpose."""
        shape = len(self.coefficients) + 1, self.coefficients.shape[1]
        reach = 1 / np.sqrt(self.curvature * len(self.outputs))

        def moved(step: Floats) -> tuple[Singles, Floats]:
            step = step.reshape(shape).astype(np.float32)
            return self.coefficients + forward(step[1:]), self.intercepts + reach * step[0]

        def objective(step: Floats) -> tuple[float, Floats]:
            coefficients, intercepts = moved(step)
            scores = self.design @ coefficients + intercepts.astype(np.float32)
            losses, errors = losses_and_errors(scores, self.outputs, self.n_classes)
            errors *= self.weights[:, None]
            pull = np.float32(strength) * self.penalise(coefficients)
            slopes = np.vstack([reach * errors.sum(axis=0), back(self.design.T @ errors + pull)])
            total = (losses * self.weights).sum(dtype=float) + np.vdot(coefficients, pull) / 2
            return float(total), slopes.ravel().astype(np.float64)

        start = np.zeros(shape).ravel()
        if exact and self.n_classes == 0:
            step = -objective(start)[1]
        else:
            options = {"maxiter": steps, "maxfun": 2 * steps, "ftol": 1e-4}
            step = optimize.minimize(
                objective, start, jac=True, method="L-BFGS-B", options=options
            ).x
        self.coefficients, self.intercepts = moved(step)
