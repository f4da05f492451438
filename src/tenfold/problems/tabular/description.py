"""The small tables that a report on any table is built from."""

import numpy as np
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
    rows = sample.rows["row"].to_numpy()[places]
    ascending, order = np.unique(rows, return_inverse=True)
    identifiers = sample.schema.identifiers[:1]
    found = winner.ingested.reading(identifiers, ascending)
    table = found.origin.filter(["file", "line"]).take(order).reset_index(drop=True)
    names = found.frame[identifiers[0]].astype("str").array[order] if identifiers else None
    table.insert(0, "model", winner.plan.name)
    return table.assign(name=pd.Series(names, table.index, "str"))
