import pandas as pd

from tenfold.config.project import Project
from tenfold.pipeline.scoring import score_batch
from tenfold.registry.batches import Batch
from tenfold.tasks.options import stage_task


@stage_task("score")
def score(project: Project, name: str, check: bool) -> tuple[Batch, pd.DataFrame | None]:
    """Checks and scores the configured input a batch at a time, and writes the output whole."""
    return score_batch(project, name, check=check)
