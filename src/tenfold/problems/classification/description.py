"""The small tables that a report on classification is built from."""

import numpy as np
import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.evaluation.losses import likeliest
from tenfold.problems.classification.thresholds import decision_tables
from tenfold.problems.joining import Tables
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.description import MOST_MISTAKES, gather, named_rows
from tenfold.problems.tabular.predictions import held_out
from tenfold.problems.tabular.results import EvaluatedTable, SelectedTable, TrainedTable
from tenfold.problems.tabular.sample import Sample

_MOST_NODES = 2_000
_LONGEST_TREE_TEXT = 200_000
_MOST_BAYES_FEATURES = 40


def describe(
    sample: Sample, candidates: list[Candidate], winner: Candidate, settings: DatasetSettings
) -> Tables:
    names = sample.schema.class_names
    weights = np.bincount(sample.labels, sample.weights, len(names))
    scores = [EvaluatedTable.confusion, EvaluatedTable.class_scores, EvaluatedTable.calibration]
    tables = gather(candidates, scores) | gather([winner], [EvaluatedTable.roc])
    shorten = {
        TrainedTable.tree: _top_of_tree,
        TrainedTable.tree_text: _start_of_text,
        TrainedTable.bayes: _most_telling,
    }
    for name, table in gather(candidates, list(shorten)).items():
        parts = [shorten[name](own) for _, own in table.groupby("model", sort=False)]
        tables[name] = pd.concat(parts, ignore_index=True)
    tables[SelectedTable.classes] = pd.DataFrame({"class": names, "weight": weights})
    tables[SelectedTable.mistakes] = _mistakes(sample, winner)
    return tables | decision_tables(sample, candidates, winner, settings.decision)


def _top_of_tree(tree: pd.DataFrame) -> pd.DataFrame:
    """The heaviest nodes. A parent weighs at least as much as its child, so it is among them."""
    order = tree.sort_values(["weight", "depth"], ascending=[False, True], kind="stable")
    top = order.head(_MOST_NODES).sort_index()
    while not (attached := top["parent"].isin([-1, *top["node"]])).all():  # rounding of weights
        top = top[attached]
    return top


def _start_of_text(table: pd.DataFrame) -> pd.DataFrame:
    [text] = table["text"]
    if len(text) > _LONGEST_TREE_TEXT:
        start = text[:_LONGEST_TREE_TEXT].rpartition("\n")[0]
        text = f"{start}\n... (the train stage's tree_text.parquet has the rest)\n"
    return table.assign(text=text)


def _most_telling(bayes: pd.DataFrame) -> pd.DataFrame:
    by_feature = bayes.groupby("feature", sort=False)["probability"]
    spread = by_feature.max() - by_feature.min()
    return bayes[bayes["feature"].isin(spread.nlargest(_MOST_BAYES_FEATURES).index)]


def _mistakes(sample: Sample, winner: Candidate) -> pd.DataFrame:
    outputs, names = held_out(winner), pd.array(sample.schema.class_names, "str")
    predicted, sureness = likeliest(outputs), pd.Series(outputs.max(axis=1))
    worst = sureness[predicted != sample.labels].dropna().nlargest(MOST_MISTAKES)
    return named_rows(sample, winner, worst.index).assign(
        actual=names[sample.labels[worst.index]],
        predicted=names[predicted[worst.index]],
        probability=worst.to_numpy(),
    )
