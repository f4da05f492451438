"""One Prefect task for each stage. They pass small references to stored stages, never frames."""

from tenfold.runtime.telemetry import silence_telemetry

silence_telemetry()

from tenfold.tasks.evaluate import evaluate, evaluate_split  # noqa: E402
from tenfold.tasks.gate import gate  # noqa: E402
from tenfold.tasks.ingest import ingest, ingest_parts, snapshot  # noqa: E402
from tenfold.tasks.prepare import prepare  # noqa: E402
from tenfold.tasks.promote import promote  # noqa: E402
from tenfold.tasks.report import report  # noqa: E402
from tenfold.tasks.score import score  # noqa: E402
from tenfold.tasks.select import select  # noqa: E402
from tenfold.tasks.train import train  # noqa: E402
from tenfold.tasks.validate import read_others, validate, validate_parts  # noqa: E402

__all__ = [
    "evaluate",
    "evaluate_split",
    "gate",
    "ingest",
    "ingest_parts",
    "prepare",
    "promote",
    "read_others",
    "report",
    "score",
    "select",
    "snapshot",
    "train",
    "validate",
    "validate_parts",
]
