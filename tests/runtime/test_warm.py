import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from processes import eventually, finish, recorded, serving, start, surroundings, working_in
from workbench import customers

from tenfold.runtime.warm.protocol import CAN_FORK
from tenfold.store.locks import locked

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="warm runs need Linux")
PROBE = sys.executable, Path(__file__).with_name("probe.py")
HEAVY = {"numpy", "pandas", "prefect", "msgspec", "logging", "subprocess"}


def command(served, *words, **environment):
    """How it ended, and whether it was warm: whether its own process imported almost nothing."""
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tenfold", *words],
        cwd=served.root,
        env=surroundings(**served.environment, **environment),
        capture_output=True,
        text=True,
    )
    return done, not HEAVY & {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def describe(served, folder, **environment):
    (reader, writer), (terminal, its_end) = os.pipe(), os.openpty()
    os.write(writer, b"from a pipe")
    os.close(writer)
    done = subprocess.run(
        [*PROBE, "describe", f"/dev/fd/{reader}"],
        cwd=folder,
        env=surroundings(**served.environment, **environment),
        input="caf\xe9".encode("latin-1"),
        stdout=subprocess.PIPE,
        stderr=its_end,
        pass_fds=[reader],
        umask=0o027,
    )
    assert (done.returncode, os.read(terminal, 999)) == (7, b"progress\r\n")
    for descriptor in (reader, terminal, its_end):
        os.close(descriptor)
    return json.loads(done.stdout)


def waiting(served):
    process = subprocess.Popen(
        [*PROBE, "wait"],
        cwd=served.root,
        env=surroundings(**served.environment),
        stdout=subprocess.PIPE,
        text=True,
    )
    child = psutil.Process(int(process.stdout.readline()))
    assert child.pid != process.pid
    return process, child


def test_a_command_behaves_as_it_does_alone(served, tmp_path):
    inner = served.root / "notes"
    inner.mkdir(exist_ok=True)
    given = {"GREETING": "a\udcffb", "PYTHONIOENCODING": "latin-1"}
    seen, warm, chance = describe(served, inner, **given)
    alone, warm_alone, _ = describe(served, tmp_path, **given)
    assert (warm, warm_alone) == (True, False)
    assert seen == alone | {"folder": str(inner)}
    assert (seen["input"], seen["files"], seen["terminal"]) == ("café", ["from a pipe"], [0, 1])
    assert not set(chance) & set(describe(served, inner, **given)[2])


def test_real_commands_are_warm_and_give_what_cold_ones_do(served):
    served.declare(warm="models.blend = {}", short="checks = [{ min_rows = 999 }]")
    for words, status in (
        (("run", "warm"), 0),
        (("check", "short"), 1),
        (("score", "warm"), 2),
        (("run", "--no-such-option"), 2),
    ):
        done, warm = command(served, *words)
        assert (done.returncode, warm) == (status, True), done.stderr
    done, warm = command(served, "predict", "warm", "warm.csv")
    assert (done.stdout, warm) == (served.cli("predict", "warm", "warm.csv").out, True)
    assert served.cli("verify", "warm").status == 0  # here, and so cold


@pytest.mark.parametrize(
    "difference", [{"OMP_NUM_THREADS": "3"}, {"PYTHONOPTIMIZE": "1"}, {"PYTHONPATH": "elsewhere"}]
)
def test_what_a_fork_cannot_take_on_runs_cold(served, difference):
    if "PYTHONPATH" in difference:  # another installation
        difference = {"PYTHONPATH": os.pathsep.join(sys.path)}
    environment = surroundings(**served.environment | difference)
    script = (
        "from tenfold.runtime.warm.client import *; print(run_warm(Path(), 'builtins:len', []))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=served.root, env=environment, capture_output=True
    )
    assert done.stdout == b"None\n"


@pytest.mark.parametrize(
    ("number", "ending"),
    [
        (signal.SIGINT, (130, "interrupted\n")),
        (signal.SIGTERM, (-15, "")),
        (signal.SIGKILL, (-9, "")),
    ],
)
def test_a_signal_to_the_command_reaches_its_child(served, number, ending):
    process, child = waiting(served)
    monitor = child.parent()
    process.send_signal(number)
    assert finish(process) == ending
    eventually(lambda: not (child.is_running() or monitor.is_running()), 10)


def test_a_suspended_command_suspends_its_child_and_dies_as_it_does(served):
    process, child = waiting(served)
    process.send_signal(signal.SIGTSTP)
    both = psutil.Process(process.pid), child
    eventually(lambda: {each.status() for each in both} == {psutil.STATUS_STOPPED}, 10)
    process.send_signal(signal.SIGCONT)
    eventually(lambda: child.status() != psutil.STATUS_STOPPED, 10)
    child.kill()
    assert finish(process)[0] == -signal.SIGKILL


def test_only_the_owner_can_reach_the_parent(served, monkeypatch):
    import socket

    from tenfold.runtime.warm import protocol

    state = served.root / ".tenfold"
    assert [path.stat().st_mode & 0o077 for path in (state, state / protocol.SOCKET_NAME)] == [0, 0]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        assert protocol.peer_is_us(ours)
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        assert not protocol.peer_is_us(ours)


def test_the_user_s_code_is_never_run_stale(served):
    served.declare(own='prepare.function = "features:add"')
    for version in "12":  # of one size, and within a second, which a cache of bytecode would miss
        code = f"def add(frame):\n    raise ValueError('version {version}')"
        os.utime(served.write("features.py", code), (0, 0))
        done, warm = command(served, "run")
        assert (f"version {version}" in done.stderr, warm) == (True, True)


def test_another_hard_link_is_no_upgrade(tmp_path):
    from tenfold.runtime.warm.parent import _versions

    module = tmp_path / "module.py"
    module.write_text("a")
    (tmp_path / "cache").hardlink_to(module)
    before = _versions([str(module)])
    (tmp_path / "another environment").hardlink_to(module)
    assert _versions([str(module)]) == before
    module.write_text("ab")
    assert _versions([str(module)]) != before


def test_an_upgrade_is_never_run_stale(served):
    served.declare()
    module = served.host["package"] / "api.py"
    before, text = module.stat(), module.read_text()
    assert "There is no data set here." in text
    module.write_text(text.replace("There is no data set here.", "An upgrade has come."))
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))  # as some installers leave it

    def upgraded_and_warm():
        done, warm = command(served, "run")
        assert "An upgrade has come." in done.stderr
        return warm

    assert not upgraded_and_warm()
    eventually(upgraded_and_warm)


def test_a_command_outlives_serve_and_then_nothing_is_left(bench):
    bench.configure("models.c45 = {}\nevaluate.folds = 3")
    bench.write("data.csv", customers())
    with serving(bench.root) as served:
        with locked(bench.root / "data/processed/d"):  # which holds the command up
            process = start(bench.root, "run")
            eventually(lambda: recorded(bench.root, "SELECT 1 FROM flow_run"))
            assert "numpy" not in str(psutil.Process(process.pid).memory_maps())
            served["process"].kill()
            served["process"].wait()
        assert finish(process)[0] == 0
    eventually(lambda: not working_in(bench.root), 20)
    states = "SELECT state_type FROM flow_run UNION SELECT state_type FROM task_run"
    assert recorded(bench.root, states) == [("COMPLETED",)]
    assert finish(start(bench.root, "run"))[0] == 0  # beside the socket that was left behind
