"""Comparing checked data with a reference: the findings, and the tables that are stored."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tenfold.quality.drift import Measure, Reference, drift_checks
from tenfold.quality.engine import Engine
from tenfold.quality.outcome import Outcome
from tenfold.quality.profiled_data import ProfiledData
from tenfold.quality.results import Validated
from tenfold.quality.sketches import Sketch

_MOST_CHARTS = 6
_MOST_LABELS_SHOWN = 8
_POINTS_OF_A_CURVE = 50


def compare(
    profiled: ProfiledData, validated: Validated, engine: Engine
) -> tuple[Iterator[Outcome], dict[str, pd.DataFrame]]:
    reference = Reference(validated)
    measures = list(_measures(profiled, reference))
    table = pd.DataFrame(measures, columns=Measure._fields)
    table = table.astype({"column": "str", "value": float, "threshold": float})
    places = engine.outside(table["value"] - table["threshold"], high=0)
    table.insert(4, "drifted", table.index.isin(places))
    tables, drifted = {Validated.drift: table}, [measures[place] for place in places]
    moved = sorted((m for m in drifted if m.measure == "distribution"), key=lambda m: -m.value)
    if moved:
        columns = (profiled.sketches[str(measure.column)] for measure in moved[:_MOST_CHARTS])
        shifts = [_shift(column, reference).assign(column=column.name) for column in columns]
        tables[Validated.shifts] = pd.concat(shifts, ignore_index=True).astype({"label": "str"})
    return drift_checks(drifted), tables


def _measures(profiled: ProfiledData, reference: Reference) -> Iterator[Measure]:
    data, settings = profiled.data, profiled.settings
    yield from reference.of_layout(data.rows, data.columns, settings.allow_changes)
    for name, column in profiled.sketches.items():
        if name not in reference.profiles:
            yield Measure(name, "new_columns", 1, 0, f"{name!r} is a new column.")
        elif name not in profiled.unused:
            intended = name in settings.allow_changes or name in settings.read.types
            for measure in reference.of_column(column, may_change_type=intended):
                is_of_values = measure.measure in ("distribution", "new_categories")
                if not (is_of_values and name in profiled.ever_new):
                    yield measure


def _shift(column: Sketch, reference: Reference) -> pd.DataFrame:
    """For labels, their shares. For numbers, the share up to each of some points."""
    shares = reference.shares(column)
    if column.type != "number":
        most_moved = (shares["now"] - shares["before"]).abs().nlargest(_MOST_LABELS_SHOWN).index
        shown = shares[shares.index.isin(most_moved)]
        if (rest := 1 - shown.sum()).max() > 1e-9:
            shown = pd.concat([shown, rest.to_frame("(others)").T])
        return shown.rename_axis("label").reset_index().assign(point=np.nan)
    own = column.quantiles(np.linspace(0, 1, _POINTS_OF_A_CURVE + 1))
    points = np.union1d(shares.index, own)
    points = points[np.isfinite(points)]
    before = np.append(0, shares["before"])[shares.index.searchsorted(points, "right")]
    table = {"label": None, "before": before, "now": column.share_up_to(points), "point": points}
    return pd.DataFrame(table)
