"""Where predicted numbers go wrong, and how wide their intervals are."""

from functools import partial

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Cell, Chart, Columns, Paragraph, Table
from tenfold.reporting.charts.responses import against_truth, errors_by_prediction
from tenfold.reporting.sections.errors import worst_rows
from tenfold.reporting.stored import Row, StoredRun


def blocks(run: StoredRun) -> list[Block]:
    if not (points := run.rows("residuals")):
        return []
    bands, [winner] = run.rows("error_bands"), run.summary.winners
    rows = sum(band["rows"] for band in bands)
    width = sum(band["width"] * band["rows"] for band in bands) / rows
    text = (
        f"These are the cross-validated predictions of {winner.model}. `tenfold predict` gives "
        f"each row a 90% interval from these errors, which is {w.amount(width)} wide on average."
    )
    if len(points) < rows:
        text += f" The charts show {len(points):,} of the rows, drawn at random."
    columns = {"actual": "True value", "predicted": "Predicted"}
    return [
        Paragraph(text),
        Columns(_charts(points)),
        _by_band(bands),
        *worst_rows(
            run,
            "The largest errors",
            "Look at these first: a large error is often a wrong value.",
            list(columns.values()),
            lambda row: [w.number(w.amount(row[name])) for name in columns],
        ),
    ]


def _charts(points: list[Row]) -> list[Chart]:
    points = sorted(points, key=lambda point: point["predicted"])
    actual, predicted, low, high = (
        [point[name] for point in points] for name in ("actual", "predicted", "low", "high")
    )
    errors = [point["actual"] - point["predicted"] for point in points]

    def span(values: list[float]) -> str:
        return f"from {w.amount(min(values))} to {w.amount(max(values))}"

    return [
        Chart(
            "True against predicted values",
            f"True values {span(actual)}, against predictions {span(predicted)}.",
            partial(against_truth, actual, predicted),
        ),
        Chart(
            "Residuals: a bend or a slope is a pattern that the model missed",
            f"Residuals {span(errors)}, with the 90% interval.",
            partial(errors_by_prediction, errors, predicted, low, high),
        ),
    ]


def _by_band(bands: list[Row]) -> Table:
    rows: list[list[str | Cell]] = [
        [
            f"{w.amount(band['start'])} to {w.amount(band['end'])}",
            *(w.number(w.amount(band[name])) for name in ("rows", "mae", "bias", "width")),
            w.number(w.percent(band["covered"])),
        ]
        for band in bands
    ]
    header = ["Predicted", "Rows", "MAE", "Mean residual", "Interval's width", "Within it"]
    return Table(header, rows, "By size of the prediction")
