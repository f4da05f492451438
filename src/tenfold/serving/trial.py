"""Loading a run's models and making them predict, before anybody relies on them."""

import numpy as np

from tenfold.config.project import Project
from tenfold.errors import StoreError, describe_error
from tenfold.registry.records import History, Run
from tenfold.serving.loaded import open_served
from tenfold.serving.table_model import TableModel

_ROWS = 20


def try_out(project: Project, history: History, run: Run) -> None:
    """It goes the way that `predict` and `recommend` go, from the stored files."""
    try:
        history.stage(run, "preprocess")
        if isinstance(served := open_served(project, history, run), TableModel):
            rows = served.candidate.prepared.rows["row"].to_numpy()[:_ROWS]
            table = served.scorer.predict(served.candidate.ingested.frame(rows=rows))
            outputs = table.iloc[:, list(table).index("prediction") :].select_dtypes(float)
            if not np.isfinite(outputs.to_numpy()).all():
                raise StoreError("It predicts values that are not numbers.")
    except OSError:
        raise
    except Exception as error:
        raise StoreError(
            f"The model of run {run.id} cannot be loaded and used, so it was not made current.",
            describe_error(error),
        ) from error
