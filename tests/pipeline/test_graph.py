"""The flows on a real Prefect server, as a Prefect user meets them."""

import pytest
from prefect import flow, get_client, task
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterName
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings
from prefect.task_runners import ThreadPoolTaskRunner
from processes import eventually
from workbench import customers

from tenfold import tasks
from tenfold.flows import attempt, build_models, check_data, open_job, retrain


class CountingRunner(ThreadPoolTaskRunner):
    submitted = []

    def submit(self, task, *arguments, **options):
        self.submitted.append(task.name)
        return super().submit(task, *arguments, **options)


@pytest.fixture
def project(bench, prefect_server):
    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    bench.write("data.csv", customers())
    settings = {
        setting: prefect_server.get(setting.name)
        for setting in (PREFECT_API_URL, PREFECT_API_AUTH_STRING)
    }
    with temporary_settings(settings):
        yield str(bench.root)


def upstream_of_each_task(flow_run):
    with get_client(sync_client=True) as client:
        wanted = FlowRunFilter(name=FlowRunFilterName(any_=[flow_run]))
        runs = client.read_task_runs(flow_run_filter=wanted)
    names = {run.id: run.name for run in runs}
    return {
        run.name: {names.get(each.id) for inputs in run.task_inputs.values() for each in inputs}
        for run in runs
    }


def test_each_task_has_its_upstream_edges_and_the_given_runner(project):
    mine = retrain.with_options(task_runner=CountingRunner(max_workers=2), flow_run_name="edges")
    assert mine("d", project).status == "ok"
    assert {"ingest", "validate", "train", "evaluate", "gate"} <= set(CountingRunner.submitted)
    expected = {
        "snapshot": set(),
        "ingest": {"snapshot"},
        "validate": {"snapshot", "ingest"},
        "prepare": {"validate"},
        **{f"evaluate {model}": {"prepare"} for model in ("majority", "c45")},
        **{f"train {model}": {f"evaluate {model}"} for model in ("majority", "c45")},
        "select": {"train majority", "train c45"},
        "gate": {"validate", "select"},
        "report": {"validate", "select", "gate"},
        "promote": {"report", "gate"},
    }
    eventually(lambda: upstream_of_each_task("edges").keys() >= expected.keys())
    assert upstream_of_each_task("edges") == expected


def test_the_tasks_compose_with_a_users_own(project, bench):
    @task
    def best(selection):
        return selection.selected.leaderboard.winners[0].model

    @flow(task_runner=ThreadPoolTaskRunner(max_workers=1))
    def mine():
        with attempt(open_job("d", project, promote=False)) as run:
            data = check_data(run)
            selection = build_models(run, data)
            verdict = tasks.gate.submit(run.job, data, selection)
            run.outcome = tasks.report.submit(run.job, data, selection, verdict).result()
        return best(selection), run.result.status

    assert mine() == ("c45", "ok")
    assert bench.current() is None
