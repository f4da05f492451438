"""Comparing two runs' models on both runs' tables, each on rows that it was not trained on."""

import numpy as np
import pandas as pd

from tenfold.evaluation.facts import Live
from tenfold.evaluation.metrics import metric_named
from tenfold.evaluation.splits import Integers, Mask
from tenfold.problems.comparison import (
    Evidence,
    IncomparableError,
    Paired,
    Scorer,
    live_score,
    paired,
)
from tenfold.problems.damage import (
    Array,
    LabelEvidence,
    Labelled,
    has_prediction,
    label_signs,
    were_mended,
)
from tenfold.problems.tabular.contestants import (
    Contestant,
    FairPredictions,
    comparable,
    guest_predictions,
    refitted_predictions,
    same_folds,
    stored_predictions,
    under_folds,
)
from tenfold.problems.tabular.feature_damage import edits, spoiled, sudden_leak
from tenfold.problems.tabular.hashes import Hashes, hash_columns
from tenfold.problems.tabular.matching import HashedRows, Matches, match_rows

_NEW_ENOUGH = 0.1
_MOST_UNJUDGED = 0.03
_FEWEST_SHARED = 0.03  # a few rows in common may be different people with equal features
_MOST_OLD_ROWS = 100_000
_PERIODS = 20
_MORE_UNLABELLED = 0.01
# A loss is too small to matter below a share of the current model's errors, or of its lead over
# knowing nothing, whichever is less; and always below half a point.
_OF_ERRORS, _OF_LEAD, _LEAST_OF_ERRORS, _HALF_A_POINT = 0.05, 0.15, 0.02, 0.005


def gather_evidence(old: Contestant, new: Contestant, class_names: list[str]) -> Evidence:
    """By the challenger's metric, and under its kind of folds."""
    features = [name for name in old.needed if name in new.needed]
    if not features:
        raise IncomparableError("none of the feature columns is the same.")
    keys = [n for n in (new.kind.group, new.kind.time) if n in old.frame and n in new.frame]
    features += [name for name in keys if name and name not in features]
    identifiers = [name for name in old.identifiers if name in new.identifiers]
    cells, names = (
        _hashes(old, new, each) for each in (features, [*identifiers, *filter(None, keys)])
    )
    of_old, of_new = match_rows(
        HashedRows(cells[0], names[0], pd.util.hash_array(old.actual)),
        HashedRows(cells[1], names[1], pd.util.hash_array(new.actual)),
        copies=bool(old.copies or new.copies),
    )
    expected = guest_predictions(new, old, of_new)
    on_old, on_new = _fair_predictions(old, new, of_old, of_new, expected)
    rewritten = edits(features, *cells, of_new)
    changed = (new.weights > 0) & ~(of_new.certain & ~of_new.edited)
    labels = _label_evidence(old, new, of_new, changed, expected, class_names)
    signs = label_signs(labels)
    if signs and signs[0].kind == "shuffled" and old.kind != new.kind:
        # The skill that seems lost may have been the flattery of the old folds.
        honest = under_folds(old, new.kind)
        signs = label_signs(_label_evidence(honest, new, of_new, changed, expected, class_names))
    leak = sudden_leak(old, new, changed, expected)
    spoilt = spoiled(old, new, of_new, rewritten) if rewritten else None
    return Evidence(
        new.metric,
        on_new=_paired(new.metric, new, on_new.both, on_new.guest, on_new.home),
        on_old=_paired(new.metric, old, on_old.both, on_old.home, on_old.guest),
        rows_are_new=bool(of_new.fresh.mean() >= _NEW_ENOUGH) or were_mended(labels),
        damage=[*signs, *filter(None, [leak, spoilt])],
        live=_live(old, new, of_new, expected),
        rewritten=rewritten,
        same_folds=same_folds(old, new),
    )


def _hashes(old: Contestant, new: Contestant, names: list[str]) -> tuple[Hashes, Hashes]:
    pairs = {name: comparable(old.frame[name], new.frame[name]) for name in names}
    first, second = (
        hash_columns(pd.DataFrame({n: both[at] for n, both in pairs.items()}, side.frame.index))
        for at, side in enumerate((old, new))
    )
    return first, second


