"""The flows' default task runner."""

from contextlib import ExitStack
from typing import Any, Self

from prefect.context import FlowRunContext
from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner

from tenfold.config.project import open_project
from tenfold.runtime.runners import task_runner


class ProjectTaskRunner(TaskRunner[PrefectFuture[Any]]):
    """Threads or Dask, as the `project` of the flow run says. It starts with the first task."""

    def __init__(self) -> None:
        super().__init__()
        self._stack = ExitStack()
        self._runner: Any = None

    def duplicate(self) -> Self:
        return type(self)()

    def submit(
        self, task: Any, parameters: Any, wait_for: Any = None, dependencies: Any = None
    ) -> Any:
        if self._runner is None:
            context = FlowRunContext.get()
            given = context.parameters if context and context.parameters else {}
            settings = open_project(given.get("project", ".")).settings
            self._runner = self._stack.enter_context(task_runner(settings))
        return self._runner.submit(task, parameters, wait_for, dependencies)

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)
        super().__exit__(*error)
