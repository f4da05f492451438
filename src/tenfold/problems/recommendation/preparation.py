"""The preprocess stage: one row for each pair, in codes, and its folds."""

import msgspec
import numpy as np
import pandas as pd

from tenfold.config.modelling import EvaluateSettings, PrepareSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, DataError
from tenfold.evaluation.facts import FoldChoice
from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import protocol_in_words, rows_ratio
from tenfold.models.recommenders import liking
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.scales import Scale, evident_scale
from tenfold.problems.code import UserCode
from tenfold.problems.design import Design
from tenfold.problems.recommendation import folds
from tenfold.problems.recommendation.pairs import Pairs, describe_items, describe_users, find_pairs
from tenfold.problems.recommendation.ratings import Ratings, as_ratings
from tenfold.problems.recommendation.results import Details, PreparedRatings
from tenfold.problems.recommendation.roles import LIST_LENGTH, metrics_for, roles_of
from tenfold.problems.recommendation.scores import MOST_RANKED_USERS
from tenfold.problems.results import Prepared
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output

_FEWEST_LIKED = 0.05  # a smaller share of the ratings shows that they are no scale of liking
_TOO_FEW_RETURN = (
    "The events have times, but too few users come back to test lists on later events, so the "
    "ranker was chosen on random folds. Those claim more than the future will give."
)


def prepare(
    data: Reading, settings: DatasetSettings, current: Prepared | None, code: UserCode | None
) -> Output:
    protocol = settings.evaluate
    if settings.prepare != PrepareSettings() or protocol.group:
        raise ConfigError("`prepare` and `evaluate.group` are for tables, and this is ratings.")
    pairs = find_pairs(data)
    origin = data.origin.iloc[pairs.rows]
    method = folds.choose_method(origin, protocol)
    if method == "time" and ("time" not in data.frame or data.frame["time"].hasnans):
        raise DataError("Time-ordered folds need a time in every row.")
    details = _details(data, pairs, method, settings)
    ratings = as_ratings(details, pairs.users, pairs.items, pairs.features, pairs.events)
    assigned, count = folds.assign_folds(method, protocol, ratings, origin)
    timed = protocol.method is None and method == "random" and ratings.time is not None
    windows = folds.find_windows(ratings, used_before=_went_forward(current)) if timed else []
    details = msgspec.structs.replace(details, folds=count, windows=windows)
    splits = [Split("cv", fold) for fold in range(count * protocol.repeats)]
    splits += [Split("forward", fold) for fold in range(len(windows))]
    splits += [Split("holdout", 0)] * bool(protocol.holdout)
    splits += [Split("train", 0)] * bool(protocol.training and details.scale)
    design = Design(
        rows=len(ratings),
        splits=splits,
        roles=roles_of(details),
        test_to_train=rows_ratio(method, count),
        method=_method_in_words(details, protocol),
        notes=[
            *pairs.notes,
            *_notes(ratings, protocol),
            *[_TOO_FEW_RETURN] * (timed and not windows),
        ],
        details=msgspec.to_builtins(details),
        folds=_choice(details, settings, timed=timed),
    )
    return Output(_tables(data, pairs) | {PreparedRatings.folds: assigned}, design)


def _went_forward(current: Prepared | None) -> bool:
    kind = current and current.design.folds and current.design.folds.inherited()
    return bool(kind and kind.time)


def _details(data: Reading, pairs: Pairs, method: str, settings: DatasetSettings) -> Details:
    features, scale, amounts = pairs.features, None, False
    if "rating" in features:
        values = features["rating"].to_numpy()
        scale = data.scale or (float(values.min()), float(values.max()))
        amounts = _are_amounts(values, scale, stated=data.scale is not None)
    metric, usable = settings.evaluate.metric, metrics_for(rated=scale is not None)
    by_user, by_item = (int((np.bincount(features[side]) ** 2).sum()) for side in ("user", "item"))
    return Details(
        method=method,
        folds=0,
        scale=scale,
        users=len(pairs.users),
        items=len(pairs.items),
        neighbour_steps={"user_knn": by_item, "item_knn": by_user},
        crowd=by_item / len(features),
        amounts=amounts,
        fills_lists=True,
        metric=metric if metric in usable else None,
        repeats=settings.recommend.repeats,
    )


