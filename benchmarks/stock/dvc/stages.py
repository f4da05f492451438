"""A small DVC pipeline. Only its rerun with nothing changed is timed, which runs none of this."""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import BernoulliNB


def prepare():
    frame = pd.read_csv("zoo.data", header=None).drop(columns=0).rename(columns={17: "type"})
    pd.get_dummies(frame, columns=[13], dtype=int).to_csv("features.csv", index=False)


def evaluate():
    features = pd.read_csv("features.csv")
    labels = features.pop("type")
    accuracy = cross_val_score(BernoulliNB(), features, labels, cv=3).mean()
    Path("scores.json").write_text(json.dumps({"accuracy": accuracy}))


{"prepare": prepare, "evaluate": evaluate}[sys.argv[1]]()
