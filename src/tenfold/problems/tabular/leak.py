"""Naming the features that nearly settle the target, beside the score without them."""

import pandas as pd

from tenfold.evaluation.facts import Leak
from tenfold.evaluation.splits import Splitter
from tenfold.problems.tabular.probe import Probe
from tenfold.problems.tabular.structure import content_order, sample_for
from tenfold.quality.leaks import settling_columns

_MOST_NAMED = 4


def find_leak(features: pd.DataFrame, target: pd.Series, splitter: Splitter) -> Leak | None:
    """`splitter` divides the rows that have a target."""
    if target.hasnans:
        features, target = features[target.notna()], target.dropna()
    rows = sample_for(splitter, content_order(features, target))
    features, target, splitter = features.iloc[rows], target.iloc[rows], splitter.subset(rows)
    found = settling_columns(features, target, splitter.groups)
    if not found or not (splits := splitter.splits(5, 0)):
        return None
    columns = [name for each in found for name in each]
    probe = Probe.of(features, target, columns)
    score, without = (probe.score(probe.predictions(splits, each)) for each in ([], columns))
    if (
        splitter.forward and score <= without
    ):  # a date can settle the past, and say nothing of the future
        return None
    one = len(columns) == 1
    sentence = (
        f"{_subject(found)} the target. Without {'it' if one else 'them'}, a quick model gets "
        f"{probe.in_words(without)}, against {probe.in_words(score)}. If "
        f"{'it is' if one else 'they are'} not known at the time of prediction, list "
        f"{'it' if one else 'them'} under `prepare.ignore`."
    )
    return Leak(columns, probe.metric, score, without, sentence)


def _subject(found: list[tuple[str, ...]]) -> str:
    names = [" together with ".join(map(repr, each)) for each in found]
    if len(names) == 1:
        return f"{names[0]} nearly settles"
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more"]
    return f"{', '.join(names[:-1])} and {names[-1]} each nearly settle"
