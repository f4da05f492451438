import subprocess
import sys
from pathlib import Path

import pytest

from tenfold.cli import COMMANDS, main
from tenfold.config.project import open_project

ENTRY = '[datasets.d]\npath = "data.csv"\n'


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (ENTRY + 'traget = "y"', ["line 3", "datasets.d.traget", "Did you mean 'target'"]),
        (ENTRY + "[datasets.d.evaluate]\nfolds = 1", ["line 4", "evaluate.folds", ">= 2"]),
        (ENTRY + 'evaluate.method = "grupped"', ["line 3", "Did you mean 'grouped'"]),
        (ENTRY + 'schedule = { every = "soon" }', ["line 3", "not a duration"]),
        (ENTRY + "schedule = {}", ["either `cron` or `every`"]),
        (ENTRY + 'checks = [{ colum = "x" }]', ["line 3", "Did you mean 'column'"]),
        ("[datasets.d]\nscore = {}\n", ["line 2", "needs the key `output`"]),
        ("[dataset.d]\n", ["Did you mean 'datasets'"]),
        ("[datasets.d\n", ["not valid TOML", "line 1"]),
        ('[datasets."../up"]\npath = "x"', ["cannot name a data set"]),
    ],
)
def test_a_mistake_is_named_with_its_line_and_its_fix(tmp_path, capsys, text, parts):
    (tmp_path / "tenfold.toml").write_text(text)
    assert main(["run", "-C", str(tmp_path)]) == 2
    message = capsys.readouterr().err
    assert [part for part in ["tenfold.toml", *parts] if part not in message] == []


def test_the_project_is_found_from_a_folder_below_and_as_windows_saves_it(tmp_path):
    (tmp_path / "tenfold.toml").write_bytes(ENTRY.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "a/b").mkdir(parents=True)
    project = open_project(tmp_path / "a/b")
    assert (project.root, project.dataset("d").path) == (tmp_path, "data.csv")


def test_init_writes_the_repositorys_examples_but_movielens(tmp_path, capsys):
    assert main(["init", str(tmp_path / "new")]) == 0
    written, repository = open_project(tmp_path / "new"), open_project(Path(__file__).parent)
    assert repository.settings.datasets.pop("movielens")
    assert written.settings == repository.settings
    assert all((written.root / each.path).exists() for each in written.settings.datasets.values())
    assert main(["init", str(tmp_path / "new")]) == 2


def test_init_overwrites_no_file(tmp_path):
    (tmp_path / "data/raw").mkdir(parents=True)
    (tmp_path / "data/raw/zoo.data").write_text("mine")
    assert main(["init", str(tmp_path)]) == 2
    assert (tmp_path / "data/raw/zoo.data").read_text() == "mine"


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_loads_no_heavy_library(command):
    words = [sys.executable, "-X", "importtime", "-m", "tenfold", *command.split(), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"usage: tenfold {command}")
    assert not [name for name in ("numpy", "pyarrow", "prefect") if f" {name}\n" in done.stderr]