def _are_amounts(values: Array, scale: Scale, *, stated: bool) -> bool:
    """Ones and zeros, or counts such as plays, which lie on no scale of liking."""
    if values.min() < 0 or values.max() == 0:
        return False
    if scale[1] == 1 and np.isin(values, (0, 1)).all():
        return True
    rarely_liked = liking.is_liked(values, scale).mean() < _FEWEST_LIKED
    return bool(rarely_liked or (not stated and evident_scale(values) is None))


def _tables(data: Reading, pairs: Pairs) -> dict[str, pd.DataFrame]:
    titles = pd.Series(dtype="str") if data.items is None else data.items.set_index("item")["title"]
    items, rated = pairs.items.texts, "rating" in pairs.features
    tables = {
        PreparedRatings.features: pairs.features,
        PreparedRatings.events: pairs.events,
        PreparedRatings.users: pd.DataFrame({"user": pairs.users.texts}),
        PreparedRatings.items: pd.DataFrame({"item": items, "title": titles.reindex(items).array}),
        PreparedRatings.user_side: describe_users(data, pairs) if rated else None,
        PreparedRatings.item_side: describe_items(data, pairs) if rated else None,
    }
    return {name: table for name, table in tables.items() if table is not None}


def _notes(ratings: Ratings, protocol: EvaluateSettings) -> list[str]:
    notes = []
    if ratings.details.amounts:
        notes.append('For lists, the ratings were taken as amounts, with 0 as "has not".')
    if protocol.metric and not ratings.details.metric:
        notes.append(
            f"`evaluate.metric` was not used, since {protocol.metric} cannot judge this data."
        )
    if len(ratings.users) > MOST_RANKED_USERS:
        notes.append(
            f"For size, each fold scores the lists of {MOST_RANKED_USERS:,} sampled users."
        )
    usual = protocol.folds is None and ratings.details.method != "given"
    if usual and len(ratings) > folds.MOST_PAIRS_FOR_FIVE_FOLDS:
        notes.append(f"For size, there are {folds.usual_folds(len(ratings))} folds.")
    return notes


def _choice(details: Details, settings: DatasetSettings, *, timed: bool) -> FoldChoice:
    column = settings.evaluate.time or settings.read.time or "time"
    if details.windows:
        return FoldChoice(
            method="random",
            time=column,
            why="The events have times, so the ranker was tuned and chosen on later events. "
            "Its score on random folds, which let a model see the future, is given beside that.",
            automatic=True,
            override='evaluate.method = "random"',
        )
    if details.method == "time":
        return FoldChoice(method="time", time=column, why="The settings ask for folds in time.")
    if settings.evaluate.method:
        return FoldChoice(method=details.method, why="`evaluate.method` asks for these folds.")
    why = _TOO_FEW_RETURN if timed else "The events have no times, so the pairs were shuffled."
    why = "The data set has its own splits." if details.method == "given" else why
    return FoldChoice(method=details.method, why=why, automatic=True)


def _method_in_words(details: Details, protocol: EvaluateSettings) -> str:
    shuffled = details.method == "random" and protocol.shuffle
    words = [
        folds.METHODS[details.method].format(details.folds) + protocol_in_words(protocol, shuffled),
        f"A list is the top {LIST_LENGTH} of the training items that a user lacks, filled up with "
        "what is popular. Each of the user's test items is relevant. Scores are means over users "
        "with a test item, then over folds.",
    ]
    if details.scale:
        words.append("For liked nDCG, only the test items in the top quarter of the scale count.")
        words.append("Rating errors count every test pair, fallbacks included.")
    if details.windows:
        words.append(
            f"The forward test trains on all events before each of {len(details.windows)} late "
            "tenths of them, and scores the users who have a history; newcomers are scored apart."
        )
    return " ".join([*words, "Tuning sees only training pairs."])
