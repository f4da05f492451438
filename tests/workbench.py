"""A scratch project that tests drive through the command line."""

import io
import json
import os
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.cli import main


@dataclass
class Reply:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


class Outcome(dict):
    """One data set's part of the JSON of `run` or `check`."""

    def score(self, model, metric="accuracy", protocol="cv", field="value"):
        [found] = [
            each[field]
            for each in self["metrics"]
            if (each["model"], each["metric"], each["protocol"]) == (model, metric, protocol)
        ]
        return found

    @property
    def computed(self):
        return [name for name, stage in self["stages"].items() if not stage["reused"]]

    @property
    def why(self):
        return " ".join(self["reasons"])


class Workbench:
    def __init__(self, root, capsys):
        self.root, self.capsys = root, capsys
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        path.write_text(text, encoding="utf-8")
        settled = time.time() - 60
        os.utime(path, (settled, settled))
        return path

    def configure(self, extra="models.bernoulli_nb = {}", target="label"):
        """Declares `data.csv` as the data set `d`."""
        self.write(
            "tenfold.toml", f'[datasets.d]\npath = "data.csv"\ntarget = "{target}"\n{extra}\n'
        )

    def cli(self, *words):
        self.capsys.readouterr()
        status = main(["-C", str(self.root), *map(str, words)])
        return Reply(status, *self.capsys.readouterr())

    def run(self, *words, expect=0, command="run"):
        reply = self.cli(command, *words, "--json")
        assert reply.status == expect, reply.err
        [outcome] = reply.json["datasets"]
        return Outcome(outcome)

    def feed(self, frame, expect=0):
        self.write("data.csv", frame)
        return self.run(expect=expect)

    def file(self, outcome, stage, table, model=""):
        folder = self.root / outcome["stages"][stage]["path"]
        [path] = folder.glob(f"{model}-*/{table}.parquet" if model else f"{table}.parquet")
        return path

    def stored(self, outcome, stage, table, model=""):
        return pd.read_parquet(self.file(outcome, stage, table, model))

    def current(self):
        return next(
            (run["run"] for run in self.cli("runs", "--json").json["runs"] if run["current"]), None
        )


def customers(rows=300, seed=0, noise=0.5):
    """A synthetic table whose label follows from two numbers and a nominal column."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "spend": random.normal(size=rows).round(4),
            "visits": random.normal(size=rows).round(4),
            "age": random.uniform(18, 80, rows).round(2),
            "plan": random.choice(["basic", "plus", "pro"], rows),
        }
    )
    signal = frame["spend"] - frame["visits"] + (frame["plan"] == "pro") - 0.3
    return frame.assign(label=np.where(signal + random.normal(0, noise, rows) > 0, "stay", "leave"))


def with_shuffled(frame, column="label", share=1.0, seed=0):
    random = np.random.default_rng(seed)
    rows = random.permutation(len(frame))[: int(share * len(frame))]
    values = frame[column].to_numpy().copy()
    values[rows] = values[random.permutation(rows)]
    return frame.assign(**{column: values})


def tastes(users=300, items=150, seed=0):
    """Synthetic ratings, in order of time. People see and like what suits their hidden taste."""
    random = np.random.default_rng(seed)
    liking = random.normal(size=(users, 3)) @ random.normal(size=(3, items))
    user, item = np.nonzero(liking + random.normal(0, 1.5, liking.shape) > 2.2)
    rating = (1.5 + liking[user, item] * 0.7 + random.normal(0, 0.4, len(user))).round().clip(1, 5)
    frame = pd.DataFrame({"user": user, "item": item, "rating": rating})
    return frame.sample(frac=1, random_state=seed).assign(
        time=1_500_000_000 + frame.index.to_numpy()
    )
