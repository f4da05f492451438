import re

import numpy as np
import pandas as pd
import pytest
import weka

import tenfold


def correct_by_folds(X, y, weights, **params):
    """The weight that is right, and that of the rows whose two best classes tie."""
    right = tied = 0
    for train, test in tenfold.WekaKFold(10, seed=1).split(X, y):
        tree = tenfold.C45Classifier(**params).fit(X.iloc[train], y.iloc[train], weights[train])
        right += weights[test] @ (tree.predict(X.iloc[test]) == y.iloc[test].to_numpy())
        shares = tree.predict_proba(X.iloc[test])
        tied += weights[test] @ (np.isclose(shares.T, shares.max(axis=1)).sum(axis=0) > 1)
    return right, tied


def same_text(ours, theirs):
    """A weight such as 0.625 is rounded either way, by the last bit of a sum."""
    weight = r"(?<=[(/])\d+\.\d+"
    return re.sub(weight, "", ours) == re.sub(weight, "", theirs) and np.allclose(
        *(np.array(re.findall(weight, text), float) for text in (ours, theirs)), atol=0.0101
    )


def test_every_real_file_gives_wekas_tree_and_counts(real_data):
    outputs = sorted((real_data / "j48-output").glob("*.txt"))
    assert len(outputs) > 30
    for output in outputs:
        [path] = real_data.glob(f"*/{output.stem}.arff")
        X, text = tenfold.read(path), output.read_text()
        y = X.pop(X.columns[-1])
        tree = tenfold.C45Classifier().fit(X, y)
        assert tree.to_text() == weka.tree_lines(text), output.stem
        found = [tree.n_leaves_, tree.n_nodes_, (tree.predict(X) == y).sum()]
        found.append(correct_by_folds(X, y, np.ones(len(y)))[0])
        figures = r"^(?:Number of Leaves|Size of the tree|Correctly Classified)\D+(\d+)"
        assert found == list(map(int, re.findall(figures, text, re.M))), output.stem


def random_table(seed):
    """With missing values and classes, weights, ties, unused values and wide columns.

    From seed 200 on, most of each column is one value.
    """
    random = np.random.default_rng(seed)
    rows, gaps = int(random.choice([15, 40, 150, 600])), random.choice([0, 0, 0.03, 0.3])
    columns, signal = {}, np.zeros(rows)
    for place in range(random.integers(1, 8 if seed < 200 else 30)):
        kept = 1 if seed < 200 else random.random(rows) < random.choice([0.02, 0.1, 0.4])
        if random.random() < 0.5:
            values = random.normal(0, 3, rows).round(random.choice([0, 1, 4]))
            values = values if seed < 200 else kept * (abs(values) if place % 2 else values)
            signal += values * random.random() / 3
            column = pd.Series(values + 0.0)
        else:
            count = random.choice([2, 3, 5, 12])
            codes = np.where(kept, random.integers(0, count, rows), place % count)
            signal += random.normal(size=count)[codes]
            names = [f"v{code}" for code in random.permutation(count + random.integers(0, 3))]
            column = pd.Series(pd.Categorical.from_codes(codes, names))
        columns[f"x{place}"] = column.mask(random.random(rows) < gaps * random.integers(0, 3))
    classes = random.integers(2, 6)
    codes = (signal + random.normal(0, random.random(), rows)).argsort().argsort() * classes // rows
    codes[random.random(rows) < gaps / 5] = -1
    names = [f"c{code}" for code in random.permutation(classes + random.integers(0, 2))]
    weights = random.choice([[1, 1, 1, 1], [0.5, 1, 2, 3.25], [0, 0.3, 1, 7]][seed % 3], rows)
    params = {"min_leaf": int(random.choice([1, 2, 2, 5]))}
    if random.random() < 0.2:
        params["pruned"] = False
    else:
        params["confidence"] = random.choice([0.05, 0.25, 0.25, 0.5])
    return (
        pd.DataFrame(columns),
        pd.Series(pd.Categorical.from_codes(codes, names)),
        weights,
        params,
    )


def options(min_leaf, confidence=None, pruned=True):
    return f"-M {min_leaf} " + (f"-C {confidence}" if pruned else "-U")


@pytest.mark.parametrize("seeds", [range(150), range(150, 300)])
def test_random_tables_give_what_live_weka_gives(weka_jars, tmp_path, seeds):
    tables = list(map(random_table, seeds))
    questions = [
        ("tree", weka.write_arff(tmp_path / f"{n}.arff", X.assign(y=y), weights), options(**params))
        for n, (X, y, weights, params) in enumerate(tables)
    ]
    different = []
    for seed, table, answer in zip(seeds, tables, weka.ask(weka_jars, questions), strict=True):
        (X, y, weights, params), (text, shares, correct) = table, answer.split("\2")
        tree = tenfold.C45Classifier(**params).fit(X, y, weights)
        expected = np.array(shares.split(), float).reshape(len(X), -1)
        # Where missing values are shared out, Weka breaks a tie by rounding error.
        right, tied = correct_by_folds(X, y, weights, **params)
        same = (
            same_text(tree.to_text(), weka.tree_lines(text)),
            np.allclose(
                tree.predict_proba(X), expected[:, y.cat.categories.get_indexer(tree.classes_)]
            ),
            abs(right - float(correct)) <= 1e-6 + tied * X.isna().any(axis=None),
        )
        if not all(same):
            different.append((seed, same))
    assert different == []
