"""What shuffled folds would leak: copies, groups or time. docs/folds.md has the rules."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from tenfold.evaluation.facts import FoldKind
from tenfold.evaluation.splits import Integers, Places, Splitter
from tenfold.problems.tabular.chronology import can_order, find_times, time_ranks
from tenfold.problems.tabular.entities import can_group, find_entities, group_codes
from tenfold.problems.tabular.hashes import hash_values
from tenfold.problems.tabular.probe import MOST_ROWS, Floats, Probe, whole_groups

_FEWEST_ROWS = 40
_MOST_TRIED = 2
_FOLDS = 3
_SMALL = 2_000  # rows, of which all must be tested to see a gap
_STRETCHES = 25
_CLEAR = 3.0  # standard errors


@dataclass(frozen=True)
class _Gap:
    """By how much shuffled folds must flatter: as a ratio of losses, and as a share of all loss."""

    ratio: float
    share: float


_GROUP_GAP, _TIME_GAP = _Gap(1.15, 0.04), _Gap(1.06, 0.015)
_YEAR_GAP_IN_A_PANEL = _Gap(1.3, 0.1)
_TO_CHANGE = 1.5  # times the gap, to leave the folds of the current model


@dataclass(frozen=True)
class Structure:
    """A table's labelled rows. Nothing that it finds depends on their order."""

    frame: pd.DataFrame  # the features, and any other column that may be a key or a time
    features: list[str]
    target: pd.Series
    copies: Integers | None

    @cached_property
    def rows(self) -> Places:
        return content_order(self.frame, self.target)

    @cached_property
    def originals(self) -> Places:
        if self.copies is None:
            return self.rows
        return self.rows[~pd.Index(self.copies[self.rows]).duplicated()]

    def choose(self, current: FoldKind | None, never_keys: list[str]) -> FoldKind:
        """The current model's kind of folds holds as long as its columns allow it."""
        if len(self.originals) < _FEWEST_ROWS:
            return FoldKind()
        frame, strictness = self.frame, _TO_CHANGE if current else 1.0
        group, time = (current.group, current.time) if current else (None, None)
        if group not in frame or group in never_keys or not can_group(frame[group]):
            group = self._group(never_keys, strictness)
        if time not in frame or not can_order(frame[time]):
            time = self._time(group, strictness)
        return FoldKind(group, time)

    def scores(self, splitter: Splitter, group: str | None) -> tuple[Probe, float, float]:
        """A quick model's score under shuffled folds, with the key, and under these, without."""
        rows = sample_for(splitter, self.rows)
        probe, own = self._probe(rows, group), splitter.subset(rows)
        shuffled = probe.predictions(Splitter("random", own.labels).splits(5, 0))
        honest = probe.predictions(own.splits(5, 0), without=[group] if group else [])
        return probe, probe.score(shuffled), probe.score(honest)

    def _probe(self, rows: Places, *first: str | None) -> Probe:
        features, target = self.frame[self.features].iloc[rows], self.target.iloc[rows]
        return Probe.of(features, target, filter(None, first))

    def _group(self, never_keys: list[str], strictness: float) -> str | None:
        entities = find_entities(self.frame, self.target, self.originals)
        for entity in [each for each in entities if each.column not in never_keys][:_MOST_TRIED]:
            if entity.plain or self._groups_flatter(entity.column, strictness):
                return entity.column
        return None

    def _groups_flatter(self, name: str, strictness: float) -> bool:
        """The column stays a feature on both sides, so a mere measurement shows no gap."""
        groups = group_codes(self.frame[name])
        rows = whole_groups(groups, self.originals)
        probe, zeros = self._probe(rows, name), np.zeros(len(rows), np.int8)
        shuffled, grouped = (
            probe.losses(probe.predictions(Splitter("random", zeros, each).splits(_FOLDS, 0)))
            for each in (None, groups[rows])
        )
        return _flatter(shuffled, grouped, _GROUP_GAP, strictness)

    def _time(self, group: str | None, strictness: float) -> str | None:
        for name in [each for each in find_times(self.frame) if each != group][:_MOST_TRIED]:
            dated = self.frame[name].dtype.kind == "M"
            gap = _YEAR_GAP_IN_A_PANEL if group and not dated else _TIME_GAP
            if _flatter(*self._losses_both_ways(name, group), gap, strictness):
                return name
        return None

    def _losses_both_ways(self, name: str, group: str | None) -> tuple[Floats, Floats]:
        """On the same test rows, after training on as many rows: of any time, or earlier ones."""
        times = time_ranks(self.frame[name])
        groups = group_codes(self.frame[group]) if group else None
        rows = whole_groups(groups, self.originals) if group else _stretches(times, self.originals)
        probe, times = self._probe(rows, name), times[rows]
        units = np.arange(len(rows)) if groups is None else groups[rows]
        drawn = pd.util.hash_array(units.astype(np.int64) + 1) % np.uint64(_FOLDS)
        period = Splitter("time", units, times=times).assign(min(4, len(np.unique(times)) - 1), 0)
        anytime, forward = [], []
        last = range(max(period.max() + 1 - _FOLDS, 0), period.max() + 1)
        for fold, turn in product(last, range(_FOLDS if len(rows) <= _SMALL else 1)):
            aside = drawn == (fold + turn) % _FOLDS
            test = aside & (period == fold)
            free = ~test if groups is None else ~aside
            earlier = np.flatnonzero(free & (period < fold))
            forward.append((earlier, np.flatnonzero(test)))
            others = np.random.RandomState(len(forward)).permutation(np.flatnonzero(free))
            anytime.append((others[: len(earlier)], np.flatnonzero(test)))
        without = [group] if group else []
        return (
            probe.losses(probe.predictions(anytime, without)),
            # Trees treat all later rows like the last few, by whose luck a gap could appear.
            probe.losses(probe.predictions(forward, [*without, name])),
        )


def content_order(frame: pd.DataFrame, target: pd.Series) -> Places:
    """The rows shuffled by their own values, so the same however the file is sorted."""
    keys = hash_values(target)
    for _, column in frame.items():
        keys = pd.util.hash_array(keys + hash_values(column))
    return np.argsort(keys, kind="stable")


def sample_for(splitter: Splitter, rows: Places) -> Places:
    """Few enough rows for a quick model, which keep the neighbours that could leak."""
    if splitter.groups is None and splitter.times is not None:
        return _stretches(splitter.times, rows)
    return whole_groups(splitter.groups, rows)


def _stretches(times: Integers, rows: Places) -> Places:
    if len(rows) <= MOST_ROWS:
        return rows
    starts = np.linspace(0, len(rows) - MOST_ROWS // _STRETCHES, _STRETCHES).astype(int)
    places = (starts[:, None] + np.arange(MOST_ROWS // _STRETCHES)).ravel()
    return rows[np.unique(np.argsort(times[rows], kind="stable")[places])]


def _flatter(shuffled: Floats, honest: Floats, gap: _Gap, strictness: float) -> bool:
    tested = ~np.isnan(shuffled + honest)
    if tested.sum() < 2:
        return False
    gaps = (honest - shuffled)[tested]
    least = max((gap.ratio - 1) * shuffled[tested].mean(), gap.share)
    noise = _CLEAR * gaps.std() / np.sqrt(len(gaps))
    return bool(gaps.mean() > max(strictness * least, noise))
