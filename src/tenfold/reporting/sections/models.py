"""The models compared, for each role."""

import json
from collections import Counter
from functools import partial

from tenfold.evaluation.comparison import LEVEL
from tenfold.evaluation.metrics import direction, metric_named
from tenfold.evaluation.scores import Score, Winner
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Cell, Chart, Columns, Fold, Heading, Paragraph, Table
from tenfold.reporting.charts import rows as charts
from tenfold.reporting.stored import StoredRun, grouped

_HEADINGS = {"predictor": "Predicting ratings", "ranker": "Ranking items"}
_LEFT_TO_THE_TEXT_FORMAT = ("correct", "incorrect", "rae", "rrse")


def is_clear(p_value: float | None) -> bool:
    return p_value is not None and p_value < 1 - LEVEL


def blocks(run: StoredRun) -> list[Block]:
    found: list[Block] = []
    for winner in run.summary.winners:
        if winner.role in _HEADINGS:
            found.append(Heading(_HEADINGS[winner.role]))
        found += _role(run, winner)
    return found + _members(run) + _tuning(run)


def _role(run: StoredRun, winner: Winner) -> list[Block]:
    names = [plan.name for plan in run.summary.models if winner.role in plan.roles]
    scores = sorted(
        (run.score(name, winner.metric, winner.protocol) for name in names),
        key=lambda s: (
            s.value is None,
            -(s.value or 0) * direction(s.metric),
            s.model != winner.model,
        ),
    )
    figures = [*_interval_chart(run, winner, scores), *_protocol_chart(run, winner, scores)]
    return [
        Paragraph(_introduction(winner.metric)),
        *_how_chosen(winner),
        _standings(run, winner, scores),
        Columns(figures),
        *_gap(run, winner),
        _other_metrics(run, winner, scores),
        Fold("Each fold's score", [_by_fold(run, winner, scores)]),
    ]


def _introduction(metric: str) -> str:
    better = "Higher" if direction(metric) > 0 else "Lower"
    return (
        f"{w.metric_title(metric)} is {metric_named(metric).meaning}. {better} is better. "
        "A difference counts as clear when a t-test over the folds, corrected for their shared "
        f"training rows, gives p < {1 - LEVEL:.2f}."
    )


def _how_chosen(winner: Winner) -> list[Paragraph]:
    text = (
        "The best model was chosen by cross-validation without the hold-out rows, so that they "
        "had no say in its hold-out score. Another may lead in this table, which covers all rows."
    )
    return [Paragraph(text)] if winner.chosen_without_holdout else []


def _model_cell(winner: Winner, model: str) -> Cell:
    return Cell(
        f"{model} (baseline)" if model == winner.baseline else model, strong=model == winner.model
    )


def _protocols(run: StoredRun, winner: Winner) -> list[str]:
    """Those that were run besides the one that chose the winner."""
    scored = {s.protocol for s in run.summary.scores if s.metric == winner.metric}
    return [each for each in ("cv", "train", "holdout") if each in scored - {winner.protocol}]


def _standings(run: StoredRun, winner: Winner, scores: list[Score]) -> Table:
    metric, protocols = winner.metric, _protocols(run, winner)
    rows: list[list[str | Cell]] = [
        [
            _model_cell(winner, score.model),
            w.number(w.metric_value(metric, score.value), strong=score.model == winner.model),
            w.number(w.interval(score)),
            *(
                w.number(w.metric_value(metric, run.score(score.model, metric, protocol).value))
                for protocol in protocols
            ),
            *(_comparison(run, winner, score.model, other) for other in ("best", "baseline")),
        ]
        for score in scores
    ]
    header = ["Model", w.metric_title(metric), "95% interval", *(w.PROTOCOLS[p] for p in protocols)]
    return Table([*header, "Against the best", "Against the baseline"], rows)


def _comparison(run: StoredRun, winner: Winner, model: str, against: str) -> str:
    tests = run.rows("comparisons", role=winner.role, model=model, against=against)
    if not tests or tests[0]["p_value"] is None:
        return ""
    p_value, better = tests[0]["p_value"], tests[0]["difference"] * direction(winner.metric) > 0
    verdict = ("better" if better else "worse") if is_clear(p_value) else "not clear"
    return f"{verdict} ({w.p_value(p_value)})"


def _fold_scores(run: StoredRun, score: Score) -> dict[int, float | None]:
    rows = run.rows("metrics", model=score.model, protocol=score.protocol, metric=score.metric)
    return {row["fold"]: row["value"] for row in rows}


