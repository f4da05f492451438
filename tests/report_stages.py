"""Synthetic report stages of any size and with any labels, which would take long to train."""

import itertools

import msgspec
import numpy as np
import pandas as pd

from tenfold.problems.design import ModelPlan
from tenfold.registry.records import DataFacts, Run, Score, Summary, Winner
from tenfold.store.stages import Output, write_stage

MODELS = {"majority": 0.4, "bernoulli_nb": 0.7, "c45": 0.75, "extra_trees": 0.8}
BY_CLASS = ["tp_rate", "fp_rate", "precision", "recall", "f_measure", "mcc", "roc_area", "prc_area"]
METRICS = ["correct", "incorrect", "accuracy", "kappa", "mae", "rmse", "rae", "rrse"]


def summary(**fields):
    winner = Winner(
        "classifier", "accuracy", "extra_trees", 0.8, 0.7, 0.9, "majority", 0.4, 0, True
    )
    usual = {
        "dataset": "d",
        "id": "0001-abcdef",
        "command": "run",
        "status": "ok",
        "reasons": ["There was no current model."],
        "file": "d.csv",
        "settings": {},
        "versions": {"tenfold": "0.1.0"},
        "winners": [winner],
    }
    return Summary(**usual | fields)


def run_record(number, **fields):
    told = summary(id=f"{number:04d}-abcdef", **fields)
    return Run(summary=told, started=86_400.0 * number, seconds=2, fingerprint="", stages={})


def classification_stage(folder, columns, classes, nodes=21):
    random = np.random.default_rng(0)
    protocols = ["cv", "train"]
    scores = [
        Score(model, protocol, metric, value, value, value - 0.1, value + 0.1)
        for (model, value), protocol, metric in itertools.product(
            MODELS.items(), protocols, METRICS
        )
    ]
    told = summary(
        data=DataFacts("table", "csv", 10**6, dict.fromkeys(columns, "number"), "y", None, [], {}),
        models=[ModelPlan(model, model, ["classifier"], 0) for model in MODELS],
        scores=scores,
        notes=[f"{name} was left out." for name in columns],
    )

    def grid(values, **keys):
        table = pd.DataFrame(itertools.product(*keys.values()), columns=list(keys))
        return table.assign(**{name: random.random(len(table)) for name in values})

    evaluations, own = {"model": MODELS, "protocol": protocols}, {"class": classes}
    steps = np.linspace(0, 1, 200)
    confusion = grid(["weight"], **evaluations, actual=classes, predicted=classes)
    tables = {
        "summary": pd.DataFrame({"json": [msgspec.json.encode(told).decode()]}),
        "scores": pd.DataFrame(map(msgspec.structs.asdict, scores)),
        "metrics": grid(["value"], **evaluations, fold=range(10), metric=METRICS),
        "classes": grid(["weight"], **own),
        "distribution": grid([], column=["y"], label=classes).assign(count=10_000),
        "profile": grid(["min", "max", "mean", "std"], column=columns).assign(
            type="number", missing=3, distinct=900_000, top=None
        ),
        "confusion": confusion.assign(weight=(confusion["weight"] * 100).round() + 1),
        "class_scores": grid(BY_CLASS, **evaluations, **own).assign(weight=10_000),
        "roc": grid([], model=["extra_trees"], **own, fp_rate=steps).eval("tp_rate = fp_rate**0.3"),
        "importances": grid(["importance", "spread"], model=["extra_trees"], feature=columns),
        "bayes": grid(["probability"], model=["bernoulli_nb"], **own, feature=columns[:40]),
        "tree": pd.DataFrame(_tree(columns, classes, nodes)),
        "tree_text": pd.DataFrame(
            [{"model": "c45", "text": "\n".join(columns), "leaves": nodes // 2 + 1, "nodes": nodes}]
        ),
    }
    return write_stage(folder / "report", Output(tables))


def _tree(columns, classes, nodes):
    rows = []

    def grow(parent, depth, condition, size):
        node = len(rows)
        place = {"model": "c45", "node": node, "parent": parent, "depth": depth}
        outcome = {"prediction": classes[node % len(classes)], "weight": size * 50.0, "errors": 2.5}
        rows.append(place | outcome | {"condition": condition, "is_leaf": size == 1})
        if size > 1:
            left, name = (size // 3) | 1, columns[node % len(columns)]
            grow(node, depth + 1, f"{name} <= 0.5", left)
            grow(node, depth + 1, f"{name} > 0.5", size - 1 - left)

    grow(-1, 0, "", nodes | 1)
    return rows
