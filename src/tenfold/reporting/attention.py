"""What needs the operator: what is wrong, since when, and what to do."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile

from msgspec import Struct

from tenfold.registry.batches import Batch
from tenfold.registry.records import FailedCheck, Run, Status
from tenfold.registry.state import DatasetState
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Tone

_MOST_DETAILS = 3


class Concern(Struct, frozen=True):
    what: str
    tone: Tone
    since: float | None
    details: list[str]
    run: Run | None = None  # whose report says more


def concerns(state: DatasetState) -> list[Concern]:
    """The gravest first."""
    if state.retired:
        return []
    found = [*_of_the_store(state), *_of_runs(state), *_of_batches(state), *_of_the_model(state)]
    return sorted(found, key=lambda concern: concern.tone != "bad")


def telling_runs(state: DatasetState) -> list[Run]:
    """Newest first. Neither an experiment nor a check that passes hides how training ended."""
    runs = [run for run in reversed(state.runs) if not run.summary.experiment]
    if runs and runs[0].summary.status != "ok":
        return runs
    return [run for run in runs if run.summary.command == "run"] or runs


def errors_of(findings: Sequence[FailedCheck], severity: str = "error") -> list[str]:
    found = [w.brief(each.message, 240) for each in findings if each.severity == severity]
    rest = len(found) - _MOST_DETAILS
    return [*found[:_MOST_DETAILS], f"And {rest:,} more."] if rest > 0 else found


def _of_the_store(state: DatasetState) -> Iterator[Concern]:
    name = shlex.quote(state.name)
    if state.damage:
        mend = f"`tenfold runs {name}` lists the runs that are whole."
        yield Concern("The store is damaged", "bad", None, [*state.damage.splitlines(), mend])
    if state.crashed and all(run.started < state.crashed for run in state.runs[-1:]):
        details = [
            "Its process ended before the run did: it was killed, or ran out of memory.",
            f"`tenfold run {name}` resumes from its finished stages.",
        ]
        yield Concern("A run crashed", "bad", state.crashed, details)


def _of_runs(state: DatasetState) -> Iterator[Concern]:
    runs, name = telling_runs(state), shlex.quote(state.name)
    if not runs or runs[0] == state.current or runs[0].summary.status == "ok":
        return
    latest, summary = runs[0], runs[0].summary
    *_, first = takewhile(lambda run: run.summary.status != "ok" and run != state.current, runs)
    again = f"`tenfold {summary.command} {name}`"
    stays = [f"The model of run {state.current.id} stays in use."] if state.current else []
    reasons = [w.brief(line, 400) for reason in summary.reasons for line in reason.splitlines()]
    if hold := summary.hold:
        seen = [w.brief(each, 400) for each in hold.seen[:_MOST_DETAILS]]
        details = [*seen, hold.stays, f"{hold.if_intended} {hold.if_not}"]
        yield Concern("Held", "warning", first.started, details, latest)
    elif summary.status == "held":  # format 1
        yield Concern("Held", "warning", first.started, reasons + stays, latest)
    elif summary.status == "failed_checks":
        advice = f"Mend the data, or the check if it is out of date, then run {again}."
        details = [*errors_of(summary.failed_checks), *stays, advice]
        yield Concern("Failed its checks", "bad", first.started, details, latest)
    else:
        details = [*reasons[:6], *stays, f"When that is mended, run {again}."]
        yield Concern("Failed with an error", "bad", first.started, details, latest)


def _of_batches(state: DatasetState) -> Iterator[Concern]:
    batches: list[Batch] = state.batches[::-1]
    if not batches:
        return
    latest, command = batches[0], f"tenfold score {shlex.quote(state.name)}"
    if latest.status == "ok":
        if moved := errors_of(latest.failed_checks) + errors_of(latest.failed_checks, "warning"):
            *_, first = takewhile(lambda batch: batch.failed_checks, batches)
            advice = "It was scored. If the change is real, retrain once these rows have labels."
            yield Concern("The scored rows have moved", "warning", first.started, [*moved, advice])
        return
    *_, first = takewhile(lambda batch: batch.status != "ok", batches)
    stays = ["The last good output stays."] * any(batch.output for batch in batches)
    titles: dict[Status, str] = {"failed_checks": "A batch was refused", "error": "Scoring failed"}
    if latest.status == "error":
        details = [w.brief(line, 400) for line in "\n".join(latest.reasons).splitlines()[:6]]
        advice = f"When that is mended, run `{command}`."
    else:
        details = errors_of(latest.failed_checks)
        advice = f"Mend the input or, if it is right, run `{command} --no-check`."
    yield Concern(titles[latest.status], "bad", first.started, [*details, *stays, advice])


def _of_the_model(state: DatasetState) -> Iterator[Concern]:
    if not (current := state.current):
        return
    judged = [run for run in state.runs if run.summary.live and run.judged_against == current.id]
    if judged and (live := judged[-1].summary.live) and live.short:
        advice = "Retrain on recent rows or, if a run was held, read why and decide on it."
        details = [live.sentence, advice]
        yield Concern("The model falls short", "warning", judged[-1].started, details, judged[-1])
    # For ratings, a plain predictor beside a good ranker is no cause for alarm.
    if not any(winner.beats_baseline for winner in current.summary.winners):
        details = [
            f"No model of run {current.id} clearly beat the baseline.",
            "It needs more rows, or data that says more of what is to be predicted.",
        ]
        yield Concern("No better than the baseline", "warning", current.started, details, current)
