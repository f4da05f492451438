"""Trains the perceptron: AdamW in single precision, keeping a running mean of the weights."""

import math

import numpy as np

from tenfold.models.blend.inputs import Floats, Target
from tenfold.models.blend.kernels import Singles
from tenfold.models.blend.losses import constant_scores, losses_and_errors
from tenfold.models.blend.members import Network
from tenfold.models.blend.smooth import normalised

_UNITS = 64
_BATCH = 128
_RATE, _DECAY = 0.015, 0.1
_MOMENTUM, _MEMORY = 0.9, 0.98
_CHECKPOINTS = (30, 60, 120, 240, 480, 960, 1920)


def fit_network(
    smooth: Singles, target: Target, relevance: Floats, steps: int, seed: int
) -> list[Network]:
    """The network at each checkpoint."""
    random = np.random.default_rng(seed)
    scales, means = normalised(relevance**0.3, smooth), smooth.mean(axis=0)
    points, outputs = (smooth - means) * scales, target.outputs()
    weights = target.relative_weights.astype(np.float32)[:, None]

    start = _untrained(points.shape[1], outputs.mean(axis=0), target.n_classes, random)
    flat = np.concatenate([array.ravel() for array in start], dtype=np.float32)
    gradient, momentum, energy, mean = np.zeros((4, len(flat)), np.float32)
    network, slopes = _views(flat, start), _views(gradient, start)
    epochs = [random.permutation(len(points)) for _ in range(steps * _BATCH // len(points) + 1)]
    batches = np.concatenate(epochs)[: steps * _BATCH].reshape(steps, _BATCH)

    checkpoints = []
    for step, rows in enumerate(batches, 1):
        _backpropagate(
            network, points[rows], outputs[rows], weights[rows], target.n_classes, slopes
        )
        # The small terms keep dead units' numbers from sinking to where arithmetic is slow.
        momentum += (1 - _MOMENTUM) * (gradient + 1e-12 - momentum)
        energy += (1 - _MEMORY) * (gradient * gradient + 1e-12 - energy)
        unbiased = math.sqrt(1 - _MEMORY**step) / (1 - _MOMENTUM**step)
        rate = _RATE * min(1, step / 10, 2 * (1.02 - step / steps))
        flat -= rate * (unbiased * momentum / np.sqrt(energy) + _DECAY * flat)
        mean += min(1, 6 / step) * (flat - mean)
        if step in _CHECKPOINTS or step == steps:
            kept = _views(mean.copy(), start)
            first = scales[:, None] * kept.first
            biases = kept.first_biases - means @ first
            checkpoints.append(kept._replace(first=first, first_biases=biases))
    return checkpoints


def _untrained(
    columns: int, means: Floats, n_classes: int, random: np.random.Generator
) -> list[Floats]:
    return [
        random.normal(0, 0.7, (columns, _UNITS)),
        random.normal(0, 0.3, _UNITS),
        random.normal(0, _UNITS**-0.5, (_UNITS, _UNITS)),
        np.zeros(_UNITS),
        random.normal(0, 0.03, (len(means), _UNITS)),
        constant_scores(means, n_classes),
    ]


def _views(flat: Singles, like: list[Floats]) -> Network:
    pieces = np.split(flat, np.cumsum([array.size for array in like[:-1]]))
    return Network(*(piece.reshape(array.shape) for piece, array in zip(pieces, like, strict=True)))


def _backpropagate(
    network: Network,
    points: Singles,
    outputs: Singles,
    weights: Singles,
    n_classes: int,
    slopes: Network,
) -> None:
    lower = np.maximum(points @ network.first + network.first_biases, 0)
    upper = np.maximum(lower @ network.second + network.second_biases, 0)
    scores = upper @ network.coefficients.T + network.intercepts
    errors = losses_and_errors(scores, outputs, n_classes)[1] * weights
    slopes.coefficients[:], slopes.intercepts[:] = errors.T @ upper, errors.sum(axis=0)
    errors = np.dot(errors, network.coefficients) * (upper > 0)
    slopes.second[:], slopes.second_biases[:] = lower.T @ errors, errors.sum(axis=0)
    errors = (errors @ network.second.T) * (lower > 0)
    slopes.first[:], slopes.first_biases[:] = points.T @ errors, errors.sum(axis=0)