def _interval_chart(run: StoredRun, winner: Winner, scores: list[Score]) -> list[Chart]:
    estimates = [
        charts.Estimate(s.model, s.value, s.low, s.high, [v for v in folds if v is not None])
        for s in scores
        for folds in [_fold_scores(run, s).values()]
        if s.value is not None
    ]
    if not estimates:
        return []
    caption = f"{w.metric_title(winner.metric)}, {w.PROTOCOLS[winner.protocol].lower()}"
    values = (f"{each.label} {w.metric_value(winner.metric, each.value)}" for each in estimates)
    draw = partial(charts.intervals, estimates, w.is_percentage(winner.metric))
    return [Chart(caption, f"{caption}: {', '.join(values)}.", draw)]


def _protocol_chart(run: StoredRun, winner: Winner, scores: list[Score]) -> list[Chart]:
    metric, protocols = winner.metric, _protocols(run, winner)
    if "train" not in protocols or winner.protocol != "cv":
        return []
    series = {
        w.PROTOCOLS[protocol].lower(): [run.score(s.model, metric, protocol).value for s in scores]
        for protocol in ("cv", *protocols)
    }
    values = (
        f"{score.model} {w.metric_value(metric, seen)} and {w.metric_value(metric, score.value)}"
        for score, seen in zip(scores, series["training data"], strict=True)
    )
    caption = "On the training data, and cross-validated"
    draw = partial(charts.dots, [s.model for s in scores], series, w.is_percentage(metric))
    return [Chart(caption, f"{caption}: {', '.join(values)}.", draw)]


def _gap(run: StoredRun, winner: Winner) -> list[Paragraph]:
    seen = run.score(winner.model, winner.metric, "train").value
    if seen is None or winner.score is None:
        return []
    gap = (seen - winner.score) * direction(winner.metric)
    text = f"On the rows it was trained on, {winner.model} scores "
    text += w.metric_value(winner.metric, seen)
    if gap <= 0:
        return [Paragraph(f"{text}, no better than on unseen rows: it has not memorised them.")]
    return [
        Paragraph(
            f"{text}, which is {w.metric_gap(winner.metric, gap)} better than on unseen rows. "
            "That gap is what it memorised, and will not carry over to new data. "
            "The cross-validated score is the one to expect and to quote."
        )
    ]


def _other_metrics(run: StoredRun, winner: Winner, scores: list[Score]) -> Table:
    metrics = [
        score.metric
        for score in run.summary.scores
        if (score.model, score.protocol) == (winner.model, winner.protocol)
        and metric_named(score.metric).judges_lists == metric_named(winner.metric).judges_lists
        and score.metric not in _LEFT_TO_THE_TEXT_FORMAT
    ]
    rows = [
        [
            _model_cell(winner, score.model),
            *(
                w.number(w.metric_value(m, run.score(score.model, m, score.protocol).value))
                for m in metrics
            ),
        ]
        for score in scores
    ]
    return Table(
        ["Model", *map(w.metric_title, metrics)],
        rows,
        f"Other scores, {w.PROTOCOLS[winner.protocol].lower()}",
    )


def _by_fold(run: StoredRun, winner: Winner, scores: list[Score]) -> Table:
    columns = [_fold_scores(run, score) for score in scores]
    rows: list[list[str | Cell]] = [
        [str(place), *(w.number(w.metric_value(winner.metric, each.get(fold))) for each in columns)]
        for place, fold in enumerate(sorted(set().union(*columns)), 1)
    ]
    return Table(["Fold", *(score.model for score in scores)], rows, matrix=True)


def _members(run: StoredRun) -> list[Block]:
    return [
        Fold(
            f"What {model} is made of",
            [
                Table(
                    ["Member", "Share of the weight"],
                    [[r["member"], w.share(r["share"])] for r in own],
                )
            ],
        )
        for model, own in grouped(run.rows("members"), "model").items()
    ]


def _tuning(run: StoredRun) -> list[Block]:
    deciding = {winner.role: winner.protocol for winner in run.summary.winners}
    choices = [
        row | {"model": f"{row['model']} as {row['role']}"} if "role" in row else row
        for row in run.rows("tuning")
        if row["protocol"] == deciding.get(row.get("role", ""), "cv")
    ]
    rows: list[list[str | Cell]] = [
        [model, w.parameters(json.loads(params)), w.number(f"{count} of {len(folds)}")]
        for model, folds in grouped(choices, "model").items()
        for params, count in Counter(fold["params"] for fold in folds).most_common()
    ]
    if not rows:
        return []
    note = "Each fold chose its parameters from its own training rows, never from its test rows."
    return [Heading("Tuning"), Paragraph(note), Table(["Model", "Chosen", "Folds"], rows)]
