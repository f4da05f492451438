"""One name stands for one data set."""

from tenfold.config.job import Job
from tenfold.errors import ConfigError
from tenfold.registry.records import history_of
from tenfold.store.layout import stored_names


def refuse_shared_name(job: Job) -> None:
    """Two files with one stem would share a history, and replace each other's model."""
    project, fix = job.project, f"Name this one with `tenfold add {job.settings.path} --name NAME`."
    for other in (*project.settings.datasets, *stored_names(project)):
        if other != job.name and other.casefold() == job.name.casefold():
            raise ConfigError(
                f"{job.name} and {other} differ only in case, so on some systems they would "
                "share a folder.",
                fix,
            )
    if not job.named_after_file:
        return
    recorded = (run for run in history_of(job).newest_first() if run.summary.status != "error")
    if not (last := next(recorded, None)):
        return
    # Format 1 recorded only the file's name. A file that is gone is taken to have moved.
    earlier = project.root / last.source if last.source else job.source.with_name(last.summary.file)
    if earlier.exists() and not (job.source.exists() and earlier.samefile(job.source)):
        raise ConfigError(
            f"The data set {job.name} is {project.relative(earlier)}, "
            f"and {job.settings.path} would get the same name.",
            fix,
        )
