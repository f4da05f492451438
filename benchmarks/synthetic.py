"""Seeded synthetic data of any size."""

import numpy as np
import pandas as pd


def table(rows: int, columns: int = 20, classes: int = 3, missing: float = 0.02) -> pd.DataFrame:
    """A fifth of the columns are nominal. `label` follows from six columns, with noise."""
    random = np.random.default_rng(0)
    data, signal = {}, random.normal(0, 0.7, rows)
    for place in range(columns):
        values, gaps = random.normal(size=rows), random.random(rows) < missing
        signal += np.sin(values * (1 + place / 3)) if place < 6 else 0
        if place % 5 == 4:
            codes = np.where(gaps, -1, np.clip(values * 2 + 4, 0, 7).astype(int))
            data[f"x{place}"] = pd.Categorical.from_codes(codes, list("abcdefgh"))
        else:
            data[f"x{place}"] = np.where(gaps, np.nan, values.round(3))
    labels = pd.qcut(signal, classes, [f"c{code}" for code in range(classes)])
    return pd.DataFrame(data | {"label": labels.as_unordered()})


def ratings(count: int, users: int, items: int) -> pd.DataFrame:
    """Activity and popularity have long tails, as in MovieLens, and users have tastes."""
    random = np.random.default_rng(0)
    activity, popularity = random.lognormal(0, 1, users), random.lognormal(0, 1.5, items)
    user = random.choice(users, 2 * count, p=activity / activity.sum())
    item = random.choice(items, 2 * count, p=popularity / popularity.sum())
    # Half of a user's items come from their own twentieth of the catalogue.
    item = np.where(random.random(2 * count) < 0.5, (item // 20 * 20 + user % 20) % items, item)
    user, item = np.divmod(pd.unique(user * items + item)[:count], items)
    stars = 3.5 + random.normal(0, 0.4, users)[user] + random.normal(0, 0.5, items)[item]
    for _ in range(3):
        stars += 0.3 * random.normal(size=users)[user] * random.normal(size=items)[item]
    stars = (stars + random.normal(0, 0.6, len(user))).round().clip(1, 5)
    return pd.DataFrame({"user": user, "item": item, "rating": stars})
