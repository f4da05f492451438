import errno
import itertools
import os

import pytest
from workbench import customers, with_shuffled


@pytest.fixture
def first(bench):
    bench.configure()
    return bench.feed(customers())


def test_bad_input_is_a_short_error_that_loses_nothing(bench, first):
    answer = bench.cli("predict", "d", "data.csv").out
    bench.write("good.csv", customers())
    lines = customers().to_csv(index=False).splitlines()
    bench.write("data.csv", "\n".join([*lines[:6], lines[6] + ",one,two", *lines[7:]]))
    replies = [bench.cli("run")]
    (bench.root / "data.csv").unlink()
    replies.append(bench.cli("run"))
    for reply, cause in zip(replies, ["line 7", "data.csv"], strict=True):
        assert (reply.status, reply.out) == (2, "")
        assert cause in reply.err
        assert "data.csv" in reply.err
        assert len(reply.err.splitlines()) <= 4
    assert bench.cli("predict", "d", "good.csv").out == answer
    assert bench.cli("verify", "d", "--run", first["run"]).status == 0


def test_failed_data_trains_nothing_and_its_report_says_why(bench):
    bench.configure('checks = [{ column = "age", max = 120 }]')
    frame = customers()
    frame.loc[10, "age"] = 999
    run = bench.feed(frame, expect=1)
    assert (run["status"], run["metrics"]) == ("failed_checks", [])
    assert list(run["stages"]) == ["ingest", "validate", "report"]
    assert "line 12" in (bench.root / run["report"]).read_text(encoding="utf-8")
    assert bench.run(expect=1)["run"] == run["run"]
    assert "no current model" in bench.cli("predict", "d", "data.csv").err


def test_quarantined_rows_are_not_trained_on(bench):
    bench.configure('models.c45 = {}\nquarantine = 0.01\nchecks = [{ column = "age", max = 120 }]')
    frame = customers()
    frame.loc[10, "age"] = 999
    rows = bench.stored(bench.feed(frame), "preprocess", "rows")
    assert set(range(2, 302)) - set(rows["line"]) == {12}


def test_one_failure_does_not_stop_the_others(bench):
    bench.write("data.csv", customers())
    entry = '[datasets.{}]\npath = "{}"\ntarget = "label"\nmodels.c45 = {{}}\n{}\n'.format
    entries = [
        entry("absent", "absent.csv", ""),
        entry("short", "data.csv", "checks = [{ min_rows = 999 }]"),
        entry("weak", "data.csv", "floor.accuracy = 0.999"),
        entry("good", "data.csv", ""),
    ]
    statuses = ["error", "failed_checks", "held", "ok"]
    for start, status in enumerate([2, 1, 3, 0]):
        bench.write("tenfold.toml", "".join(entries[start:]))
        reply = bench.cli("run", "--json")
        assert reply.status == status
        assert [each["status"] for each in reply.json["datasets"]] == statuses[start:]


@pytest.mark.parametrize("phase", range(3))
def test_a_full_disk_at_each_write_leaves_everything_whole(bench, monkeypatch, phase):
    """Every write ends in a rename, so the disk fills up before each rename in turn."""

    def easy(rows):  # so that the gate never has a say
        return customers(rows).assign(label=lambda frame: frame["plan"] == "pro")

    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    bench.write("probe.csv", customers(5))
    first = bench.feed(easy(300))
    for writes in itertools.count(phase, 3):
        before, answer = bench.current(), bench.cli("predict", "d", "probe.csv").out
        bench.write("data.csv", easy(301 + writes))
        with monkeypatch.context() as patch:
            refused = fill_the_disk(patch, bench.root, writes)
            reply = bench.cli("run")
        if reply.status:
            assert reply.status == 2
            assert "No space left" in reply.err
            assert bench.current() == before
            assert bench.cli("predict", "d", "probe.csv").out == answer
        resumed = bench.run()
        assert bench.current() == resumed["run"] != before
        assert not list(bench.root.rglob(".tmp-*"))
        if not refused:
            break
    assert writes > 12
    assert bench.cli("verify", "d", "--run", first["run"]).status == 0


def fill_the_disk(patch, root, writes):
    count, refused = itertools.count(), []

    def failing(real):
        def rename(source, target, **options):
            ours = str(target).startswith((str(root / "data"), str(root / "reports")))
            if ours and next(count) >= writes:
                refused.append(target)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target))
            return real(source, target, **options)

        return rename

    patch.setattr(os, "rename", failing(os.rename))
    patch.setattr(os, "replace", failing(os.replace))
    return refused


def test_the_terminal_summary_keeps_users_text_harmless(bench):
    bench.configure('models.c45 = {}\nchecks = [{ column = "plan", values = ["pro", "plus"] }]')
    bench.write("data.csv", with_shuffled(customers()).replace("basic", "\x1b[2Jbasic"))
    reply = bench.cli("run")
    assert "failed_checks" in reply.out
    assert "basic" in reply.out
    assert "\x1b" not in reply.out + reply.err
