"""`prepare.function`: the user's own step from a table to its features."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.errors import ConfigError
from tenfold.problems.importer import resolve, users_errors
from tenfold.problems.tabular.schema import as_text

_EXACT_INTEGERS = 2**53
_ROWS_AT_RANDOM, _MOST_SINGLE_ROWS, _ROWS_IN_A_BATCH = 8, 100, 200
_ROWS_ALONE = (
    "It also runs at prediction, on one row or many, so a row's result must follow from that row "
    "alone. Put what is learned from many rows into an estimator's pipeline."
)


@dataclass(frozen=True)
class RowFunction:
    name: str
    package: str  # see `importer.install`

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Its result, in the rows' order and with a reader's types."""
        function, rows = resolve(self.package, self.name), pd.RangeIndex(len(frame))
        given = pd.DataFrame({name: _plain(column) for name, column in frame.items()})
        with users_errors(self.name):
            result = function(given.set_axis(rows))
        if not isinstance(result, pd.DataFrame):
            raise ConfigError(f"{self.name} must return a DataFrame, not {type(result).__name__}.")
        if len(result) != len(rows):
            raise ConfigError(
                f"{self.name} was given {len(rows):,} rows and returned {len(result):,}.",
                "It must return one row for each, since each needs a prediction.",
            )
        if not result.index.equals(rows) and result.index.sort_values().equals(rows):
            result = result.sort_index()
        result = result.set_axis(rows).rename(columns=str)
        if result.columns.has_duplicates:
            twice = result.columns[result.columns.duplicated()][0]
            raise ConfigError(f"{self.name} returned two columns called {twice!r}.")
        return pd.DataFrame({name: _typed(column) for name, column in result.items()}, rows)

    def require_independent_rows(self, frame: pd.DataFrame, whole: pd.DataFrame) -> None:
        """`whole` is its result for the frame. Parts of the frame must give parts of that."""
        for rows in _trials(frame):
            try:
                part = self(frame.iloc[rows])
            except ConfigError as error:
                given = "one row" if len(rows) == 1 else f"{len(rows)} of the rows"
                raise ConfigError(f"Given {given}, {error}", _ROWS_ALONE) from error
            if (column := _first_difference(whole.iloc[rows], part)) is not None:
                raise ConfigError(
                    f"What {self.name} gives a row in {column!r} depends on the other rows.",
                    _ROWS_ALONE,
                )

    def needed_columns(self, frame: pd.DataFrame, features: pd.DataFrame) -> list[str]:
        """The columns without which it fails, or gives other features."""
        rows = np.unique(np.concatenate(list(_trials(frame))))
        frame, features = frame.iloc[rows], features.iloc[rows]
        for name in frame.columns.difference(features.columns, sort=False):
            try:
                result = self(frame.drop(columns=name))
            except ConfigError:
                continue
            if _first_difference(features, result) is None:
                frame = frame.drop(columns=name)
        return list(frame.columns)


def passed_through(given: pd.DataFrame, result: pd.DataFrame) -> list[str]:
    """The columns that a function returned as it got them."""
    return [n for n in given if n in result and result[n].equals(_typed(_plain(given[n])))]


def _plain(column: pd.Series) -> pd.Series:
    """A type that does not depend on which rows there are."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        kind = column.dtype.categories.dtype.kind
        column = column.astype({"i": "Int64", "f": float, "b": "boolean"}.get(kind, "str"))
    if column.dtype.kind in "iu" and not (column.abs() > _EXACT_INTEGERS).any():
        return column.astype(float)
    return column


def _typed(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        column = column.convert_dtypes()
    kind = column.dtype.kind
    if kind == "m":
        return column / pd.Timedelta(days=1)
    if kind == "M":
        return column.dt.tz_localize(None).dt.as_unit("us")
    if kind in "biuf":
        return column.astype("boolean" if kind == "b" else float)
    codes, distinct = pd.factorize(column)
    return pd.Series(np.array([*as_text(distinct), None], object)[codes], dtype="str")


def _trials(frame: pd.DataFrame) -> Iterator[np.ndarray]:
    """Single rows, among them those that filling and clipping would change, and two batches."""
    order = np.random.default_rng(0).permutation(len(frame))
    gaps, extremes = [], []
    for _, column in frame.items():
        gaps += np.flatnonzero(column.isna())[:1].tolist()
        if column.notna().any():
            if column.dtype.kind not in "iufM":  # the rarest and the commonest
                codes = pd.factorize(column, use_na_sentinel=False)[0]
                column = pd.Series(np.bincount(codes)[codes])
            extremes += [column.argmax(), column.argmin()]
    single = dict.fromkeys([*order[:_ROWS_AT_RANDOM], len(frame) - 1, *gaps, *extremes])
    yield from np.array(list(single))[:_MOST_SINGLE_ROWS, None]
    yield order[: min(_ROWS_IN_A_BATCH, len(frame) // 2 + 1)]
    yield np.array(list(single))[::-1]


def _first_difference(expected: pd.DataFrame, found: pd.DataFrame) -> str | None:
    for name, column in expected.items():
        if name not in found:
            return str(name)
        missing, other = column.isna().to_numpy(), found[name]
        if not np.array_equal(missing, other.isna()):
            return str(name)
        one, two = column.to_numpy()[~missing], other.to_numpy()[~missing]
        numbers = one.dtype.kind == two.dtype.kind == "f"
        if not (np.allclose(one, two, 1e-9, 1e-300) if numbers else one.tolist() == two.tolist()):
            return str(name)
    return None
