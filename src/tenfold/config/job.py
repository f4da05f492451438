"""A job: one data set of a project, with the command line's overrides applied."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from tenfold.config.checks import with_suites
from tenfold.config.modelling import EvaluateSettings, ModelSettings
from tenfold.config.project import NAME_RULE, SAFE_NAME, Project, name_for, open_project
from tenfold.config.secrets import has_secret
from tenfold.config.settings import DatasetSettings
from tenfold.config.source import is_address, is_pattern, last_name
from tenfold.errors import ConfigError

Command = Literal["run", "check"]


class Job(msgspec.Struct, frozen=True):
    """What every task is told: the project, the data set, and its settings for this run."""

    project: Project
    name: str
    settings: DatasetSettings
    command: Command = "run"
    force: bool = False
    promote: bool = True
    named_after_file: bool = False
    input: str | None = None  # the key of an input that is in the store already
    against: str | None = None  # for `check`: the data set or file to measure drift against
    scratch: Path | None = None  # where `verify` has stages written, in place of the store
    replays: dict[str, str] = {}  # and the stages of the run that it computes again

    @property
    def source(self) -> Path:
        return self.project.root / self.settings.path


def open_job(name: str, project: str | Path = ".", command: Command = "run", **options: Any) -> Job:
    """The job for a data set, or a path within the project. `options` are `tenfold.run`'s."""
    return make_job(open_project(project), name, command, **options)


def make_job(
    project: Project,
    name_or_path: str,
    command: Command = "run",
    *,
    target: str | None = None,
    models: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    promote: bool = True,
    force: bool = False,
    input: str | None = None,
    against: str | None = None,
    **protocol: Any,
) -> Job:
    """A path is absolute or relative to the project. `protocol` overrides keys of `evaluate`.

    An `input` of "" stands for a frame that has yet to be stored.
    """
    if input == "" and not SAFE_NAME.fullmatch(name_or_path):
        raise ConfigError(f"{name_or_path!r} cannot name a data set.", NAME_RULE)
    if against and is_address(against):
        _look_up_address(project, against)  # refuses a secret before a flow is given it
    name, settings = _look_up(project, name_or_path, has_input=input is not None)
    settings = replace(settings, checks=with_suites(settings.checks, project.root))
    evaluate = _with_overrides(settings.evaluate, protocol)
    settings = replace(settings, target=target or settings.target, evaluate=evaluate)
    if ignore:
        ignored = list(dict.fromkeys([*settings.prepare.ignore, *ignore]))
        settings = replace(settings, prepare=replace(settings.prepare, ignore=ignored))
    if models:
        chosen = {model: settings.models.get(model, ModelSettings()) for model in models}
        settings = replace(settings, models=chosen)
    named_after_file = bool(settings.path) and name not in project.settings.datasets
    return Job(project, name, settings, command, force, promote, named_after_file, input, against)


def _with_overrides(settings: EvaluateSettings, protocol: dict[str, Any]) -> EvaluateSettings:
    given = {key: value for key, value in protocol.items() if value is not None}
    if given.keys() & {"group", "time"}:  # they imply the method
        settings = replace(settings, method=None)
    try:
        return msgspec.convert(msgspec.to_builtins(settings) | given, EvaluateSettings)
    except msgspec.ValidationError as error:
        raise ConfigError(str(error).replace("- at `$.", "for `--") + ".") from None


def _look_up(
    project: Project, name_or_path: str, *, has_input: bool
) -> tuple[str, DatasetSettings]:
    datasets = project.settings.datasets
    if has_input and name_or_path not in datasets and SAFE_NAME.fullmatch(name_or_path):
        return name_or_path, DatasetSettings()
    if name_or_path in datasets:
        return name_or_path, datasets[name_or_path]
    if is_address(name_or_path):
        return _look_up_address(project, name_or_path)
    path = project.root / name_or_path
    if not (path.exists() or len(Path(name_or_path).parts) > 1 or is_pattern(name_or_path)):
        return name_or_path, project.dataset(name_or_path)
    for name, settings in datasets.items():
        if settings.path and (project.root / settings.path).resolve() == path.resolve():
            return name, settings
    stem = name_for(path if path.exists() else Path(last_name(str(path))))
    return _unused(stem, project), DatasetSettings(path=project.relative(path))


def _look_up_address(project: Project, address: str) -> tuple[str, DatasetSettings]:
    if has_secret(address):  # it would become a parameter of the flow run
        raise ConfigError(
            "An address on the command line cannot hold a password or a token.",
            "Put the credentials in the environment.",
        )
    for name, settings in project.settings.datasets.items():
        if settings.path == address:
            return name, settings
    return _unused(name_for(Path(last_name(address))), project), DatasetSettings(path=address)


def _unused(name: str, project: Project) -> str:
    """Another file must not replace a configured data set's model."""
    while name.casefold() in map(str.casefold, project.settings.datasets):
        name += "-file"
    return name
