"""A command's table, on stdout or in the file of `-o`."""

import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from tenfold.cli.output import clear_progress, print_json, print_table, printable
from tenfold.config.project import open_project
from tenfold.registry.outputs import checked_output
from tenfold.serving.tables import records, write_csv, write_frames, write_json, writer_for

_BYTES_IN_MEMORY = 2**26


def export(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    path: Path | None,
    *,
    as_json: bool = False,
    key: str = "rows",
) -> None:
    """To a `.csv`, `.parquet` or `.json` file, or to stdout as CSV or as `{key: [...]}`."""
    lengths: list[int] = []

    def frames() -> Iterator[pd.DataFrame]:
        for frame in [table] if isinstance(table, pd.DataFrame) else table:
            lengths.append(len(frame))
            yield frame

    if path:
        write_frames(frames(), path, key)
        clear_progress()
        if as_json:
            print_json({"path": str(path), "rows": sum(lengths)})
        return
    # Held back until the last batch has passed its checks.
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as held:
        (write_json if as_json else write_csv)(frames(), held, key)  # type: ignore[arg-type]
        held.seek(0)
        clear_progress()
        sys.stdout.flush()
        if sys.stdout.isatty():
            sys.stdout.writelines(printable(line.decode()) for line in held)
        else:
            shutil.copyfileobj(held, sys.stdout.buffer)


def output_path(arguments: Namespace, *inputs: Path | None) -> Path | None:
    """Where `-o` points, refused before any work if it may not be written."""
    if arguments.output is None:
        return None
    path = arguments.directory / arguments.output
    checked_output(open_project(arguments.directory), path, inputs)
    writer_for(path)
    return path


def show(frame: pd.DataFrame) -> None:
    print_table(list(frame), (row.values() for row in records(frame)))
