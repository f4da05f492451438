"""C4.5 beside warm Weka, and beside scikit-learn's entropy tree."""

import sys
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import synthetic
import weka
from harness import Row, agreed, best_time, real_data, weka_jars, whole_process
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import tenfold

_FIT = """
import numpy as np, pandas as pd, tenfold
tenfold.C45Classifier().fit(pd.DataFrame(np.load("X.npy"), copy=False), np.load("y.npy"))
"""


def measure() -> list[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        paths = [real_data() / "cleveland/heart-c.arff", *sorted(real_data().glob("arff/*.arff"))]
        paths.append(weka.write_arff(folder / "synthetic.arff", synthetic.table(100_000)))
        looped = [path for path in paths if path.stem in ("heart-c", "letter")]
        questions = [("time", path, "") for path in paths] + [("time-folds", p, "") for p in looped]
        answers = [list(map(float, each.split())) for each in weka.ask(weka_jars(), questions)]
        times = pd.DataFrame([_times(p, *a) for p, a in zip(paths, answers, strict=False)])
        rows = [_folds(p, *a) for p, a in zip(looped, answers[len(paths) :], strict=True)]
        return [*_summary(times.set_index("table")), *rows, *_processes(folder)]


def _times(path: Path, weka_fit: float, weka_predict: float, nodes: float) -> dict[str, object]:
    [third] = weka.ask(weka_jars(), [("time-three", path, "")])
    X = tenfold.read(path)
    y, repeats = X.pop(X.columns[-1]), 30 if X.size < 200_000 else 3
    tree, cart = tenfold.C45Classifier().fit(X, y), DecisionTreeClassifier(criterion="entropy")
    agreed(tree.n_nodes_ == nodes, f"the size of the tree for {path.name}")
    # scikit-learn gets its numbers ready-made, with nominal values as codes.
    numbers, labels = _numbers(X).to_numpy(np.float32), y.cat.codes.to_numpy()
    return {
        "table": f"{path.stem} ({len(X):,} x {X.shape[1]:,})",
        "rows": len(X),
        "sparse": X.shape[1] > len(X) and (numbers == 0).mean() > 0.9,
        "fit": best_time(lambda: tree.fit(X, y), repeats),
        "predict": best_time(lambda: tree.predict_proba(X), repeats),
        "fit Weka": float(third),
        "fit Weka, hot": weka_fit,
        "predict Weka, hot": weka_predict,
        "fit scikit-learn": best_time(lambda: cart.fit(numbers, labels), repeats),
        "predict scikit-learn": best_time(lambda: cart.predict_proba(numbers), repeats),
    }


def _summary(times: pd.DataFrame) -> list[Row]:
    large = times[times["rows"] >= 10_000]
    groups = {"geometric mean of {} tables": times, "the {} of 10,000 rows or more": large}
    rows = []
    for job, _, peer in (column.partition(" ") for column in times if " " in column):
        ours, theirs = times[job], times[f"{job} {peer}"]
        same = "CART is another tree" if peer == "scikit-learn" else "same tree sizes"
        for name, group in groups.items():
            means = [geometric_mean(each[group.index]) for each in (ours, theirs)]
            rows.append(
                Row(f"C4.5 {job}, {name.format(len(group))}", means[0], peer, means[1], "s", same)
            )
        ratios = theirs / ours
        if job == "fit":
            singled = {"the worst": ratios.idxmin()}
            if peer == "scikit-learn":
                singled["wide and sparse"] = ratios[times["sparse"]].idxmin()
        else:
            singled = {"the worst large table": ratios[large.index].idxmin()}
        rows += [
            Row(f"C4.5 {job}, {name}: {table}", ours[table], peer, theirs[table])
            for name, table in singled.items()
        ]
    return rows


def _folds(path: Path, seconds: float, correct: float) -> Row:
    X = tenfold.read(path)
    y = X.pop(X.columns[-1])

    def loop() -> int:
        return (cross_val_predict(tenfold.C45Classifier(), X, y, cv=tenfold.WekaKFold()) == y).sum()

    same = agreed(loop() == correct, "same count")
    return Row(
        f"C4.5 in `cross_val_predict`, {path.stem}",
        best_time(loop),
        "Weka, hot",
        seconds,
        "s",
        same,
    )


def _numbers(X: pd.DataFrame) -> pd.DataFrame:
    return X.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})


def _save(folder: Path, rows: int) -> None:
    table = _numbers(synthetic.table(rows))
    np.save(folder / "y.npy", table.pop("label"))
    np.save(folder / "X.npy", table.to_numpy(float))


def _processes(folder: Path) -> list[Row]:
    command, cache = (sys.executable, "-c", _FIT), str(folder / "cache")
    _save(folder, 300)
    cold, warm = (whole_process(*command, folder=folder, NUMBA_CACHE_DIR=cache)[0] for _ in "12")
    _save(folder, 1_000_000)
    seconds, memory = whole_process(*command, folder=folder)
    return [
        Row("A script that fits a small tree, the first time ever", cold),
        Row("The same script, afterwards", warm),
        Row("A script that fits 1M x 20", seconds),
        Row("A script that fits 1M x 20", memory, unit="MB"),
    ]
