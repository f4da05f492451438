"""A fitted model in a train stage: the tree as Parquet, and scikit-learn's by skops."""

import warnings
import zipfile

from sklearn.exceptions import InconsistentVersionWarning

from tenfold.errors import ConfigError, StoreError
from tenfold.models.c45 import C45Classifier
from tenfold.problems.classification.model import Model
from tenfold.problems.classification.schema import Schema
from tenfold.store.stages import Output, Stage

_BLOB = "model.skops"
_TREE_PREFIX = "c45_"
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


def to_output(model: Model, *, well_known: bool) -> Output:
    """`well_known` skips the search for untrusted types, which is slow for a forest."""
    if isinstance(model.estimator, C45Classifier):
        frames = model.estimator.to_frames()
        return Output({f"{_TREE_PREFIX}{name}": frame for name, frame in frames.items()})
    import skops.io

    parts = {"estimator": model.estimator, "encoder": model.encoder}
    content = skops.io.dumps(parts, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    # A model that could never be loaded again must not become current.
    if not well_known and (untrusted := _untrusted_types(content)):
        raise ConfigError(
            f"{type(model.estimator).__name__} cannot be stored safely with these parameters, "
            f"because it holds {untrusted}."
        )
    return Output(blobs={_BLOB: content})


def from_stage(trained: Stage, schema: Schema) -> Model | None:
    """None if this version of scikit-learn cannot load it."""
    if _BLOB not in trained.manifest.files:
        frames = {
            name.removeprefix(_TREE_PREFIX): trained.table(name)
            for name in trained.table_names()
            if name.startswith(_TREE_PREFIX)
        }
        return Model(schema, C45Classifier.from_frames(frames))
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    content = trained.blob(_BLOB)
    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            return Model(schema, **skops.io.loads(content, trusted=sorted(_TRUSTED)))
    except UntrustedTypesFoundException:
        raise StoreError(
            f"{trained.path / _BLOB} names an untrusted type, so it was not loaded: "
            f"{_untrusted_types(content)}.",
            "Delete that folder and train the model again with `tenfold run`.",
        ) from None
    except (TypeError, ValueError, AttributeError, ImportError, KeyError):
        return None


def _untrusted_types(content: bytes) -> str:
    import skops.io

    return ", ".join(sorted(set(skops.io.get_untrusted_types(data=content)) - _TRUSTED))
