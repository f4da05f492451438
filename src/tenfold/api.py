"""Running the pipeline, from the command line, a script or a notebook."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import Context
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from tenfold.config.job import Command, Job, make_job
from tenfold.config.project import Project, open_project
from tenfold.config.secrets import public_address
from tenfold.config.source import is_address, is_pattern
from tenfold.errors import ConfigError, TenfoldError, describe_error
from tenfold.pipeline.result import Result
from tenfold.pipeline.unchanged import unchanged_result
from tenfold.registry.names import refuse_shared_name
from tenfold.stages.snapshot import pinned, require_input, store_frame

if TYPE_CHECKING:
    import pandas as pd

    from tenfold.pipeline.batches import BatchResult
    from tenfold.pipeline.verification import Verification

R = TypeVar("R")
log = logging.getLogger(__name__)
_LARGEST_FILE_FOR_FORKS = 50e6


def run(
    name: str | Path,
    project: str | Path = ".",
    *,
    data: pd.DataFrame | None = None,
    target: str | None = None,
    models: Sequence[str] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    group: str | None = None,
    time: str | None = None,
    ignore: Sequence[str] | None = None,
    metric: str | None = None,
    promote: bool = True,
    force: bool = False,
) -> Result:
    """Checks a data set, trains and evaluates its models, and promotes the best if it may.

    Parameters:
        name: A data set of the project, a file or a folder; with `data`, any name.
        project: The project's folder, or one within it.
        data: Rows to use in place of the data set's source. They are stored like any input.
        target: The column to predict.
        models: Only these, and the baseline.
        folds: The number of folds.
        seed: The seed of folds and models.
        group: A column whose values each stay in one fold.
        time: A column by which to test forward in time.
        ignore: Columns to leave out.
        metric: What chooses the best model.
        promote: False keeps the run, and leaves the current model alone.
        force: Whether to compute every stage again.

    Returns:
        The outcome, whose `status` is `ok`, `failed_checks` or `held`.

    Raises:
        TenfoldError: The input or the configuration is unusable.

    Example:
        >>> animals = tenfold.read("data/raw/zoo.data")
        >>> result = tenfold.run("animals", data=animals, target="type", models=["c45"])
        >>> result.status, result.score("c45", "accuracy") > 0.85
        ('ok', True)
    """
    options = {"target": target, "models": _listed(models), "ignore": _listed(ignore)}
    protocol = {"folds": folds, "seed": seed, "group": group, "time": time, "metric": metric}
    return _one(
        "run", name, project, data, options | protocol | {"promote": promote, "force": force}
    )


def check(
    name: str | Path,
    project: str | Path = ".",
    *,
    data: pd.DataFrame | None = None,
    target: str | None = None,
    against: str | Path | None = None,
    force: bool = False,
) -> Result:
    """Ingests and validates a data set, and trains nothing.

    Parameters:
        against: Another data set or file to measure drift against, in place of the last
            accepted data. The others are those of `run`.

    Returns:
        The outcome, whose `status` is `ok` or `failed_checks`.

    Example:
        >>> animals = tenfold.read("data/raw/zoo.data")
        >>> tenfold.check("zoo", data=animals.head(40)).status
        'failed_checks'
    """
    options = {"target": target, "against": against and str(against), "force": force}
    return _one("check", name, project, data, options)


def _listed(names: Sequence[str] | None) -> list[str] | None:
    return [names] if isinstance(names, str) else None if names is None else list(names)


def _one(
    command: Command,
    name: str | Path,
    project: str | Path,
    data: pd.DataFrame | None,
    options: dict[str, Any],
) -> Result:
    [result] = run_all(command, [str(name)], Path(project), options, data=data, own_process=False)
    if result.status == "error":
        raise TenfoldError("\n".join(result.reasons))
    return result


def run_all(
    command: Command,
    names: Sequence[str],
    start: Path,
    options: dict[str, Any],
    *,
    data: pd.DataFrame | None = None,
    own_process: bool = True,
) -> list[Result]:
    """Runs or checks data sets, by default all. One's failure does not stop the others.

    A command has its `own_process`, whose current folder and garbage collector it may change.
    """
    project = open_project(start)
    spelt = names if data is not None else (_spell(project, start, name) for name in names)
    if not (wanted := list(dict.fromkeys(spelt)) or list(project.settings.datasets)):
        raise ConfigError(
            "There is no data set here.",
            f"Give a file (`tenfold {command} PATH`), or start with `tenfold init`.",
        )
    if options.get("against"):
        options = options | {"against": _spell(project, start, options["against"])}
    results: dict[str, Result | None] = {}
    jobs: dict[str, Job] = {}
    for name in wanted:
        try:
            job = make_job(project, name, command, input=None if data is None else "", **options)
            refuse_shared_name(job, jobs.values())
            jobs[name], results[name] = _with_input(job, data)
        except TenfoldError as error:
            results[name] = Result(name=public_address(name), status="error", reasons=[str(error)])
    if pending := {name: jobs[name] for name, result in results.items() if result is None}:
        results |= _through_prefect(project, pending, options, own_process)
    return [result for result in results.values() if result]


def _spell(project: Project, start: Path, name: str) -> str:
    """A path on the command line is relative to where the user is."""
    if name in project.settings.datasets or is_address(name):
        return name
    if not ((start / name).exists() or Path(name).suffix or is_pattern(name)):
        return name
    return os.path.abspath(start / name)  # noqa: PTH100  (a symbolic link keeps its own name)


def _with_input(job: Job, data: pd.DataFrame | None) -> tuple[Job, Result | None]:
    """The job, and its result if that needs no server: nothing changed, or there is no input."""
    try:
        job = pinned(job) if data is None else replace(job, input=store_frame(job, data))
        require_input(job)
    except (TenfoldError, OSError) as error:
        if job.name not in job.project.settings.datasets:  # a mistyped path is not recorded
            raise TenfoldError(describe_error(error)) from None
        return job, _record_failure(job, error)
    return job, unchanged_result(job)


def _record_failure(job: Job, error: Exception) -> Result:
    from tenfold.pipeline.failures import record_job_failure

    return record_job_failure(job, describe_error(error))


def _through_prefect(
    project: Project, jobs: dict[str, Job], options: dict[str, Any], own_process: bool
) -> dict[str, Result]:
    def work() -> dict[str, Result]:
        from tenfold.stages.processes import forked_workers

        forks = own_process and any(map(_may_gain_by_forks, jobs.values()))
        with forked_workers(project.settings) if forks else nullcontext():
            return {name: _run_job(name, job, options) for name, job in jobs.items()}

    try:
        return _with_server(project, own_process, work)
    except (TenfoldError, OSError) as error:
        return {name: _record_failure(job, error) for name, job in jobs.items()}


def _may_gain_by_forks(job: Job) -> bool:
    """A large file's folds run on threads, and idle forks would only hold memory."""
    is_large = job.source.is_file() and job.source.stat().st_size > _LARGEST_FILE_FOR_FORKS
    return job.command == "run" and not is_large


