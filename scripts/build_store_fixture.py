"""Writes a small store of synthetic data, in today's format, for later versions to open."""

import io
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd

from tenfold.store.documents import FORMAT_VERSION

TESTS = Path(__file__).parent.parent / "tests"
SETTINGS = """\
[datasets.d]
path = "data.csv"
target = "label"
evaluate.folds = 3
checks = [{ min_rows = 100 }]
decision = { class = "leave", recall = 0.9 }
models = { blend = {}, c45 = {}, bernoulli_nb = {}, extra_trees.params.n_estimators = 3 }

[datasets.n]
path = "parts"
target = "spend"
evaluate.folds = 2
prepare.function = "features:add"
score = { path = "new.csv", output = "scores.csv" }

[datasets.r]
path = "ratings.csv"
evaluate.folds = 2
"""
QUESTIONS = [
    *(["predict", "d", "new.csv", "--model", m] for m in ("c45", "bernoulli_nb", "extra_trees")),
    *(["recommend", "r", "--user", "3", "--model", m] for m in ("ease", "item_knn", "user_knn")),
    ["recommend", "r", "--user", "3", "--by-rating"],
    ["recommend", "r", "--user", "3", "--model", "weighted_ease"],
    ["predict", "d", "new.csv", "--model", "blend"],
    ["predict", "n", "new.csv"],
]


def tenfold(root: Path, *words: str, status: int = 0) -> str:
    command = [sys.executable, "-m", "tenfold", *words]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode != status:
        raise SystemExit(done.stderr)
    return done.stdout


def fill(root: Path) -> None:
    sys.path.append(str(TESTS))
    from workbench import customers, tastes

    (root / "tenfold.toml").write_text(SETTINGS)
    files = {"data": customers(200), "new": customers(5, seed=9), "ratings": tastes(40, 30)}
    for name, frame in files.items():
        frame.to_csv(root / f"{name}.csv", index=False)
    (root / "features.py").write_text("def add(f):\n    return f.assign(rate=f.visits / f.age)\n")
    (root / "parts").mkdir()
    for day in range(2):
        customers(30, seed=day).to_csv(root / f"parts/{day}.csv", index=False)
    tenfold(root, "run")
    tenfold(root, "score", "n")
    customers(50).to_csv(root / "data.csv", index=False)
    tenfold(root, "run", "d", status=1)
    tables = [pd.read_csv(io.StringIO(tenfold(root, *words))) for words in QUESTIONS]
    answers = [
        {"command": words, "rows": table.round(6).to_dict("list")}
        for words, table in zip(QUESTIONS, tables, strict=True)
    ]
    (root / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    target = TESTS / "fixtures" / f"store-format-{FORMAT_VERSION}.zip"
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch))
        # "x", because a released format's fixture must never be written again.
        with zipfile.ZipFile(target, "x", zipfile.ZIP_LZMA) as archive:
            for path in sorted(Path(scratch).rglob("*")):
                name = path.relative_to(scratch)
                if path.is_file() and not {".tenfold", "reports", "latest"} & set(name.parts):
                    archive.write(path, name)
