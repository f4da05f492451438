"""One peer's timings, in its own environment: recommend.py PEER FOLDER."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def implicit_lists(train, test):
    from implicit.nearest_neighbours import CosineRecommender
    from scipy.sparse import csr_matrix

    (user, users), (item, items) = (pd.factorize(train[side]) for side in ("user", "item"))
    matrix = csr_matrix((np.ones(len(train)), (user, item)))
    model = CosineRecommender(K=21)  # it counts the item itself
    model.fit(matrix, show_progress=False)
    found, _ = model.recommend(np.arange(len(users)), matrix, N=10)
    lists = pd.DataFrame({"user": users.repeat(10), "item": items[found.ravel()]})
    return lists[found.ravel() >= 0]


def lenskit_ratings(train, test):
    from lenskit import batch
    from lenskit.data import ItemListCollection, from_interactions_df
    from lenskit.knn import ItemKNNScorer
    from lenskit.pipeline import predict_pipeline

    names = {"user": "user_id", "item": "item_id"}
    pipeline = predict_pipeline(ItemKNNScorer(max_nbrs=40))
    pipeline.train(from_interactions_df(train.rename(columns=names)))
    pairs = ItemListCollection.from_df(test.rename(columns=names), "user_id")
    found = batch.predict(pipeline, pairs, n_jobs=1).to_df()
    return found.rename(columns={new: old for old, new in names.items()})[["user", "item", "score"]]


def surprise_ratings(train, test):
    from surprise import Dataset, KNNBaseline, Reader

    data = Dataset.load_from_df(train, Reader(rating_scale=(1, 5))).build_full_trainset()
    options = {"name": "pearson_baseline", "user_based": False}
    model = KNNBaseline(k=40, sim_options=options, verbose=False).fit(data)
    return test[["user", "item"]].assign(score=[p.est for p in model.test(test.itertuples(False))])


def myfm_ratings(train, test):
    """Rank 10 and 200 sweeps, on the ids and who rated what, in myFM's fast form of blocks."""
    from myfm import MyFMRegressor, RelationBlock
    from scipy.sparse import csr_matrix, diags, hstack, identity

    (user, users), (item, items) = (pd.factorize(train[side]) for side in ("user", "item"))
    rated = csr_matrix((np.ones(len(train)), (user, item)), (len(users) + 1, len(items) + 1))
    features = [
        hstack([identity(own.shape[0]), diags(np.maximum(own.getnnz(1), 1) ** -0.5) @ own]).tocsr()
        for own in (rated, rated.T.tocsr())
    ]

    def blocks(pairs):
        return [  # the last row stands for an unknown id
            RelationBlock(ids.get_indexer(pairs[side]) % own.shape[0], own)
            for side, ids, own in zip(("user", "item"), (users, items), features, strict=True)
        ]

    ratings, groups = np.array(train["rating"], float), [*rated.shape, *rated.shape[::-1]]
    model = MyFMRegressor(rank=10, random_seed=0)
    model.fit(None, ratings, blocks(train), n_iter=200, n_kept_samples=180, group_shapes=groups)
    return test[["user", "item"]].assign(score=model.predict(None, blocks(test)))


JOBS = {
    "implicit": implicit_lists,
    "LensKit": lenskit_ratings,
    "Surprise": surprise_ratings,
    "myFM": myfm_ratings,
}

if __name__ == "__main__":
    job, folder = JOBS[sys.argv[1]], Path(sys.argv[2])
    train, test = (pd.read_parquet(folder / name) for name in ("train", "test"))
    job(train[:2_000], train[:100])  # imports and warms up
    times = []
    while len(times) < 5 and sum(times) < 10:
        start = time.perf_counter()
        answer = job(train, test)
        times.append(time.perf_counter() - start)
    answer.to_parquet(folder / "answer")
    (folder / "seconds").write_text(json.dumps(min(times)))
