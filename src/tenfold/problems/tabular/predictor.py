"""A stored model, ready for use: its schema, its steps from a DataFrame, and its decision rule."""

import logging
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.models.blend.inputs import Inputs
from tenfold.problems.classification.decision import ClassRule
from tenfold.problems.importer import install, stored_code
from tenfold.problems.regression.intervals import IntervalRule
from tenfold.problems.results import Candidate, Selected
from tenfold.problems.tabular import explanation
from tenfold.problems.tabular.function import RowFunction
from tenfold.problems.tabular.model import Constant, Model
from tenfold.problems.tabular.results import SelectedTable, TrainedTable
from tenfold.problems.tabular.schema import Matrix, Schema
from tenfold.problems.tabular.storage import family_of, load_model

log = logging.getLogger(__name__)


class Rule(Protocol):
    def decide(self, outputs: Matrix) -> Matrix:
        """Each row's class code, or its number."""

    def columns(self, outputs: Matrix, decided: Matrix) -> dict[str, Any]:
        """`prediction`, and what goes with it."""


@dataclass(frozen=True)
class Predictor:
    """It never changes, so threads can share it. Frames come typed and spelt as in training."""

    model: Model
    rule: Rule
    function: RowFunction | None
    needed: list[str]  # the input's columns
    shown: list[str]  # those that name a row, and are repeated beside its prediction
    importances: dict[str, float]  # of the needed columns; all equal if they are unknown
    typical: Inputs
    uses_sklearn: bool  # so another version of it might predict otherwise

    @property
    def schema(self) -> Schema:
        return self.model.schema

    def outputs(self, frame: pd.DataFrame) -> Matrix:
        """Probabilities or numbers, before any decision."""
        return self.model.predict(self.schema.encode(self._features(frame)))

    def predict(self, frame: pd.DataFrame, explain: bool = False) -> pd.DataFrame:
        """One row for each of the frame's, with its index."""
        features = self._features(frame)
        inputs = self.schema.encode(features)
        self._warn_of_new_values(features, inputs)
        outputs = self.model.predict(inputs)
        decided = self.rule.decide(outputs)
        columns = self.rule.columns(outputs, decided)
        if explain:
            lines = explanation.explain(self.model, inputs, decided, self.typical)
            columns["explanation"] = pd.array(lines, "str")
        names = {n: frame[n].array for n in self.shown if n in frame and n not in columns}
        return pd.DataFrame(names | columns, frame.index)

    def _features(self, frame: pd.DataFrame) -> pd.DataFrame:
        _require_present(self.needed, frame, "The rows lack")
        if self.function is None:
            return frame
        if not len(frame):
            return pd.DataFrame(columns=list(self.schema.sources))
        features = self.function(frame[self.needed])
        _require_present(list(self.schema.sources), features, f"{self.function.name} did not give")
        return features

    def _warn_of_new_values(self, features: pd.DataFrame, inputs: Inputs) -> None:
        for name in self.schema.values:
            if (missing := np.isnan(inputs.values[:, self.schema.places[name][0]])).any():
                new = features[name][missing].dropna()
                if len(new):
                    words = "%s: %d values that the model has not seen count as missing, such as %r"
                    log.warning(words, name, len(new), str(new.iloc[0]))


def _require_present(names: list[str], frame: pd.DataFrame, start: str) -> None:
    present = set(frame.columns.tolist())
    if missing := [name for name in names if name not in present]:
        raise DataError(f"{start} columns that the model needs: {', '.join(map(repr, missing))}.")


def load(candidate: Candidate, selected: Selected | None = None) -> Predictor:
    """Reads no training row. Without `selected`, the likeliest class is predicted."""
    model = load_model(candidate, Schema.from_stage(candidate.prepared))
    return with_model(candidate, model, selected)


def with_model(candidate: Candidate, model: Model, selected: Selected | None = None) -> Predictor:
    schema, details = model.schema, candidate.prepared.design.details
    trained, function = candidate.trained.view(TrainedTable), None
    if name := details.get("function"):
        code = stored_code(name, candidate.prepared.code, candidate.code_root)
        function = RowFunction(name, install(code))
    rule: Rule
    if schema.classes is None:
        rule = IntervalRule.from_table(trained.intervals)
    else:
        decisions = selected.view(SelectedTable).decision if selected else None
        rule = ClassRule.from_table(schema, decisions, candidate.plan.name)
    needed = details.get("needed", list(schema.sources))
    shown = details.get("shown", [*schema.identifiers, *filter(None, [details.get("group")])])
    table = trained.typical
    typical = schema.blank() if table is None else schema.blank(table.to_numpy(float))
    importances = _importances(trained.permutation_importances, needed)
    uses_sklearn = family_of(trained) == "estimator" and not isinstance(model, Constant)
    return Predictor(model, rule, function, needed, shown, importances, typical, uses_sklearn)


def _importances(table: pd.DataFrame | None, needed: list[str]) -> dict[str, float]:
    """What a function's new columns are worth is shared among all that it is given."""
    if table is None or not (table["importance"] > 0).any():
        return dict.fromkeys(needed, 1 / len(needed)) if needed else {}
    shares = dict(zip(table["feature"], table["importance"].clip(lower=0), strict=True))
    derived = sum(share for name, share in shares.items() if name not in needed)
    return {name: float(shares.get(name, 0) + derived / len(needed)) for name in needed}
