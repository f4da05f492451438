"""The zoo job as one would write it with Prefect and Great Expectations, all settings default."""

import json
from pathlib import Path

import great_expectations as gx
import joblib
import pandas as pd
from matplotlib.figure import Figure
from prefect import flow, task
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import accuracy_score, confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB

COLUMNS = [
    "name", "hair", "feathers", "eggs", "milk", "airborne", "aquatic", "predator", "toothed",
    "backbone", "breathes", "venomous", "fins", "legs", "tail", "domestic", "catsize", "type",
]  # fmt: skip
LEGS = [0, 2, 4, 5, 6, 8]
OUT = Path("out")


@task
def ingest():
    frame = pd.read_csv("zoo.data", names=COLUMNS)
    frame.to_parquet(OUT / "raw.parquet")
    return frame


@task
def validate(frame):
    source = gx.get_context(mode="ephemeral").data_sources.add_pandas("zoo")
    definition = source.add_dataframe_asset("zoo").add_batch_definition_whole_dataframe("all")
    allowed = dict.fromkeys(COLUMNS[1:], (0, 1)) | {"legs": LEGS, "type": range(1, 8)}
    expect = gx.expectations
    expectations = [
        expect.ExpectTableColumnsToMatchOrderedList(column_list=COLUMNS),
        expect.ExpectTableRowCountToBeBetween(min_value=100),
        expect.ExpectColumnValuesToNotBeNull(column="type"),
        *(
            expect.ExpectColumnValuesToBeInSet(column=column, value_set=list(values))
            for column, values in allowed.items()
        ),
    ]
    suite = gx.ExpectationSuite(name="zoo", expectations=expectations)
    if not definition.get_batch({"dataframe": frame}).validate(suite).success:
        raise ValueError("The data failed its checks.")


@task
def preprocess(frame):
    legs = pd.get_dummies(pd.Categorical(frame["legs"], LEGS), prefix="legs", dtype=int)
    parts = frame.loc[:, "hair":"fins"], legs, frame.loc[:, "tail":"catsize"]
    features = pd.concat(parts, axis=1)
    features.to_parquet(OUT / "features.parquet")
    return features, frame["type"]


@task
def train(name, model, features, labels):
    joblib.dump(model.fit(features, labels), OUT / f"{name}.joblib")
    return model


@task
def evaluate(name, model, features, labels):
    predicted = cross_val_predict(model, features, labels, cv=StratifiedKFold(10))
    pd.DataFrame({"actual": labels, "predicted": predicted}).to_parquet(OUT / f"{name}.parquet")
    return predicted


@task
def report(labels, predictions, forest):
    figure = Figure()
    figure.subplots().barh(forest.feature_names_in_, forest.feature_importances_)
    figure.savefig(OUT / "importances.svg")
    scores = {name: accuracy_score(labels, predicted) for name, predicted in predictions.items()}
    tables = [pd.DataFrame(confusion_matrix(labels, p)).to_html() for p in predictions.values()]
    (OUT / "report.html").write_text(f"{scores}{''.join(tables)}<img src=importances.svg>")
    (OUT / "scores.json").write_text(json.dumps(scores))


@flow
def zoo():
    OUT.mkdir(exist_ok=True)
    frame = ingest()
    validate(frame)
    features, labels = preprocess(frame)
    models = {
        "bernoulli_nb": BernoulliNB(),
        "extra_trees": ExtraTreesClassifier(250, random_state=0),
    }
    predictions = {name: evaluate(name, model, features, labels) for name, model in models.items()}
    trained = {name: train(name, model, features, labels) for name, model in models.items()}
    report(labels, predictions, trained["extra_trees"])


if __name__ == "__main__":
    zoo()
