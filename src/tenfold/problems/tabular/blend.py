"""The blend as a `Model`."""

from dataclasses import dataclass

from tenfold.models.blend import Blend, Inputs
from tenfold.problems.tabular.model import Model
from tenfold.problems.tabular.results import ModelFacts, TrainedTable
from tenfold.problems.tabular.schema import Matrix, Schema
from tenfold.store.stages import Output


@dataclass(frozen=True)
class BlendModel(Model):
    schema: Schema
    blend: Blend

    def predict_batch(self, inputs: Inputs) -> Matrix:
        return self.blend.predict(inputs)

    def to_output(self) -> Output:
        return Output({TrainedTable.blend: self.blend.to_frame()}, ModelFacts("blend"))