def _run_job(name: str, job: Job, options: dict[str, Any]) -> Result:
    flow = "retrain" if job.command == "run" else "check"
    try:
        return _result(job.project, flow, job.name, {"name": name, "input": job.input, **options})
    except Exception as error:  # Prefect's own, such as a server that has gone away
        log.debug("%s: the flow failed", job.name, exc_info=True)
        return _record_failure(job, error)


def score_data_set(project: Project, name: str, *, check: bool, force: bool) -> BatchResult:
    from tenfold.pipeline.batches import score_settings, unchanged_batch
    from tenfold.pipeline.failures import record_scoring_failure

    score_settings(project, name)
    if not force and (earlier := unchanged_batch(project, name, check=check)):
        return earlier
    parameters = {"name": name, "check": check, "force": force}
    try:
        return _with_server(
            project, True, lambda: _result(project, "score", name, parameters), False
        )
    except Exception as error:
        log.debug("%s: the flow failed", name, exc_info=True)
        return record_scoring_failure(project, name, describe_error(error))


def verify(project: Project, name: str, run: str | None) -> Verification:
    parameters = {"name": name, "run": run}
    return _with_server(project, True, lambda: _result(project, "verify", name, parameters))


def _result(project: Project, flow: str, name: str, parameters: dict[str, Any]) -> Any:
    from tenfold.flows import RunFailedError

    try:
        return _call(project, flow, name, parameters | {"project": str(project.root)})
    except RunFailedError as failure:
        return failure.result


def _with_server(
    project: Project, own_process: bool, work: Callable[[], R], checks: bool = True
) -> R:
    from tenfold.runtime.connection import connect
    from tenfold.runtime.imports import importing

    def connected() -> R:
        with connect(project, own_process=own_process) as server:
            with importing() if own_process else nullcontext():
                _load_libraries(checks)  # while the server starts
            server.ready()
            return work()

    # An empty context, or a caller that is itself a flow would lend us its server's client.
    return Context().run(connected)


def _load_libraries(checks: bool = True) -> None:
    log.debug("starting")
    import tenfold.flows  # noqa: F401

    if checks:
        from tenfold.quality.validate import preload

        preload()


def _call(project: Project, flow: str, name: str, parameters: dict[str, Any]) -> Any:
    from tenfold import flows
    from tenfold.runtime.flow_runs import run_new

    return run_new(project, getattr(flows, flow), name, parameters)
