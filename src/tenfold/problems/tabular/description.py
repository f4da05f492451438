"""The small tables that a report on any table is built from."""

import pandas as pd

from tenfold.problems.joining import Tables
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.results import (
    EvaluatedTable,
    PreparedTable,
    SelectedTable,
    TrainedTable,
)
from tenfold.problems.tabular.sample import Sample
from tenfold.store.ingested import Ingested

MOST_MISTAKES = 20


def describe(candidates: list[Candidate], winner: Candidate) -> Tables:
    features = winner.prepared.view(PreparedTable).columns[["feature", "source", "kind"]]
    every = [EvaluatedTable.tuning, EvaluatedTable.members, TrainedTable.importances]
    own = [EvaluatedTable.permutation_importances, TrainedTable.effects]
    return {SelectedTable.features: features} | gather(candidates, every) | gather([winner], own)


def gather(candidates: list[Candidate], names: list[str]) -> Tables:
    """Those tables of the candidates' evaluate stages, or else of their train stages."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for candidate in candidates:
        for name in names:
            if candidate.evaluated.has(name):
                parts.setdefault(name, []).append(candidate.evaluated.table(name))
            elif candidate.trained.has(name):
                table = candidate.trained.table(name)
                table.insert(0, "model", candidate.plan.name)
                parts.setdefault(name, []).append(table)
    return {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}


def named_rows(sample: Sample, winner: Candidate, places: pd.Index) -> pd.DataFrame:
    """The start of a table of mistakes: where some prepared rows are, and what they are called."""
    rows, names = sample.rows.iloc[places], [None] * len(places)
    if identifiers := sample.schema.identifiers[:1]:
        column = winner.ingested.table(Ingested.data, identifiers).iloc[rows["row"], 0]
        names = column.astype("str").tolist()
    return pd.DataFrame(
        {"model": winner.plan.name, "line": rows["line"].to_numpy(), "name": pd.array(names, "str")}
    )
