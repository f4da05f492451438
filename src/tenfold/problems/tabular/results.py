"""The tables that a table's stages store. Those that format 1 lacks are optional."""

from typing import Literal

from msgspec import Struct

from tenfold.problems.results import Evaluated, Prepared, Selected, Trained
from tenfold.store.stages import OptionalTable, Table


class PreparedTable(Prepared, frozen=True):
    columns = Table()
    values = Table()
    roles = Table()
    classes = OptionalTable()  # absent for numbers


class EvaluatedTable(Evaluated, frozen=True):
    tuning = OptionalTable()
    permutation_importances = OptionalTable()
    # With a hold-out: cross-validation within the other rows.
    inner_predictions = OptionalTable()
    blend = OptionalTable()  # the mean of the folds' models
    members = OptionalTable()
    # For classes.
    error_sums = OptionalTable()
    confusion = OptionalTable()
    class_scores = OptionalTable()
    roc = OptionalTable()
    calibration = OptionalTable()
    # For numbers.
    intervals = OptionalTable()


Family = Literal["baseline", "blend", "tree", "bayes", "estimator"]


class ModelFacts(Struct, frozen=True):
    family: Family


class TrainedTable(Trained, frozen=True):
    # The model itself, by its family.
    constant = Table()
    blend = Table()
    bayes_parts = Table()
    terms = OptionalTable()
    # What predictions need beside it.
    typical = OptionalTable()
    intervals = OptionalTable()
    permutation_importances = OptionalTable()
    # What it learned, for the report.
    tuning = OptionalTable()
    effects = OptionalTable()
    importances = OptionalTable()
    tree = OptionalTable()
    tree_text = OptionalTable()
    bayes = OptionalTable()


class SelectedTable(Selected, frozen=True):
    features = Table()
    mistakes = Table()
    classes = OptionalTable()
    thresholds = OptionalTable()
    lift = OptionalTable()
    residuals = OptionalTable()
    error_bands = OptionalTable()
