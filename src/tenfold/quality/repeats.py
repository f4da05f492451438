"""Finding equal keys among those of all the parts, in about 9 bytes for each row.

Only rows that turn out to be repeated take more.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.quality.dataset import NO_ROWS, Rows
from tenfold.quality.hashing import Keys

KeyStream = Callable[[], Iterator[Keys]]  # each call starts again at the first row


class Repeats:
    """The keys that stand more than once, numbered from 0. Each number is a group of rows."""

    def __init__(self, stream: KeyStream, rows: int) -> None:
        self._stream = stream
        keys, start = np.empty(rows, dtype=np.uint64), 0
        for some in stream():
            keys[start : start + len(some)] = some
            start += len(some)
        keys.sort()
        is_second = keys[1:] == keys[:-1]
        is_second[1:] &= ~is_second[:-1].copy()
        self.keys = keys[1:][is_second]

    def __len__(self) -> int:
        return len(self.keys)

    def groups(self) -> Iterator[NDArray[np.intp]]:
        """For each piece of the stream, each row's group, or -1."""
        for some in self._stream():
            order = some.argsort()  # a search in order stays within the processor's cache
            places = np.empty(len(some), dtype=np.intp)
            places[order] = self.keys.searchsorted(some[order]).clip(max=len(self) - 1)
            yield np.where(self.keys[places] == some, places, -1)

    def rows(self, wanted: NDArray[np.bool_] | None = None) -> Rows:
        """The rows of every group, or of the groups that are wanted."""
        if not len(self):
            return NO_ROWS
        chosen = np.append(np.ones(len(self), dtype=bool) if wanted is None else wanted, False)
        return np.flatnonzero(np.concatenate([chosen[groups] for groups in self.groups()]))

    def later_rows(self) -> Rows:
        """The rows of every group but for its first."""
        if not len(self):
            return NO_ROWS
        seen, later = np.zeros(len(self) + 1, dtype=bool), []
        for groups in self.groups():
            later.append((groups >= 0) & (seen[groups] | pd.Index(groups).duplicated()))
            seen[groups] = True
        return np.flatnonzero(np.concatenate(later))

    def first_groups(self, among: Rows, most: int) -> list[Rows]:
        """The rows among these, of the first few groups that they are in."""
        chosen: list[int] = []
        found: list[tuple[Rows, NDArray[np.intp]]] = []
        start = 0
        for groups in self.groups():
            low, high = among.searchsorted([start, start + len(groups)])
            rows, own = among[low:high], groups[among[low:high] - start]
            if len(chosen) < most:
                chosen = list(dict.fromkeys([*chosen, *pd.unique(own)[:most].tolist()]))[:most]
            kept = np.isin(own, chosen)
            found.append((rows[kept], own[kept]))
            start += len(groups)
        return [np.concatenate([rows[own == group] for rows, own in found]) for group in chosen]
