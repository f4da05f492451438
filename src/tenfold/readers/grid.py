"""The cells of a table whose format has only text, batch by batch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa

from tenfold.readers.faults import Fault
from tenfold.readers.header import Start


class Batch(Protocol):
    """Some rows of cells."""

    lines: np.ndarray
    blank: np.ndarray  # which rows have only empty cells
    faults: list[Fault]

    def text(self, column: int) -> pa.Array:
        """With no nulls."""

    def numbers(self, column: int) -> pa.Array | None:
        """Where they can be had without the text. A gap may be NaN."""


Load = Callable[[str | None], Batch]  # takes the decimal mark, unless it is in doubt


@dataclass(frozen=True)
class Grid:
    """The cells below a table's header, or a run of them."""

    start: Start
    # Each call starts again. A batch is a function, so that it can be parsed on another thread.
    batches: Callable[[], Iterator[Load]]
    separator: str | None = None
    units: dict[int, str] = field(default_factory=dict)
    is_first: bool = True
    is_last: bool = True
    quotes_words: bool = False  # so that a bare NA has been made empty already
    constants: list[str] = field(default_factory=list)  # further columns, of one value each
