"""The validate stage: the user's checks, the default ones, drift and the quarantine."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.settings import DatasetSettings
from tenfold.config.values import Severity
from tenfold.errors import ConfigError
from tenfold.quality.clock import future_starts
from tenfold.quality.columns import Column, latest_times
from tenfold.quality.drift import drift_checks, drift_table
from tenfold.quality.engine import Engine
from tenfold.quality.findings import Findings
from tenfold.quality.outcome import Outcome, counted, percent
from tenfold.quality.profile import profile_tables
from tenfold.quality.rating_checks import rating_checks
from tenfold.quality.survey import Survey, take_survey
from tenfold.quality.table_checks import judged, learnable, table_checks
from tenfold.quality.user_checks import UserChecks, forms_of, refuse_unusable, row_count
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output, Stage

# The default checks that `severity` can change.
DEFAULTS: dict[str, Severity] = {
    "single_class": "error",
    "unlabelled_rows": "warning",
    "rare_classes": "warning",
    "class_spellings": "error",
    "target_leak": "warning",
    "infinities": "error",
    "stray_words": "error",
    "empty_columns": "warning",
    "constant_columns": "warning",
    "spellings": "warning",
    "duplicates": "warning",
    "conflicts": "warning",
    "missing_ids": "error",
    "missing_ratings": "error",
    "rating_scale": "error",
    "repeated_pairs": "warning",
    "future_times": "warning",
    "drift_lost_columns": "error",
    "drift_changed_types": "error",
    "drift_new_columns": "warning",
    "drift_row_count": "warning",
    "drift_new_categories": "warning",
    "drift_missing_share": "warning",
    "drift_distribution": "warning",
}


def preload() -> None:
    """Imports Great Expectations, and takes it once through its paces."""
    Engine().outside([0], low=0)


def validate(
    data: Reading, settings: DatasetSettings, *, reference: Stage | None, now: datetime
) -> Output:
    """Checks the data. `reference` is the validate stage of the last accepted data, for drift."""
    _refuse_unusable(settings)
    engine, findings = Engine(), Findings(data)
    survey = take_survey(data, settings)
    tables = profile_tables(survey.profiles)
    latest = latest_times(data.frame)

    present = _has_rows(len(data.frame), engine)
    findings.add(present)
    own = UserChecks(data, engine, latest, now.timestamp())
    for check in settings.checks:
        for outcome in own.run(check):
            findings.add(outcome)
    if present.passed:
        by_kind = table_checks if data.kind == "table" else rating_checks
        _add_defaults(findings, by_kind(survey, engine), settings)
        _add_defaults(findings, _future(data, latest, now.timestamp(), engine), settings)
        if reference:
            tables["drift"] = drift_table(survey, reference, engine)
            _add_defaults(findings, drift_checks(tables["drift"]), settings)

    quarantined = _quarantine(findings, survey, engine)
    if len(quarantined):
        tables["quarantine"] = pd.DataFrame({"row": quarantined})
    return Output(findings.tables() | tables, findings.facts() | {"quarantined": len(quarantined)})


def _refuse_unusable(settings: DatasetSettings) -> None:
    for name in settings.severity:
        if name not in DEFAULTS:
            raise ConfigError(
                f"tenfold.toml: `severity` cannot set {name!r}.", suggest(name, DEFAULTS)
            )
    refuse_unusable(settings.checks)


def _add_defaults(
    findings: Findings, outcomes: Iterable[Outcome], settings: DatasetSettings
) -> None:
    for outcome in outcomes:
        severity = settings.severity.get(outcome.check, DEFAULTS.get(outcome.check, "error"))
        if severity != "off":
            findings.add(replace(outcome, severity=severity))


def _has_rows(count: int, engine: Engine) -> Outcome:
    passed = engine.has_rows(count, 1)
    return Outcome("rows", passed, "There are rows." if passed else "There are no rows.")


def _future(
    data: Reading, latest: dict[str, float], now: float, engine: Engine
) -> Iterator[Outcome]:
    last_present = np.nextafter(future_starts(now), 0)
    for name in latest:
        rows = engine.outside(Column(data.frame[name]).numbers, high=last_present)
        fault = f"{name!r} lies in the future in {counted(len(rows), 'row')}."
        yield judged("future_times", rows, name, f"No {name!r} lies in the future.", fault)


def _quarantine(findings: Findings, survey: Survey, engine: Engine) -> np.ndarray:
    """The rows to train without: all those behind the errors, or none."""
    settings, rows = survey.settings, np.flatnonzero(findings.at_fault)
    if not (settings.quarantine and findings.only_rows_are_at_fault):
        return rows[:0]
    share = len(rows) / len(findings.at_fault)
    amount = f"{counted(len(rows), 'failing row')} ({percent(share)})"
    if share > settings.quarantine:
        message = f"{amount}: too many for a quarantine of {percent(settings.quarantine)}."
        findings.add(Outcome("quarantine", False, message, count=len(rows)))
        return rows[:0]
    for outcome in _checks_of_the_rest(survey, ~findings.at_fault, engine):
        if not outcome.passed and outcome.severity == "error":
            message = f"{amount} cannot be quarantined. Without them: {outcome.message}"
            findings.add(Outcome("quarantine", False, message, count=len(rows)))
            return rows[:0]
    findings.excuse_rows()
    message = f"Training goes without {amount}, in quarantine."
    findings.add(Outcome("quarantine", False, message, severity="warning", count=len(rows)))
    return rows


def _checks_of_the_rest(survey: Survey, kept: np.ndarray, engine: Engine) -> Iterator[Outcome]:
    count = int(kept.sum())
    yield _has_rows(count, engine)
    if survey.target:
        yield from learnable(Column(survey.target.values[kept]), engine)
    for check in survey.settings.checks:
        if "row_count" in forms_of(check):
            yield row_count(check, count, engine)
