"""Fills Numba's cache at install, so that the first run does not wait for the compiler."""

from pathlib import Path

import numpy as np

import tenfold
from tenfold.models.blend import Inputs, Target, fit_blend

RAW = Path(__file__).parent.parent / "data" / "raw"

X = tenfold.read(RAW / "cleveland.arff")
y = X.pop("num")
tenfold.C45Classifier().fit(X, y).predict(X)
next(tenfold.WekaKFold().split(X, y))

inputs = Inputs(np.random.default_rng(0).random((30, 2)), np.zeros(2, bool))
fit_blend(inputs, Target(inputs.values[:, 0], 0), []).predict(inputs)

ratings = tenfold.read(RAW / "movielens")
tenfold.ItemKNN().fit(ratings).predict(ratings)
tenfold.EASE().fit(ratings).recommend()
tenfold.WeightedEASE().fit(ratings).recommend()
tenfold.Factors(sweeps=1).fit(ratings)
