"""A table's stages as plain functions: no checks, gate, report or Prefect."""

from dataclasses import dataclass

from workbench import Workbench

from tenfold.config.job import open_job
from tenfold.problems.results import Selected
from tenfold.problems.tabular.predictor import load
from tenfold.quality.results import Validated
from tenfold.stages.evaluate import evaluate, plan_work
from tenfold.stages.ingest import ingest
from tenfold.stages.prepare import prepare
from tenfold.stages.select import select
from tenfold.stages.snapshot import snapshot
from tenfold.stages.threads import single_threaded
from tenfold.stages.train import train
from tenfold.store.stages import Output, write_stage


@dataclass
class Models:
    candidates: dict
    selected: Selected

    @property
    def winner(self):
        return self.selected.leaderboard.winners[0]

    @property
    def prepared(self):
        return self.candidates[self.winner.model].prepared

    def score(self, model, metric="accuracy", protocol="cv", field="value"):
        scores = self.selected.scores.set_index(["model", "metric", "protocol"])
        return scores.loc[(model, metric, protocol), field]

    def tested(self, model, protocol="cv"):
        table = self.candidates[model].evaluated.predictions
        return table[table["protocol"] == protocol]

    def predictor(self, model=None):
        return load(self.candidates[model or self.winner.model], self.selected)


def build(root, frame, settings="", current=None, target="label"):
    """`settings` are lines of the data set's table. `current` is an earlier result."""
    project = Workbench(root, None)
    project.configure(settings, target)
    project.write("data.csv", frame)
    return build_file(root, "d", current)


def build_file(root, name, current=None, **options):
    job = open_job(name, root, **options)
    with single_threaded():
        ingested = ingest(job, snapshot(job), None)
        validated = write_stage(root / "unchecked", Output()).view(Validated)
        prepared = prepare(job, ingested, validated, current and current.prepared)
        candidates = [train(w, evaluate(w, [])) for w in plan_work(job, ingested, prepared)]
        return Models({each.plan.name: each for each in candidates}, select(job, candidates))
