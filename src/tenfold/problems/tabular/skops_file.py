"""An estimator's fitted state in skops' format, which, unlike a pickle, lists what it holds."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning

from tenfold.errors import ConfigError, StoreError
from tenfold.problems.design import ModelPlan

BLOB = "model.skops"
# What scikit-learn's classifiers hold, beyond the types that skops trusts by itself.
_TRUSTED = frozenset(
    {
        "numpy.dtype",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
        "sklearn.gaussian_process.kernels.ConstantKernel",
        "sklearn.gaussian_process.kernels.Product",
        "sklearn.gaussian_process.kernels.RBF",
        "sklearn.metrics._dist_metrics.ChebyshevDistance64",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.metrics._dist_metrics.ManhattanDistance64",
        "sklearn.metrics._dist_metrics.MinkowskiDistance64",
        "sklearn.model_selection._split.KFold",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.tree._tree.Tree",
        "tenfold.problems.classification.bins.Bins",
    }
)


def to_bytes(parts: dict[str, Any], plan: ModelPlan) -> bytes:
    """Refuses what could never be loaded again."""
    import skops.io  # it loads all of scikit-learn, which a default run does not need

    refusal = f"The model {plan.name} cannot be stored without a pickle, because"
    try:
        content = skops.io.dumps(parts, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        if plan.package:
            _loads(content, plan)
    except RecursionError:
        raise ConfigError(f"{refusal} with these parameters it refers to itself.") from None
    except Exception as error:
        raise ConfigError(f"{refusal} of this {type(error).__name__}: {error}") from error
    # The search is slow for a forest, whose types are known.
    known = plan.package or "ExtraTrees" in plan.estimator
    if not known and (untrusted := _untrusted_types(content)):
        raise ConfigError(f"{refusal} with these parameters it holds {untrusted}.")
    return content


def from_file(path: Path, plan: ModelPlan) -> dict[str, Any] | None:
    """None if the libraries' present versions cannot load it."""
    from skops.io.exceptions import UntrustedTypesFoundException

    content = path.read_bytes()
    try:
        return _loads(content, plan)
    except UntrustedTypesFoundException:
        raise StoreError(
            f"{path} names an untrusted type, so it was not loaded: {_untrusted_types(content)}.",
            "Delete that folder and train the model again with `tenfold run`.",
        ) from None
    except (TypeError, ValueError, AttributeError, ImportError, KeyError):
        return None


def _loads(content: bytes, plan: ModelPlan) -> dict[str, Any]:
    import skops.io

    # Where the user's own code runs, any type may be its own.
    trusted = skops.io.get_untrusted_types(data=content) if plan.package else sorted(_TRUSTED)
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return skops.io.loads(content, trusted=trusted)


def _untrusted_types(content: bytes) -> str:
    import skops.io

    return ", ".join(sorted(set(skops.io.get_untrusted_types(data=content)) - _TRUSTED))
