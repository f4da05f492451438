"""The stages that a run has gathered so far, and the summary that they add up to."""

import hashlib
import time

import msgspec
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.pipeline.keys import effective_settings, fingerprint, job_folder
from tenfold.pipeline.versions import all_versions
from tenfold.problems.design import Design, ModelPlan
from tenfold.problems.protocol import Contender
from tenfold.quality.clock import clock_state
from tenfold.registry.current import read_registry
from tenfold.registry.diff import differences
from tenfold.registry.records import DataFacts, FailedCheck, History, Run, Status, Summary
from tenfold.store.documents import DamagedError
from tenfold.store.stages import Stage

_CAUSES = {
    "data": "the data changed",
    "settings": "its settings changed",
    "code": "Tenfold changed",
    "libraries": "a library changed",
    "reference": "the last accepted data changed",
    "time": "time has passed",
}


class Ledger(msgspec.Struct):
    job: Job
    started: float = msgspec.field(default_factory=time.time)
    stages: dict[str, Stage] = {}
    plans: list[ModelPlan] = []

    @property
    def history(self) -> History:
        return History(job_folder(self.job))

    @property
    def passed(self) -> bool:
        return bool(self.stages["validate"].manifest.facts["passed"])

    def add(self, label: str, stage: Stage) -> Stage:
        self.stages[label] = stage
        return stage

    def add_model(self, plan: ModelPlan, trained: Stage, evaluated: Stage) -> None:
        self.plans.append(plan)
        self.stages |= {f"train/{plan.name}": trained, f"evaluate/{plan.name}": evaluated}

    def contenders(self) -> list[Contender]:
        labels = "ingest", "preprocess", "train/{}", "evaluate/{}"
        return [
            Contender(plan, *(self.stages[label.format(plan.name)] for label in labels))
            for plan in self.plans
        ]

    def drift_reference(self) -> Stage | None:
        """The checks of the last accepted data that is not this same input."""
        current = read_registry(self.history).current
        for run in self.history.newest_first():
            if run.summary.status == "ok" or run.id == current:
                same = run.stages["input"] == self._folder(self.stages["input"])
                label = "drift_reference" if same else "validate"
                if label not in run.stages:
                    return None
                try:
                    return self.add("drift_reference", self.history.stage(run, label))
                except DamagedError:
                    continue
        return None

    def fingerprint(self) -> str:
        snapshot = self.stages.get("input")
        return fingerprint(self.job, snapshot.digest if snapshot else None)

    def summary(self, status: Status, reasons: list[str]) -> Summary:
        """Without scores, which the caller adds."""
        ingested, validated, prepared = map(self.stages.get, ("ingest", "validate", "preprocess"))
        data = ingested.facts(DataFacts) if ingested else None
        design = prepared.facts(Design) if prepared else None
        findings = validated.manifest.facts["findings"] if validated else []
        return Summary(
            dataset=self.job.name,
            id=self.history.next_id(self.fingerprint()),
            command=self.job.command,
            status=status,
            reasons=reasons,
            file=self.job.source.name,
            input_hash=self._input_hash(),
            settings=effective_settings(self.job),
            versions=all_versions(),
            data=data and replace(data, credit=self.job.settings.credit or data.credit),
            failed_checks=msgspec.convert(findings, list[FailedCheck]),
            method=design.method if design else None,
            notes=[
                *(data.notes if data else []),
                *(design.notes if design else []),
                *(plan.note for plan in self.plans if plan.note),
            ],
            models=self.plans,
        )

    def previous_run(self) -> Run | None:
        runs = (run for run in self.history.newest_first() if run.summary.status != "error")
        return next((run for run in runs if run.summary.command == self.job.command), None)

    def with_changes(self, summary: Summary) -> Summary:
        previous = self.previous_run()
        if previous is None or summary.status == "error":
            return summary
        return replace(
            summary, previous=previous.id, changes=differences(previous.summary, summary)
        )

    def record(self, summary: Summary) -> Run:
        times = summary.data.latest_times if summary.data else {}
        return Run(
            summary=summary,
            started=self.started,
            seconds=time.time() - self.started,
            fingerprint=self.fingerprint(),
            stages={label: self._folder(stage) for label, stage in self.stages.items()},
            clock=clock_state(times, self.job.settings.checks, self.started),
        )

    def causes(self) -> dict[str, list[str]]:
        """For each stage that was computed, why."""
        previous = self.previous_run()
        return {
            label: self._causes(previous, label, stage)
            for label, stage in self.stages.items()
            if not stage.reused and label not in ("input", "report")
        }

    def _causes(self, previous: Run | None, label: str, stage: Stage) -> list[str]:
        if self.job.force:
            return ["forced"]
        if previous is None or label not in previous.stages:
            return ["not computed before"]
        try:
            before = self.history.stage(previous, label, checked=False).manifest.inputs
        except DamagedError:
            before = stage.manifest.inputs
        now = stage.manifest.inputs
        changed = [_CAUSES[part] for part in now if before.get(part) != now[part]]
        return changed or ["its files were missing or damaged"]

    def _folder(self, stage: Stage) -> str:
        return stage.path.relative_to(job_folder(self.job)).as_posix()

    def _input_hash(self) -> str | None:
        if "input" not in self.stages:
            return None
        hashes = list(self.stages["input"].manifest.files.values())
        return (
            hashes[0] if len(hashes) == 1 else hashlib.sha256(" ".join(hashes).encode()).hexdigest()
        )
