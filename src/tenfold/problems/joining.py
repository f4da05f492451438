"""One model's tables from each split, joined."""

import pandas as pd

from tenfold.evaluation.protocols import Split

Tables = dict[str, pd.DataFrame]
INTERIM = "interim_"  # a table so named serves `Problem.summarise` alone, and is not kept


def join_splits(model: str, splits: list[Split], results: list[Tables]) -> Tables:
    """Puts `model`, `protocol` and `fold` in front. It empties `results`, to free their memory."""
    protocols = pd.Categorical([split.protocol for split in splits])
    folds = pd.array([split.fold for split in splits], dtype="int32").to_numpy()
    joined = {}
    for name in sorted({name for tables in results for name in tables}):
        lengths = [len(tables.get(name, ())) for tables in results]
        table = pd.concat([t.pop(name) for t in results if name in t], ignore_index=True)
        front = {
            "model": pd.Categorical([model]).repeat(len(table)),
            "protocol": protocols.repeat(lengths),
            "fold": folds.repeat(lengths),
        }
        joined[name] = pd.concat([pd.DataFrame(front, copy=False), table], axis=1)
    return joined


def of_split(table: pd.DataFrame, split: Split) -> pd.DataFrame:
    """A joined table's rows from one split, as they were."""
    protocols, folds = table.iloc[:, 1], table.iloc[:, 2]  # by place: it may have its own `fold`
    own = (protocols == split.protocol) & (folds == split.fold)
    return table.iloc[own.to_numpy(), 3:].reset_index(drop=True)
