"""A run in the layout of Weka's output, so that the two can be compared line by line."""

from string import ascii_lowercase

from tenfold.reporting import wording as w
from tenfold.reporting.stored import Row, StoredRun

_TITLES = {
    "train": "Error on training data",
    "holdout": "Error on test split",
    "cv": "Cross-validation",
    "forward": "Error on later events",
}
_ERRORS = {"kappa": "Kappa statistic", "mae": "Mean absolute error"}
_ERRORS |= {"rmse": "Root mean squared error"}
_RELATIVE = {"rae": "Relative absolute error", "rrse": "Root relative squared error"}
_BY_CLASS = {
    "tp_rate": "TP Rate  ",
    "fp_rate": "FP Rate  ",
    "precision": "Precision  ",
    "recall": "Recall   ",
    "f_measure": "F-Measure  ",
    "mcc": "MCC      ",
    "roc_area": "ROC Area  ",
    "prc_area": "PRC Area  ",
}


def to_weka_text(run: StoredRun) -> str:
    parts = [_information(run)]
    for plan in run.summary.models if run.summary.scores else []:
        parts.append(f"=== Scheme: {plan.name} ===")
        parts += map(_tree, run.rows("tree_text", model=plan.name))
        for protocol in _TITLES:
            if run.rows("scores", model=plan.name, protocol=protocol):
                parts += _evaluation(run, plan.name, protocol)
    return w.visible("\n\n\n".join(parts)) + "\n"


def _information(run: StoredRun) -> str:
    summary, data = run.summary, run.summary.data
    facts = [("Relation", summary.dataset), ("Run", summary.id), ("Status", summary.status)]
    if data:
        facts += [("Instances", str(data.rows)), ("Attributes", str(len(data.columns)))]
    if summary.method:
        facts.append(("Test mode", summary.method))
    facts += [(f"Best {each.role}", each.model) for each in summary.winners]
    facts += [("Reason", reason) for reason in summary.reasons]
    facts += [(check.severity.title(), check.message) for check in summary.failed_checks]
    facts += [("Note", note) for note in summary.notes]
    lines = (f"{name + ':':<17}{w.brief(value, 1000)}" for name, value in facts)
    return "\n".join(["=== Run information ===", "", *lines])


def _tree(tree: Row) -> str:
    return (
        f"=== Classifier model (full training set) ===\n\n{tree['text'].rstrip()}\n\n"
        f"Number of Leaves  : \t{tree['leaves']}\n\nSize of the tree : \t{tree['nodes']}"
    )


def _evaluation(run: StoredRun, model: str, protocol: str) -> list[str]:
    where = {"model": model, "protocol": protocol}
    scores = {row["metric"]: row["value"] for row in run.rows("scores", **where)}
    title = f"=== {_TITLES[protocol]} ===\n\n"
    if "correct" not in scores:
        lines = (_line(w.metric_title(name), value) for name, value in scores.items())
        return [title + "\n".join(lines)]
    classes = [row["class"] for row in run.rows("classes")]
    return [
        title + _totals(scores),
        _by_class(run.rows("class_scores", **where)),
        _confusion(classes, run.rows("confusion", **where)),
    ]


def _figure(value: float | None, width: int, places: int = 4) -> str:
    """Aligned on the decimal point, without trailing zeros."""
    whole, _, fraction = ("?" if value is None else f"{value:z.{places}f}").partition(".")
    fraction = fraction.rstrip("0")
    return f"{whole:>{width - places - 1}}{'.' + fraction if fraction else '':<{places + 1}}"


def _line(name: str, value: float | None) -> str:
    return f"{name:<35}{_figure(value, 12)}"


def _totals(scores: dict[str, float]) -> str:
    total = scores["correct"] + scores["incorrect"]
    lines = [
        f"{_line(f'{name.title()}ly Classified Instances', scores[name])}"
        f"{_figure(100 * scores[name] / total if total else None, 17)} %"
        for name in ("correct", "incorrect")
    ]
    lines += [_line(name, scores[metric]) for metric, name in _ERRORS.items()]
    for metric, name in _RELATIVE.items():
        lines.append(f"{_line(name, scores[metric] and 100 * scores[metric])} %")
    return "\n".join([*lines, _line("Total Number of Instances", total)])


def _by_class(rows: list[Row]) -> str:
    def line(start: str, row: Row, end: str) -> str:
        figures = (
            ("?" if row[name] is None else f"{row[name]:.3f}").ljust(len(heading))
            for name, heading in _BY_CLASS.items()
        )
        return f"{start:<17}{''.join(figures)}{end}"

    return "\n".join(
        [
            "=== Detailed Accuracy By Class ===\n",
            f"{'':17}{''.join(_BY_CLASS.values())}Class",
            *(line("", row, w.brief(row["class"])) for row in rows),
            line("Weighted Avg.", {name: _weighted(rows, name) for name in _BY_CLASS}, ""),
        ]
    )


def _weighted(rows: list[Row], name: str) -> float | None:
    """Undefined if it is for any class that has rows, as in Weka."""
    used = [row for row in rows if row["weight"]]
    if not used or any(row[name] is None for row in used):
        return None
    return sum(row[name] * row["weight"] for row in used) / sum(row["weight"] for row in used)


def _confusion(classes: list[str], cells: list[Row]) -> str:
    weights = {(cell["actual"], cell["predicted"]): cell["weight"] for cell in cells}
    places = 2 if any(abs(v - round(v)) >= 0.01 for v in weights.values()) else 0
    letters = [_letters(index) for index in range(len(classes))]
    largest = f"{max(weights.values(), default=0):.{places}f}"
    width = max(len(largest), len(letters[-1]))

    def figure(weight: float) -> str:
        return _figure(weight, width, places) if places else f"{weight:{width}.0f}"

    lines = ["".join(f" {each:>{width}}" for each in letters) + "   <-- classified as"]
    for letter, actual in zip(letters, classes, strict=True):
        figures = "".join(f" {figure(weights.get((actual, other), 0))}" for other in classes)
        lines.append(f"{figures} | {letter:>{width}} = {w.brief(actual)}")
    return "\n".join(["=== Confusion Matrix ===\n", *lines])


def _letters(index: int) -> str:
    """a to z, then aa, ab and so on."""
    rest, last = divmod(index, 26)
    return (_letters(rest - 1) if rest else "") + ascii_lowercase[last]
