"""The version of the user's code that a job runs."""

from tenfold.config.job import Job
from tenfold.errors import ConfigError
from tenfold.problems.code import UserCode, code_root, read_code
from tenfold.problems.importer import stored_code
from tenfold.problems.results import WithCode
from tenfold.store.layout import dataset_folder
from tenfold.store.stages import open_stage


def code_for(job: Job, name: str, label: str) -> UserCode:
    """The project's files or, for a run that is computed again, what its stage `label` holds."""
    root = code_root(job.project)
    if job.replays:
        folder = dataset_folder(job.project, job.name) / job.replays[label]
        return stored_code(name, open_stage(folder).view(WithCode).code, root)
    if root is None:
        raise ConfigError(
            f"{name} is code, which runs only if tenfold.toml names it.",
            f'Add a line such as `models.mine.estimator = "{name}"` to the data set.',
        )
    return read_code(root, name)
