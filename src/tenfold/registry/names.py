"""One name stands for one data set."""

from collections.abc import Iterable

from tenfold.config.job import Job
from tenfold.config.source import fixed_part, is_address
from tenfold.errors import ConfigError
from tenfold.registry.records import history_of
from tenfold.store.layout import stored_names


def refuse_shared_name(job: Job, others: Iterable[Job] = ()) -> None:
    """Two files with one stem would share a history, and replace each other's model."""
    project, source = job.project, job.settings.label
    fix = f"Name this one with `tenfold add {source or 'PATH'} --name NAME`."
    alongside = {other.name: other.settings.label for other in others}
    for other in (*project.settings.datasets, *stored_names(project), *alongside):
        if other != job.name and other.casefold() == job.name.casefold():
            raise ConfigError(
                f"{job.name} and {other} differ only in case, so on some systems they would "
                "share a folder.",
                fix,
            )
    earlier = alongside.get(job.name) or _last_source(job) if job.named_after_file else None
    if earlier and _is_another(job, earlier):
        problem = f"The data set {job.name} is {earlier}, and {source} would get the same name."
        raise ConfigError(problem, fix)


def _last_source(job: Job) -> str | None:
    for run in history_of(job).newest_first():
        if run.summary.status != "error":
            if run.format_version == 1:  # it recorded only the file's name
                return job.project.relative(job.source.with_name(run.summary.file))
            if run.source:  # a frame has none
                return run.source
    return None


def _is_another(job: Job, earlier: str) -> bool:
    if is_address(earlier) or job.settings.is_remote:
        return earlier != job.settings.label
    then, now = (job.project.root / fixed_part(each) for each in (earlier, job.settings.path))
    # A file that is gone is taken to have moved.
    return then.exists() and not (now.exists() and then.samefile(now))
