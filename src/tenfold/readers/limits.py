"""The sizes past which input is refused. docs/data.md lists them for users."""

from tenfold.errors import DataError

MEGABYTE = 2**20
LINE_BYTES = 16 * MEGABYTE
COLUMNS = 100_000
COLUMN_TEXT_BYTES = 2**31 - 1  # what one Arrow array can address
NESTING = 100
DOCUMENT_BYTES = 256 * MEGABYTE  # bookmark exports, which are parsed whole
ARCHIVE_MEMBERS = 10_000
CELLS = 500_000_000  # of Parquet and sparse ARFF, where a small file can describe a huge table
SHEET_CELLS = 20_000_000
EXPANSION = 200
FREE_EXPANSION_BYTES = 32 * MEGABYTE  # a small file may compress as well as it likes


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise DataError(f"{name} has more than the limit of {COLUMNS:,} columns.")


def check_cells(name: str, rows: int, columns: int, limit: int = CELLS) -> None:
    check_columns(name, columns)
    if rows * columns > limit:
        raise DataError(
            f"{name}: {rows:,} rows by {columns:,} columns is past the limit of {limit:,} cells."
        )


def check_expansion(name: str, packed: int, expanded: int) -> None:
    if expanded > max(FREE_EXPANSION_BYTES, EXPANSION * packed):
        raise DataError(
            f"{name} expands past the limit of {EXPANSION} times its size.",
            "If you trust it, unpack it yourself and give Tenfold the contents.",
        )


def check_text(name: str, column: str, size: int) -> None:
    if size > COLUMN_TEXT_BYTES:
        raise DataError(f"{name}: column {column!r} holds more than the limit of 2 GB of text.")
