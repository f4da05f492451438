"""The small tables that a report on recommendation is built from."""

from itertools import product

import numpy as np
import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.models.recommenders import ItemKNN
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import as_lists
from tenfold.models.recommenders.products import MEASURES
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.fitting import fit, restore
from tenfold.problems.recommendation.folds import sides_of
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.recommendation.results import (
    EvaluatedRecommender,
    PreparedRatings,
    SelectedRecommenders,
)
from tenfold.problems.recommendation.roles import NDCG, RANKER
from tenfold.problems.recommendation.scores import error_metrics, estimate, rank, ranked_users
from tenfold.problems.recommendation.tags import load_tags
from tenfold.problems.results import Candidate
from tenfold.store.stages import Output

_SAMPLES, _SAMPLE_LENGTH = 3, 5
_MOST_COMPARED_PAIRS = 120_000
_MOST_TAGS = 50


def describe(
    candidates: list[Candidate], chosen: dict[str, str], settings: DatasetSettings
) -> Output:
    prepared = candidates[0].prepared.view(PreparedRatings)
    ratings = load_ratings(prepared)
    rankers = [each for each in candidates if RANKER in each.plan.roles]
    best = next(each for each in rankers if each.plan.name == chosen[RANKER])
    tables = _samples(ratings, best, prepared.items["title"]) | {
        SelectedRecommenders.similarities: _similarities(prepared),
        SelectedRecommenders.long_tail: _long_tail(ratings, rankers),
    }
    tuned = (each.evaluated.view(EvaluatedRecommender).tuning for each in candidates)
    if found := [table for table in tuned if table is not None]:
        tables[SelectedRecommenders.tuning] = pd.concat(found, ignore_index=True)
    if tags := load_tags(best.ingested):
        counts = tags.uses.groupby("tag").size().nlargest(_MOST_TAGS)
        related = [", ".join(tags.similar(tag, _SAMPLE_LENGTH)["tag"]) for tag in counts.index]
        tables[SelectedRecommenders.tags] = counts.reset_index(name="links").assign(related=related)
    return Output(tables)


def _similarities(prepared: PreparedRatings) -> pd.DataFrame:
    """On the last fold, and of large data only a sample of the users."""
    design = prepared.design
    sides = sides_of(prepared, [split for split in design.splits if split.protocol == "cv"][-1])
    sampled = np.random.default_rng(0).random(len(sides.test.users)) < (
        _MOST_COMPARED_PAIRS / design.rows
    )
    train, test = (side[sampled[side.user]] for side in (sides.train, sides.test))
    rows, had = [], test.had()
    roles = design.roles if len(train.had()) and len(had) else []
    for side, similarity, role in product(("user", "item"), MEASURES, roles):
        plan = ModelPlan("", f"{side}_knn", [], 0, {"similarity": similarity})
        if role.name != RANKER:
            errors = error_metrics(estimate(fit(train, plan, role.name, {}).model, test))
            rows.append((side, similarity, role.metric, errors[role.metric]))
        # On ones and zeros, Jaccard is Tanimoto, and the other two are the same for any overlap.
        elif similarity in ("tanimoto", "cosine"):
            lister, users = fit(train, plan, RANKER, {}), ranked_users(had.counts())
            rows.append(
                (side, similarity, NDCG, rank(lister, users, had, forward=False).ndcg().mean())
            )
    return pd.DataFrame(rows, columns=["side", "similarity", "metric", "value"])


def _long_tail(ratings: Ratings, rankers: list[Candidate]) -> pd.DataFrame:
    popularity = np.bincount(ratings.had().item, minlength=len(ratings.items))
    deciles = np.argsort(np.argsort(-popularity, kind="stable")) * 10 // len(popularity)
    counts = {"data": np.bincount(deciles, popularity, 10)}
    for ranker in rankers:
        lists = ranker.evaluated.table(EvaluatedRecommender.lists, ["protocol", "item"])
        listed = lists["item"].cat.codes[lists["protocol"] == "cv"]
        counts[ranker.plan.name] = np.bincount(deciles[listed], minlength=10)
    rows = [
        (model, decile, count / own.sum())
        for model, own in counts.items()
        if own.any()
        for decile, count in enumerate(own, 1)
    ]
    return pd.DataFrame(rows, columns=["model", "decile", "share"])


def _samples(ratings: Ratings, best: Candidate, titles: pd.Series) -> dict[str, pd.DataFrame]:
    """Lists for a light, a typical and a heavy user, and the neighbours of popular items."""

    def named(codes: Array, item: str, title: str) -> dict[str, Array]:
        return {item: ratings.items.labels.array[codes], title: titles.array[codes]}

    lister, name = restore(ratings, best.trained, best.plan, RANKER), best.plan.name
    by_activity = np.argsort(ratings.had().counts(), kind="stable")
    users = pd.unique(by_activity[np.array([1, 5, 9]) * len(by_activity) // 10])
    lists = lister.for_users(users, _SAMPLE_LENGTH, repeats=ratings.details.repeats)
    lists = lists.assign(model=name, user=ratings.users.labels[users[lists.pop("row")]])
    popular = np.argsort(-lister.had.popularity, kind="stable")[:_SAMPLES]
    nearest = lister.model.nearest_items(popular, _SAMPLE_LENGTH)
    if nearest is None:
        model = ItemKNN("jaccard", center=None, n_jobs=1).fit(lister.had.as_explicit())
        nearest, name = model.nearest(popular, _SAMPLE_LENGTH), "Tanimoto similarity"
    near = as_lists(nearest)
    neighbours = pd.DataFrame(
        {"model": name, "rank": near["rank"], "similarity": near["score"]}
        | named(popular[near["row"]], "item", "title")
        | named(near["item"].to_numpy(), "neighbour", "neighbour_title")
    )
    lists = lists.assign(**named(lists["item"].to_numpy(), "item", "title"))
    return {
        SelectedRecommenders.sample_lists: lists,
        SelectedRecommenders.sample_neighbours: neighbours,
    }
