"""Running the pipeline, from the command line, a script or a notebook."""

import logging
import os
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from contextvars import Context
from pathlib import Path
from typing import Any

from tenfold.config.job import Command, Job, make_job
from tenfold.config.project import Project, open_project
from tenfold.errors import ConfigError, TenfoldError, describe_error
from tenfold.pipeline.result import Result
from tenfold.pipeline.snapshot import source_files
from tenfold.pipeline.unchanged import unchanged_result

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
            results[name] = unchanged_result(jobs[name]) or _missing_input(jobs[name])
        except TenfoldError as error:
            results[name] = Result(name=name, status="error", reasons=[str(error)])
    if pending := {name: jobs[name] for name, result in results.items() if result is None}:
        # An empty context, or a caller that is itself a flow would lend us its server's client.
        results |= Context().run(_through_prefect, project, pending, options, own_process)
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
        source_files(job)
    except (TenfoldError, OSError) as error:
        if job.name not in job.project.settings.datasets:
            raise TenfoldError(describe_error(error)) from None
        return _record_failure(job, error)
    return None


def _record_failure(job: Job, error: Exception) -> Result:
    from tenfold.pipeline.attempt import attempt
    from tenfold.pipeline.conclusion import conclude_with_error

    return attempt(job, lambda ledger: conclude_with_error(ledger, error))


def _through_prefect(
    project: Project, jobs: dict[str, Job], options: dict[str, Any], own_process: bool
) -> dict[str, Result]:
    from tenfold.runtime.connection import apart_from_prefect_settings, connect
    from tenfold.runtime.imports import importing

    with ExitStack() as stack:
        try:
            if own_process:
                stack.enter_context(apart_from_prefect_settings(project))
            server = stack.enter_context(connect(project))
            with importing() if own_process else nullcontext():
                _load_libraries()  # while the server starts
            server.ready()
        except (TenfoldError, OSError) as error:
            return {name: _record_failure(job, error) for name, job in jobs.items()}
        return {name: _call_flow(name, job, options) for name, job in jobs.items()}


def _load_libraries() -> None:
    log.debug("starting")
    import tenfold.flows  # noqa: F401
    from tenfold.quality.validate import preload

    preload()


def _call_flow(name: str, job: Job, options: dict[str, Any]) -> Result:
    from tenfold.flows.training import RunFailedError, check, retrain
    from tenfold.runtime.flow_runs import run_new

    flow = retrain if job.command == "run" else check
    parameters = {"name": name, "project": str(job.project.root), **options}
    try:
        return run_new(job.project, flow, job.name, parameters)
    except RunFailedError as failure:
        return failure.result
    except Exception as error:  # Prefect's own, such as a server that has gone away
        log.debug("%s: the flow failed", job.name, exc_info=True)
        return _record_failure(job, error)
