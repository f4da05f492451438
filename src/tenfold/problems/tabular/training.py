"""The train stage: the model of all rows, with what its predictions and its report need."""

from tenfold.evaluation.splits import Mask
from tenfold.models.blend import Blend
from tenfold.problems.design import ModelPlan
from tenfold.problems.joining import Tables
from tenfold.problems.results import Candidate, Evaluated
from tenfold.problems.tabular.blend import BlendModel
from tenfold.problems.tabular.effects import effects
from tenfold.problems.tabular.explanation import typical_values
from tenfold.problems.tabular.fitting import fit_tuned
from tenfold.problems.tabular.model import Model
from tenfold.problems.tabular.predictor import Predictor, with_model
from tenfold.problems.tabular.results import EvaluatedTable, TrainedTable
from tenfold.problems.tabular.sample import load_sample
from tenfold.problems.tabular.storage import runnable_plan
from tenfold.store.stages import Output, Stage


def train(prepared: Stage, plan: ModelPlan, evaluated: Evaluated) -> Output:
    sample, evaluated = load_sample(prepared), evaluated.view(EvaluatedTable)
    model: Model
    tables: Tables = {}
    if (blend := evaluated.blend) is not None:
        model = BlendModel(sample.schema, Blend.from_frame(blend.drop(columns="model")))
    else:
        model, tables = fit_tuned(sample, sample.everything, plan)
    if (importances := evaluated.permutation_importances) is not None:
        tables[TrainedTable.permutation_importances] = importances.drop(columns="model")
        tables[TrainedTable.effects] = effects(model, sample.inputs, importances)
    if (intervals := evaluated.intervals) is not None:
        tables[TrainedTable.intervals] = intervals.drop(columns="model")
    if sample.schema.features:
        tables[TrainedTable.typical] = typical_values(sample.schema, sample.inputs)
    stored = model.to_output()
    return Output(stored.tables | tables, stored.facts, stored.blobs)


def refit(candidate: Candidate, rows: Mask) -> Predictor:
    """The same plan, fitted on some of its prepared rows."""
    model, _ = fit_tuned(load_sample(candidate.prepared), rows, runnable_plan(candidate))
    return with_model(candidate, model)
