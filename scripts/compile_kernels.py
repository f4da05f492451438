"""Fills Numba's cache at install, so that the first run does not wait for the compiler."""

from pathlib import Path

import tenfold

RAW = Path(__file__).parent.parent / "data" / "raw"

X = tenfold.read(RAW / "cleveland.arff")
y = X.pop("num")
tenfold.C45Classifier().fit(X, y).predict(X)
next(tenfold.WekaKFold().split(X, y))
ratings = tenfold.read(RAW / "movielens")
tenfold.ItemKNN().fit(ratings).predict(ratings)
tenfold.EASE().fit(ratings).recommend()
