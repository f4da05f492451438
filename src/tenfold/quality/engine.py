"""Great Expectations, which decides every check. No other module imports it."""

import gc
import os
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.config.mistakes import suggest
from tenfold.errors import ConfigError

Rows = NDArray[np.intp]  # positions in a frame, ascending
NO_ROWS: Rows = np.empty(0, np.intp)
# Great Expectations copies what it validates, some of it as Python objects.
_ROWS_AT_A_TIME = 1_000_000


class NotApplicableError(Exception):
    """An expectation could not be worked out on this data. It says why."""


@dataclass(frozen=True)
class Verdict:
    passed: bool
    rows: Rows  # the unexpected ones, if the expectation judges each row
    observed: Any = None  # if it judges the whole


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


def expectation(name: str, **arguments: Any) -> Any:
    """An expectation by its snake_case or CamelCase name, or else a `ConfigError`."""
    registry = library().expectations.registry
    known = sorted(registry.list_registered_expectation_implementations())
    spelt = {each.replace("_", ""): each for each in known}.get(name.replace("_", "").lower())
    if spelt is None:
        raise ConfigError(f"there is no expectation called {name!r}.", suggest(name, known))
    kind = registry.get_expectation_impl(spelt)
    for argument in arguments:
        if argument not in kind.__fields__:
            raise ConfigError(
                f"{name} takes no argument {argument!r}.", suggest(argument, kind.__fields__)
            )
    try:
        return kind(**arguments)
    except library().compatibility.pydantic.ValidationError as error:
        first = error.errors()[0]
        place = "" if first["loc"][0] == "__root__" else f"`{first['loc'][0]}`: "
        raise ConfigError(f"{name}: {place}{first['msg'].rstrip('.')}.") from None
    except library().exceptions.GreatExpectationsError as error:
        raise ConfigError(f"{name}: {error}") from None


class Engine:
    """One ephemeral context. Threads must not share it."""

    def __init__(self) -> None:
        types = library().data_context.types.base
        settings = types.DataContextConfig(
            store_backend_defaults=types.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            progress_bars=types.ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        )
        # `get_context` would replace the current context of a notebook that has its own.
        self._context = library().data_context.EphemeralDataContext(settings)

    def judge(self, frame: pd.DataFrame, expected: Any) -> Verdict:
        """Validates a frame that has a RangeIndex.

        `Batch.validate` hashes the frame, and lists unexpected rows as Python objects and as
        text. The two steps beneath it give the same verdict, and the rows as a mask.
        """
        gx = library()
        backend = gx.execution_engine.PandasExecutionEngine(caching=False)
        validator = gx.validator.validator.Validator(
            backend, data_context=self._context, batches=[gx.core.batch.Batch(data=frame)]
        )
        by_row = getattr(expected, "map_metric", None)
        options = {
            "result_format": "BOOLEAN_ONLY" if by_row else "BASIC",
            "catch_exceptions": False,
        }
        try:
            with warnings.catch_warnings(action="ignore"):
                needed = expected.get_validation_dependencies(backend, options)
                metrics, _ = validator.compute_metrics(needed.get_metric_configurations(), options)
                result = expected.metrics_validate(metrics, options, backend)
        except Exception as error:  # it lets through whatever pandas raises
            if isinstance(error.__cause__ or error, MemoryError):
                raise MemoryError from error
            raise NotApplicableError(str(error).strip().partition("\n")[0]) from error
        finally:
            backend.batch_manager.batch_data_cache.clear()  # else a cycle keeps the frame alive
            backend.batch_manager.reset_batch_cache()
            validator.batch_cache.clear()
        masks = [value[0] for key, value in metrics.items() if key[0] == f"{by_row}.condition"]
        rows = _positions(masks[0]) if masks else NO_ROWS
        return Verdict(bool(result.success), rows, result.result.get("observed_value"))

    def whole(self, values: Any, name: str, **arguments: Any) -> Verdict:
        """Validates one column of values."""
        frame = pd.DataFrame({"value": values}, copy=False).reset_index(drop=True)
        return self.judge(frame, expectation(name, column="value", **arguments))

    def unexpected(self, values: Any, name: str, **arguments: Any) -> Rows:
        """The values that fail an expectation which looks at each one alone."""
        parts = [
            self.whole(values[start : start + _ROWS_AT_A_TIME], name, **arguments).rows + start
            for start in range(0, len(values), _ROWS_AT_A_TIME)
        ]
        return np.concatenate([NO_ROWS, *parts])

    def outside(self, values: Any, low: float | None = None, high: float | None = None) -> Rows:
        """The numbers outside a closed range. Missing ones are within it."""
        numbers = np.asarray(values, dtype=float)
        name = "expect_column_values_to_be_between"
        return self.unexpected(numbers, name, min_value=low, max_value=high)

    def missing(self, values: pd.Series) -> Rows:
        return self.whole(values, "expect_column_values_to_not_be_null").rows

    def repeated(self, keys: NDArray[Any]) -> Rows:
        """Every position whose key stands more than once."""
        return self.whole(keys, "expect_column_values_to_be_unique").rows

    def has_rows(self, count: int, least: int | None, most: int | None = None) -> bool:
        name = "expect_table_row_count_to_be_between"
        frame = pd.DataFrame(index=pd.RangeIndex(count))
        return self.judge(frame, expectation(name, min_value=least, max_value=most)).passed


def _positions(mask: pd.Series) -> Rows:
    return mask.index[mask.to_numpy(dtype=bool, na_value=False)].to_numpy(dtype=np.intp)
