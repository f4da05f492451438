"""The small tables that a report on recommendation is built from."""

from itertools import product

import numpy as np
import pandas as pd

from tenfold.evaluation.splits import stored_sides
from tenfold.models.recommenders import EASE, ItemKNN
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import as_lists
from tenfold.models.recommenders.products import MEASURES
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.catalogue import RANKER
from tenfold.problems.recommendation.fitting import fit, load_model
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.recommendation.scores import headline
from tenfold.problems.recommendation.tags import load_tags
from tenfold.problems.results import Candidate
from tenfold.store.stages import Output

_SAMPLES, _SAMPLE_LENGTH = 3, 5
_MOST_COMPARED_PAIRS = 120_000
_MOST_TAGS = 50


def describe(candidates: list[Candidate], chosen: dict[str, str]) -> Output:
    ratings = load_ratings(candidates[0].prepared)
    rankers = [each for each in candidates if RANKER.name in each.plan.roles]
    best = next(each for each in rankers if each.plan.name == chosen[RANKER.name])
    tables = {"similarities": _similarities(ratings), "long_tail": _long_tail(ratings, rankers)}
    tables |= _samples(ratings, best)
    if tuned := [each.evaluated.table("tuning") for each in candidates if each.plan.grid]:
        tables["tuning"] = pd.concat(tuned, ignore_index=True)
    if tags := load_tags(best.ingested):
        counts = tags.uses.groupby("tag").size().nlargest(_MOST_TAGS)
        related = [", ".join(tags.similar(tag, _SAMPLE_LENGTH)["tag"]) for tag in counts.index]
        tables["tags"] = counts.reset_index(name="links").assign(related=related)
    return Output(tables)


def _similarities(ratings: Ratings) -> pd.DataFrame:
    """On the last fold, and of large data only a sample of the users."""
    last = [split for split in ratings.design.splits if split.protocol == "cv"][-1]
    draws = np.random.default_rng(0).random(len(ratings.users))
    sampled = (draws < _MOST_COMPARED_PAIRS / len(ratings))[ratings.user]
    train, test = (
        side & sampled for side in stored_sides(ratings.folds, ratings.design.details, last)
    )
    rows = []
    roles = ratings.design.roles if train.any() and test.any() else []
    for side, similarity, role in product(("user", "item"), MEASURES, roles):
        # On ones and zeros, Jaccard is Tanimoto, and these two are the same for any overlap.
        if role != RANKER or similarity in ("tanimoto", "cosine"):
            plan = ModelPlan("", f"{side}_knn", [], 0, {"similarity": similarity})
            value = headline(fit(ratings, train, plan, role.name, {}), role.name, ratings, test)
            rows.append((side, similarity, role.metric, value))
    return pd.DataFrame(rows, columns=["side", "similarity", "metric", "value"])


def _long_tail(ratings: Ratings, rankers: list[Candidate]) -> pd.DataFrame:
    popularity = np.bincount(ratings.item)
    deciles = np.argsort(np.argsort(-popularity, kind="stable")) * 10 // len(popularity)
    counts = {"data": np.bincount(deciles, popularity, 10)}
    for ranker in rankers:
        lists = ranker.evaluated.table("lists", ["protocol", "item"])
        listed = lists["item"].cat.codes[lists["protocol"] == "cv"]
        counts[ranker.plan.name] = np.bincount(deciles[listed], minlength=10)
    rows = [
        (model, decile, count / own.sum())
        for model, own in counts.items()
        if own.any()
        for decile, count in enumerate(own, 1)
    ]
    return pd.DataFrame(rows, columns=["model", "decile", "share"])


def _samples(ratings: Ratings, best: Candidate) -> dict[str, pd.DataFrame]:
    """Lists for a light, a typical and a heavy user, and the neighbours of popular items."""
    model, name = load_model(best.prepared, best.trained, best.plan, RANKER.name), best.plan.name
    by_activity = np.argsort(np.bincount(ratings.user), kind="stable")
    users = pd.unique(by_activity[np.array([1, 5, 9]) * len(by_activity) // 10])
    lists = model.top(model.data.profiles(users), _SAMPLE_LENGTH)
    lists = lists.assign(model=name, user=ratings.users.labels[users[lists.pop("row")]])
    popular = np.argsort(-model.data.popularity, kind="stable")[:_SAMPLES]
    if not isinstance(model, EASE | ItemKNN):
        model, name = ItemKNN(implicit=True, n_jobs=1).fit(model.data), "Tanimoto similarity"
    near = as_lists(model.nearest(popular, _SAMPLE_LENGTH))
    neighbours = pd.DataFrame(
        {"model": name, "rank": near["rank"], "similarity": near["score"]}
        | _named(ratings, popular[near["row"]], "item", "title")
        | _named(ratings, near["item"].to_numpy(), "neighbour", "neighbour_title")
    )
    return {
        "sample_lists": lists.assign(**_named(ratings, lists["item"].to_numpy(), "item", "title")),
        "sample_neighbours": neighbours,
    }


def _named(ratings: Ratings, codes: Array, item: str, title: str) -> dict[str, Array]:
    return {item: ratings.items.labels.array[codes], title: ratings.titles[codes]}