def _fair_predictions(
    old: Contestant, new: Contestant, of_old: Matches, of_new: Matches, expected: Array
) -> tuple[FairPredictions, FairPredictions]:
    """The stored predictions if they do for nearly all rows, and otherwise those of new fits."""
    on_new = stored_predictions(new, old, of_new, expected, new.kind)
    looking_back = guest_predictions(old, new, of_old, _MOST_OLD_ROWS)
    on_old = stored_predictions(old, new, of_old, looking_back, new.kind)
    withheld = has_prediction(expected) & ~has_prediction(on_new.guest)
    if (withheld | of_new.edited)[new.judged()].mean() <= _MOST_UNJUDGED:
        return on_old, on_new
    again_old, again_new = refitted_predictions(old, new, of_old, of_new)
    gone = on_old.both & ~again_old.both & (of_old.same < 0) & (of_old.equal < 0)
    if same_folds(old, new):
        again_old.home[gone], again_old.guest[gone] = on_old.home[gone], on_old.guest[gone]
    return again_old, again_new


def _paired(
    metric: str, side: Contestant, rows: Mask, current: Array, challenger: Array
) -> Paired | None:
    if not side.weights[rows].any():
        return None
    theirs, ours = (_scorer(metric, side, rows, each) for each in (current, challenger))
    tolerance = _tolerance(metric, side, rows, theirs(np.ones(rows.sum(), bool)))
    return paired(theirs, ours, _blocks(side, rows), tolerance)


def _scorer(name: str, side: Contestant, rows: Mask, predictions: Array) -> Scorer:
    metric = metric_named(name)
    losses = metric.row_losses(side.actual[rows], predictions[rows], side.weights[rows])
    return lambda some: metric.from_loss(float(losses[some].mean()))


def _tolerance(name: str, side: Contestant, rows: Mask, score: float) -> float:
    metric, actual, weights = metric_named(name), side.actual[rows], side.weights[rows]
    if side.held_out.ndim == 1:
        nothing = np.full(len(actual), np.average(actual, weights=weights))
    else:
        shares = np.bincount(actual, weights, side.held_out.shape[1]) / weights.sum()
        nothing = np.broadcast_to(shares, (len(actual), len(shares)))
    errors = abs(metric.from_loss(0) - score)
    lead = (score - metric.score(actual, nothing, weights)) * metric.direction
    least = max(_LEAST_OF_ERRORS * errors, _HALF_A_POINT if metric.bounds == (0, 1) else 0)
    return max(min(_OF_ERRORS * errors, _OF_LEAD * lead), least)


def _blocks(side: Contestant, rows: Mask) -> Integers:
    """Rows that lean on each other count as one piece of evidence."""
    splitter = side.splitter.subset(rows)
    if splitter.times is not None and len(np.unique(splitter.times)) >= _PERIODS:
        return (pd.Series(splitter.times).rank(pct=True) * _PERIODS - 1e-9).to_numpy().astype(int)
    if splitter.groups is not None:
        return splitter.groups
    return np.random.RandomState(0).permutation(int(rows.sum()))


def _live(old: Contestant, new: Contestant, of_new: Matches, expected: Array) -> Live | None:
    rows = of_new.fresh & has_prediction(expected)
    if not (of_new.certain.any() or old.identifiers):
        rows &= of_new.equal < 0  # nothing tells an equal row from one that it was trained on
    if not new.weights[rows].any():
        return None
    return live_score(old.metric, _scorer(old.metric, new, rows, expected), _blocks(new, rows))


def _label_evidence(
    old: Contestant,
    new: Contestant,
    of_new: Matches,
    changed: Mask,
    expected: Array,
    class_names: list[str],
) -> LabelEvidence:
    counted = new.weights > 0
    shared = counted & ~changed
    shared &= shared.mean() >= _FEWEST_SHARED
    before, now = Labelled(old.actual, old.held_out), Labelled(new.actual, expected)
    groups, times = new.splitter.groups, old.splitter.times
    periods = None
    if times is not None:
        periods = (pd.Series(times).rank(pct=True) * _PERIODS / 2 - 1e-9).to_numpy().astype(int)
    return LabelEvidence(
        before=before,
        fresh=now.take(changed),
        own=new.held_out[changed],
        shared=before.take(of_new.same[shared]),
        labels_now=new.actual[shared],
        whole=now.take(counted),
        more_unlabelled=new.unlabelled > 2 * old.unlabelled + _MORE_UNLABELLED,
        periods=periods,
        rows_per_unit=1.0 if groups is None else _rows_per_unit(groups[changed]),
        class_names=class_names or None,
    )


def _rows_per_unit(groups: Integers) -> float:
    """A person's rows are neither independent nor all alike, so halfway between the two."""
    return float(np.sqrt(len(groups) / len(np.unique(groups)))) if len(groups) else 1.0
