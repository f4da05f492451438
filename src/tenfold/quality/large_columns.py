"""Expectations on the whole of a column that is too long to hand to Great Expectations.

It holds some eight copies of what it validates. So the figure that an expectation bounds, or the
few values that it turns on, are gathered batch by batch, and it judges those.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace as with_fields
from numpy.typing import NDArray

from tenfold.config.checks import Check
from tenfold.quality import named_expectations as named
from tenfold.quality.dataset import NO_ROWS, Dataset, stacked
from tenfold.quality.engine import Engine, Verdict
from tenfold.quality.series import Column
from tenfold.quality.sketches import Sketch

MOST_ROWS_AT_ONCE = 3_000_000
_BOUNDS = ("min_value", "max_value", "strict_min", "strict_max")


def judge_row_count(check: Check, rows: int, engine: Engine) -> Verdict:
    exactly = dict.fromkeys(_BOUNDS[:2], check.args["value"]) if "value" in check.args else {}
    return _bounded(rows, check.args | exactly, engine)


class LargeColumn:
    def __init__(self, data: Dataset, sketch: Sketch, engine: Engine) -> None:
        self._data, self._sketch, self._engine, self._name = data, sketch, engine, sketch.name

    def judge(self, check: Check) -> Verdict | None:
        """None if the expectation cannot do without the column itself."""
        kind = named.build(check).expectation_type.removeprefix("expect_column_")
        if figure := self._figures().get(kind.removesuffix("_to_be_between")):
            return _bounded(figure(), check.args, self._engine)
        if kind == "quantile_values_to_be_between" and self._is_finite():
            return self._quantiles(**check.args["quantile_ranges"])
        if kind in ("values_to_be_increasing", "values_to_be_decreasing"):
            return self._order(check)
        if kind.startswith("most_common"):
            return named.judge(check, self._commonest(), self._engine)
        if kind.startswith(("distinct_values", "min", "max")):
            return named.judge(check, self._of_each_batch(_telling_values(kind)), self._engine)
        if "type" in kind:  # a gap changes it
            some = self._of_each_batch(lambda values: values[~values.isna().duplicated()])
            return replace(named.judge(check, some, self._engine), rows=NO_ROWS)
        return None

    def _figures(self) -> dict[str, Callable[[], float]]:
        sketch = self._sketch
        figures: dict[str, Callable[[], float]] = {
            "unique_value_count": self._distinct,
            "proportion_of_unique_values": lambda: self._distinct() / max(sketch.present, 1),
            "proportion_of_non_null_values": lambda: sketch.present / sketch.rows,
        }
        if self._is_finite():
            figures |= {
                "mean": lambda: sketch.mean,
                "stdev": lambda: math.sqrt(sketch.variance),
                "median": lambda: float(np.median(self._numbers(), overwrite_input=True)),
                "sum": lambda: sum(values.sum().item() for values in self._batches()),
            }
        return figures

    def _is_finite(self) -> bool:
        return self._sketch.type == "number" and self._sketch.present > 0 == self._sketch.infinite

    def _batches(self) -> Iterator[pd.Series]:
        return (batch[self._name] for batch in self._data.batches([self._name]))

    def _of_each_batch(self, keep: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
        return stacked([keep(values).to_frame() for values in self._batches()])

    def _gathered(self, values_of: Callable[[Column], NDArray[Any]], dtype: type) -> NDArray[Any]:
        gathered: NDArray[Any] = np.empty(self._sketch.present, dtype)
        end = 0
        for values in self._batches():
            some = values_of(Column(values.dropna()))
            gathered[end : end + len(some)] = some
            end += len(some)
        return gathered

    def _numbers(self) -> NDArray[np.float64]:
        return self._gathered(lambda column: column.numbers, float)

    def _distinct(self) -> int:
        keys = self._gathered(Column.keys, np.uint64)
        keys.sort()
        return int(np.count_nonzero(keys[1:] != keys[:-1])) + bool(len(keys))

    def _commonest(self) -> pd.DataFrame:
        counts = stacked([values.value_counts().reset_index(name="") for values in self._batches()])
        totals = counts.groupby(self._name, observed=True)[""].sum()
        return totals[totals == totals.max()].index.to_frame(index=False)

    def _quantiles(self, quantiles: list[float], value_ranges: list[list[Any]]) -> Verdict:
        found = np.quantile(self._numbers(), quantiles, method="nearest", overwrite_input=True)
        passed = all(
            ends == [None, None] or self._engine.within(value, *ends)
            for value, ends in zip(found, map(list, value_ranges), strict=True)
        )
        return Verdict(passed, NO_ROWS, observed=found.tolist())

    def _order(self, check: Check) -> Verdict:
        """Each batch is judged behind the last value of those before it."""
        strict = with_fields(check, args=check.args | {"mostly": 1})
        found, start, last = [NO_ROWS], 0, self._data.head.frame[[self._name]]
        for batch in self._data.batches([self._name]):
            joined = stacked([last, batch])
            found.append(named.judge(strict, joined, self._engine).blamed() + start - len(last))
            start, last = start + len(batch), joined.dropna()[-1:]
        rows, present = np.concatenate(found), self._sketch.present
        return Verdict(named.holds_mostly(check, len(rows), present), rows)


def _telling_values(kind: str) -> Callable[[pd.Series], pd.Series]:
    def extremes(values: pd.Series) -> pd.Series:
        return values[values.isin([values.min(), values.max()])].drop_duplicates()

    def keep(values: pd.Series) -> pd.Series:
        ordered = values.dtype.kind in "ifM" and not kind.startswith("distinct")
        return extremes(values) if ordered else values.drop_duplicates()

    return keep


def _bounded(figure: float, arguments: dict[str, Any], engine: Engine) -> Verdict:
    bounds = {key: arguments[key] for key in _BOUNDS if key in arguments}
    return engine.whole([figure], "expect_column_max_to_be_between", **bounds)
