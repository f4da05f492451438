"""The default run on real tables, beside AutoGluon's default fit.

`measure` times a few tables. For the losses over a whole suite, which takes longer, run
`python benchmarks/tables.py unseen` or `development`; add `best_quality` for that preset.
"""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import pandas as pd
from harness import PEERS, TENFOLD, Row, peer_python
from table_suite import DEVELOPMENT, UNSEEN, RealTable, is_numeric, loss
from warm import beside_serve

import tenfold

PEER = "AutoGluon 1.6.3"
_SCRIPT = Path(__file__).parent / "stock" / "autogluon_fit.py"
_PRESETS = {"default": {}, "best_quality": {"presets": "best_quality", "time_limit": 60}}
_SUITES = {"unseen": UNSEEN, "development": DEVELOPMENT}
_TIMED = UNSEEN[:6]


@dataclass(frozen=True)
class Outcome:
    loss: float  # on the test rows
    seconds: float
    one_row: float  # seconds


class Trial:
    """A project that holds one table's training and test rows."""

    def __init__(self, table: RealTable, folder: Path) -> None:
        self.table, self.folder = table, folder
        train, self.test = table.split()
        self.numeric = is_numeric(train)
        train.to_csv(folder / "train.csv", index=False)
        self.test.drop(columns="target").to_csv(folder / "test.csv", index=False)
        settings = 'path = "train.csv"\ntarget = "target"\n'
        (folder / "tenfold.toml").write_text(f"[datasets.d]\n{settings}")

    def run(self, *options: str) -> tuple[float, float]:
        """The seconds of the whole process, and the blend's cross-validated loss."""
        start = time.perf_counter()
        (result,) = json.loads(self._output(*TENFOLD, "run", "--json", *options))["datasets"]
        wanted = "blend", "cv", "rmse" if self.numeric else "log_loss"
        scores = {(m["model"], m["protocol"], m["metric"]): m["value"] for m in result["metrics"]}
        return time.perf_counter() - start, scores[wanted]

    def ours(self, seconds: float) -> Outcome:
        self._output(*TENFOLD, "predict", "d", "test.csv", "-o", "ours.csv", "--no-check")
        predicted = pd.read_csv(self.folder / "ours.csv")
        columns = predicted.filter(regex="^prediction$" if self.numeric else "^p_")
        columns = columns.rename(columns=lambda name: name.removeprefix("p_"))
        model, rows = tenfold.load("d", project=self.folder), pd.read_csv(self.folder / "test.csv")
        latencies = []
        for row in range(21):
            one, start = rows.iloc[[row]], time.perf_counter()
            model.predict(one)
            latencies.append(time.perf_counter() - start)
        return Outcome(loss(self.test["target"], columns), seconds, median(latencies))

    def theirs(self, preset: str = "default") -> Outcome:
        options = json.dumps(_PRESETS[preset] | {"numeric": self.numeric})
        times = json.loads(self._output(_autogluon(), _SCRIPT, ".", options).splitlines()[-1])
        predicted = pd.read_csv(self.folder / "autogluon.csv")
        return Outcome(loss(self.test["target"], predicted), times["fit"], times["one_row"])

    def their_loss(self, preset: str) -> float:
        """Kept beside the peer's environment, since one table can take it minutes."""
        path = PEERS / "autogluon-losses" / f"{self.table.name}-{preset}.txt"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(self.theirs(preset).loss))
        return float(path.read_text())

    def _output(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{self.table.name}: {command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout


@cache
def _autogluon() -> Path:
    return peer_python("autogluon", "autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3")


def measure() -> list[Row]:
    ours, theirs, warm = [], [], []
    for table in _TIMED:
        with TemporaryDirectory() as cold_folder, TemporaryDirectory() as warm_folder:
            trial = Trial(table, Path(cold_folder))
            ours.append(trial.ours(trial.run()[0]))
            theirs.append(trial.theirs())
            trial = Trial(table, Path(warm_folder))
            with beside_serve(trial.folder):
                warm.append(trial.run()[0])

    def means(field: str, scale: float = 1) -> list[float]:
        sides = ours, theirs
        return [scale * geometric_mean(getattr(one, field) for one in side) for side in sides]

    (cold, fit), (one_row, their_row), losses = (
        means("seconds"),
        means("one_row", 1e3),
        means("loss"),
    )
    note = f"geometric mean of {len(_TIMED)} tables; test loss {losses[0] / losses[1]:.3f} of its"
    return [
        Row("A whole default run, cold", cold, f"{PEER}, `fit` alone", fit, agreement=note),
        Row("The same beside `tenfold serve`", geometric_mean(warm), f"{PEER}, `fit` alone", fit),
        Row("Predicting one row", one_row, f"{PEER}, persisted", their_row, unit="ms"),
    ]


def compare_losses(suite: str, preset: str = "default") -> None:
    ratios = {}
    for table in _SUITES[suite]:
        with TemporaryDirectory() as folder:
            trial = Trial(table, Path(folder))
            seconds, validated = trial.run()
            tested = trial.ours(seconds).loss
            ratios[table.name] = tested / trial.their_loss(preset), validated / tested
        print(
            "{:16} test / peer's {:.3f}   CV / test {:.3f}".format(table.name, *ratios[table.name])
        )
    means = map(geometric_mean, zip(*ratios.values(), strict=True))
    print("{:16} test / peer's {:.3f}   CV / test {:.3f}".format("geometric mean", *means))


if __name__ == "__main__":
    compare_losses(*sys.argv[1:])
