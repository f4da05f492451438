"""C4.5 beside warm Weka, and beside scikit-learn's entropy tree."""

import sys
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import synthetic
from harness import Row, agreed, best_time, real_data, weka_jars, whole_process
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import tenfold

_SHOWN = ("heart-c", "letter", "skin-segmentation", "sylva_prior", "synthetic")
_FIT = "import pandas as pd, tenfold; X = pd.read_parquet('t'); y = X.pop('label'); "
_FIT += "tenfold.C45Classifier().fit(X, y)"


def measure() -> list[Row]:
    import weka

    with TemporaryDirectory() as name:
        folder = Path(name)
        paths = [real_data() / "cleveland/heart-c.arff", *sorted(real_data().glob("arff/*.arff"))]
        paths.append(weka.write_arff(folder / "synthetic.arff", synthetic.table(100_000)))
        looped = [path for path in paths if path.stem in _SHOWN[:2]]
        questions = [("time", path, "") for path in paths] + [("time-folds", p, "") for p in looped]
        answers = [list(map(float, each.split())) for each in weka.ask(weka_jars(), questions)]
        times = pd.DataFrame([_times(p, *a) for p, a in zip(paths, answers, strict=False)])
        rows = [_folds(p, *a) for p, a in zip(looped, answers[len(paths) :], strict=True)]
        return [*_summary(times.set_index("table")), *rows, *_processes(folder)]


def _times(path: Path, weka_fit: float, weka_predict: float, nodes: float) -> dict[str, object]:
    X = tenfold.read(path)
    y, repeats = X.pop(X.columns[-1]), 30 if X.size < 200_000 else 3
    tree, cart = tenfold.C45Classifier().fit(X, y), DecisionTreeClassifier(criterion="entropy")
    agreed(tree.n_nodes_ == nodes, f"the size of the tree for {path.name}")
    # scikit-learn gets its numbers ready-made, with nominal values as codes.
    codes = {name: X[name].cat.codes for name in X.select_dtypes("category")}
    numbers, labels = X.assign(**codes).to_numpy(np.float32), y.cat.codes.to_numpy()
    return {
        "table": f"{path.stem} ({len(X):,} x {X.shape[1]:,})",
        "fit": best_time(lambda: tree.fit(X, y), repeats),
        "predict": best_time(lambda: tree.predict_proba(X), repeats),
        "fit Weka": weka_fit,
        "predict Weka": weka_predict,
        "fit scikit-learn": best_time(lambda: cart.fit(numbers, labels), repeats),
        "predict scikit-learn": best_time(lambda: cart.predict_proba(numbers), repeats),
    }


def _summary(times: pd.DataFrame) -> list[Row]:
    print(times.to_string(), file=sys.stderr)
    rows, means = [], times.apply(geometric_mean)
    for job in ("fit", "predict"):
        for peer, same in (("Weka", "same tree sizes"), ("scikit-learn", "CART is another tree")):
            name = f"C4.5 {job}, geometric mean of {len(times)} tables"
            rows.append(Row(name, means[job], peer, means[f"{job} {peer}"], agreement=same))
            worst = (times[f"{job} {peer}"] / times[job]).idxmin()
            shown = [t for t in times.index if t.split()[0] in _SHOWN and job == "fit"]
            for table in dict.fromkeys([*shown, worst]):
                name = f"C4.5 {job}, {table}" + ", the worst ratio" * (table == worst)
                rows.append(Row(name, times[job][table], peer, times[f"{job} {peer}"][table]))
    return rows


def _folds(path: Path, seconds: float, correct: float) -> Row:
    X = tenfold.read(path)
    y = X.pop(X.columns[-1])

    def loop() -> int:
        return (cross_val_predict(tenfold.C45Classifier(), X, y, cv=tenfold.WekaKFold()) == y).sum()

    same = agreed(loop() == correct, "same count")
    return Row(
        f"C4.5 in `cross_val_predict`, {path.stem}", best_time(loop), "Weka", seconds, "s", same
    )


def _processes(folder: Path) -> list[Row]:
    command, cache = (sys.executable, "-c", _FIT), str(folder / "cache")
    synthetic.table(300).to_parquet(folder / "t")
    cold, warm = (whole_process(*command, folder=folder, NUMBA_CACHE_DIR=cache)[0] for _ in "12")
    synthetic.table(1_000_000).to_parquet(folder / "t")
    seconds, memory = whole_process(*command, folder=folder)
    return [
        Row("A script that fits a small tree, the first time ever", cold),
        Row("The same script, afterwards", warm),
        Row("A script that fits 1M x 20", seconds),
        Row("A script that fits 1M x 20", memory, unit="MB"),
    ]
