"""The threshold in use, what other thresholds would bring, and the lift."""

from functools import partial

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Card, Cell, Chart, Columns, Paragraph, Table
from tenfold.reporting.charts.curves import Curve
from tenfold.reporting.charts.responses import by_threshold
from tenfold.reporting.sections.classes import class_label
from tenfold.reporting.stored import Row, StoredRun

_RATES = {"precision": "precision", "recall": "recall", "share": "share flagged"}


def blocks(run: StoredRun) -> list[Block]:
    if not (points := run.rows("thresholds")):
        return []
    name, decisions = class_label(run, points[0]["class"]), _decisions(run)
    if decisions:
        found: list[Block] = [Paragraph(_rule(run, name, decisions[0])), _outcomes(decisions)]
    else:
        text = (
            f"The likeliest class is predicted. To flag more or fewer rows as {name}, set "
            "`decision` to a recall, a precision, a share or the costs of both mistakes. "
            "That refits nothing."
        )
        found = [Paragraph(text)]
    threshold = decisions[0]["threshold"] if decisions else None
    return [*found, Columns([_chart(points, name, threshold), _lift(run, name)])]


def card(run: StoredRun) -> list[Block]:
    """For the first screen."""
    if not (decisions := _decisions(run)):
        return []
    row = decisions[0]
    name = class_label(run, row["class"])
    answer = f"Flags {w.percent(row['share'])} of rows as {name}"
    detail = f"That finds {w.percent(row['recall'])} of the rows that are {name}"
    if row["precision"] is not None:
        detail += f", and {w.percent(row['precision'])} of the flags are right"
    return [Card("The decision rule", answer, [f"{detail}."])]


def _decisions(run: StoredRun) -> list[Row]:
    return [row for each in run.summary.winners for row in run.rows("decision", model=each.model)]


def _rule(run: StoredRun, name: str, decision: Row) -> str:
    rule = run.summary.settings["decision"]
    if costs := rule.get("costs"):
        aim = (
            f"the least cost, at {w.amount(costs['false_positive'])} for a false alarm and "
            f"{w.amount(costs['false_negative'])} for a miss"
        )
    else:
        [aim] = (f"a {words} of {w.percent(rule[k])}" for k, words in _RATES.items() if k in rule)
    return (
        f"A row is predicted as {name} when that has a probability of "
        f"{w.decimal(decision['threshold'], 4)} or more. The threshold was chosen on out-of-fold "
        f"predictions, for {aim}. Accuracy and the confusion matrix are for the likeliest class."
    )


def _outcomes(decisions: list[Row]) -> Table:
    rows: list[list[str | Cell]] = [
        [
            w.PROTOCOLS[row["protocol"]],
            *(w.number(w.percent(row[rate])) for rate in _RATES),
            *(
                w.number(w.amount(count))
                for count in (
                    row["hits"],
                    row["flagged"] - row["hits"],
                    row["positives"] - row["hits"],
                )
            ),
        ]
        for row in decisions
    ]
    header = ["Rows", *map(str.capitalize, _RATES.values()), "Found", "False alarms", "Missed"]
    return Table(header, rows)


def _chart(points: list[Row], name: str, threshold: float | None) -> Chart:
    points = [point for point in points if point["precision"] is not None]
    xs = [point["threshold"] for point in points]
    curves = [Curve(words, xs, [point[rate] for point in points]) for rate, words in _RATES.items()]
    values = "; ".join(
        f"from {w.decimal(point['threshold'], 2)}, precision {w.percent(point['precision'])} "
        f"and recall {w.percent(point['recall'])}"
        for point in points[:: max(1, len(points) // 5)]
    )
    caption = f"Precision and recall for {name}, by threshold"
    return Chart(caption, f"{caption}: {values}.", partial(by_threshold, curves, threshold))


def _lift(run: StoredRun, name: str) -> Table:
    rows: list[list[str | Cell]] = [
        [
            f"{row['share']:.0%}",
            w.number(w.percent(row["precision"])),
            w.share(row["recall"]),
            w.number(w.decimal(row["lift"], 1)),
        ]
        for row in run.rows("lift")
    ]
    caption = f"Lift: how many times more of {name} the likeliest rows hold than random ones"
    return Table(["Top", "Precision", "Recall", "Lift"], rows, caption, matrix=True)
