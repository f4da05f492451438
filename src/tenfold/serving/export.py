"""The current model as an MLflow model, which needs neither the project nor Tenfold installed."""

import os
import re
import shutil
import tempfile
import warnings
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

import tenfold
from tenfold.errors import ConfigError
from tenfold.problems.code import SourceFile, modules_imported_by
from tenfold.problems.results import Prepared, Selected
from tenfold.serving import mlflow_loader
from tenfold.serving.table_model import TableModel
from tenfold.stages.versions import imported_by
from tenfold.store.files import temporary_beside
from tenfold.store.stages import MANIFEST, Stage

_NOT_NEEDED = {"tenfold", "great_expectations"}  # one is copied in, and nothing is checked
# Predicting needs none of these, and `examples` links to data.
_LEFT_OUT = shutil.ignore_patterns("__pycache__", "examples", "cli", "flows", "tasks", "runtime")


def export_to_mlflow(model: TableModel, folder: Path) -> None:
    """Replaces `folder` only if it is empty, or an earlier export."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    if find_spec("mlflow") is None:
        raise ConfigError("`export --mlflow` needs an extra.", "Install tenfold[mlflow].")
    folder = folder.resolve()
    earlier = _files_of_an_earlier_export(folder)
    written = temporary_beside(folder)
    try:
        _save(model, written)
        names = sorted(_files_in(written))
        (written / mlflow_loader.CONTENTS).write_text("\n".join(names))
        replaced = folder.rename(temporary_beside(folder)) if earlier is not None else None
        written.rename(folder)
        if replaced:
            shutil.rmtree(replaced)
    finally:
        shutil.rmtree(written, ignore_errors=True)


def _files_of_an_earlier_export(folder: Path) -> set[str] | None:
    if not folder.exists():
        return None
    listing = folder / mlflow_loader.CONTENTS
    ours = {listing.name, *listing.read_text().splitlines()} if listing.is_file() else set()
    if not folder.is_dir() or _files_in(folder) - ours:
        raise ConfigError(f"{folder} holds files that are not an export's.", "Name a new folder.")
    return ours


def _files_in(folder: Path) -> set[str]:
    """Less the caches that loading it leaves."""
    files = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    return {path.as_posix() for path in files if "__pycache__" not in path.parts}


def _save(model: TableModel, target: Path) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="tenfold-export-") as scratch,
        warnings.catch_warnings(),
    ):
        # Both are on purpose: see `_signature`, and an example would be a training row.
        warnings.filterwarnings("ignore", ".*(inferred as AnyType|input example was not provided)")
        import mlflow.pyfunc

        data, code = Path(scratch, "model"), Path(scratch, "tenfold")
        _copy_model(model, data)
        shutil.copytree(Path(tenfold.__file__).parent, code, ignore=_LEFT_OUT)
        example = model.candidate.ingested.frame(rows=np.arange(1))
        answer = mlflow_loader._load_pyfunc(str(data)).predict(example)
        mlflow.pyfunc.save_model(
            str(target),
            loader_module=mlflow_loader.__name__,
            data_path=str(data),
            code_paths=[str(code)],
            signature=_signature(model, example, answer),
            pip_requirements=[f"{name}=={version(name)}" for name in _libraries(model)],
            metadata={"tenfold_dataset": model.history.name, "tenfold_run": model.run.id},
        )


def _copy_model(model: TableModel, data: Path) -> None:
    """The tables of training rows stay behind, and so do the identifiers' values."""
    candidate = model.candidate
    rows = {Prepared.features, Prepared.labels, Prepared.folds, Prepared.rows}
    _copy(
        candidate.prepared,
        data / "preprocess",
        [n for n in candidate.prepared.manifest.files if Path(n).stem not in rows],
    )
    _copy(candidate.trained, data / "train", list(candidate.trained.manifest.files))
    if selected := model.selected:
        _copy(
            selected,
            data / "select",
            [f"{Selected.decision}.parquet"] * selected.has(Selected.decision),
        )
    schema, needed = model.scorer.schema, model.scorer.predictor.needed
    schema = replace(schema, columns={name: schema.columns[name] for name in needed})
    about = mlflow_loader.Exported(candidate.plan, schema, bool(candidate.code_root))
    (data / mlflow_loader.ABOUT).write_bytes(msgspec.json.encode(about))


def _copy(stage: Stage, folder: Path, files: list[str]) -> None:
    for name in (MANIFEST, *files):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(stage.path / name, folder / name)


def _libraries(model: TableModel) -> list[str]:
    """Tenfold's, and those that the user's own code imports."""
    candidate, distributions = model.candidate, packages_distributions()
    tables = (
        each for each in (candidate.prepared.code, candidate.trained.code) if each is not None
    )
    files = [msgspec.convert(row, SourceFile) for each in tables for row in each.to_dict("records")]
    names = candidate.plan.estimator, candidate.prepared.design.details.get("function") or ""
    own = [*names, *(module for file in files for module in modules_imported_by(file))]
    tops = {re.split("[.:]", name)[0] for name in own} - {file.module for file in files}
    imported = imported_by(mlflow_loader.__name__) | tops
    return sorted({name for top in imported for name in distributions.get(top, [])} - _NOT_NEEDED)


def _signature(model: TableModel, example: pd.DataFrame, answer: pd.DataFrame) -> Any:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema
    from mlflow.types.schema import AnyType

    def spec(column: pd.Series, required: bool = True) -> Any:
        """Where MLflow's casts could refuse or change a value, the stored schema reads it."""
        dtype = getattr(column.dtype, "categories", column).dtype
        kind = {"f": "double", "O": "string"}.get(dtype.kind) if required else None
        return ColSpec(kind or AnyType(), str(column.name), required=required)

    predictor = model.scorer.predictor
    shown = [name for name in predictor.shown if name not in predictor.needed]
    inputs = [spec(example[name]) for name in predictor.needed]
    inputs += [spec(example[name], required=False) for name in shown]
    outputs = [spec(column, name not in predictor.shown) for name, column in answer.items()]
    return ModelSignature(Schema(inputs), Schema(outputs))
