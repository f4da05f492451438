"""The default model for tables: boosted trees and smooth models, weighed on held-out rows."""

from tenfold.models.blend.combination import Combined, combine, fit_blend
from tenfold.models.blend.fitting import FoldFit, fit_fold
from tenfold.models.blend.inputs import Inputs, Target
from tenfold.models.blend.model import Blend

__all__ = ["Blend", "Combined", "FoldFit", "Inputs", "Target", "combine", "fit_blend", "fit_fold"]
