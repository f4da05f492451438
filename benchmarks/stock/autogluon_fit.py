"""Fits AutoGluon to FOLDER/train.csv, and predicts FOLDER/test.csv. Prints its times as JSON."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

folder, options = Path(sys.argv[1]), json.loads(sys.argv[2])
train, test = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
numeric = options.pop("numeric")
if not numeric:
    train["target"] = train["target"].astype(str)

with tempfile.TemporaryDirectory() as models:
    start, processor_start = time.perf_counter(), time.process_time()
    predictor = TabularPredictor(
        "target",
        problem_type="regression" if numeric else None,
        eval_metric="rmse" if numeric else "log_loss",
        path=models,
        verbosity=0,
    ).fit(train, excluded_model_types=["NN_TORCH", "FASTAI"], **options)
    times = {"fit": time.perf_counter() - start, "processor": time.process_time() - processor_start}

    predictor.persist()
    predict = predictor.predict if numeric else predictor.predict_proba
    pd.DataFrame(predict(test)).to_csv(folder / "autogluon.csv", index=False)
    latencies = []
    for row in range(9):
        start = time.perf_counter()
        predict(test.iloc[[row]])
        latencies.append(time.perf_counter() - start)
print(json.dumps(times | {"one_row": statistics.median(latencies)}))
