"""The recommenders' speed and accuracy, beside implicit, LensKit, Surprise and myFM."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import synthetic
from harness import (
    PEERS,
    ROOT,
    TENFOLD,
    Row,
    agreed,
    best_time,
    peer_python,
    real_data,
    whole_process,
)

import tenfold

_REQUIREMENTS = {
    "implicit": ["implicit==0.7.3"],
    "LensKit": ["lenskit==2025.8.*"],
    "Surprise": ["scikit-surprise==1.1.5"],
    "myFM": ["myfm==0.4.0", "setuptools<81"],  # it imports pkg_resources
}


def neighbours() -> list[Row]:
    million = synthetic.ratings(1_200_000, 6_040, 3_706)
    train, test = million[:1_000_000], million[1_000_000:]
    pairs = tenfold.read(real_data() / "delicious/user_bookmark_pairs.txt").astype(int)
    held = pairs.sample(frac=0.2, random_state=0)
    return [
        _lists("1M synthetic ratings", train, test),
        _lists("del.icio.us pairs", pairs.drop(held.index), held),
        *(_ratings(peer, train, test) for peer in ("LensKit", "Surprise")),
    ]


@cache
def _python(peer: str) -> Path:
    folder = PEERS / peer.lower()
    if peer == "LensKit" and not folder.exists():  # first, so that pip's own settings choose torch
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "torch==2.13.0"], check=True)
    return peer_python(folder.name, *_REQUIREMENTS[peer], "pandas", "pyarrow")


def _ask(peer: str, train: pd.DataFrame, test: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        train.to_parquet(folder / "train")
        test.to_parquet(folder / "test")
        script = ROOT / "benchmarks/stock/recommend.py"
        whole_process(_python(peer), script, peer, folder, folder=folder, OPENBLAS_NUM_THREADS="1")
        return float((folder / "seconds").read_text()), pd.read_parquet(folder / "answer")


def _lists(name: str, train: pd.DataFrame, test: pd.DataFrame) -> Row:
    def job() -> pd.DataFrame:
        return tenfold.ItemKNN("cosine", k=20, implicit=True).fit(train).recommend(n=10)

    seconds, theirs = _ask("implicit", train, test)
    hits = [len(lists.merge(test, on=["user", "item"])) for lists in (job(), theirs)]
    same = agreed(hits[0] > 0.95 * hits[1], "hits in held-out pairs: {:,} and {:,}".format(*hits))
    return Row(f"Fit and top 10 for all, {name}", best_time(job, 5), "implicit", seconds, "s", same)


def _rmse(answer: pd.DataFrame, test: pd.DataFrame) -> float:
    both = test.merge(answer, on=["user", "item"], how="left")
    return float(np.sqrt(((both["score"].clip(1, 5) - both["rating"]) ** 2).mean()))


def _ratings(peer: str, train: pd.DataFrame, test: pd.DataFrame) -> Row:
    def job() -> np.ndarray:
        return tenfold.ItemKNN(k=40).fit(train).predict(test)

    seconds, theirs = _ask(peer, train, test)
    errors = _rmse(test[["user", "item"]].assign(score=job()), test), _rmse(theirs, test)
    same = agreed(errors[0] < 1.02 * errors[1], "RMSE {:.4f} and {:.4f}".format(*errors))
    return Row(
        "Fit 1M synthetic ratings, predict 200,000", best_time(job, 5), peer, seconds, "s", same
    )


def factors() -> list[Row]:
    train, test = (_numbered(real_data() / f"ml-100k/u1.{part}") for part in ("base", "test"))

    def job() -> np.ndarray:
        return tenfold.Factors().fit(train).predict(test)

    seconds, theirs = _ask("myFM", train, test)
    errors = _rmse(test[["user", "item"]].assign(score=job()), test), _rmse(theirs, test)
    same = agreed(errors[0] <= errors[1], "RMSE {:.4f} and {:.4f}".format(*errors))
    job_name = "Fit factors and predict, MovieLens 100K u1, no side data"
    return [Row(job_name, best_time(job), "myFM", seconds, "s", same)]


def defaults() -> list[Row]:
    sources = ["ml-100k", "ml-latest-small", "delicious/user_bookmark_pairs.txt"]
    with TemporaryDirectory() as name:
        command = [*TENFOLD, "run", "--json", *(real_data() / source for source in sources)]
        done = subprocess.run(command, cwd=name, capture_output=True, check=True)
        rows = [
            Row(
                f"Default pipeline, {run['name']}: {w['model']}, {w.get('protocol', 'cv')}",
                w["score"],
                unit=w["metric"],
            )
            for run in json.loads(done.stdout)["datasets"]
            for w in run["winners"]
        ]
        for query in ("recommend ml-100k --user 196", "similar ml-100k --item 50"):
            times = [
                whole_process(*TENFOLD, *query.split(), folder=Path(name))[0] for _ in range(5)
            ]
            rows.append(Row(f"`tenfold {query}`", min(times)))
    return rows


def _numbered(path: Path) -> pd.DataFrame:
    return tenfold.read(path)[["user", "item", "rating"]].astype({"user": int, "item": int})
