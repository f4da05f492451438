"""From the rows of a file to one row for each pair of user and item."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.models.recommenders import side_data
from tenfold.models.recommenders.ids import Ids, encode
from tenfold.models.recommenders.interactions import entries_of, latest_rows
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import row_of_entries
from tenfold.readers.reading import Reading

_NOTHING_LEFT = 1e-9  # of an amount, after returns


@dataclass(frozen=True)
class Pairs:
    users: Ids
    items: Ids
    features: pd.DataFrame
    events: pd.DataFrame | None
    rows: Array  # each pair's latest, in the reading
    notes: list[str]


def find_pairs(data: Reading) -> Pairs:
    """A rating that is given again replaces the first. Any other repeat adds to the weight."""
    usable, notes = _usable_rows(data)
    frame = data.frame if usable.all() else data.frame[usable]
    (users, user), (items, item) = encode("user", frame["user"]), encode("item", frame["item"])
    if len(users) < 2:
        raise DataError(
            f"Recommending needs more users, and the data has {len(users)}.",
            "Give a folder with one export for each person. "
            "`tenfold check` and `tenfold similar NAME --tag T` work on one alone.",
        )
    latest = latest_rows(user, item, (len(users), len(items)), frame.get("time"))
    rows, times, events = latest.data, _seconds(frame), None
    features = pd.DataFrame({"user": row_of_entries(latest), "item": latest.indices}, dtype="int32")
    if times is not None:
        features["time"] = times[rows]
    repeats = len(frame) - len(rows)
    if "rating" in frame:
        features["rating"] = frame["rating"].to_numpy()[rows]
        if repeats:
            notes.append(f"Of repeated pairs the latest was kept, leaving out {repeats:,}.")
    elif repeats or "weight" in frame:
        given = np.asarray(frame.get("weight", np.ones(len(frame))))
        amounts = np.where(np.isfinite(given), given, 1.0)
        pair = entries_of(latest, user, item)
        features["weight"] = np.bincount(pair, amounts)
        has = features["weight"].to_numpy() > _NOTHING_LEFT
        notes += _weight_notes(repeats, has)
        if repeats and times is not None:
            events = _events(pair, times, amounts, has)
            features.loc[has, "time"] = events.groupby("pair")["time"].max().to_numpy()
        features, rows = features[has].reset_index(drop=True), rows[has]
    return Pairs(users, items, features, events, np.flatnonzero(usable)[rows], notes)


def describe_users(data: Reading, pairs: Pairs) -> pd.DataFrame | None:
    return None if data.users is None else side_data.describe(pairs.users, data.users)


def describe_items(data: Reading, pairs: Pairs) -> pd.DataFrame | None:
    """Tags that came with a rating name their `pair`, so that a fold can leave them out."""
    found = []
    if data.items is not None:
        found.append(side_data.describe(pairs.items, data.items).assign(pair=-1))
    if "tags" in data.frame:
        tags = data.frame["tags"].iloc[pairs.rows].reset_index(drop=True).explode().dropna()
        columns = {
            "code": pairs.features["item"].to_numpy()[tags.index],
            "group": "raters' tags",
            "feature": pd.factorize(tags.astype("str").str.casefold(), sort=True)[0],
            "pair": tags.index,
        }
        found.append(pd.DataFrame(columns))
    found = [table for table in found if len(table)]
    return pd.concat(found, ignore_index=True) if found else None


def _usable_rows(data: Reading) -> tuple[Array, list[str]]:
    """The others get this far only if the user has made their checks warnings."""
    usable = (data.frame["user"].notna() & data.frame["item"].notna()).to_numpy()
    if "rating" in data.frame:
        ratings, (low, high) = data.frame["rating"].to_numpy(), data.scale or (-np.inf, np.inf)
        usable = usable & np.isfinite(ratings) & (ratings >= low) & (ratings <= high)
    note = f"Rows with no id, or no rating on the scale, were left out: {(~usable).sum():,}."
    return usable, [] if usable.all() else [note]


def _seconds(frame: pd.DataFrame) -> Array | None:
    """Since 1970, if most rows have a time. The others count as the earliest."""
    if "time" not in frame or frame["time"].isna().mean() >= 0.5:
        return None
    times = frame["time"].fillna(frame["time"].min()).to_numpy("datetime64[us]")
    return times.astype(np.int64) / 1e6


def _weight_notes(repeats: int, has: Array) -> list[str]:
    if not has.any():
        raise DataError("No user has a weight above 0 for any item.", "Check `read.weight`.")
    notes = [f"{repeats:,} rows repeat a pair, and add to its weight."] * bool(repeats)
    note = f"Pairs whose weights add up to 0 or less count as not had: {(~has).sum():,}."
    return notes if has.all() else [*notes, note]


def _events(pair: Array, times: Array, amounts: Array, has: Array) -> pd.DataFrame:
    """A return is no event of its own, but lessens the pair's purchases."""
    net, gross = np.bincount(pair, amounts), np.bincount(pair, amounts.clip(min=0))
    rows = np.flatnonzero(has[pair] & (amounts > 0))
    rows = rows[np.lexsort((amounts[rows], times[rows], pair[rows]))]
    weights = amounts[rows] * net[pair[rows]] / gross[pair[rows]]
    places = (np.cumsum(has, dtype=np.int32) - 1)[pair[rows]]
    return pd.DataFrame({"pair": places, "time": times[rows], "weight": weights})
