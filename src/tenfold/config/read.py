"""Settings for reading a file."""

from typing import Literal

from tenfold.config.values import ColumnType, Scalar, Settings


class ReadSettings(Settings, frozen=True):
    """How to read the file, where it cannot be told from the file itself."""

    format: str | None = None
    kind: Literal["table", "ratings"] | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None  # whether the first row of the table names the columns
    names: list[str] | None = None  # for a file with no header
    sheet: str | None = None
    missing: list[str] | None = None
    day_first: bool | None = None
    zone: str | None = None  # of times that are written without one
    types: dict[str, ColumnType] = {}
    values: dict[str, list[Scalar]] = {}  # declares a nominal column's values and their order
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    weight: str | None = None  # such as a count of plays, or a quantity
    time: str | None = None
    title: str | None = None
    scale: tuple[float, float] | None = None
    include_private: bool = False
