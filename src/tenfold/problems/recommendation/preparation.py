"""The preprocess stage: one row for each pair, in codes, and its folds."""

import numpy as np
import pandas as pd

from tenfold.config.modelling import EvaluateSettings, PrepareSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, DataError
from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import (
    Splitter,
    protocol_in_words,
    refuse_identical_repeats,
    rows_ratio,
)
from tenfold.models.recommenders.ids import encode
from tenfold.models.recommenders.interactions import latest_rows
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import row_of_entries
from tenfold.problems.design import Design
from tenfold.problems.recommendation.catalogue import LIST_LENGTH, PREDICTOR, RANKER
from tenfold.problems.recommendation.scores import MOST_RANKED_USERS
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output

_DEFAULT_FOLDS = 5
_METHODS = {
    "random": "{}-fold cross-validation over pairs of user and item",
    "given": "The data set's own {} splits",
    "time": "{} time-ordered folds, each trained on all earlier pairs",
}
_RANKING = (
    f"A list is the top {LIST_LENGTH} of the training items that a user lacks, and each of the "
    "user's test items is relevant. Scores are means over users with a test item, then over folds."
)


def prepare(data: Reading, settings: DatasetSettings) -> Output:
    if settings.prepare != PrepareSettings() or settings.evaluate.group:
        raise ConfigError("`prepare` and `evaluate.group` are for tables, and this is ratings.")
    usable, notes = _usable_rows(data)
    frame, origin = data.frame[usable], data.origin[usable]
    (users, user), (items, item) = encode("user", frame["user"]), encode("item", frame["item"])
    if len(users) < 2:
        raise DataError(
            f"Recommending needs more users, and the data has {len(users)}.",
            "Give a folder with one export for each person. "
            "`tenfold check` and `tenfold similar NAME --tag T` work on one alone.",
        )
    latest = latest_rows(user, item, (len(users), len(items)), frame.get("time"))
    rows = latest.data
    if len(rows) < len(frame):
        notes.append(
            f"Of repeated pairs the latest was kept, leaving out {len(frame) - len(rows):,}."
        )
    features = pd.DataFrame({"user": row_of_entries(latest), "item": latest.indices}, dtype="int32")
    scale = None
    if "rating" in frame:
        features["rating"] = frame["rating"].to_numpy()[rows]
        scale = data.scale or (float(features["rating"].min()), float(features["rating"].max()))
    protocol, method = settings.evaluate, _method(origin, settings.evaluate)
    assigned, folds = _assign(method, protocol, frame, origin, rows)
    splits = [Split("cv", fold) for fold in range(folds * protocol.repeats)]
    splits += [Split("holdout", 0)] * bool(protocol.holdout)
    splits += [Split("train", 0)] * bool(protocol.training and scale)
    if len(users) > MOST_RANKED_USERS:
        notes.append(
            f"For size, each fold scores the lists of {MOST_RANKED_USERS:,} sampled users."
        )
    steps = {"user_knn": "item", "item_knn": "user"}
    design = Design(
        rows=len(rows),
        splits=splits,
        roles=[PREDICTOR, RANKER] if scale else [RANKER],
        test_to_train=rows_ratio(method, folds),
        method=_method_in_words(method, folds, protocol, rated=bool(scale)),
        notes=notes,
        details={
            "method": method,
            "folds": folds,
            "scale": scale,
            "users": len(users),
            "items": len(items),
            "neighbour_steps": {
                name: int((np.bincount(features[side]) ** 2).sum()) for name, side in steps.items()
            },
        },
    )
    titles = pd.Series(dtype="str") if data.items is None else data.items.set_index("item")["title"]
    tables = {
        "features": features,
        "folds": assigned.assign(row=origin["row"].to_numpy()[rows]),
        "users": pd.DataFrame({"user": users.texts}),
        "items": pd.DataFrame({"item": items.texts, "title": titles.reindex(items.texts).array}),
    }
    return Output(tables, design)


def _usable_rows(data: Reading) -> tuple[Array, list[str]]:
    """The others get this far only if the user has made their checks warnings."""
    usable = (data.frame["user"].notna() & data.frame["item"].notna()).to_numpy()
    if "rating" in data.frame:
        ratings, (low, high) = data.frame["rating"].to_numpy(), data.scale or (-np.inf, np.inf)
        usable = usable & np.isfinite(ratings) & (ratings >= low) & (ratings <= high)
    note = f"Rows with no id, or no rating on the scale, were left out: {(~usable).sum():,}."
    return usable, [] if usable.all() else [note]


def _method(origin: pd.DataFrame, protocol: EvaluateSettings) -> str:
    own_folds = origin["split"].nunique() if "split" in origin else 0
    as_given = own_folds > 1 and protocol.folds in (None, own_folds) and protocol.repeats == 1
    method = protocol.method or ("time" if protocol.time else "given" if as_given else "random")
    if method not in _METHODS:
        raise ConfigError(f"For ratings, `method` is random, given or time, not {method!r}.")
    if method == "given" and not as_given:
        raise ConfigError(
            '`method = "given"` needs the data set\'s own splits, such as u1.test to u5.test, '
            "and no other `folds` or `repeats`."
        )
    refuse_identical_repeats(method, protocol)
    return method


def _assign(
    method: str, protocol: EvaluateSettings, frame: pd.DataFrame, origin: pd.DataFrame, rows: Array
) -> tuple[pd.DataFrame, int]:
    order = rows
    if method == "time":
        if "time" not in frame or frame["time"].hasnans:
            raise DataError("Time-ordered folds need a time in every row.")
        order = pd.factorize(frame["time"], sort=True)[0][rows]
    splitter = Splitter(
        "time" if method == "time" else "random", np.zeros(len(rows), np.int8), order
    )
    assigned: dict[str, Array]
    if method == "given":
        distinct, given = np.unique(origin["split"].to_numpy()[rows], return_inverse=True)
        folds, assigned = len(distinct), {"repeat_0": given.astype(np.int32)}
    else:
        folds = protocol.folds or splitter.default_folds(_DEFAULT_FOLDS)
        assigned = {
            f"repeat_{repeat}": splitter.assign(
                folds, protocol.seed + repeat, shuffle=protocol.shuffle
            )
            for repeat in range(protocol.repeats)
        }
    held = (
        {"holdout": splitter.holdout(protocol.holdout, protocol.seed)} if protocol.holdout else {}
    )
    return pd.DataFrame(assigned | held), folds


def _method_in_words(method: str, folds: int, protocol: EvaluateSettings, *, rated: bool) -> str:
    words = _METHODS[method].format(folds) + protocol_in_words(
        protocol, method == "random" and protocol.shuffle
    )
    errors = " Rating errors count every test pair, fallbacks included." * rated
    return f"{words} {_RANKING}{errors} Tuning sees only training pairs."
