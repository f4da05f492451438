"""`tenfold.read`."""

import logging
import os
from pathlib import Path
from typing import Any

import pandas as pd

from tenfold.config.source import SourceSettings
from tenfold.readers.load import frame_of, settings_from
from tenfold.sources.batches import read_whole
from tenfold.sources.opening import open_source

log = logging.getLogger(__name__)


def read(path: str | os.PathLike[str], **read_settings: Any) -> pd.DataFrame:
    """Any supported data as a DataFrame, typed as a first run would type it.

    Nominal columns are Categorical, in declared order, with unused values kept. Ratings and
    bookmarks come as `user`, `item` and, where known, `rating`, `time`, `title` and `tags`.
    What was left out or assumed is logged as a warning.

    Args:
        path: A file, a folder, a pattern such as `daily/*.csv`, or an address such as `s3://...`.
        **read_settings: The keys of `[datasets.NAME.read]`.

    Example:
        >>> tenfold.read("data/raw/zoo.data").shape
        (101, 18)
    """
    where = SourceSettings(path=os.path.expanduser(path) or ".")  # noqa: PTH111  (keeps `://`)
    settings = settings_from(read_settings)
    source = open_source(where, Path(), settings, wait=False)
    data = read_whole(source, settings, shown_as=where.label)
    for note in data.notes:
        log.warning("%s: %s", where.label, note)
    return frame_of(data)
