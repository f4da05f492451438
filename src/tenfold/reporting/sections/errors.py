"""Where a classifier goes wrong: confusions, classes, curves and the worst rows."""

from collections.abc import Callable, Sequence
from functools import partial

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import (
    Block,
    Cell,
    Chart,
    Columns,
    Fold,
    Heading,
    Paragraph,
    Table,
    table_with_rest,
)
from tenfold.reporting.charts.curves import MOST_CURVES, Curve, against_diagonal
from tenfold.reporting.sections.classes import class_label
from tenfold.reporting.stored import Row, StoredRun, grouped

_LARGEST_MATRIX = 26
_WIDEST_HEADER = 96  # in letters; a wider one gives way to a, b, c
_CONFUSIONS_LISTED = 20
_BY_CLASS = {
    "precision": "Precision",
    "recall": "Recall",
    "fp_rate": "FP rate",
    "f_measure": "F-measure",
    "mcc": "MCC",
    "roc_area": "ROC area",
    "prc_area": "PRC area",
}


def blocks(run: StoredRun) -> list[Block]:
    if not run.rows("confusion"):
        return []
    [winner] = run.summary.winners
    accuracy = run.score(winner.model, "accuracy").value
    found: list[Block] = [
        Paragraph(
            f"These are the cross-validated predictions of {winner.model}. Its error rate is "
            f"{w.percent(None if accuracy is None else 1 - accuracy)}."
        ),
        *_confusion_and_classes(run, winner.model),
        Columns([*_roc(run, winner.model), *_calibration(run, winner.model)]),
        *_mistakes(run),
    ]
    if others := [plan.name for plan in run.summary.models if plan.name != winner.model]:
        found.append(Heading("The other models"))
        found += [Fold(model, _confusion_and_classes(run, model)) for model in others]
    return found


def _confusion_and_classes(run: StoredRun, model: str) -> list[Block]:
    cells = run.rows("confusion", model=model, protocol="cv")
    occurring = {cell[side] for cell in cells for side in ("actual", "predicted")}
    scores = run.rows("class_scores", model=model, protocol="cv")
    scores = [row for row in scores if row["class"] in occurring]
    totals = {row["class"]: row["weight"] for row in scores}
    if len(totals) <= _LARGEST_MATRIX:
        return [_matrix(run, cells, totals), *_by_class(run, scores, "By class")]
    scores.sort(key=lambda row: row["f_measure"] or 0)
    return [
        *_commonest_confusions(run, cells, totals),
        *_by_class(run, scores, "By class, weakest first"),
    ]


def _matrix(run: StoredRun, cells: list[Row], totals: dict[str, float]) -> Table:
    weights = {(cell["actual"], cell["predicted"]): cell["weight"] for cell in cells}

    def cell(actual: str, predicted: str) -> Cell:
        if not (weight := weights.get((actual, predicted))):
            return w.number("·")
        shade = min(weight / totals[actual], 1)
        return w.number(w.amount(round(weight, 1)), shade=shade, strong=actual == predicted)

    names = heads = [class_label(run, name, 40) for name in totals]
    if max(map(len, names)) * len(names) > _WIDEST_HEADER:
        heads = [chr(ord("a") + index) for index in range(len(names))]
        names = [f"{letter} = {name}" for letter, name in zip(heads, names, strict=True)]
    rows: list[list[str | Cell]] = [
        [name, *(cell(actual, predicted) for predicted in totals)]
        for name, actual in zip(names, totals, strict=True)
    ]
    caption = "Confusion matrix: true classes down, predicted classes across"
    return Table(["True class", *heads], rows, caption, matrix=True)


