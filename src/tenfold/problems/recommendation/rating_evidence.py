"""What the gate is told of two runs' predictors."""

import numpy as np
from msgspec.structs import replace

from tenfold.evaluation.facts import Live, Sign
from tenfold.models.recommenders import Recommender
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.comparison import Evidence, Paired, Scorer, jackknife, live_score, paired
from tenfold.problems.damage import LabelEvidence, Labelled, label_signs
from tenfold.problems.recommendation.ratings import Ratings
from tenfold.problems.recommendation.refits import Version, still_known

# The losses that pass, as shares of the current model's RMSE. One that has rightly moved on does
# worse on the old data.
_TOLERANCE_ON_NEW, _TOLERANCE_ON_OLD = 0.005, 0.05
_MOST_SURPRISE = 1.6  # a squared error, in variances of the old ratings
_CLEAR = 3.0  # standard errors
_RATINGS_A_WITNESS = 3.0  # one user's ratings agree with each other, so many count for fewer
_FEW_STRANGERS = 0.05


def rating_evidence(old: Version, new: Version, *, rows_are_new: bool) -> Evidence:
    theirs, ours = (each.fitted_on(each.ratings[~each.held]).model for each in (old, new))
    fresh = new.ratings[new.twins < 0]
    foreseen = _predict(old.stored().model, fresh) if len(fresh) else np.empty(0)
    return Evidence(
        metric="rmse",
        on_new=_paired(theirs, ours, new.ratings[new.held], _TOLERANCE_ON_NEW),
        on_old=_paired(
            theirs, ours, old.ratings[old.held & still_known(old, new)], _TOLERANCE_ON_OLD
        ),
        rows_are_new=rows_are_new,
        damage=label_signs(_labels(old, new, theirs, ours, foreseen))
        or _other_scale(old.ratings, fresh, foreseen),
        live=_live(old, theirs, fresh, foreseen),
    )


def _predict(model: Recommender, pairs: Ratings) -> Array:
    users = model.data.users.codes(pairs.users.labels)[pairs.user]
    items = model.data.items.codes(pairs.items.labels)[pairs.item]
    return model.estimate(model.data.profiles(), users, items)[0]


def _actual(pairs: Ratings) -> Array:
    assert pairs.rating is not None
    return pairs.rating


def _rmse(pairs: Ratings, predicted: Array) -> Scorer:
    squares = (_actual(pairs) - predicted) ** 2
    return lambda rows: float(np.sqrt(squares[rows].mean()))


def _paired(theirs: Recommender, ours: Recommender, test: Ratings, share: float) -> Paired | None:
    if not len(test):
        return None
    current, challenger = (_rmse(test, _predict(model, test)) for model in (theirs, ours))
    return paired(current, challenger, test.user, share * current(np.ones(len(test), bool)))


def _labels(
    old: Version, new: Version, theirs: Recommender, ours: Recommender, foreseen: Array
) -> LabelEvidence:
    tested, is_fresh = old.ratings[old.held], new.twins < 0
    before, twins = Labelled(_actual(tested), _predict(theirs, tested)), old.twins[old.held]
    own = np.full(len(foreseen), np.nan)
    own[new.held[is_fresh]] = _predict(ours, new.ratings[new.held & is_fresh])
    return LabelEvidence(
        before,
        Labelled(_actual(new.ratings)[is_fresh], foreseen),
        own,
        before.take(twins >= 0),
        _actual(new.ratings)[twins[twins >= 0]],
        rows_per_unit=_RATINGS_A_WITNESS,
        noun="ratings",
    )


def _other_scale(before: Ratings, fresh: Ratings, foreseen: Array) -> list[Sign]:
    """Scales differ by less than units do: 1 to 10, say, in place of 1 to 5."""
    if not len(fresh):
        return []
    error, most = _rmse(fresh, foreseen), np.sqrt(_MOST_SURPRISE * _actual(before).var())
    found, (noise, _) = error(np.ones(len(fresh), bool)), jackknife(error, fresh.user)
    if found - _CLEAR * noise <= most:
        return []
    sentence = (
        f"The {len(fresh):,} new ratings are far from anything that the current model expects, as "
        f"on another scale: its RMSE on them is {found:.2f}, and the old ratings' standard "
        f"deviation was {_actual(before).std():.2f}."
    )
    return [Sign("scale", sentence)]


def _live(old: Version, refit: Recommender, fresh: Ratings, foreseen: Array) -> Live | None:
    """Cross-validation meets few strangers, so with many the promise is for a like mix of users."""
    live, tested = live_score("rmse", _rmse(fresh, foreseen), fresh.user), old.ratings[old.held]
    if live is None or not len(tested):
        return live
    strangers = (old.ratings.users.codes(fresh.users.labels)[fresh.user] < 0).mean()
    if strangers < _FEW_STRANGERS:
        return live
    as_known, as_strangers = (
        np.mean(
            (_actual(tested) - refit.estimate(refit.data.profiles(), users, tested.item)[0]) ** 2
        )
        for users in (tested.user, np.full(len(tested), -1))
    )
    promised = np.sqrt((1 - strangers) * as_known + strangers * as_strangers)
    return replace(live, promised=float(promised))
