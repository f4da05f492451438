"""C4.5: sorted columns, growing, pruning, and the estimator over them."""

from tenfold.models.c45.classifier import C45Classifier

__all__ = ["C45Classifier"]
