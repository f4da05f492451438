"""Writing a frame for the user: CSV that is safe to open in a spreadsheet, Parquet or JSON."""

import filecmp
import sys
from argparse import Namespace
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa

from tenfold.cli.output import clear_progress, print_json, print_table
from tenfold.config.project import open_project
from tenfold.errors import ConfigError
from tenfold.store.files import replacing
from tenfold.store.layout import processed_folder

# A spreadsheet runs a cell that starts with one of these, unless it is a number or a lone sign.
_FORMULA = r"[\s]*[=+\-@]|[\t\r]"
_HARMLESS = r"\s*(?:[+-]|[+-]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?%?)\s*"


def export(
    frame: pd.DataFrame, path: Path | None, *, as_json: bool = False, key: str = "rows"
) -> None:
    """To a `.csv`, `.parquet` or `.json` file, or to stdout as CSV or as `{key: [...]}`."""
    clear_progress()
    if path is None:
        if as_json:
            print_json({key: records(frame)})
        else:
            sys.stdout.flush()
            _as_text(frame).to_csv(sys.stdout.buffer, index=False, lineterminator="\n")
        return
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".parquet", ".json"):
        raise ConfigError(f"Cannot write {path}.", "Name a .csv, .parquet or .json file.")
    with replacing(path) as temporary:
        if suffix == ".parquet":
            frame.to_parquet(temporary, index=False)
        elif suffix == ".json":
            temporary.write_bytes(msgspec.json.encode({key: records(frame)}))
        else:
            _as_text(frame).to_csv(temporary, index=False, lineterminator="\n")
    if as_json:
        print_json({"path": str(path), "rows": len(frame)})


def output_path(arguments: Namespace, source: Path | None) -> Path | None:
    """Where `-o` points, unless that is a file of the user's data."""
    if arguments.output is None:
        return None
    path, project = (
        (arguments.directory / arguments.output).resolve(),
        open_project(arguments.directory),
    )
    inputs = [source, *(project.root / each.path for each in project.settings.datasets.values())]
    copies = processed_folder(project).glob("*/input/*/files/**/*") if path.is_file() else ()
    if any(each and path.is_relative_to(each.resolve()) for each in inputs) or any(
        copy.name == path.name and filecmp.cmp(copy, path, shallow=False) for copy in copies
    ):
        raise ConfigError(
            f"{arguments.output} is the input of a data set or of this command.",
            "Write to another file.",
        )
    return path


def show(frame: pd.DataFrame) -> None:
    print_table(list(frame), (row.values() for row in records(frame)))


def records(frame: pd.DataFrame) -> list[dict[str, object]]:
    return pa.Table.from_pandas(frame, preserve_index=False).to_pylist()


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    texts = {
        name: _defuse(column.astype("str"))
        for name, column in frame.items()
        if column.dtype.kind == "O"
    }
    return frame.assign(**texts).set_axis(_defuse(frame.columns.to_series().astype("str")), axis=1)


def _defuse(texts: pd.Series) -> pd.Series:
    runs = texts.str.match(f"(?:{_FORMULA})") & ~texts.str.fullmatch(_HARMLESS)
    return texts.mask(runs, "'" + texts) if runs.any() else texts
