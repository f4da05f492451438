"""Tenfold removes or replaces only what it wrote, and an output only what it may."""

import os
import shutil
import stat
import subprocess
import threading

import pytest
from workbench import customers

FAST = "models.c45 = {}\nevaluate.folds = 2"
THEIRS = [
    "data/processed/d/train/2023/rows.csv",
    "data/processed/d/train/0123456789abcdef/rows.csv",
    "data/processed/d/report/q1/sales.csv",
    "data/processed/d/folds/a.csv",
    "data/processed/d/latest/notes.txt",
    "data/processed/d/latest/scores.parquet",
    "data/processed/d/runs/1-a.json",
    "data/processed/d/.tmp-mine",
    "data/processed/images/train/cats/1.png",
    "data/processed/images/runs/exp1/log.txt",
    "reports/index.html",
    "reports/d/summary.html",
]


@pytest.fixture
def first(bench):
    bench.configure(FAST)
    bench.write("new.csv", customers(5))
    return bench.feed(customers())


def test_run_and_prune_leave_the_users_files_and_git_sees_only_those(bench):
    bench.configure(FAST)
    for name in THEIRS:
        bench.write(name, f"mine: {name}")
    runs = [bench.feed(customers(400)[:rows]) for rows in (300, 320, 340, 360)]
    among_ours = bench.write(f"{runs[0]['stages']['preprocess']['path']}/mine.txt", "mine")
    [pruned] = bench.cli("prune", "--keep", 1, "--json").json["datasets"]
    assert runs[0]["run"] in pruned["runs"]
    assert [path.name for path in among_ours.parent.iterdir()] == ["mine.txt"]
    assert [(bench.root / name).read_text() for name in THEIRS] == [f"mine: {n}" for n in THEIRS]
    assert runs[-1]["run"] in (bench.root / "reports/tenfold-index.html").read_text()
    assert "../tenfold-index.html" in (bench.root / runs[-1]["report"]).read_text()
    assert (bench.root / "data/processed/d/latest/data.parquet").is_file()
    subprocess.run(["git", "init", "-q"], cwd=bench.root, check=True)
    offered = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard"], cwd=bench.root, text=True
    )
    assert set(offered.split()) == {*THEIRS, "tenfold.toml", "data.csv"} - {THEIRS[1]}


@pytest.mark.parametrize(
    "target",
    ["data.csv", "link.csv", "tenfold.toml", "data/processed/d/current.json", ".tenfold/a.json"],
)
def test_no_output_replaces_an_input_the_configuration_or_the_store(bench, first, target):
    os.link(bench.root / "data.csv", bench.root / "link.csv")
    path = bench.root / target
    before = path.exists() and path.read_bytes()
    for words in (["check", "--junit"], ["report", "-o"], ["predict", "d", "new.csv", "-o"]):
        reply = bench.cli(*words, target)
        assert (reply.status, "Write to another file" in reply.err) == (2, True), words
    assert (path.exists() and path.read_bytes()) == before


def test_a_file_that_was_run_by_its_path_stays_an_input(bench):
    path = bench.write("sub/churn.csv", customers())
    bench.write("new.csv", customers(5))
    bench.run("sub/churn.csv", "--target", "label", "--model", "c45", "--folds", 2)
    bench.write(path, customers(310))
    for target in ("sub/churn.csv", "new.csv"):
        assert bench.cli("predict", "churn", "new.csv", "-o", target).status == 2
    assert len(path.read_text().splitlines()) == 311


def test_an_output_keeps_its_mode_its_link_and_its_pipe(bench, first):
    expected = bench.cli("predict", "d", "new.csv").out
    private, link, pipe = (bench.root / name for name in ("private.csv", "link.csv", "pipe.csv"))
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    for target in (link, pipe):
        assert bench.cli("predict", "d", "new.csv", "-o", target).status == 0
    reader.join(10)
    assert (link.is_symlink(), pipe.is_fifo()) == (True, True)
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert [private.read_text()] == received == [expected]


def test_two_files_never_share_a_name(bench):
    options = "--target", "label", "--model", "c45", "--folds", 2
    for name in ("a/train.csv", "b/train.csv", "b/Train.csv"):
        bench.write(name, customers())
    first = bench.run("a/train.csv", *options)
    for name in ("b/train.csv", "b/Train.csv"):
        assert "--name" in bench.run(name, *options, expect=2).why
    assert [run["run"] for run in bench.cli("runs", "--json").json["runs"]] == [first["run"]]
    assert "--name" in bench.cli("add", "b/train.csv").err
    shutil.rmtree(bench.root / "a")
    assert bench.run("b/train.csv", *options)["name"] == "train"


def test_the_index_links_only_to_reports_that_exist(bench, first):
    second = bench.feed(customers(320))
    shutil.rmtree(bench.root / "reports")
    assert bench.cli("report").status == 0
    assert all((bench.root / run["report"]).is_file() for run in (first, second))


def test_an_output_may_have_the_name_of_an_input_in_another_folder(bench):
    frame = customers().assign(id=[f"c{n}" for n in range(300)])[["id", *customers()]]
    frame.to_parquet(bench.root / "d.parquet")
    os.utime(bench.root / "d.parquet", (0, 0))
    bench.run("d.parquet", "--target", "label", "--model", "c45", "--folds", 2)
    for _ in range(2):
        assert bench.cli("predict", "d", "d.parquet", "-o", "scores/d.parquet").status == 0
