"""Finding a project and loading its `tenfold.toml`."""

import os
import re
import tomllib
from pathlib import Path

import msgspec

from tenfold.config.mistakes import explain_invalid, suggest
from tenfold.config.settings import DatasetSettings, ProjectSettings
from tenfold.errors import ConfigError

CONFIG_NAME = "tenfold.toml"
NAME_RULE = "Use letters, digits, '_', '-' and '.', and start with a letter or digit."
SAFE_NAME = re.compile(r"\w[\w.-]{0,99}")


class Project(msgspec.Struct, frozen=True):
    """A folder and its settings."""

    root: Path
    settings: ProjectSettings

    @property
    def state_folder(self) -> Path:
        """Holds what is private to this machine: Prefect's database, its secret, and locks."""
        return self.root / ".tenfold"

    def dataset(self, name: str) -> DatasetSettings:
        if name not in self.settings.datasets:
            raise ConfigError(
                f"There is no data set or file called {name!r}.",
                suggest(name, self.settings.datasets) or "Add one with `tenfold add PATH`.",
            )
        return self.settings.datasets[name]

    def relative(self, path: Path) -> str:
        """How results and `tenfold.toml` spell a path."""
        on_our_drive = path.absolute().drive == self.root.drive  # or Windows has no way there
        return Path(os.path.relpath(path, self.root) if on_our_drive else path).as_posix()

    def shown(self, path: Path) -> str:
        """How a message spells a path: from the project, if it is within it."""
        return self.relative(path) if path.absolute().is_relative_to(self.root) else str(path)


def open_project(start: str | Path = ".") -> Project:
    """The project in `start` or a parent, or else `start` as a project with no settings."""
    folder = Path(start).resolve()
    if not folder.is_dir():
        raise ConfigError(f"The folder {start} does not exist.")
    for candidate in (folder, *folder.parents):
        if (candidate / CONFIG_NAME).is_file():
            return Project(candidate, _load(candidate / CONFIG_NAME))
    return Project(folder, ProjectSettings())


def name_for(path: Path) -> str:
    """The name of a data set that is given by its path: the file's stem, or the folder."""
    stem = path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    return re.sub(r"[^\w.-]+", "-", stem).strip(".-")[:100] or "data"


def parse_settings(text: str) -> ProjectSettings:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{CONFIG_NAME} is not valid TOML: {error}.") from None
    try:
        settings = msgspec.convert(document, ProjectSettings)
    except msgspec.ValidationError as error:
        raise explain_invalid(CONFIG_NAME, text, document, error) from None
    for name, dataset in settings.datasets.items():
        for label in (name, *dataset.models):
            # These names become folders.
            if not SAFE_NAME.fullmatch(label):
                raise ConfigError(
                    f"{CONFIG_NAME}: {label!r} cannot name a data set or a model.",
                    NAME_RULE,
                )
    return settings


def _load(path: Path) -> ProjectSettings:
    try:
        return parse_settings(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(f"{CONFIG_NAME} is not UTF-8.", "Save it as UTF-8.") from None
