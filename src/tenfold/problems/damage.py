"""Signs that new labels are damaged, for classes, numbers and ratings alike.

When the world changes, the classes keep about their shares and the current model gets weaker but
stays above chance. Damage does otherwise. docs/retraining.md gives each rule in words.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import pdtr, stdtrit
from scipy.stats import rankdata

from tenfold.evaluation.facts import Sign

Array = NDArray[Any]
_FEWEST_ROWS = 20
_MOST_ROWS = 20_000
_MOST_CLASSES = 30
_CLEAR, _FAIRLY_CLEAR = 3.0, 2.5  # standard errors
_CHANCE = 0.001
_SOME_SKILL = 0.15  # as a rank correlation; a ROC area of 0.575
_SKILL_LEFT = 0.4
_CLASS_LEFT, _CLASS_LEFT_OF_EXPECTED = 1 / 3, 0.6
_OTHER_SCALE = 7.0
_UNRELATED = 0.15
_FILLED = 0.15
_ROUNDING = 0.05  # of the standard deviation
_MOST_RELABELLED, _MOST_OF_A_CLASS = 0.05, 0.25


@dataclass(frozen=True)
class Labelled:
    """Rows with their labels, and the predictions of a model that was not trained on them."""

    actual: Array  # class codes, or numbers
    predicted: Array  # rows x classes, or numbers; NaN where there is none

    def __len__(self) -> int:
        return len(self.actual)

    def take(self, rows: Array) -> "Labelled":
        return Labelled(self.actual[rows], self.predicted[rows])

    def tested(self) -> "Labelled":
        """The rows that have a prediction; of very many, an even sample."""
        rows = np.flatnonzero(has_prediction(self.predicted))
        return self.take(rows[:: 1 + len(rows) // _MOST_ROWS])


@dataclass(frozen=True)
class LabelEvidence:
    """What `label_signs` looks at. All predictions but `own` are the current model's."""

    before: Labelled  # the old file
    fresh: Labelled  # the rows of the new file that the old one lacks
    own: Array | None = None  # the challenger's predictions for the fresh rows
    # The rows that both files have: their old labels, and each one's label now.
    shared: Labelled | None = None
    labels_now: Array | None = None
    whole: Labelled | None = None  # the new file, in which old rows may have lost their labels
    more_unlabelled: bool = False  # whether a clearly larger share of the rows has no label
    periods: Array | None = None  # for each old row, if skill and shares vary with time
    rows_per_unit: float = 1.0  # where several rows of one person count for little more than one
    class_names: list[str] | None = None  # None for numbers
    noun: str = "labels"


def label_signs(evidence: LabelEvidence) -> list[Sign]:
    """The clearest sign that the labels are damaged, or none.

    >>> truth = np.arange(200.0)
    >>> before, fresh = Labelled(truth, truth), Labelled(-truth, truth)
    >>> [sign.kind for sign in label_signs(LabelEvidence(before, fresh))]
    ['swapped']
    """
    changes = _lost_class if evidence.class_names else _filled_or_rescaled
    found = _relabelled(evidence) or _swapped(evidence) or changes(evidence) or _shuffled(evidence)
    return [found] if found else []


def has_prediction(predicted: Array) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(predicted if predicted.ndim == 1 else predicted[:, 0]))


def were_mended(evidence: LabelEvidence) -> bool:
    """Whether labels changed for ones that fit the data better, so the old ones prove nothing."""
    return _clearly_positive(_changes(evidence)[1])


def _changes(evidence: LabelEvidence) -> tuple[Array, Array]:
    """Which shared rows have another label, and how much better each new label fits."""
    shared, now = evidence.shared, evidence.labels_now
    if shared is None or now is None or not len(shared):
        return np.zeros(0, bool), np.zeros(0)
    was, expected = shared.actual, shared.predicted
    if evidence.class_names:
        changed, rows = was != now, np.arange(len(was))
        gains = expected[rows, now] - expected[rows, was]
    else:
        changed = np.abs(was - now) > _ROUNDING * was.std()
        gains = np.abs(was - expected) - np.abs(now - expected)
    return changed, gains[changed & ~np.isnan(gains)]


def _clearly_positive(gains: Array) -> bool:
    if len(gains) < 2:
        return False
    noise = gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > -stdtrit(len(gains) - 1, _CHANCE) * noise)


