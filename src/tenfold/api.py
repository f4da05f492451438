"""Running the pipeline, from the command line, a script or a notebook."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import Context
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tenfold.config.job import Command, Job, make_job
from tenfold.config.project import Project, open_project
from tenfold.errors import ConfigError, TenfoldError, describe_error
from tenfold.pipeline.result import Result
from tenfold.pipeline.unchanged import unchanged_result
from tenfold.registry.names import refuse_shared_name
from tenfold.stages.snapshot import require_input

if TYPE_CHECKING:
    from tenfold.pipeline.verification import Verification

R = TypeVar("R")
log = logging.getLogger(__name__)


def run(
    name: str | Path,
    project: str | Path = ".",
    *,
    target: str | None = None,
    models: Sequence[str] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    force: bool = False,
) -> Result:
    """Runs the pipeline on a data set of the project, or on a file or folder.

    The result's `status` is `ok`, `failed_checks` or `held`. Unusable input or configuration
    raises `TenfoldError`.
    """
    options = {"target": target, "models": models, "folds": folds, "seed": seed, "force": force}
    [result] = run_all("run", [str(name)], Path(project), options, own_process=False)
    if result.status == "error":
        raise TenfoldError("\n".join(result.reasons))
    return result


def run_all(
    command: Command,
    names: Sequence[str],
    start: Path,
    options: dict[str, Any],
    *,
    own_process: bool = True,
) -> list[Result]:
    """Runs or checks data sets, by default all. One's failure does not stop the others.

    A command has its `own_process`, whose current folder and garbage collector it may change.
    """
    project = open_project(start)
    wanted = list(dict.fromkeys(_spell(project, start, name) for name in names))
    wanted = wanted or list(project.settings.datasets)
    if not wanted:
        raise ConfigError(
            "There is no data set here.",
            f"Give a file (`tenfold {command} PATH`), or start with `tenfold init`.",
        )
    results: dict[str, Result | None] = {}
    jobs: dict[str, Job] = {}
    for name in wanted:
        try:
            jobs[name] = _distinct(make_job(project, name, command, **options), jobs)
            refuse_shared_name(jobs[name])
            results[name] = unchanged_result(jobs[name]) or _missing_input(jobs[name])
        except TenfoldError as error:
            results[name] = Result(name=name, status="error", reasons=[str(error)])
    if pending := {name: jobs[name] for name, result in results.items() if result is None}:
        results |= _through_prefect(project, pending, options, own_process)
    return [result for result in results.values() if result]


def _spell(project: Project, start: Path, name: str) -> str:
    """A path on the command line is relative to where the user is."""
    if name in project.settings.datasets or not ((start / name).exists() or Path(name).suffix):
        return name
    return os.path.abspath(start / name)  # noqa: PTH100  (a symbolic link keeps its own name)


def _distinct(job: Job, others: dict[str, Job]) -> Job:
    for other in others.values():
        if other.name == job.name and other.source != job.source:
            raise ConfigError(
                f"{other.settings.path} and {job.settings.path} would both be called {job.name}.",
                "Give them names with `tenfold add PATH --name NAME`.",
            )
    return job


def _missing_input(job: Job) -> Result | None:
    """A missing file needs no server. It is recorded unless it is a mistyped path."""
    try:
        require_input(job)
    except (TenfoldError, OSError) as error:
        if job.name not in job.project.settings.datasets:
            raise TenfoldError(describe_error(error)) from None
        return _record_failure(job, error)
    return None


def _record_failure(job: Job, error: Exception) -> Result:
    from tenfold.pipeline.failures import record_job_failure

    return record_job_failure(job, describe_error(error))


def _through_prefect(
    project: Project, jobs: dict[str, Job], options: dict[str, Any], own_process: bool
) -> dict[str, Result]:
    def work() -> dict[str, Result]:
        return {name: _run_job(name, job, options) for name, job in jobs.items()}

    try:
        return _with_server(project, own_process, work)
    except (TenfoldError, OSError) as error:
        return {name: _record_failure(job, error) for name, job in jobs.items()}


def _run_job(name: str, job: Job, options: dict[str, Any]) -> Result:
    from tenfold.flows import RunFailedError

    flow = "retrain" if job.command == "run" else "check"
    parameters = {"name": name, "project": str(job.project.root), **options}
    try:
        return _call(job.project, flow, job.name, parameters)
    except RunFailedError as failure:
        return failure.result
    except Exception as error:  # Prefect's own, such as a server that has gone away
        log.debug("%s: the flow failed", job.name, exc_info=True)
        return _record_failure(job, error)


def verify(project: Project, name: str, run: str | None) -> "Verification":
    parameters = {"name": name, "project": str(project.root), "run": run}
    return _with_server(project, True, lambda: _call(project, "verify", name, parameters))


def _with_server(project: Project, own_process: bool, work: Callable[[], R]) -> R:
    from tenfold.runtime.connection import apart_from_prefect_settings, connect
    from tenfold.runtime.imports import importing

    def connected() -> R:
        apart = apart_from_prefect_settings(project) if own_process else nullcontext()
        with apart, connect(project) as server:
            with importing() if own_process else nullcontext():
                _load_libraries()  # while the server starts
            server.ready()
            return work()

    # An empty context, or a caller that is itself a flow would lend us its server's client.
    return Context().run(connected)


def _load_libraries() -> None:
    log.debug("starting")
    import tenfold.flows  # noqa: F401
    from tenfold.quality.validate import preload

    preload()


def _call(project: Project, flow: str, name: str, parameters: dict[str, Any]) -> Any:
    from tenfold import flows
    from tenfold.runtime.flow_runs import run_new

    return run_new(project, getattr(flows, flow), name, parameters)
