"""An export, as MLflow loads and serves it far from the project."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from workbench import customers

import tenfold

LOAD = """
import json, sys
sys.meta_path[:] = [each for each in sys.meta_path if "Editable" not in repr(each)]
import mlflow.pyfunc, pandas as pd
from mlflow.pyfunc import scoring_server
from starlette.testclient import TestClient
model = mlflow.pyfunc.load_model("moved")
rows = pd.read_csv("rows.csv")
model.predict(rows).to_parquet("answer.parquet")
body = {"dataframe_split": json.loads(rows.to_json(orient="split", index=False))}
served = TestClient(scoring_server.init(model)).post("/invocations", json=body).json()
inputs = model.metadata.get_input_schema().input_names()
print(json.dumps([sys.modules["tenfold"].__file__, inputs, served]))
"""


def test_mlflow_gives_the_same_probabilities_without_the_project(bench, tmp_path):
    pytest.importorskip("mlflow")
    bench.configure("models.blend = {}\nevaluate.folds = 3")
    frame = customers().assign(
        id=[f"private-{n}" for n in range(300)], age=lambda f: f["age"].astype(int)
    )
    bench.feed(frame)
    rows = frame.drop(columns="label")[:20].assign(age=lambda f: f["age"].where(f.index > 1))
    expected = tenfold.predict("d", rows, bench.root)
    for _ in range(2):
        assert bench.cli("export", "d", "--mlflow", "out").status == 0
    assert "not an export" in bench.cli("export", "d", "--mlflow", ".").err
    shutil.move(bench.root / "out", tmp_path / "moved")
    shutil.rmtree(bench.root)
    files = [path for path in (tmp_path / "moved").rglob("*") if path.is_file()]
    assert not [path for path in files if path.suffix == ".pkl" or b"private-" in path.read_bytes()]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    printed = subprocess.check_output([sys.executable, "-c", LOAD], cwd=tmp_path, env=environment)
    code, inputs, served = json.loads(printed.splitlines()[-1])
    assert "moved" in code
    assert set(inputs) == set(rows)
    for answer in (
        pd.read_parquet(tmp_path / "answer.parquet"),
        pd.DataFrame(served["predictions"]),
    ):
        assert answer.to_dict("list") == expected.to_dict("list")
