"""Why each stage of a run was computed, and not reused."""

from tenfold.config.job import Job
from tenfold.registry.records import History, Run
from tenfold.store.documents import DamagedError
from tenfold.store.stages import Stage

_CAUSES = {
    "data": "the data changed",
    "settings": "its settings changed",
    "code": "Tenfold changed",
    "user_code": "your code changed",
    "libraries": "a library changed",
    "reference": "the last accepted data changed",
    "time": "time has passed",
}
UPSTREAM = "an earlier stage changed"


def causes(
    job: Job, history: History, previous: Run | None, stages: dict[str, Stage]
) -> dict[str, list[str]]:
    # A later stage's `data` is an earlier stage's result, which a setting can change too.
    same_input = previous and history.folder / previous.stages["input"] == stages["input"].path
    words = _CAUSES | ({"data": UPSTREAM} if same_input else {})

    def of(label: str, stage: Stage) -> list[str]:
        if job.force:
            return ["forced"]
        if previous is None or label not in previous.stages:
            return ["not computed before"]
        now = stage.manifest.inputs
        try:
            before = history.stage(previous, label, checked=False).manifest.inputs
        except DamagedError:
            before = now
        changed = [words.get(part, UPSTREAM) for part in now if before.get(part) != now[part]]
        own = [cause for cause in changed if cause != UPSTREAM]
        return own or changed[:1] or ["its files were missing or damaged"]

    return {
        label: of(label, stage)
        for label, stage in stages.items()
        if not stage.reused and label != "input"
    }
