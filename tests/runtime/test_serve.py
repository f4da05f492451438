import signal

import httpx
import psutil
import pytest
from processes import eventually, finish, recorded, start
from workbench import customers, with_shuffled

from tenfold.config.settings import Schedule
from tenfold.runtime.scheduler.run_process import ending
from tenfold.runtime.scheduler.schedules import ScheduledJob, fault_in
from tenfold.store.locks import locked

OFTEN = 'schedule.every = "1s"\n'
SELDOM = 'schedule.cron = "0 3 1 1 *"\n'


def process_of(served, flow_run):
    """The one that holds the flow run's mark."""
    for process in psutil.Process(served.host["process"].pid).children(recursive=True):
        if any(flow_run in file.path for file in process.open_files()):
            return process


def test_the_next_times_are_announced_and_a_bad_schedule_is_named(host):
    yearly, never = host["schedules"]
    assert [time[4:] for time in yearly["next"]] == ["-01-01T03:00:00+01:00"] * 3
    assert (never["next"], "no date matches" in never["error"]) == ([], True)


def test_good_and_bad_nights_beside_a_schedule_that_never_comes(served):
    nights = [
        (customers(600)[:400], "ok", 1),
        (customers(20), "failed_checks", 1),
        (with_shuffled(customers(600)), "held", 1),
        (customers(600), "ok", 4),
    ]
    served.write("probe.csv", customers(5))
    served.declare(april='schedule.cron = "0 3 31 4 *"', d=OFTEN + "checks = [{ min_rows = 100 }]")
    for number, (frame, status, current) in enumerate(nights, 1):
        served.replace("d.csv", frame)

        def finished(number=number):
            assert number == 1 or len(served.cli("predict", "d", "probe.csv").table) == 5
            running = (served.root / "data/processed/d/.running").exists()
            return not running and served.runs("d")[number - 1 :]

        assert [run["status"] for run in eventually(finished)] == [status]
        eventually(lambda current=current: served.runs("d")[current - 1]["current"], 10)
    unchanged = "SELECT 1 FROM flow_run WHERE state_name = 'Unchanged' AND state_type = 'COMPLETED'"
    eventually(lambda: recorded(served.root, unchanged))
    late = "SELECT count(*) FROM flow_run WHERE state_type = 'SCHEDULED' AND "
    late += "expected_start_time < datetime('now', '-10 seconds')"
    assert recorded(served.root, late) == [(0,)]
    assert len(served.runs("d")) == 4
    assert len(served.alerts("d")) == 2

    logs = "\n".join(text for (text,) in recorded(served.root, "SELECT message FROM log"))
    assert "d: held" in logs
    assert "Traceback" not in logs
    assert recorded(
        served.root, "SELECT 1 FROM log WHERE task_run_id NOT NULL AND message LIKE 'd: %'"
    )
    [(outcome,)] = recorded(
        served.root, "SELECT data FROM artifact_collection WHERE key = 'd-outcome'"
    )
    assert all(part in outcome for part in (": c45, ", "Promoted", served.runs("d")[-1]["report"]))

    messages = "SELECT message FROM flow_run_state WHERE type = 'FAILED' AND message LIKE '%april%'"
    [(shown,)], [alert] = recorded(served.root, messages), served.alerts("april")
    assert all("no date matches" in text for text in (shown, alert, served.index()))
    served.declare()
    eventually(lambda: not recorded(served.root, "SELECT 1 FROM deployment"))


def test_scoring_has_a_deployment_of_its_own(served):
    score = (
        'score = { path = "new.csv", output = "scores.csv", settle = "0s", schedule.every = "1s" }'
    )
    output, never = served.root / "scores.csv", score.replace('every = "1s"', 'cron = "0 0 30 2 *"')
    served.write("new.csv", customers(60, seed=1))
    served.declare(scored="")
    served.run("scored")
    served.declare(scored=SELDOM + score, unscored=never.replace("scores.csv", "other.csv"))
    eventually(output.exists)
    flows = (
        "SELECT flow.name FROM deployment JOIN flow ON flow.id = flow_id WHERE deployment.name = ?"
    )
    assert sorted(recorded(served.root, flows, "scored")) == [
        ("tenfold-retrain",),
        ("tenfold-score",),
    ]
    same = "SELECT 1 FROM flow_run_state WHERE message LIKE '%changed since batch%' AND type = ?"
    eventually(lambda: recorded(served.root, same, "COMPLETED"))
    good = output.read_bytes()
    served.replace("new.csv", customers(60, seed=2).assign(spend=None, visits=None))
    eventually(lambda: recorded(served.root, same, "FAILED"))
    assert (output.read_bytes(), len(served.alerts("scored"))) == (good, 1)
    [alert] = served.alerts("unscored")
    assert all("unscored.score has a cron line" in text for text in (alert, served.index()))