def _relabelled(evidence: LabelEvidence) -> Sign | None:
    """Labels may be corrected, but then the new ones fit the data better."""
    changed, gains = _changes(evidence)
    if evidence.shared is None or evidence.labels_now is None or not changed.any():
        return None
    many = changed.mean() > _MOST_RELABELLED
    if names := evidence.class_names:
        was, now = evidence.shared.actual, evidence.labels_now
        sizes, left = (np.bincount(each, minlength=len(names)) for each in (was, now))
        moved = np.bincount(was[changed], minlength=len(names))
        thinned = (moved > _MOST_OF_A_CLASS * sizes) & (moved >= _FEWEST_ROWS / 2)
        many |= thinned.any()
        # The labels of a rare class fit badly even when they are right, so this needs no test.
        if (gone := thinned & (2 * left < sizes)).any():
            code = int(np.argmax(moved * gone))
            return Sign(
                "relabelled",
                f"{moved[code]:,} of the {sizes[code]:,} rows that were {names[code]!r} have "
                "another label now.",
            )
    if not many or _clearly_positive(gains):
        return None
    if _clearly_positive(-gains):
        because = "the old ones fit the data better"
    elif _agreement(evidence.shared.actual, evidence.labels_now, bool(names)) < _UNRELATED:
        because = "the new ones have nothing to do with the old"
    else:
        return None
    return Sign(
        "relabelled",
        f"{changed.sum():,} of the {len(changed):,} rows in both files have other {evidence.noun} "
        f"now, and {because}.",
    )


def _agreement(was: Array, now: Array, classes: bool) -> float:
    """Cohen's kappa or Spearman's correlation; 1 where there are too few rows to tell."""
    if len(was) < 5 * _FEWEST_ROWS:
        return 1.0
    if not classes:
        return _skill(Labelled(was, now))[0]
    size = max(was.max(), now.max()) + 1
    chance = np.bincount(was, minlength=size) @ np.bincount(now, minlength=size) / len(was) ** 2
    return float(((was == now).mean() - chance) / (1 - chance))


def _swapped(evidence: LabelEvidence) -> Sign | None:
    before, fresh, names = evidence.before.tested(), evidence.fresh.tested(), evidence.class_names
    if len(fresh) < _FEWEST_ROWS:
        return None
    if names is None:
        if not _reversed(_skill(before), _skill(fresh), evidence):
            return None
        return Sign(
            "swapped",
            f"The new {evidence.noun} run against the current model: where it expects more they "
            "are less, as if their scale had been turned round.",
        )
    for first in _commonest(fresh.actual):
        # Only the class that its rows now look like can have changed places with it.
        likeness = fresh.predicted[fresh.actual == first].mean(axis=0)
        likeness -= fresh.predicted.mean(axis=0)
        likeness[first] = -np.inf
        second = int(likeness.argmax())
        was, now = (_skill_between(rows, first, second) for rows in (before, fresh))
        if _reversed(was, now, evidence):
            return Sign(
                "swapped",
                f"{names[first]!r} and {names[second]!r} seem to be swapped: on the new rows the "
                f"current model tells them apart the wrong way round (ROC area "
                f"{_as_area(now[0])}, where it had {_as_area(was[0])} and guessing gets 0.50).",
            )
    return None


def _reversed(was: tuple[float, float], now: tuple[float, float], evidence: LabelEvidence) -> bool:
    noise = np.hypot(now[1] * np.sqrt(evidence.rows_per_unit), _swing(evidence)[1] / 2)
    return bool(was[0] >= _SOME_SKILL and -now[0] > max(was[0] / 2, _CLEAR * noise))


def _shuffled(evidence: LabelEvidence) -> Sign | None:
    before, fresh = evidence.before.tested(), evidence.fresh.tested()
    if min(len(before), len(fresh)) < _FEWEST_ROWS:
        return None
    (was, was_noise), (now, noise) = _skill(before), _skill(fresh)
    best = now
    if evidence.own is not None:
        best = max(now, _skill(Labelled(evidence.fresh.actual, evidence.own).tested())[0])
    typical, swing = _swing(evidence)
    # Among rows that are all alike, such as those of one season, any model has less to go on.
    spreads = [float(np.sqrt(rows.predicted.var(axis=0).sum())) for rows in (fresh, before)]
    expected = min(was * min(spreads[0] / (spreads[1] or 1), 1), typical)
    noise = np.hypot(np.hypot(noise, was_noise / 2) * np.sqrt(evidence.rows_per_unit), swing)
    if (
        expected < _SOME_SKILL
        or best > _SKILL_LEFT * expected
        or expected - now < _FAIRLY_CLEAR * noise
    ):
        return None
    figures = f"rank correlation {now:z.2f}, where it had {was:.2f}"
    if evidence.class_names:
        figures = f"ROC area {_as_area(now)}, where it had {_as_area(was)} and guessing gets 0.50"
    return Sign(
        "shuffled",
        f"The {evidence.noun} of the {len(evidence.fresh):,} new rows seem to be shuffled: neither "
        f"model can predict them (the current one has {figures}).",
    )


