"""The user's checks as rules: one for each thing that an entry of `checks` asks for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tenfold.config.checks import Check
from tenfold.errors import ConfigError
from tenfold.quality import named_expectations
from tenfold.quality.outcome import counted, listed, number

# What a rule must see: each row alone, a key for each row, or the whole of the data.
Scope = Literal["row", "key", "whole"]
_SCOPES: dict[str, Scope] = dict.fromkeys(("type", "range", "values", "pattern"), "row")
_SCOPES["unique"] = "key"


@dataclass(frozen=True)
class Rule:
    place: int  # among the data set's rules
    check: Check
    form: str

    @property
    def name(self) -> str:
        return str(self.check.expectation) if self.form == "expectation" else self.form

    @cached_property
    def columns(self) -> list[str]:
        """Those whose values it judges."""
        named = named_expectations.columns_of(self.check) if self.form == "expectation" else []
        return named or ([] if self.check.column is None else [self.check.column])

    @cached_property
    def scope(self) -> Scope:
        if self.form != "expectation":
            return _SCOPES.get(self.form, "whole")
        if named_expectations.is_plain_uniqueness(self.check):
            return "key"
        return "row" if named_expectations.judges_rows_alone(self.check) else "whole"

    @property
    def wanted(self) -> str:
        """What a short form asks each value to be."""
        check = self.check
        if self.form == "range":
            if check.min is not None and check.max is not None:
                return f"a number from {number(check.min)} to {number(check.max)}"
            side, bound = ("most", check.max) if check.min is None else ("least", check.min)
            return f"a number at {side} {number(bound or 0)}"
        return {
            "type": f"a {check.type}",
            "values": f"one of {listed(allowed_labels(check), 10)}",
            "pattern": f"of the pattern {check.pattern}",
            "references": f"found in {check.references}",
        }.get(self.form, self.form)

    def broken_in(self, rows: int) -> str:
        amount = counted(rows, "row")
        if self.form == "expectation":
            return f"{listed(self.columns)}: {self.name} fails in {amount}."
        fault = "missing" if self.form == "max_missing" else f"not {self.wanted}"
        return f"{self.columns[0]!r} is {fault} in {amount}."

    def not_applicable(self, why: str) -> str:
        subject = f" to {self.check.column!r}" if self.check.column else ""
        return f"{self.name} cannot be applied{subject}: {why}"


def allowed_labels(check: Check) -> list[str]:
    return [str(v).lower() if isinstance(v, bool) else str(v) for v in check.values or []]


def rules_of(checks: list[Check]) -> list[Rule]:
    asked = [(check, form) for check in checks for form in _forms_of(check)]
    return [Rule(place, check, form) for place, (check, form) in enumerate(asked)]


def _forms_of(check: Check) -> list[str]:
    asked = {
        "type": check.type is not None,
        "range": check.min is not None or check.max is not None,
        "values": check.values is not None,
        "pattern": check.pattern is not None,
        "unique": check.unique,
        "max_missing": check.max_missing is not None,
        "row_count": check.min_rows is not None or check.max_rows is not None,
        "fresh": check.fresh is not None,
        "references": check.references is not None,
        "expectation": check.expectation is not None,
    }
    return [form for form, wanted in asked.items() if wanted] or ["column"]


def refuse_unusable(checks: list[Check]) -> None:
    for place, check in enumerate(checks):
        try:
            _refuse_unusable(check)
        except ConfigError as error:
            position = sum(other.suite == check.suite for other in checks[: place + 1])
            where = f"{check.suite}, expectation" if check.suite else "tenfold.toml, check"
            about = f" (of {check.column!r})" if check.column else ""
            raise ConfigError(f"{where} {position}{about}: {error}") from None


def _refuse_unusable(check: Check) -> None:
    if check.column is None and set(_forms_of(check)) - {"row_count", "fresh", "expectation"}:
        raise ConfigError("it names no column.", 'Add `column = "NAME"`.')
    for low, high in (("min", "max"), ("min_rows", "max_rows")):
        bounds = [
            bound for bound in (getattr(check, low), getattr(check, high)) if bound is not None
        ]
        if bounds and not bounds[0] <= bounds[-1]:
            raise ConfigError(f"`{low}` must be a number that is no more than `{high}`.")
    if check.values == []:
        raise ConfigError("`values` is empty.", "List the values that are allowed.")
    if check.pattern is not None:
        named_expectations.refuse_bad_pattern(check.pattern)
    if check.expectation:
        named_expectations.refuse_unusable(check)
    elif check.args:
        raise ConfigError("it has `args` but no `expectation`.")
