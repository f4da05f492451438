"""Any small log goes through every stage, and its lists keep their promises."""

import numpy as np
import pandas as pd
import pytest

from tenfold.errors import TenfoldError
from tenfold.problems.comparison import IncomparableError
from tenfold.problems.recommendation import problem
from tenfold.problems.recommendation.ratings import load_ratings
from tenfold.problems.results import Candidate

VALUES = {
    "nothing": {},
    "stars": {"rating": [1, 2, 3, 4, 5]},
    "one rating": {"rating": [3]},
    "mostly zeros": {"rating": [0, 0, 0, 1]},
    "thumbs": {"rating": [-1, -1, 1]},
    "quantities": {"quantity": [-1, 0, 1, 1, 2, 30]},
}
SETTINGS = ["", 'evaluate.method = "time"', "recommend.repeats = true", "evaluate.holdout = 0.3"]


def random_log(random, values):
    rows, users, items = (
        random.choice([4, 12, 600]),
        random.choice([2, 60]),
        random.choice([1, 3, 40]),
    )
    columns = {"user": np.arange(rows) % users, "item": random.integers(items, size=rows)}
    columns |= {name: random.choice(choices, rows) for name, choices in values.items()}
    times = 1_500_000_000 + random.integers(random.choice([3, 10**6]), size=rows)
    return pd.DataFrame(columns | {"time": times})


@pytest.mark.parametrize("seed", range(12))
def test_it_is_refused_in_words_or_gives_full_lists_of_new_items(lab, seed):
    random = np.random.default_rng(seed)
    frame = random_log(random, list(VALUES.values())[seed % len(VALUES)])
    text = random.choice(SETTINGS) + "\nevaluate.folds = 2\nmodels.weighted_ease = {}\n"
    text += "models.factors.params.sweeps = 3\nmodels.item_knn = {}" * ("rating" in frame)
    try:
        prepared = lab.prepare(frame, text)
    except TenfoldError as error:
        assert any(words in str(error) for words in ("at least", "above 0", "folds", "holdout"))
        return
    had, candidates = load_ratings(prepared).had(), []
    for plan in lab.plans(prepared, text).values():
        evaluated = lab.evaluate(prepared, plan)
        trained = lab.store(problem.train(prepared, plan, evaluated))
        candidates.append(Candidate(plan, None, prepared, trained, evaluated))
    for candidate in candidates:
        for lister in problem.load(candidate, None).values():
            lists = lister.for_users(np.array([0, -1]), n=5)
            owned = had.item[had.user == 0]
            mine = lists["item"][lists["row"] == 0]
            assert not mine.isin(owned).any() and mine.is_unique
            assert len(mine) == min(5, len(set(had.item) - set(owned)))
            assert (lists["row"] == 1).sum() == min(5, len(set(had.item)))
    for role in prepared.design.roles:
        last = [each for each in candidates if role.name in each.plan.roles][-1]
        try:
            evidence = problem.compare(role, last, last)
        except IncomparableError as error:
            assert "too few" in str(error)
        else:
            assert not evidence.damage and evidence.live is None
            assert not evidence.on_new or evidence.on_new.current == evidence.on_new.challenger
