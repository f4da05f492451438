"""One column's values, in the forms that the checks need."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tenfold.quality.hashing import MISSING_KEY, Keys, number_keys, text_keys
from tenfold.store.ingested import column_type

ORDERED_TYPES = ("number", "date")
_NUMBER = r"^\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*$"
_MICROSECONDS = 1e6


def holds_lists(values: pd.Series) -> bool:
    """Whether it is a column such as `tags`."""
    return column_type(values.dtype) == "text" and not isinstance(values.dtype, pd.StringDtype)


def as_text(values: pd.Series) -> pd.Series:
    """Any column as `str`: 3.0 is "3", and a time has no needless zeros."""
    if holds_lists(values):
        text = pc.binary_join(pa.array(values, pa.list_(pa.string())), ", ")
    else:
        text = pc.cast(pa.array(values, from_pandas=True), pa.large_string())
    if values.dtype.kind == "M":
        text = pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?Z?$", "", max_replacements=1)
    return pd.Series(pd.array(text, dtype="str"))


def parse_numbers(text: pd.Series) -> NDArray[np.float64]:
    """NaN where the text is not a number."""
    numbers = text.where(text.str.contains(_NUMBER)).str.strip()
    return np.asarray(pc.cast(pa.array(numbers, from_pandas=True), pa.float64()), dtype=float)


class Column:
    """Each form is worked out when first asked for, and lives as long as this object."""

    def __init__(self, values: pd.Series) -> None:
        self.name = str(values.name)
        self.values = as_text(values) if holds_lists(values) else values
        self.type = column_type(values.dtype)
        self.is_ordered = self.type in ORDERED_TYPES

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Dates are epoch seconds. What is missing, or is not a number, is NaN."""
        if self.type == "date":
            times = self.values.to_numpy(dtype="datetime64[us]")
            return np.where(np.isnat(times), np.nan, times.view(np.int64) / _MICROSECONDS)
        if self.type in ("number", "boolean"):
            return self.values.to_numpy(dtype=float, na_value=np.nan)
        return np.append(parse_numbers(self.labels), np.nan)[self.codes]

    @cached_property
    def _coded(self) -> tuple[NDArray[Any], Any]:
        if self.type == "nominal":
            return self.values.array.codes, self.values.array.categories
        if self.type == "text":
            encoded = pc.dictionary_encode(pa.chunked_array(pa.array(self.values)))
            encoded = encoded.combine_chunks()
            return np.asarray(encoded.indices.fill_null(-1)), pd.array(encoded.dictionary, "str")
        return pd.factorize(self.values, sort=True)

    @property
    def codes(self) -> NDArray[Any]:
        """Each row's place in `labels`, or -1 if it is missing."""
        return self._coded[0]

    @property
    def uniques(self) -> Any:
        """The values that `labels` spells."""
        return self._coded[1]

    @cached_property
    def labels(self) -> pd.Series:
        """The distinct values as text, with a nominal column's unused ones."""
        return as_text(pd.Series(self._coded[1]))

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The number of rows with each label."""
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.uniques) + 1)[
            1:
        ]

    @property
    def present(self) -> int:
        return int(self.counts.sum())

    @property
    def distinct(self) -> int:
        return int(np.count_nonzero(self.counts))

    def rows_with(self, labels: NDArray[Any]) -> NDArray[np.intp]:
        """The rows whose code is among `labels`."""
        wanted = np.zeros(len(self.counts) + 1, dtype=bool)
        wanted[labels] = True
        return np.flatnonzero(wanted[self.codes])

    @cached_property
    def label_keys(self) -> Keys:
        return text_keys(self.labels)

    def keys(self) -> Keys:
        """Equal where the values are, in any batch of the data. See `hashing`."""
        if not self.is_ordered:
            return np.append(self.label_keys, MISSING_KEY)[self.codes]
        if self.type == "date":  # NaT has the bits of the missing key
            return self.values.to_numpy(dtype="datetime64[us]").view(np.uint64)
        if self.values.dtype.kind in "iu":  # a float cannot tell large ids apart
            least = np.iinfo(np.int64).min
            return self.values.to_numpy(dtype=np.int64, na_value=least).view(np.uint64)
        return number_keys(self.numbers)
