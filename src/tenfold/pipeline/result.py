"""What a run tells its caller. Light to import."""

from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from tenfold.config.project import Project
from tenfold.evaluation.facts import FoldChoice, Hold, Leak, Live
from tenfold.evaluation.scores import Score, Winner
from tenfold.registry.records import FailedCheck, Run, Status
from tenfold.store.layout import dataset_folder, report_path

STAGES = ("ingest", "validate", "preprocess", "train", "evaluate")
EXIT_STATUS = {"error": 2, "failed_checks": 1, "held": 3, "ok": 0}  # the worst first


class Outcome(Struct, frozen=True):
    """A run's record, and why each of its stages was computed."""

    run: Run
    computed: dict[str, list[str]]


class StageResult(Struct, frozen=True, omit_defaults=True):
    path: str
    reused: bool
    why: list[str] = []  # the causes of computing it again
    computed: list[str] = []  # for train and evaluate: the models that were not reused


class Result(Struct, frozen=True, kw_only=True):
    """One data set's outcome. Paths are relative to the project."""

    name: str
    run: str | None = None
    status: Status
    report: str | None = None
    stages: dict[str, StageResult] = {}
    metrics: list[Score] = []
    winners: list[Winner] = []
    failed_checks: list[FailedCheck] = []
    reasons: list[str] = []
    notes: list[str] = []
    rows: int | None = None
    unchanged: bool = False
    folds: FoldChoice | None = None
    leak: Leak | None = None
    live: Live | None = None
    hold: Hold | None = None

    def score(self, model: str, metric: str, protocol: str = "cv") -> float | None:
        """One model's score under a protocol: `cv`, `holdout`, `train` or `forward`."""
        values = {(each.model, each.metric, each.protocol): each.value for each in self.metrics}
        return values[model, metric, protocol]

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from tenfold.pipeline.notebook import result_as_html

        return result_as_html(self)


def exit_status(results: list[Result]) -> int:
    statuses = {result.status for result in results}
    return next((code for status, code in EXIT_STATUS.items() if status in statuses), 0)


def result_of(project: Project, run: Run, computed: dict[str, list[str]] | None = None) -> Result:
    """`computed` gives the causes for each stage that was computed; None means an earlier run."""
    summary = run.summary
    report = project.relative(report_path(project, summary.dataset, run.id))
    stages: dict[str, Any] = {
        stage: _stage_result(project, run, labels, computed or {})
        for stage in STAGES
        if (labels := [label for label in run.stages if label.partition("/")[0] == stage])
    }
    return Result(
        name=summary.dataset,
        run=run.id,
        status=summary.status,
        report=report,
        stages=stages | {"report": StageResult(report, reused=computed is None)},
        metrics=summary.scores,
        winners=summary.winners,
        failed_checks=summary.failed_checks,
        reasons=summary.reasons,
        notes=summary.notes,
        rows=summary.data.rows if summary.data else None,
        unchanged=computed is None,
        folds=summary.folds,
        leak=summary.leak,
        live=summary.live,
        hold=summary.hold,
    )


def _stage_result(
    project: Project, run: Run, labels: list[str], computed: dict[str, list[str]]
) -> StageResult:
    stage_and_key = PurePosixPath(run.stages[labels[0]]).parts[:2]
    folder = dataset_folder(project, run.summary.dataset).joinpath(*stage_and_key)
    fresh = [label for label in labels if label in computed]
    return StageResult(
        project.relative(folder),
        reused=not fresh,
        why=list(dict.fromkeys(cause for label in fresh for cause in computed[label])),
        computed=[label.partition("/")[2] for label in fresh if "/" in label],
    )
