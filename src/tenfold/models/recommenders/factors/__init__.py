"""A Bayesian factor model, after Rendle, "Factorization Machines with libFM" (2012)."""

from tenfold.models.recommenders.factors.estimator import Factors

__all__ = ["Factors"]
