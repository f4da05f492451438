"""The report stage's tables, as plain rows."""

from collections.abc import Iterable
from typing import Any

import msgspec

from tenfold.evaluation.scores import Score
from tenfold.registry.records import Summary
from tenfold.store.stages import Stage

Row = dict[str, Any]


class StoredRun:
    """Reads each table once. An absent table has no rows, and an undefined value is None."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._tables: dict[str, list[Row]] = {}
        self.summary = msgspec.json.decode(self.rows("summary")[0]["json"], type=Summary)
        self._scores = {(s.model, s.protocol, s.metric): s for s in self.summary.scores}

    def rows(self, table: str, **wanted: Any) -> list[Row]:
        """The rows that have the wanted values."""
        if table not in self._tables:
            self._tables[table] = self._read(table)
        return [row for row in self._tables[table] if wanted.items() <= row.items()]

    def score(self, model: str, metric: str, protocol: str = "cv") -> Score:
        absent = Score(model, protocol, metric, None, None, None, None)
        return self._scores.get((model, protocol, metric), absent)

    def _read(self, table: str) -> list[Row]:
        if not self._stage.has(table):
            return []
        frame = self._stage.table(table)
        names = list(frame.columns)
        values = frame.to_numpy(dtype=object, na_value=None).tolist()
        return [dict(zip(names, row, strict=True)) for row in values]


def grouped(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    """In order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups
