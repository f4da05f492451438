"""The small tables that a report on classification is built from."""

import numpy as np
import pandas as pd

from tenfold.problems.classification.evaluation import probability_columns
from tenfold.problems.classification.preparation import ROLE
from tenfold.problems.classification.sample import load_sample
from tenfold.problems.classification.schema import Schema, as_text
from tenfold.problems.results import Candidate
from tenfold.store.stages import Output

_MOST_NODES = 2_000
_LONGEST_TREE_TEXT = 200_000
_MOST_BAYES_FEATURES = 40
_MOST_MISTAKES = 20


def describe(candidates: list[Candidate], chosen: dict[str, str]) -> Output:
    winner = next(each for each in candidates if each.plan.name == chosen[ROLE])
    sample = load_sample(winner.prepared)
    schema = sample.schema
    weights = np.bincount(sample.labels, sample.weights, len(schema.classes))
    parts: dict[str, list[pd.DataFrame]] = {
        "classes": [pd.DataFrame({"class": schema.class_names, "weight": weights})],
        "features": [winner.prepared.table("columns", ["feature", "source", "kind"])],
        "roc": [winner.evaluated.table("roc")],
        "mistakes": [_mistakes(winner, schema)],
    }
    for candidate in candidates:
        for name, table in _model_tables(candidate).items():
            parts.setdefault(name, []).append(table)
    return Output({name: pd.concat(each, ignore_index=True) for name, each in parts.items()})


def _model_tables(candidate: Candidate) -> dict[str, pd.DataFrame]:
    tables = {
        name: candidate.evaluated.table(name)
        for name in ("confusion", "class_scores", "calibration", "tuning")
        if candidate.evaluated.has(name)
    }
    shorten = {
        "importances": lambda table: table,
        "tree": _top_of_tree,
        "tree_text": _start_of_text,
        "bayes": _most_telling,
    }
    for name, cut in shorten.items():
        if candidate.trained.has(name):
            tables[name] = cut(candidate.trained.table(name))
            tables[name].insert(0, "model", candidate.plan.name)
    return tables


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


def _mistakes(winner: Candidate, schema: Schema) -> pd.DataFrame:
    table = winner.evaluated.table(
        "predictions", ["protocol", "row", "line", "actual", "predicted"]
    )
    shares = winner.evaluated.table("predictions", probability_columns(schema))
    table["probability"] = shares.max(axis=1).astype(float)
    worst = (
        table[(table["protocol"] == "cv") & (table["actual"] != table["predicted"])]
        .sort_values(["probability", "row"], ascending=[False, True], kind="stable")
        .drop_duplicates("row")
        .head(_MOST_MISTAKES)
    )
    names = [None] * len(worst)
    if schema.identifiers:
        [(_, column)] = winner.ingested.table("data", schema.identifiers[:1]).items()
        names = column.iloc[worst["row"]].astype("str").tolist()
    return pd.DataFrame(
        {
            "model": winner.plan.name,
            "line": worst["line"].to_numpy(),
            "name": pd.array(names, "str"),
            "actual": pd.array(as_text(pd.Index(worst["actual"].tolist())), "str"),
            "predicted": pd.array(as_text(pd.Index(worst["predicted"].tolist())), "str"),
            "probability": worst["probability"].to_numpy(),
        }
    )
