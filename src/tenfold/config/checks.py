"""Settings for the user's own checks. Light to import."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from tenfold.config.values import ColumnType, Count, Duration, Scalar, Settings, Severity, Share
from tenfold.errors import ConfigError

# They say how Great Expectations reports a result, and have no bearing on it.
_REPORTING = {"batch_id", "catch_exceptions", "include_config", "result_format"}


class Check(Settings, frozen=True):
    """One of the user's checks: short forms, or Great Expectations' by name or as a suite."""

    column: str | None = None
    type: ColumnType | None = None
    min: float | None = None
    max: float | None = None
    values: list[Scalar] | None = None
    pattern: str | None = None
    unique: bool = False
    max_missing: Share | None = None
    min_rows: Count | None = None
    max_rows: Count | None = None
    fresh: Duration | None = None
    expectation: str | None = None
    args: dict[str, Any] = {}
    severity: Severity = "error"
    suite: str | None = None  # a JSON file; beside `expectation`, the file that it came from
    references: Annotated[str, Meta(pattern=r"^.+\..+$")] | None = None  # DATASET.COLUMN


class _SavedExpectation(Struct):
    type: str | None = None
    expectation_type: str | None = None  # before Great Expectations 1.0
    kwargs: dict[str, Any] = {}
    severity: str = "critical"


class _SavedSuite(Struct):
    expectations: list[_SavedExpectation]
    suite_parameters: dict[str, Any] | None = None
    evaluation_parameters: dict[str, Any] | None = None  # before Great Expectations 1.0


def with_suites(checks: list[Check], root: Path) -> list[Check]:
    """The checks, with each suite's expectations in its place.

    So a suite's content counts in every key and is in the run's record, like any setting.
    """
    return [
        each
        for check in checks
        for each in (_read_suite(check, root) if check.suite and not check.expectation else [check])
    ]


def _read_suite(check: Check, root: Path) -> list[Check]:
    about = f"tenfold.toml: the suite {check.suite}"
    if check != Check(suite=check.suite, severity=check.severity):
        raise ConfigError(f"{about} takes only `severity`.", "Give other checks their own entry.")
    try:
        text = (root / str(check.suite)).read_text("utf-8-sig")
        suite = msgspec.json.decode(text, type=_SavedSuite)
    except OSError as error:
        raise ConfigError(f"{about} cannot be read: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ConfigError(f"{about} is not one of Great Expectations: {error}.") from None
    if not suite.expectations:
        raise ConfigError(f"{about} has no expectations.")
    parameters = suite.suite_parameters or suite.evaluation_parameters or {}
    checks = []
    for saved in suite.expectations:
        if not (name := saved.type or saved.expectation_type):
            raise ConfigError(f"{about} has an expectation with no `type`.")
        arguments = {
            key: _filled_in(value, parameters, about)
            for key, value in saved.kwargs.items()
            if key not in _REPORTING and value is not None
        }
        checks.append(
            Check(
                column=arguments.pop("column", None),
                expectation=name,
                args=arguments,
                severity=check.severity if saved.severity.lower() == "critical" else "warning",
                suite=check.suite,
            )
        )
    return checks


def _filled_in(value: Any, parameters: dict[str, Any], about: str) -> Any:
    if not (isinstance(value, dict) and "$PARAMETER" in value):
        return value
    name = value["$PARAMETER"]
    if name not in parameters:
        raise ConfigError(f"{about} needs {name!r}.", "Give it in the file's `suite_parameters`.")
    return parameters[name]
