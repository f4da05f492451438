"""Starting a project with the bundled examples."""

from pathlib import Path

from tenfold.config.project import CONFIG_NAME, parse_settings
from tenfold.errors import ConfigError

_PACKAGE = Path(__file__).parent.parent


def start_project(folder: Path) -> list[str]:
    """Writes the examples, overwriting nothing, and returns their names."""
    if (folder / CONFIG_NAME).exists():
        raise ConfigError(f"{folder / CONFIG_NAME} exists already.", "Name another folder.")
    text = (_PACKAGE / "starter.toml").read_text(encoding="utf-8")
    datasets = parse_settings(text).datasets
    files = {
        folder / "data" / "raw" / file.relative_to(_PACKAGE / "examples"): file.read_bytes()
        for dataset in datasets.values()
        for file in _files(_PACKAGE / "examples" / Path(dataset.path).name)
    }
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise ConfigError(f"{path} exists, and is not the example.", "Name another folder.")
    for path, content in (files | {folder / CONFIG_NAME: text.encode()}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return list(datasets)


def _files(example: Path) -> list[Path]:
    return sorted(example.iterdir()) if example.is_dir() else [example]