def test_a_kill_shows_everywhere_once_and_a_cancellation_is_no_failure(served):
    served.write("gaps.py", "def add(f): return f.assign(gap=f.spend - f.visits)")
    served.declare(killed=SELDOM + 'prepare.function = "gaps:add"', cancelled=SELDOM)
    folders = served.root / "data/processed"
    with locked(folders / "killed"), locked(folders / "cancelled"):  # which holds both runs up
        killed, cancelled = served.quick_run("killed"), served.quick_run("cancelled")
        served.reaches(killed, "RUNNING")
        served.reaches(cancelled, "RUNNING")
        victim, stopped = process_of(served, killed), process_of(served, cancelled)
        victim.kill()
        served.api.post(f"/flow_runs/{cancelled}/set_state", json={"state": {"type": "CANCELLING"}})
        served.reaches(cancelled, "CANCELLED")
        eventually(lambda: not stopped.is_running(), 10)
        shown = served.reaches(killed, "CRASHED")
    [alert] = eventually(lambda: served.alerts("killed"))
    assert all("killed by signal 9" in text for text in (shown, alert, served.index()))
    for flow_run in served.quick_run("killed"), served.quick_run("cancelled"):
        served.reaches(flow_run, "COMPLETED")
    assert [run["status"] for run in served.runs("killed")] == ["error", "ok"]
    assert [run["status"] for run in served.runs("cancelled")] == ["ok"]
    assert (served.alerts("killed"), served.alerts("cancelled")) == ([alert], [])


def test_a_typo_shows_everywhere_with_its_cause(served):
    served.declare(mistyped=SELDOM)
    served.deployment("mistyped")
    served.declare(mistyped=SELDOM + "quarantin = 0.1")
    shown = served.reaches(served.quick_run("mistyped"), "FAILED")
    [alert] = eventually(lambda: served.alerts("mistyped"))
    assert all("quarantin" in text for text in (shown, alert, served.index()))


def test_the_ui_can_neither_redirect_a_deployment_nor_lose_it(served):
    served.declare(mine=SELDOM, other="")
    assert "`name` must stay" in served.reaches(served.quick_run("mine", name="other"), "FAILED")
    assert served.runs("mine") == served.runs("other") == []
    deleted = served.deployment("mine")
    served.api.delete(f"/deployments/{deleted}")
    waiting = "SELECT 1 FROM flow_run WHERE state_type = 'SCHEDULED' AND deployment_id = ?"
    eventually(lambda: recorded(served.root, waiting, served.deployment("mine")))
    assert served.deployment("mine") != deleted


def test_the_server_wants_the_secret_and_its_ui_shows_a_manual_run(served, browser):
    markup = "<img src=x>|[a](javascript:1)"
    served.write("shown.csv", customers().assign(**{markup: 1}))
    served.declare(shown="")
    for auth, status in ((None, 401), (("tenfold", "guess"), 401), (served.api.auth, 200)):
        address = f"{served.host['api']}/flow_runs/filter"
        assert httpx.post(address, auth=auth, trust_env=False).status_code == status
    second_host = start(served.root, "serve")
    assert finish(start(served.root, "run", **served.environment))[0] == 0
    assert finish(second_host)[0] == 2
    [(run,)] = recorded(served.root, "SELECT id FROM flow_run WHERE name = 'shown'")
    page = browser.new_page()
    page.goto(served.host["ui"])
    page.locator("input[type=password]").fill(served.secret)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "login" not in url)
    page.goto(f"{served.host['ui']}/runs/flow-run/{run}")
    page.get_by_role("tab", name="Task Runs").click()
    page.get_by_text("evaluate c45").first.wait_for()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("shown-scores").first.wait_for()
    page.get_by_text("shown-checks").first.click()
    page.get_by_text(f"'{markup}' is constant").first.wait_for()
    assert page.locator("img[src=x], a[href^=javascript]").count() == 0


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ({"cron": "61 * * * *"}, "invalid cron"),
        ({"cron": "0 3 30 2 *"}, "no date matches"),
        ({"cron": "0 3 * * *", "timezone": "Mars"}, "time zone"),
        ({"every": "0s"}, "between 1s and 520w"),
        ({"cron": "0 3 29 2 *"}, None),
        ({"cron": "0 3 31 4,5 *"}, None),
    ],
)
def test_what_is_wrong_with_a_schedule(schedule, cause):
    fault = fault_in(ScheduledJob("d", "score"), Schedule(**schedule))
    assert fault is None if cause is None else cause in fault and "d.score" in fault


def test_serve_stops_if_no_schedule_can_run(bench):
    from tenfold.config.project import open_project
    from tenfold.errors import ConfigError
    from tenfold.runtime.scheduler.loop import refuse_if_nothing_can_run

    bench.configure('schedule.cron = "61 * * * *"')
    with pytest.raises(ConfigError, match="invalid cron"):
        refuse_if_nothing_can_run(open_project(bench.root))
    assert "invalid cron" in (bench.root / "reports/index.html").read_text()


@pytest.mark.parametrize(
    ("status", "output", "cause"),
    [
        (2, "a warning\nerror: It broke.\nMend it.", "It broke.\nMend it."),
        (1, "Traceback:\n  File x\nImportError: no pandas", "status 1. ImportError: no pandas"),
        (-signal.SIGSEGV, "", "(Segmentation fault)."),
        (2, "error: postgresql://me:secret@host/db?password=secret", "postgresql://host/db"),
    ],
)
def test_the_cause_of_a_process_s_end(status, output, cause):
    assert ending(status, output).message.endswith(cause)
