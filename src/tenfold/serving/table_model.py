"""One stored model of a table, with the reading and the checks that new rows go through."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec
import pandas as pd

from tenfold.config.checks import Check, with_suites
from tenfold.config.project import Project
from tenfold.config.read import ReadSettings
from tenfold.errors import ChecksFailedError, ConfigError
from tenfold.problems.results import Candidate, Selected
from tenfold.problems.tabular.predictor import Predictor, load
from tenfold.quality.results import Validated
from tenfold.readers.new_rows import NewRows
from tenfold.readers.schema import TableSchema
from tenfold.registry.records import FailedCheck, History, Run
from tenfold.serving.movement import Movement
from tenfold.stages.versions import library_versions

log = logging.getLogger(__name__)
Rows = tuple[pd.DataFrame, pd.DataFrame | None]  # as the model reads them, and each one's line


@dataclass(frozen=True)
class Scorer:
    """All that predicting needs. It is wholly in memory, and threads may share it."""

    predictor: Predictor
    schema: TableSchema
    reader: NewRows

    @classmethod
    def of(cls, candidate: Candidate, selected: Selected | None, schema: TableSchema) -> "Scorer":
        predictor = load(candidate, selected)
        return cls(predictor, schema, NewRows(schema, predictor.needed))

    def predict(self, frame: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        return self.joined(self.predictor.predict(self.reader.from_frame(frame), explain), frame)

    def joined(self, table: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        """With the frame's own index and identifiers, which it can be joined by."""
        table.index = frame.index
        given = {str(name).strip().casefold(): name for name in frame.columns[::-1]}
        for name in reversed(self.predictor.shown):
            own = name if name in frame else given.get(name.strip().casefold())
            if own is not None and name not in table:
                table.insert(0, name, frame.iloc[:, list(frame).index(own)].array)
        return table


@dataclass
class Findings:
    """What the checks made of a batch. It is filled once the last row has been scored."""

    rows: int = 0
    failed: list[FailedCheck] = field(default_factory=list)
    profile: pd.DataFrame | None = None


class TableModel:
    def __init__(self, project: Project, history: History, run: Run, model: str | None) -> None:
        self.project, self.history, self.run = project, history, run
        summary = run.summary
        if summary.data and summary.data.kind != "table":
            raise ConfigError(
                f"{history.name} holds ratings.", f"Use `tenfold recommend {history.name}`."
            )
        best = summary.winners[0].model
        # Hashing the training data would take longer than predicting. The model's own files count.
        self.candidate = history.candidate(run, model or best, checked=False)
        history.stage(run, f"train/{model or best}")
        self.selected = history.selected(run)
        read = msgspec.convert(summary.settings.get("read", {}), ReadSettings)
        self.scorer = Scorer.of(self.candidate, self.selected, self.candidate.ingested.schema(read))
        then, now = summary.versions["scikit-learn"], library_versions()["scikit-learn"]
        if then != now and self.scorer.predictor.uses_sklearn:
            log.warning(
                "%s was trained with scikit-learn %s, and this is %s. Run it again to be sure.",
                history.name,
                then,
                now,
            )

    def checks(self) -> list[Check]:
        """The user's checks of today, which may be newer than the model."""
        if settings := self.project.settings.datasets.get(self.history.name):
            return with_suites(settings.checks, self.project.root)
        return msgspec.convert(self.run.summary.settings.get("checks", []), list[Check])

    def reader(self, *, identifiers_as_written: bool) -> NewRows:
        """It also reads the columns that only a check looks at."""
        predictor, schema = self.scorer.predictor, self.scorer.schema
        shown = [name for name in predictor.shown if name not in predictor.needed]
        verbatim = shown if identifiers_as_written else []
        taken = {*predictor.needed, *verbatim, predictor.schema.target}
        others = [name for name in schema.columns if name not in taken] if self.checks() else []
        return NewRows(schema, predictor.needed, others, verbatim)

    def scored(
        self,
        batches: Iterable[Rows],
        *,
        explain: bool = False,
        check: bool = True,
        findings: Findings | None = None,
    ) -> Iterator[pd.DataFrame]:
        """Each batch's predictions. After the last, a gross fault raises `ChecksFailedError`.

        Without `check` it is only a warning.
        """
        from tenfold.quality.guard import Guard

        predictor, findings = self.scorer.predictor, findings or Findings()
        validated = self.history.stage(self.run, "validate", checked=False).view(Validated)
        quarantine = self.run.summary.settings.get("quarantine", 0.0)
        options = {"target": predictor.schema.target, "quarantine": quarantine}
        guard = Guard(validated, self.checks(), predictor.importances, **options)
        movement = Movement()
        for frame, lines in batches:
            guard.add(frame, lines)
            table = predictor.predict(frame, explain=explain)
            movement.add(table)
            yield table
        verdict = guard.verdict()
        failed = msgspec.convert(
            [*verdict.faults, *verdict.warnings], list[FailedCheck], from_attributes=True
        )
        if verdict.moved and (sentence := movement.in_words(self.candidate.evaluated)):
            failed.append(FailedCheck("warning", "predictions_moved", None, None, sentence))
        findings.rows, findings.failed, findings.profile = verdict.rows, failed, verdict.profile
        if check and not verdict.passed:
            raise ChecksFailedError(
                "\n".join(
                    [
                        "The rows failed their checks, so none was scored.",
                        *(each.line for each in failed),
                    ]
                ),
                "If they are right, go on with `--no-check`, or `check=False` in Python.",
                failed,
            )
        for each in failed:
            log.warning("%s: %s", self.history.name, each.line)
