"""The data under check, with the profiles of its parts joined into one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.quality.dataset import NO_ROWS, Dataset
from tenfold.quality.hashing import Keys
from tenfold.quality.parts import PackedBreaches, PartProfile
from tenfold.quality.profile import describe
from tenfold.quality.row_rules import Breaches
from tenfold.quality.series import Column
from tenfold.quality.sketches import RunningSketches, Sketch, sketch_of
from tenfold.readers.identifiers import find_identifiers
from tenfold.readers.reading import Reading

QuantityTest = Callable[[Sketch], bool]  # whether a target is a number to predict, not a class
_SAMPLE_ROWS = 20_000
_FIRST_ROWS = 5_000  # in their order, which shows a counter


def target_of(head: Reading, settings: DatasetSettings) -> str | None:
    name = settings.target or head.target
    return name if head.kind == "table" and name in head.frame else None


class ProfiledData:
    """`parts` has a profile for each part of the data that has rows."""

    def __init__(
        self,
        data: Dataset,
        settings: DatasetSettings,
        parts: list[PartProfile],
        is_quantity: QuantityTest,
    ) -> None:
        self.data, self.settings, self._parts = data, settings, parts
        self.sketches = _joined(data.head.frame, parts)
        name = target_of(data.head, settings)
        self.target = None if name is None else self.sketches[name]
        self.has_classes = bool(
            self.target and not (self.target.is_ordered and is_quantity(self.target))
        )
        main = name if data.head.kind == "table" else "rating"
        self.profiles = [describe(s, is_target=s.name == main) for s in self.sketches.values()]

    @cached_property
    def sample(self) -> pd.DataFrame:
        return self.data.sample(_SAMPLE_ROWS, self.data.columns)

    @cached_property
    def unused(self) -> set[str]:
        """The columns that no model learns from, by the format or by the settings."""
        prepare = self.settings.prepare
        return (set(self.data.head.identifiers) - set(prepare.keep)) | set(prepare.ignore)

    @property
    def latest_times(self) -> dict[str, float]:
        """Each date column's greatest epoch second."""
        dates = (each for each in self.sketches.values() if each.type == "date" and each.present)
        return {each.name: float(each.numbers[-1]) for each in dates}

    @cached_property
    def ever_new(self) -> set[str]:
        """Identifiers, groups and the time, whose values are new as a matter of course."""
        data, settings = self.data, self.settings
        if data.head.kind == "ratings":
            return {"user", "item", "title", "tags"}
        first = data.take(np.arange(min(data.rows, _FIRST_ROWS)), data.columns)
        names = [name for name in data.columns if name != target_of(data.head, settings)]
        found = set(find_identifiers(replace(data.head, frame=first), names))
        roles = settings.evaluate.group, settings.evaluate.time
        return (found - set(settings.prepare.keep)) | set(filter(None, roles))

    def keys(self, name: str) -> Iterator[Keys]:
        for part in self._parts:
            yield from part.keys(name)

    def breaches(self, rule: int) -> Breaches:
        found = [each.unpacked(start) for start, each in self._breaches.get(rule, [])]
        return Breaches(
            np.concatenate([NO_ROWS, *(each.rows for each in found)]),
            sum(each.selected for each in found),
            sum(each.considered for each in found),
            next((each.obstacle for each in found if each.obstacle), None),
        )

    @cached_property
    def _breaches(self) -> dict[int, list[tuple[int, PackedBreaches]]]:
        by_rule: dict[int, list[tuple[int, PackedBreaches]]] = {}
        starts = np.unique(self.data.starts).tolist()
        for start, part in zip(starts, self._parts, strict=False):
            for each in part.breaches():
                by_rule.setdefault(each.rule, []).append((start, each))
        return by_rule


def _joined(head: pd.DataFrame, parts: list[PartProfile]) -> dict[str, Sketch]:
    running = RunningSketches()
    for part in parts:
        for sketch in part.sketches():
            running.add(sketch)
    whole = running.whole() or {name: sketch_of(Column(values)) for name, values in head.items()}
    return {name: whole[name].in_order(dtype) for name, dtype in head.dtypes.items()}