def _lost_class(evidence: LabelEvidence) -> Sign | None:
    before, names = evidence.before, evidence.class_names or []
    shares = np.bincount(before.actual, minlength=len(names)) / len(before)
    low = shares
    if evidence.periods is not None:
        each = [before.actual[evidence.periods == at] for at in np.unique(evidence.periods)]
        low = np.quantile([np.bincount(x, minlength=len(names)) / len(x) for x in each], 0.25, 0)
    for rows, which in ((evidence.fresh, "new rows"), (evidence.whole, "rows")):
        if rows is None or len(tested := rows.tested()) < _FEWEST_ROWS:
            continue
        now = np.bincount(rows.actual, minlength=len(names)) / len(rows)
        units = len(rows) / evidence.rows_per_unit
        lost = (now < _CLASS_LEFT * np.minimum(low, shares)) & (
            pdtr(now * units, shares * units) < _CHANCE / len(names)
        )
        # If the rows themselves look less like that class, it is the world that has changed.
        expected = tested.predicted.mean(axis=0)
        lost &= evidence.more_unlabelled | (now < _CLASS_LEFT_OF_EXPECTED * expected)
        if lost.any():
            code = int(np.argmax(lost * shares))
            return Sign(
                "lost",
                f"Labels seem to be lost: {names[code]!r} was {shares[code]:.1%} of the rows, and "
                f"is {now[code]:.1%} of the {which}, where the current model expects "
                f"{expected[code]:.1%}.",
            )
    return None


def _filled_or_rescaled(evidence: LabelEvidence) -> Sign | None:
    was, fresh = evidence.before.actual, evidence.fresh.tested()
    if len(fresh) < _FEWEST_ROWS:
        return None
    values, counts = np.unique(fresh.actual, return_counts=True)
    value, share = values[counts.argmax()], counts.max() / len(fresh)
    usual, units = float((was == value).mean()), len(fresh) / evidence.rows_per_unit
    if share - usual > max(_FILLED, 2 * usual, _CLEAR * np.sqrt(share * (1 - share) / units)):
        return Sign(
            "lost",
            f"{evidence.noun.capitalize()} seem to be lost: {share:.0%} of the new rows have the "
            f"value {value:,.6g}, which {usual:.0%} of the old rows had.",
        )
    old, now, expected = (np.median(np.abs(each)) for each in (was, fresh.actual, fresh.predicted))
    larger, smaller = (
        now > _OTHER_SCALE * max(old, expected),
        _OTHER_SCALE * now < min(old, expected),
    )
    if min(old, now) > 0 and (larger or smaller):
        return Sign(
            "scale",
            f"The {evidence.noun} seem to be in another unit: a typical one is {now:,.4g} in the "
            f"new rows, where the current model expects {expected:,.4g}.",
        )
    return None


def _swing(evidence: LabelEvidence) -> tuple[float, float]:
    """The current model's mean skill within a period, and its deviation between periods."""
    if evidence.periods is None:
        return np.inf, 0.0
    each = (evidence.before.take(evidence.periods == at) for at in np.unique(evidence.periods))
    found = np.array([_skill(rows.tested()) for rows in each])
    skills, noises = found[np.isfinite(found[:, 1])].T
    if len(skills) < 2:
        return np.inf, 0.0
    return float(skills.mean()), float(np.sqrt(max(skills.var(ddof=1) - (noises**2).mean(), 0)))


def _skill(rows: Labelled) -> tuple[float, float]:
    """How well predictions and labels agree in rank, from -1 to 1, and its error by chance."""
    if rows.predicted.ndim == 1:
        if len(rows) < 3 or not (np.ptp(rows.actual) and np.ptp(rows.predicted)):
            return 0.0, np.inf
        correlation = np.corrcoef(rankdata(rows.actual), rankdata(rows.predicted))[0, 1]
        return float(correlation), float(1 / np.sqrt(len(rows) - 1))
    codes = _commonest(rows.actual)
    if len(codes) < 2:
        return 0.0, np.inf
    each = [_separation(rows.predicted[:, code], rows.actual == code) for code in codes]
    skill, noise = np.average(each, axis=0, weights=np.bincount(rows.actual)[codes])
    return float(skill), float(noise / np.sqrt(min(len(codes) - 1, 2)))


def _skill_between(rows: Labelled, first: int, second: int) -> tuple[float, float]:
    pair = rows.take(np.isin(rows.actual, [first, second]))
    ours, theirs = pair.predicted[:, first] + 1e-9, pair.predicted[:, second] + 1e-9
    return _separation(ours / (ours + theirs), pair.actual == first)


def _separation(scores: Array, own: Array) -> tuple[float, float]:
    """Somers' D, which is twice the ROC area less one."""
    ours, theirs = int(own.sum()), int((~own).sum())
    if not (ours and theirs):
        return 0.0, np.inf
    area = (rankdata(scores)[own].mean() - (ours + 1) / 2) / theirs
    return float(2 * area - 1), float(np.sqrt((len(own) + 1) / (3 * ours * theirs)))


def _commonest(codes: Array) -> list[int]:
    counts = np.bincount(codes)
    return [
        int(code) for code in np.argsort(-counts, kind="stable")[:_MOST_CLASSES] if counts[code]
    ]


def _as_area(skill: float) -> str:
    return f"{(1 + skill) / 2:.2f}"
