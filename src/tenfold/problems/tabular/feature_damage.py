"""Signs of damage in the features: a column that gives the answer away, or was overwritten."""

import numpy as np
import pandas as pd

from tenfold.evaluation.facts import Sign
from tenfold.evaluation.splits import Integers, Mask, Places
from tenfold.problems.tabular.contestants import Contestant
from tenfold.problems.tabular.hashes import Hashes
from tenfold.problems.tabular.matching import Matches
from tenfold.quality.leaks import Skills

_MOST_ROWS = 5_000
_FEWEST_ROWS = 60
_PERIODS = 10
_LEAP, _TELLING, _TELLING_AT_ONCE = 0.25, 0.35, 0.7  # in skill
_MANY_EDITS = 0.03
_WORTH_LOSING, _LEFT = 0.04, 0.3
_MOST_NAMED = 3


def sudden_leak(old: Contestant, new: Contestant, changed: Mask) -> Sign | None:
    """A feature that says far more of the target than it did, in all rows or in those changed."""
    names = [name for name in new.needed if name in new.frame and name != new.kind.time]
    subsets = [np.arange(len(changed))] + ([] if changed.all() else [np.flatnonzero(changed)])
    before: dict[str, float] = {}
    for rows in subsets:
        now = _skills(new, rows, names, new)
        suspects = [name for name, skill in now.items() if skill >= _TELLING]
        known = [name for name in suspects if name in old.frame and name not in before]
        before |= _skills(old, np.arange(len(old.frame)), known, new)
        leap = _LEAP + 2 / np.sqrt(_telling_rows(new, rows)) if now else 0
        leaks = [
            name
            for name in suspects
            if (now[name] - before[name] > leap if name in before else now[name] > _TELLING_AT_ONCE)
            and (name in before or name not in old.frame)
        ]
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
    was = _skills(old, of_new.same[rows], rewritten.columns, new)
    now = _skills(new, rows, rewritten.columns, new)
    least = _WORTH_LOSING + 10 / len(rows)
    lost = [name for name in now if was.get(name, 0) > least and now[name] < _LEFT * was[name]]
    if not lost:
        return None
    sentence = f"{rewritten.sentence} There, {lost[0]!r} no longer says anything of the target."
    return Sign("rewritten", sentence, lost)


def _skills(
    side: Contestant, rows: Places, names: list[str], rules: Contestant
) -> dict[str, float]:
    if not names or len(rows) < _FEWEST_ROWS:
        return {}
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    frame, target = side.frame.iloc[rows], pd.Series(side.actual[rows])
    target = target.astype("category") if side.held_out.ndim > 1 else target
    skills = Skills(target, _neighbours(frame, rules))
    return {name: skills.of(frame[name]) for name in names}


def _neighbours(frame: pd.DataFrame, rules: Contestant) -> Integers | None:
    """A feature that only recognises the person or the week gives nothing away."""
    if rules.kind.group in frame:
        return pd.factorize(frame[rules.kind.group])[0]
    if rules.kind.time in frame:
        return (frame[rules.kind.time].rank(pct=True).fillna(0) * _PERIODS).to_numpy().astype(int)
    return None


def _telling_rows(side: Contestant, rows: Places) -> int:
    """A rare class has few rows, by whose luck a skill can leap."""
    if side.held_out.ndim == 1:
        return len(rows)
    return 4 * max(len(rows) - int(np.bincount(side.actual[rows]).max()), 1)
