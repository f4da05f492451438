"""Signs of damage in the features: a column that gives the answer away, or was overwritten."""

import numpy as np
import pandas as pd

from tenfold.evaluation.facts import FoldKind, Sign
from tenfold.evaluation.splits import Integers, Mask, Places
from tenfold.problems.damage import Array
from tenfold.problems.tabular.contestants import Contestant
from tenfold.problems.tabular.hashes import Hashes
from tenfold.problems.tabular.matching import Matches
from tenfold.quality.leaks import Skills

_MOST_ROWS = 5_000
_FEWEST_ROWS = 60
_PERIODS = 10
_LEAP, _TELLING, _TELLING_AT_ONCE = 0.25, 0.35, 0.7  # in skill
_MANY_EDITS = 0.03
_SAID_LITTLE = 0.15
_WORTH_LOSING, _LEFT, _FEW_BINS = 0.01, 0.3, 6
_MOST_NAMED = 3


def sudden_leak(old: Contestant, new: Contestant, changed: Mask, expected: Array) -> Sign | None:
    """A feature that says far more of the target than it did, in all rows or in those changed.

    `expected` has the current model's predictions for the new file.
    """
    names = [name for name in new.needed if name != new.kind.time]
    subsets = [np.arange(len(changed))] + ([] if changed.all() else [np.flatnonzero(changed)])
    for rows in subsets:
        now = _skills(new, rows, new.frame[names], new.kind)
        now = {name: skill for name, skill in now.items() if skill >= _TELLING}
        if not now:
            continue
        known = old.frame[[name for name in now if name in old.frame]]
        before = _skills(old, np.arange(len(known)), known, new.kind)
        leap = _LEAP + 2 / np.sqrt(_telling_rows(new, rows))
        # Among other rows, a feature that the model already leans on can come to say more.
        model = max(_skills(new, rows, pd.DataFrame(expected), new.kind).values())
        leaks = [
            name
            for name, was in before.items()
            if now[name] - was > leap and (was < _SAID_LITTLE or now[name] > model + _LEAP / 2)
        ]
        leaks += [name for name in now if name not in old.frame and now[name] > _TELLING_AT_ONCE]
        if leaks:
            name = max(leaks, key=now.__getitem__)
            was = f"accounted for {max(before[name], 0):.0%}" if name in before else "was not there"
            return Sign(
                "leak",
                f"{name!r} suddenly gives the answer away: alone it accounts for {now[name]:.0%} "
                f"of the target, and before it {was}. It may have been filled in after the fact.",
                leaks,
            )
    return None


def edits(names: list[str], old: Hashes, new: Hashes, of_new: Matches) -> Sign | None:
    """Which features of the old rows have other values now, if many have."""
    rows = np.flatnonzero(of_new.edited)
    if len(rows) <= _MANY_EDITS * (of_new.same >= 0).sum():
        return None
    counts = (old[:, of_new.same[rows]] != new[:, rows]).sum(axis=1)
    columns = [names[at] for at in np.argsort(-counts, kind="stable") if counts[at]]
    shown = ", ".join(map(repr, columns[:_MOST_NAMED]))
    shown += f" and {len(columns) - _MOST_NAMED} more" if len(columns) > _MOST_NAMED else ""
    return Sign("rewritten", f"{len(rows):,} old rows were rewritten, in {shown}.", columns)


def spoiled(old: Contestant, new: Contestant, of_new: Matches, rewritten: Sign) -> Sign | None:
    """Whether the edits took from a feature what it said of the target."""
    rows = np.flatnonzero(of_new.edited)
    was, now = (
        _skills(side, own, side.frame[rewritten.columns], new.kind, _FEW_BINS)
        for side, own in ((old, of_new.same[rows]), (new, rows))
    )
    least = _WORTH_LOSING + 2 * _FEW_BINS / min(len(rows), _MOST_ROWS)
    lost = [name for name in now if was.get(name, 0) > least and now[name] < _LEFT * was[name]]
    if not lost:
        return None
    sentence = f"{rewritten.sentence} There, {lost[0]!r} no longer says anything of the target."
    return Sign("rewritten", sentence, lost)


def _skills(
    side: Contestant, rows: Places, columns: pd.DataFrame, kind: FoldKind, bins: int | None = None
) -> dict[str, float]:
    if len(rows) < _FEWEST_ROWS:
        return {}
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    actual, apart = side.actual[rows], _neighbours(side.frame.iloc[rows], kind)
    targets = [pd.Series(actual, dtype="category" if side.held_out.ndim > 1 else float)]
    if side.held_out.ndim > 1 and np.count_nonzero(sizes := np.bincount(actual)) > 2:
        # A leak often marks one class of several, and says nothing of the others.
        common = np.flatnonzero(sizes >= max(_FEWEST_ROWS, len(rows) / 10))
        targets += [pd.Series(actual == code, dtype="category") for code in common]
    skills = [Skills(target, apart) for target in targets]
    return {
        str(name): max(each.of(column, bins) for each in skills)
        for name, column in columns.iloc[rows].items()
    }


def _neighbours(frame: pd.DataFrame, kind: FoldKind) -> Integers | None:
    """A feature that only recognises the person or the week gives nothing away."""
    if kind.group in frame:
        return pd.factorize(frame[kind.group])[0]
    if kind.time in frame:
        return (frame[kind.time].rank(pct=True).fillna(0) * _PERIODS).to_numpy().astype(int)
    return None


def _telling_rows(side: Contestant, rows: Places) -> int:
    """A rare class has few rows, by whose luck a skill can leap."""
    if side.held_out.ndim == 1:
        return len(rows)
    return 4 * max(len(rows) - int(np.bincount(side.actual[rows]).max()), 1)
