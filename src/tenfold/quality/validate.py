"""Checking a data set: the user's checks, the default ones, drift and the quarantine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.settings import DatasetSettings
from tenfold.config.values import Severity
from tenfold.errors import ConfigError
from tenfold.quality.clock import future_starts
from tenfold.quality.comparison import compare
from tenfold.quality.dataset import NO_ROWS, Rows
from tenfold.quality.drift import if_intended
from tenfold.quality.engine import Engine
from tenfold.quality.findings import Findings
from tenfold.quality.outcome import Outcome, counted, judged, listed, percent
from tenfold.quality.profile import profile_tables
from tenfold.quality.profiled_data import ProfiledData
from tenfold.quality.rating_checks import rating_checks
from tenfold.quality.results import CheckFacts, Validated
from tenfold.quality.rules import refuse_unusable, rules_of
from tenfold.quality.series import as_text
from tenfold.quality.table_checks import learnable, table_checks
from tenfold.quality.user_checks import UserChecks, row_count
from tenfold.store.stages import Output

# The default checks that `severity` can change.
DEFAULTS: dict[str, Severity] = {
    "shrunken": "error",
    "empty_parts": "warning",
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
_LEAST_SHARE_OF_ROWS = 0.5


@dataclass(frozen=True)
class Context:
    """What the verdict depends on, besides the data and its settings."""

    now: float
    reference: Validated | None = None  # for drift
    keys: dict[str, pd.Index] = field(default_factory=dict)  # for `references` checks
    lost_columns: dict[str, list[str]] = field(
        default_factory=dict
    )  # with the parts that lack them
    selection: str | None = None  # these two are stored: see `CheckFacts`
    name: str | None = None


def preload() -> None:
    """Imports Great Expectations, and takes it once through its paces."""
    Engine().outside([0], low=0)


def refuse_unusable_settings(settings: DatasetSettings) -> None:
    for name in settings.severity:
        if name not in DEFAULTS:
            raise ConfigError(
                f"tenfold.toml: `severity` cannot set {name!r}.", suggest(name, DEFAULTS)
            )
    refuse_unusable(settings.checks)


def validate(profiled: ProfiledData, context: Context) -> Output:
    """The tables and facts of a `Validated`."""
    data, settings = profiled.data, profiled.settings
    engine, findings = Engine(), Findings(data)
    tables = profile_tables(profiled.profiles)

    present = _has_rows(data.rows, engine)
    findings.add(present)
    own = UserChecks(profiled, engine, context.now, context.keys)
    for outcome in own.outcomes(rules_of(settings.checks)):
        findings.add(outcome)
    if present.passed:
        by_kind = table_checks if data.head.kind == "table" else rating_checks
        _add_defaults(findings, _completeness(profiled, context, engine), settings)
        _add_defaults(findings, by_kind(profiled, engine), settings)
        _add_defaults(findings, _future(profiled, context.now, engine), settings)
        if context.reference:
            outcomes, drift = compare(profiled, context.reference, engine)
            _add_defaults(findings, outcomes, settings)
            tables |= drift

    quarantined = _quarantine(findings, profiled, engine)
    if len(quarantined):
        tables[Validated.quarantine] = pd.DataFrame({"row": quarantined})
    failed, errors = findings.failed(), findings.errors
    counts = errors, len(failed) - errors, data.rows
    facts = CheckFacts(
        not errors, *counts, failed, len(quarantined), context.selection, context.name
    )
    return Output(findings.tables() | tables, facts)


def _add_defaults(
    findings: Findings, outcomes: Iterable[Outcome], settings: DatasetSettings
) -> None:
    for outcome in outcomes:
        severity = settings.severity.get(outcome.check, DEFAULTS.get(outcome.check, "error"))
        if severity != "off":
            findings.add(replace(outcome, severity=severity))


def _has_rows(count: int, engine: Engine) -> Outcome:
    passed = engine.within(count, low=1)
    return Outcome("rows", passed, "There are rows." if passed else "There are no rows.")


def _completeness(profiled: ProfiledData, context: Context, engine: Engine) -> Iterator[Outcome]:
    """A query or a folder loses rows and columns without anybody's having edited a file."""
    data = profiled.data
    for name, parts in context.lost_columns.items():
        if name not in profiled.settings.allow_changes:
            fault = f"{name!r} is in earlier parts, but not in {listed(parts)}. {if_intended(name)}"
            yield Outcome("drift_lost_columns", False, fault, name, count=len(parts))
    if len(data.parts) > 1:
        places = engine.outside([part.rows for part in data.parts], low=1)
        empty = [data.parts[place].name for place in places]
        fault = f"There are no rows in {counted(len(empty), 'part')}: {listed(empty)}."
        yield Outcome(
            "empty_parts", not empty, fault if empty else "Every part has rows.", count=len(empty)
        )
    before = context.reference.about if context.reference else None
    if before and context.selection and before.selection == context.selection:
        passed = engine.within(data.rows, low=_LEAST_SHARE_OF_ROWS * before.rows)
        fault = (
            f"The source gave {counted(data.rows, 'row')}, under half of the {before.rows:,} that "
            'it last gave. If that is intended, run once with `severity.shrunken = "warning"`.'
        )
        yield Outcome("shrunken", passed, "The source has not shrunk by half." if passed else fault)


def _future(profiled: ProfiledData, now: float, engine: Engine) -> Iterator[Outcome]:
    last_present = float(np.nextafter(future_starts(now), 0))
    latest = profiled.latest_times
    ahead = engine.outside(list(latest.values()), high=last_present)
    for place, name in enumerate(latest):
        rows = (
            profiled.data.rows_outside(name, -np.inf, last_present) if place in ahead else NO_ROWS
        )
        fault = f"{name!r} lies in the future in {counted(len(rows), 'row')}."
        yield judged("future_times", rows, name, f"No {name!r} lies in the future.", fault)


def _quarantine(findings: Findings, profiled: ProfiledData, engine: Engine) -> Rows:
    """The rows to train without: all those behind the errors, or none."""
    settings, rows = profiled.settings, np.flatnonzero(findings.at_fault)
    if not (settings.quarantine and findings.only_rows_are_at_fault):
        return NO_ROWS
    share = len(rows) / len(findings.at_fault)
    amount = f"{counted(len(rows), 'failing row')} ({percent(share)})"
    if share > settings.quarantine:
        message = f"{amount}: too many for a quarantine of {percent(settings.quarantine)}."
        findings.add(Outcome("quarantine", False, message, count=len(rows)))
        return NO_ROWS
    for outcome in _checks_of_the_rest(profiled, rows, engine):
        if not outcome.passed and outcome.severity == "error":
            message = f"{amount} cannot be quarantined. Without them: {outcome.message}"
            findings.add(Outcome("quarantine", False, message, count=len(rows)))
            return NO_ROWS
    findings.excuse_rows()
    message = f"Training goes without {amount}, in quarantine."
    findings.add(Outcome("quarantine", False, message, severity="warning", count=len(rows)))
    return rows


def _checks_of_the_rest(profiled: ProfiledData, removed: Rows, engine: Engine) -> Iterator[Outcome]:
    count, target = profiled.data.rows - len(removed), profiled.target
    yield _has_rows(count, engine)
    if target:
        gone = as_text(profiled.data.take(removed, [target.name])[target.name]).value_counts()
        counts = target.by_label()
        counts -= gone.reindex(counts.index, fill_value=0)
        yield from learnable(target.name, counts, profiled.has_classes, engine)
    for rule in rules_of(profiled.settings.checks):
        if rule.form == "row_count":
            yield row_count(rule.check, count, engine)
