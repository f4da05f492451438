"""Great Expectations, through its public interface. No other module imports it."""

import gc
import json
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.errors import ConfigError, TenfoldError
from tenfold.quality.dataset import NO_ROWS, Rows

_EVERY_ROW = {
    "result_format": "COMPLETE",
    "partial_unexpected_count": 5,
    "exclude_unexpected_values": True,
    "return_unexpected_index_query": False,
}
# A context keeps what it has validated, in cycles that only the collector frees.
_CELLS_IN_A_CONTEXT = 4_000_000
_FEW_VALUES = 100


class NotApplicableError(Exception):
    """An expectation could not be worked out on this data. It says why."""


@dataclass(frozen=True)
class Verdict:
    passed: bool
    rows: Rows  # the unexpected ones, if the expectation judges each row
    selected: int = 0  # and how many rows met its condition
    considered: int = 0  # and how many of those it did not pass over as missing
    observed: Any = None  # if it judges the whole

    def blamed(self) -> Rows:
        """For an expectation that judges each row, where no rows must never mean a pass."""
        if not (self.passed or len(self.rows)):
            raise _unreadable()
        return self.rows


@cache
def library() -> Any:
    """The `great_expectations` module, with its telemetry off."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    # The import makes a million lasting objects, which the collector would scan again and again.
    collecting = gc.isenabled()
    gc.disable()
    try:
        with warnings.catch_warnings(action="ignore"):
            import great_expectations
    finally:
        if collecting:
            gc.enable()
    return great_expectations


@cache
def catalogue() -> dict[str, Any]:
    """The classes of the expectations, by their snake_case names."""
    module = library().expectations
    kinds = (getattr(module, name) for name in dir(module) if "xpect" in name)
    return {kind.expectation_type: kind for kind in kinds if getattr(kind, "expectation_type", "")}


def expectation(name: str, **arguments: Any) -> Any:
    """An expectation by its snake_case or CamelCase name, or else a `ConfigError`."""
    kinds = {each.replace("_", ""): kind for each, kind in catalogue().items()}
    if (kind := kinds.get(name.replace("_", "").lower())) is None:
        raise ConfigError(f"there is no expectation called {name!r}.", suggest(name, catalogue()))
    for argument in arguments:
        if argument not in kind.__fields__:
            raise ConfigError(
                f"{name} takes no argument {argument!r}.", suggest(argument, kind.__fields__)
            )
    try:
        with warnings.catch_warnings(action="ignore"):
            return kind(**arguments)
    except (ValueError, library().exceptions.GreatExpectationsError) as error:
        if not hasattr(error, "errors"):  # as pydantic's has
            raise ConfigError(f"{name}: {error}") from None
        first = error.errors()[0]
        place = "" if first["loc"][0] == "__root__" else f"`{first['loc'][0]}`: "
        raise ConfigError(f"{name}: {place}{first['msg'].rstrip('.')}.") from None


def suite_json(name: str, expectations: list[Any]) -> str:
    """A suite, as Great Expectations saves one."""
    with warnings.catch_warnings(action="ignore"):
        suite = _in_a_context(lambda: library().ExpectationSuite(name, expectations).to_json_dict())
    return json.dumps(suite, indent=2, ensure_ascii=False) + "\n"


class Engine:
    """Validates frames, in an ephemeral context of its own. Threads must not share it."""

    def __init__(self) -> None:
        self._cells = 0
        self._answers: dict[str, Rows] = {}  # to small questions, which each part asks again

    @cached_property
    def _batch_definition(self) -> Any:
        context = library().data_context.EphemeralDataContext(_quiet_settings())
        asset = context.data_sources.add_pandas("tenfold").add_dataframe_asset("data")
        return asset.add_batch_definition_whole_dataframe("whole")

    def judge(self, frame: pd.DataFrame, expected: Any) -> Verdict:
        """Validates a frame that has a RangeIndex."""
        if self._cells > _CELLS_IN_A_CONTEXT:
            self._cells = 0
            del self._batch_definition
            gc.collect()
        definition = self._batch_definition
        self._cells += frame.size
        try:
            with warnings.catch_warnings(action="ignore"):
                batch = definition.get_batch({"dataframe": frame})
                result = _in_a_context(partial(batch.validate, expected, result_format=_EVERY_ROW))
        except MemoryError:
            raise
        except Exception as error:  # it lets through some of what pandas raises
            raise NotApplicableError(_first_line(error)) from error
        _raise_caught_error(result.exception_info or {})
        return _verdict(bool(result.success), result.result)

    def whole(self, values: Any, name: str, **arguments: Any) -> Verdict:
        """Validates one column of values."""
        frame = pd.DataFrame({"value": values}, copy=False).reset_index(drop=True)
        return self.judge(frame, expectation(name, column="value", **arguments))

    def unexpected(self, values: Any, name: str, **arguments: Any) -> Rows:
        """The values that fail an expectation which looks at each one alone."""
        if not len(values):
            return NO_ROWS
        if len(values) > _FEW_VALUES:
            return self.whole(values, name, **arguments).blamed()
        question = repr((name, arguments, list(values)))
        if question not in self._answers:
            self._answers[question] = self.whole(values, name, **arguments).blamed()
        return self._answers[question]

    def outside(self, values: Any, low: float | None = None, high: float | None = None) -> Rows:
        """The numbers outside a closed range. Missing ones are within it."""
        numbers = np.asarray(values, dtype=float)
        name = "expect_column_values_to_be_between"
        return self.unexpected(numbers, name, min_value=low, max_value=high)

    def within(self, figure: float, low: float | None = None, high: float | None = None) -> bool:
        return not len(self.outside([figure], low, high))


def _quiet_settings() -> Any:
    types = library().data_context.types.base
    return types.DataContextConfig(
        store_backend_defaults=types.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=types.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )


def _in_a_context(call: Callable[[], Any]) -> Any:
    """It asks for the process's current context too. A notebook's own stays in place."""
    try:
        return call()
    except library().exceptions.DataContextRequiredError:
        library().get_context(_quiet_settings(), mode="ephemeral")
        return call()


def _raise_caught_error(caught: dict[str, Any]) -> None:
    """Else an expectation that could not be worked out would look like one that failed."""
    for error in [caught] if "raised_exception" in caught else caught.values():
        if error["raised_exception"]:
            if "MemoryError" in str(error["exception_traceback"]):
                raise MemoryError
            raise NotApplicableError(_first_line(error["exception_message"]))


def _verdict(passed: bool, result: dict[str, Any]) -> Verdict:
    if result.keys().isdisjoint(("element_count", "unexpected_index_list")):
        odd = result.get("partial_unexpected_list") or None  # those about sets give only this
        return Verdict(passed, NO_ROWS, observed=odd or result.get("observed_value"))
    rows = np.array(result.get("unexpected_index_list") or [], dtype=np.intp)
    if len(rows) != result.get("unexpected_count") or "element_count" not in result:
        raise _unreadable()
    selected = result["element_count"]
    return Verdict(passed, rows, selected, selected - (result.get("missing_count") or 0))


def _unreadable() -> TenfoldError:
    return TenfoldError(
        f"Great Expectations {library().__version__} did not say which rows failed a check.",
        "Install a version that this release of Tenfold was tested with.",
    )


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0]
