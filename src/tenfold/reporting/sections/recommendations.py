"""What the recommenders do: similarities, the long tail, sample lists, neighbours and tags."""

from functools import partial

from tenfold.evaluation.metrics import direction
from tenfold.problems.recommendation.results import SelectedRecommenders
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import (
    Block,
    Cell,
    Chart,
    Columns,
    Heading,
    Paragraph,
    Table,
    table_with_rest,
)
from tenfold.reporting.charts.curves import MOST_CURVES, Curve, by_decile
from tenfold.reporting.stored import Row, StoredRun, grouped


def blocks(run: StoredRun) -> list[Block]:
    return [*_similarities(run), *_long_tail(run), *_lists(run), *_neighbours(run), *_tags(run)]


def _similarities(run: StoredRun) -> list[Block]:
    sides = grouped(run.rows(SelectedRecommenders.similarities), "side")
    if not sides:
        return []
    return [
        Heading("The similarities compared"),
        Paragraph(
            "Untuned neighbour models on one fold, and for large data on a sample of the users. "
            "The best is in bold. Lists use only what was seen, and on that Jaccard is Tanimoto, "
            "while Pearson and Euclidean tell nothing."
        ),
        Columns([_similarity_table(side, rows) for side, rows in sides.items()]),
    ]


def _similarity_table(side: str, rows: list[Row]) -> Table:
    values = {(row["similarity"], row["metric"]): row["value"] for row in rows}
    best = {
        metric: (max if direction(metric) > 0 else min)(
            (row["value"] for row in own if row["value"] is not None), default=None
        )
        for metric, own in grouped(rows, "metric").items()
    }

    def cell(similarity: str, metric: str) -> Cell:
        value = values.get((similarity, metric))
        strong = value is not None and value == best[metric]
        return w.number(w.metric_value(metric, value), strong=strong)

    body: list[list[str | Cell]] = [
        [name, *(cell(name, metric) for metric in best)] for name in grouped(rows, "similarity")
    ]
    return Table(["Similarity", *map(w.metric_title, best)], body, f"Between {side}s", matrix=True)


def _long_tail(run: StoredRun) -> list[Block]:
    curves = [
        Curve(model, [row["decile"] for row in rows], [row["share"] or 0 for row in rows])
        for model, rows in grouped(run.rows(SelectedRecommenders.long_tail), "model").items()
    ]
    if not curves:
        return []
    coverage = {
        score.model: score.value
        for score in run.summary.scores
        if score.protocol == "cv" and score.metric.startswith("coverage")
    }
    heads = {c.label: dict(zip(c.xs, c.ys, strict=True)).get(1, 0) for c in curves}
    rows: list[list[str | Cell]] = [
        [name, w.number(w.percent(coverage.get(name))), w.number(w.percent(head))]
        for name, head in heads.items()
    ]
    first = {"data", *(winner.model for winner in run.summary.winners if winner.role == "ranker")}
    drawn = sorted(curves, key=lambda curve: curve.label not in first)[:MOST_CURVES]
    values = ", ".join(f"{name} {w.percent(head)}" for name, head in heads.items())
    titles = "Tenths of the items, the most popular first", "Share of recommendations"
    chart = Chart(
        "How popular the recommended items are",
        f"The share that goes to the most popular tenth of the items: {values}.",
        partial(by_decile, drawn, titles),
    )
    note = (
        "Coverage is the share of items that reach anyone's list. A model above “data”, which "
        "is the interactions themselves, favours popular items more than the users do."
    )
    table = Table(["Model", "Coverage", "From the most popular tenth"], rows)
    return [Heading("Coverage and the long tail"), Paragraph(note), Columns([chart, table])]


def _title(title: str | None, item: object) -> str:
    return w.brief(title or item, 90)


def _lists(run: StoredRun) -> list[Block]:
    found: list[Block] = []
    for model, own in grouped(run.rows(SelectedRecommenders.sample_lists), "model").items():
        tables = [
            _ranking(f"For user {w.brief(user, 60)}", rows, "title", "item", "score")
            for user, rows in grouped(own, "user").items()
        ]
        found += [Heading(f"Sample lists from {model}"), Columns(tables)]
    return found


def _neighbours(run: StoredRun) -> list[Block]:
    found: list[Block] = []
    columns = "neighbour_title", "neighbour", "similarity"
    for model, own in grouped(run.rows(SelectedRecommenders.sample_neighbours), "model").items():
        tables = [
            _ranking(f"Like {_title(rows[0]['title'], item)}", rows, *columns)
            for item, rows in grouped(own, "item").items()
        ]
        found += [Heading(f"Sample neighbours from {model}"), Columns(tables)]
    return found


def _ranking(caption: str, rows: list[Row], title: str, item: str, value: str) -> Table:
    def figure(row: Row) -> str:
        """An item that fills a list has no score, so its source stands there."""
        return row["source"] if row[value] is None else w.decimal(row[value])

    body: list[list[str | Cell]] = [
        [str(row["rank"]), _title(row[title], row[item]), w.number(figure(row))] for row in rows
    ]
    return Table(["#", "Item", value.title()], body, caption)


def _tags(run: StoredRun) -> list[Block]:
    tags = run.rows(SelectedRecommenders.tags)
    if not tags:
        return []
    most = max(row["links"] for row in tags)
    rows: list[list[str | Cell]] = [
        [
            w.brief(row["tag"]),
            w.number(w.amount(row["links"]), bar=row["links"] / most),
            w.brief(row["related"], 200),
        ]
        for row in tags
    ]
    return [
        Heading("Tags"),
        *table_with_rest(Table(["Tag", "Links", "Related tags"], rows), 15, "tags"),
    ]
