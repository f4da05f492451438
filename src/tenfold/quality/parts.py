"""One pass over a part, which gathers all that the checks need of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.quality.dataset import Part
from tenfold.quality.engine import Engine
from tenfold.quality.hashing import MISSING_KEY, Keys, mixed
from tenfold.quality.results import ProfiledPart
from tenfold.quality.row_rules import Breaches, RowRules
from tenfold.quality.rules import Rule
from tenfold.quality.series import Column, holds_lists
from tenfold.quality.sketches import (
    RunningSketches,
    Sketch,
    sketch_of,
    sketch_of_lists,
    sketch_table,
    sketches_in,
)
from tenfold.readers.reading import Reading
from tenfold.readers.text import in_parallel
from tenfold.store.stages import Output

# The keys of each row: of all but its target (or of its user and item), and of its target.
ROW_KEY, TARGET_KEY = "row", "target"
_PAIR = ["user", "item"]
_KEYS_AT_A_TIME = 1_000_000
_CELLS_WORTH_THREADS = 1_000_000


@dataclass(frozen=True)
class PackedBreaches:
    """Those of one rule in one batch, with a bit for each row, since every row may be at fault."""

    rule: int
    start: int
    bits: bytes
    selected: int
    considered: int
    obstacle: str | None

    def unpacked(self, offset: int) -> Breaches:
        rows = np.flatnonzero(np.unpackbits(np.frombuffer(self.bits, np.uint8)))
        return Breaches(rows + offset + self.start, self.selected, self.considered, self.obstacle)


@dataclass(frozen=True)
class PartProfile:
    """Its members are functions, so that a stored one is read only when it is needed."""

    sketches: Callable[[], list[Sketch]]
    all_keys: Callable[[list[str] | None], pd.DataFrame]
    breaches: Callable[[], list[PackedBreaches]]

    def keys(self, name: str) -> Iterator[Keys]:
        keys = self.all_keys([name])[name].to_numpy()
        for start in range(0, len(keys), _KEYS_AT_A_TIME):
            yield keys[start : start + _KEYS_AT_A_TIME]

    def to_output(self) -> Output:
        sketches = sketch_table([sketch.for_storing() for sketch in self.sketches()])
        tables = {ProfiledPart.sketches: sketches, ProfiledPart.keys: self.all_keys(None)}
        if breaches := self.breaches():
            tables[ProfiledPart.rules] = pd.DataFrame(breaches)
        return Output(tables)


def stored_profile(stage: ProfiledPart) -> PartProfile:
    def breaches() -> list[PackedBreaches]:
        table = stage.rules
        rows = [] if table is None else table.to_numpy(dtype=object, na_value=None)
        return [PackedBreaches(*row) for row in rows]

    return PartProfile(
        lambda: sketches_in(stage.sketches),
        lambda names: stage.table(ProfiledPart.keys, names),
        breaches,
    )


def key_name(rule: Rule) -> str:
    return f"rule {rule.place}"


def profile_part(
    part: Part, head: Reading, target: str | None, rules: list[Rule], engine: Engine | None = None
) -> PartProfile:
    """`head` is the data set with no rows."""
    names = [name for name, values in head.frame.items() if not holds_lists(values)]
    keyed = {ROW_KEY: [n for n in names if n != target] if head.kind == "table" else _PAIR}
    keyed |= {} if target is None else {TARGET_KEY: [target]}
    for rule in rules:
        if rule.scope == "key" and set(rule.columns) <= set(head.frame):
            keyed[key_name(rule)] = rule.columns
    keys = {name: np.empty(part.rows, dtype=np.uint64) for name in keyed}
    row_rules, sketches = RowRules(rules, engine or Engine()), RunningSketches()
    breaches: list[PackedBreaches] = []
    start = 0
    for batch in filter(len, part.batches(None)):
        columns = {name: Column(values) for name, values in batch.items()}
        each_column = in_parallel if batch.size > _CELLS_WORTH_THREADS else map
        for sketch in each_column(sketch_of, [columns[name] for name in names]):
            sketches.add(sketch)
        for name in batch.columns.difference(names):
            sketches.add(sketch_of_lists(batch[name]))
        for name, sources in keyed.items():
            keys[name][start : start + len(batch)] = _keys(
                [columns[n] for n in sources], len(batch)
            )
        found = row_rules.apply(batch, columns)
        breaches += [_packed(rule, start, each) for rule, each in found.items()]
        start += len(batch)
    whole, table = list(sketches.whole().values()), pd.DataFrame(keys, copy=False)
    return PartProfile(lambda: whole, lambda wanted: table[wanted or list(table)], lambda: breaches)


def _keys(columns: list[Column], rows: int) -> Keys:
    """A row in which they are all missing has the missing key."""
    if len(columns) == 1:
        return columns[0].keys()
    keys = mixed((column.keys() for column in columns), rows)
    keys[keys == mixed([np.array([MISSING_KEY])] * len(columns), 1)] = MISSING_KEY
    return keys


def _packed(rule: int, start: int, breaches: Breaches) -> PackedBreaches:
    mask = np.zeros(breaches.rows.max(initial=-1) + 1, dtype=bool)
    mask[breaches.rows] = True
    counts = breaches.selected, breaches.considered
    return PackedBreaches(rule, start, np.packbits(mask).tobytes(), *counts, breaches.obstacle)
