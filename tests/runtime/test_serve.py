import httpx
import pytest
from processes import eventually, finish, recorded, serving, start, working_in
from workbench import customers, with_shuffled

SETTINGS = 'models.c45 = {}\nevaluate.folds = 5\nsettle = "0s"\n'
EVERY = 'schedule = { every = "2s" }\n'


def test_a_month_of_good_and_bad_nights(bench):
    bench.configure(SETTINGS + EVERY + "checks = [{ min_rows = 100 }]")
    bench.write("probe.csv", customers(5))
    nights = [
        (customers(600)[:400], "ok", 1),
        (customers(600)[:500], "ok", 2),
        (customers(20), "failed_checks", 2),
        (with_shuffled(customers(600)), "held", 2),
        (customers(600), "ok", 5),
    ]
    bench.write("data.csv", nights[0][0])
    with serving(bench.root) as served:
        assert len(served["schedules"][0]["next"]) == 3
        for number, (frame, status, current) in enumerate(nights, 1):
            bench.write("next.csv", frame).replace(bench.root / "data.csv")

            def finished(number=number):
                assert number == 1 or len(bench.cli("predict", "d", "probe.csv").table) == 5
                running = (bench.root / "data/processed/d/.running").exists()
                return not running and bench.cli("runs", "--json").json["runs"][number - 1 :]

            assert [run["status"] for run in eventually(finished)] == [status]
            eventually(lambda current=current: int(bench.current()[:4]) == current, 10)
        unchanged = "SELECT 1 FROM flow_run WHERE state_name = 'Unchanged'"
        eventually(lambda: recorded(bench.root, unchanged))
        late = "SELECT count(*) FROM flow_run WHERE state_type = 'SCHEDULED' AND "
        late += "expected_start_time < datetime('now', '-10 seconds')"
        assert recorded(bench.root, late) == [(0,)]
        bench.configure(SETTINGS)
        eventually(lambda: not recorded(bench.root, "SELECT 1 FROM deployment"))
    assert not working_in(bench.root)
    assert len(bench.cli("runs", "--json").json["runs"]) == 5


def test_the_server_wants_the_secret_and_its_ui_shows_a_manual_run(bench, browser):
    bench.configure(SETTINGS + 'schedule = { cron = "0 3 1 1 *", timezone = "Europe/Berlin" }')
    markup = "<img src=x>|[a](javascript:1)"
    bench.write("data.csv", customers().assign(**{markup: 1}))
    with serving(bench.root) as served, httpx.Client(trust_env=False) as client:
        assert served["schedules"][0]["next"][0].endswith("01-01T03:00:00+01:00")
        secret, address = (bench.root / ".tenfold/secret").read_text().strip(), served["api"]
        for auth, status in (
            (None, 401),
            (("tenfold", "guess"), 401),
            (tuple(secret.split(":")), 200),
        ):
            assert client.post(f"{address}/flow_runs/filter", auth=auth).status_code == status
        assert finish(start(bench.root, "serve"))[0] == 2
        assert finish(start(bench.root, "run"))[0] == 0
        [(run,)] = recorded(bench.root, "SELECT id FROM flow_run WHERE state_type = 'COMPLETED'")
        page = browser.new_page()
        page.goto(served["ui"])
        page.locator("input[type=password]").fill(secret)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        page.goto(f"{served['ui']}/runs/flow-run/{run}")
        page.get_by_role("tab", name="Task Runs").click()
        page.get_by_text("evaluate c45").first.wait_for()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("d-scores").first.wait_for()
        page.get_by_text("d-checks").first.click()
        page.get_by_text(f"'{markup}' is constant").first.wait_for()
        assert page.locator("img[src=x], a[href^=javascript]").count() == 0


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ('cron = "61 * * * *"', "invalid cron"),
        ('cron = "0 3 * * *", timezone = "Mars"', "time zone"),
    ],
)
def test_a_bad_schedule_is_refused(bench, schedule, cause):
    bench.configure(f"schedule = {{ {schedule} }}")
    assert finish(start(bench.root, "serve", "--port", 0))[0] == 2
    assert cause in (bench.root / "stderr.log").read_text()
