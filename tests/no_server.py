"""Running the flows' own functions with no Prefect server, for tests of what the stages do."""

import os

from prefect import Task

from tenfold import api, flows
from tenfold.flows import graph, scoring, training


class Done:
    """A task's future."""

    def __init__(self, task, arguments):
        self.value = self.error = None
        try:
            self.value = task.fn(*map(_resolved, arguments))
        except Exception as error:
            self.error = error

    def result(self):
        if self.error:
            raise self.error
        return self.value


def _resolved(value):
    if isinstance(value, list):
        return list(map(_resolved, value))
    return value.result() if isinstance(value, Done) else value


def bypass_prefect(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # no test cuts the power
    monkeypatch.setattr(Task, "submit", lambda task, *given, wait_for=None: Done(task, given))
    monkeypatch.setattr(Task, "__call__", lambda task, *given: Done(task, given).result())
    monkeypatch.setattr(graph, "wait", lambda futures: None)
    monkeypatch.setattr(training, "publish_result", lambda *_, **__: None)
    monkeypatch.setattr(scoring, "publish_outcome", lambda *_: None)
    monkeypatch.setattr(api, "_with_server", lambda project, own_process, work, *_: work())
    monkeypatch.setattr(
        api, "_call", lambda project, flow, name, parameters: getattr(flows, flow).fn(**parameters)
    )
