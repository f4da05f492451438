"""Reading a model from its train stage. Each family's libraries load only when it needs them."""

import json
import logging

from msgspec.structs import replace

from tenfold.models.blend import Blend
from tenfold.models.blend.text import TermColumns
from tenfold.problems.classification.bayes import NaiveBayes
from tenfold.problems.code import is_own_code
from tenfold.problems.design import ModelPlan
from tenfold.problems.importer import install, stored_code
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.blend import BlendModel
from tenfold.problems.tabular.model import BASELINES, BAYES, Constant, Model
from tenfold.problems.tabular.results import Family, ModelFacts, TrainedTable
from tenfold.problems.tabular.schema import Schema
from tenfold.problems.tabular.terms import WithTerms, widened_schema
from tenfold.store.stages import Stage

log = logging.getLogger(__name__)


def runnable_plan(candidate: Candidate) -> ModelPlan:
    """Its plan, with any code of the user's taken from the store, if the project allows code."""
    plan = candidate.plan
    if not is_own_code(plan.estimator):
        return replace(plan, package="")
    code = stored_code(plan.estimator, candidate.trained.code, candidate.code_root)
    return replace(plan, package=install(code))


def family_of(trained: Stage) -> Family:
    if trained.manifest.facts is None:  # format 1
        return "estimator" if "model.skops" in trained.manifest.files else "tree"
    return trained.facts(ModelFacts).family


def load_model(candidate: Candidate, schema: Schema) -> Model:
    plan, trained = runnable_plan(candidate), candidate.trained.view(TrainedTable)
    table = trained.terms
    terms = None if table is None else TermColumns.from_frame(table)
    if model := _read(trained, widened_schema(schema, terms) if terms else schema, plan):
        return WithTerms(schema, terms, model) if terms else model
    # A library may not load what another version of it stored, but the rows are stored too.
    from tenfold.problems.tabular.fitting import fit_tuned
    from tenfold.problems.tabular.sample import load_sample

    log.warning("This scikit-learn cannot load the stored %s, so it is fitted again.", plan.name)
    sample = load_sample(candidate.prepared)
    return fit_tuned(sample, sample.everything, plan)[0]


def _read(trained: TrainedTable, schema: Schema, plan: ModelPlan) -> Model | None:
    match family_of(trained):
        case "baseline":
            return Constant(schema, trained.constant["output"].to_numpy())
        case "blend":
            return BlendModel(schema, Blend.from_frame(trained.blend))
        case "bayes":
            return NaiveBayes.from_table(schema, trained.bayes_parts)
        case "tree":
            from tenfold.problems.classification.tree import TreeModel

            return TreeModel.from_stage(schema, trained)
        case "estimator":
            return _read_estimator(trained, schema, plan)


def _read_estimator(trained: TrainedTable, schema: Schema, plan: ModelPlan) -> Model | None:
    from tenfold.problems.classification.bayes_fitting import StoredBayes
    from tenfold.problems.tabular.construction import new_estimator
    from tenfold.problems.tabular.estimator import EstimatorModel
    from tenfold.problems.tabular.skops_file import BLOB, from_file

    if plan.package:  # building it defines its lambdas and local classes
        tuning = trained.tuning
        new_estimator(
            plan, plan.params | ({} if tuning is None else json.loads(tuning["params"][0]))
        )
    if (parts := from_file(trained.path / BLOB, plan)) is None:
        return None
    model = (StoredBayes if plan.estimator == BAYES else EstimatorModel)(schema, plan, **parts)
    if plan.estimator in BASELINES and not plan.params:  # format 1
        return Constant(schema, model.predict(schema.blank())[0])
    return model
