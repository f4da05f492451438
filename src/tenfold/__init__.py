"""From a data file to a checked, cross-validated, reported and safely retrained model."""

from importlib import import_module

__version__ = "0.2.0"

# Loaded on first use, so that `tenfold --help` and a run with nothing to do start at once.
_HOMES = {
    "C45Classifier": "tenfold.models.c45",
    "WekaKFold": "tenfold.models.weka_folds",
    "Bias": "tenfold.models.recommenders",
    "EASE": "tenfold.models.recommenders",
    "ItemKNN": "tenfold.models.recommenders",
    "Factors": "tenfold.models.recommenders",
    "WeightedEASE": "tenfold.models.recommenders",
    "Popular": "tenfold.models.recommenders",
    "UserKNN": "tenfold.models.recommenders",
    "TenfoldError": "tenfold.errors",
    "ChecksFailedError": "tenfold.errors",
    "Result": "tenfold.pipeline.result",
    "check": "tenfold.api",
    "Model": "tenfold.serving.loaded",
    "load": "tenfold.serving.loaded",
    "predict": "tenfold.serving.prediction",
    "read": "tenfold.sources.loading",
    "run": "tenfold.api",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tenfold' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
