"""What a rating says of liking."""

import numpy as np

from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.scales import Scale

# As heights on the scale. Of 1 to 5, 4 and 5 are liked, and 1 and 2 disliked.
_LIKED, _DISLIKED = 0.75, 0.35
# What a rating at each height adds to a profile; chosen on validation pairs of MovieLens.
_STRENGTHS = {0.0: -0.1, _DISLIKED: 0.0, 0.5: 0.6, 1.0: 1.1}


def is_liked(ratings: Array, scale: Scale) -> Array:
    return _heights(ratings, scale) >= _LIKED


def is_disliked(ratings: Array, scale: Scale) -> Array:
    return _heights(ratings, scale) <= _DISLIKED


def strengths(ratings: Array, scale: Scale) -> Array:
    """Above 0 for what a user found fair or better, and slightly below for what they disliked."""
    return np.interp(_heights(ratings, scale), list(_STRENGTHS), list(_STRENGTHS.values()))


def _heights(ratings: Array, scale: Scale) -> Array:
    """From 0 to 1. A scale starts at 1 at the latest, even if nobody rated that low."""
    low, high = min(scale[0], 1), scale[1]
    return (ratings - low) / (high - low) if high > low else np.ones(len(ratings))