def _commonest_confusions(
    run: StoredRun, cells: list[Row], totals: dict[str, float]
) -> list[Table]:
    wrong = [cell for cell in cells if cell["actual"] != cell["predicted"]]
    rows: list[list[str | Cell]] = [
        [
            class_label(run, cell["actual"]),
            class_label(run, cell["predicted"]),
            w.number(w.amount(cell["weight"])),
            w.share(cell["weight"] / totals[cell["actual"]]),
        ]
        for cell in sorted(wrong, key=lambda cell: -cell["weight"])[:_CONFUSIONS_LISTED]
    ]
    caption = f"The commonest confusions ({len(totals):,} classes are too many for a matrix)"
    header = ["True class", "Predicted as", "Rows", "Share of the true class"]
    return [Table(header, rows, caption)] if rows else []


def _by_class(run: StoredRun, scores: list[Row], caption: str) -> list[Block]:
    rows: list[list[str | Cell]] = [
        [
            class_label(run, row["class"]),
            w.number(w.amount(row["weight"])),
            *(w.number(w.decimal(row[name])) for name in _BY_CLASS),
        ]
        for row in scores
    ]
    return table_with_rest(
        Table(["Class", "Rows", *_BY_CLASS.values()], rows, caption), 12, "classes"
    )


def _roc(run: StoredRun, model: str) -> list[Chart]:
    points = grouped(run.rows("roc", model=model), "class")
    scores = run.rows("class_scores", model=model, protocol="cv")
    areas = {row["class"]: row["roc_area"] for row in scores if row["class"] in points}
    names, caption = list(areas), "ROC curves: each class against the rest"
    if len(names) > MOST_CURVES:
        names = sorted(names, key=areas.__getitem__)[:MOST_CURVES]
        caption = f"ROC curves of the {MOST_CURVES} weakest classes"
    curves = [
        Curve(
            class_label(run, name),
            [p["fp_rate"] for p in points[name]],
            [p["tp_rate"] for p in points[name]],
        )
        for name in names
    ]
    values = ", ".join(f"{class_label(run, name)} {w.decimal(areas[name])}" for name in names)
    titles = "False positive rate", "True positive rate"
    draw = partial(against_diagonal, curves, titles, "guessing")
    return [Chart(caption, f"{caption}. Areas under them: {values}.", draw)] if curves else []


def _calibration(run: StoredRun, model: str) -> list[Chart]:
    bins = run.rows("calibration", model=model)
    if not bins:
        return []
    curve = Curve(model, [each["confidence"] for each in bins], [each["accuracy"] for each in bins])
    values = "; ".join(
        f"{w.percent(each['confidence'])} sure and {w.percent(each['accuracy'])} right "
        f"on {w.counted(each['weight'], 'row')}"
        for each in bins
    )
    titles = "Probability given to the prediction", "Share that was right"
    draw = partial(against_diagonal, [curve], titles, "as sure as it is right", markers=True)
    return [Chart("Calibration: below the line is overconfident", f"Calibration: {values}.", draw)]


def _mistakes(run: StoredRun) -> list[Block]:
    return worst_rows(
        run,
        "The rows most confidently wrong",
        "Look at these first: a confident mistake is often a wrong label.",
        ["True class", "Predicted", "How sure"],
        lambda row: [
            *(class_label(run, row[side]) for side in ("actual", "predicted")),
            w.number(w.percent(row["probability"])),
        ],
    )


def worst_rows(
    run: StoredRun,
    title: str,
    advice: str,
    header: list[str],
    cells: Callable[[Row], Sequence[str | Cell]],
) -> list[Block]:
    if not (mistakes := run.rows("mistakes")):
        return []
    named = any(row["name"] is not None for row in mistakes)
    rows = [
        [
            f"{w.brief(row['file'], 60)}, line {row['line']}"
            if "file" in row
            else f"Line {row['line']}",
            *[w.brief(row["name"])] * named,
            *cells(row),
        ]
        for row in mistakes
    ]
    table = Table(["Row", *["Name"] * named, *header], rows)
    return [Heading(title), Paragraph(advice), *table_with_rest(table, 10, "rows")]
