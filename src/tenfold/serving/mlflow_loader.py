"""The loader module of an exported model. MLflow imports it from the export's own `code/`."""

from pathlib import Path

import msgspec

from tenfold.problems.design import ModelPlan
from tenfold.problems.results import Candidate, Evaluated, Prepared, Selected, Trained
from tenfold.readers.schema import TableSchema
from tenfold.serving.table_model import Scorer
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Manifest, open_stage

ABOUT = "model.json"
CONTENTS = ".tenfold-export"
_LEFT_BEHIND = Manifest({}, "")  # the stages that hold rows


class Exported(msgspec.Struct, frozen=True):
    plan: ModelPlan
    schema: TableSchema
    has_own_code: bool


def _load_pyfunc(data: str) -> Scorer:
    folder = Path(data)
    about = msgspec.json.decode((folder / ABOUT).read_bytes(), type=Exported)
    stages = {
        path.name: open_stage(path, checked=path.name == "train") for path in folder.glob("*/")
    }
    candidate = Candidate(
        about.plan,
        Ingested(folder, _LEFT_BEHIND),
        stages["preprocess"].view(Prepared),
        stages["train"].view(Trained),
        Evaluated(folder, _LEFT_BEHIND),
        code_root=folder if about.has_own_code else None,
    )
    selected = stages["select"].view(Selected) if "select" in stages else None
    return Scorer.of(candidate, selected, about.schema)
