"""A data set's own checks, written out as a suite for Great Expectations."""

from collections.abc import Iterator
from typing import Any

from tenfold.config.checks import Check
from tenfold.quality import named_expectations
from tenfold.quality.engine import expectation, suite_json
from tenfold.quality.row_rules import allowed_values, whole_value_regex
from tenfold.quality.rules import Rule, refuse_unusable, rules_of

_DTYPES = {
    "number": ["int64", "float64", "Int64Dtype", "Float64Dtype", "int32", "float32"],
    "boolean": ["bool", "BooleanDtype"],
    "date": ["datetime64[us]", "datetime64[ns]", "Timestamp"],
}


def to_suite(name: str, checks: list[Check], types: dict[str, str]) -> tuple[str, list[Rule]]:
    """The suite's JSON, and the rules that it lacks. `types` are those of the data's columns.

    A suite knows neither the clock nor other data sets, so `fresh` and `references` are left out.
    """
    refuse_unusable(checks)
    written, left_out = [], []
    for rule in rules_of(checks):
        check = rule.check
        severity = "critical" if check.severity == "error" else "warning"
        if rule.form == "expectation":
            written.append(named_expectations.build(check, severity=severity))
        elif found := list(_expectations(rule, types.get(check.column or ""))):
            column = {} if rule.form == "row_count" else {"column": check.column}
            written += [expectation(n, severity=severity, **column, **args) for n, args in found]
        else:
            left_out.append(rule)
    return suite_json(name, written), left_out


def _expectations(rule: Rule, kind: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    check, values_to = rule.check, "expect_column_values_to"
    match rule.form:
        case "column":
            yield "expect_column_to_exist", {}
        case "type" if check.type in ("nominal", "text"):
            yield f"{values_to}_be_of_type", {"type_": "str"}
        case "type":
            yield f"{values_to}_be_in_type_list", {"type_list": _DTYPES[str(check.type)]}
        case "range":
            yield f"{values_to}_be_between", {"min_value": check.min, "max_value": check.max}
        case "values":
            yield f"{values_to}_be_in_set", {"value_set": _value_set(check, kind)}
        case "pattern":
            yield f"{values_to}_match_regex", {"regex": whole_value_regex(str(check.pattern))}
        case "unique":
            yield f"{values_to}_be_unique", {}
        case "max_missing":  # rounded, since 1 - 0.7 is over 0.3
            yield f"{values_to}_not_be_null", {"mostly": round(1 - (check.max_missing or 0), 12)}
        case "row_count":
            bounds = {"min_value": check.min_rows, "max_value": check.max_rows}
            yield "expect_table_row_count_to_be_between", bounds


def _value_set(check: Check, kind: str | None) -> list[Any]:
    if kind == "number":
        return [value for value in allowed_values(check, kind) if value == value]
    return list(check.values or [])
