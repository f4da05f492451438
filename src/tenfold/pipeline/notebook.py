"""A run's result as a notebook shows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tenfold.reporting import blocks as b
from tenfold.reporting import wording as w
from tenfold.reporting.html import to_fragment

if TYPE_CHECKING:
    from tenfold.pipeline.result import Result


def result_as_html(result: Result) -> str:
    blocks: list[b.Block] = [b.Heading(f"{result.name}, run {result.run}: {result.status}")]
    for winner in result.winners:
        rows: list[list[str | b.Cell]] = [
            [
                each.model + " (best)" * (each.model == winner.model),
                w.number(w.metric_value(each.metric, each.value)),
                w.number(w.interval(each)),
            ]
            for each in result.metrics
            if (each.metric, each.protocol) == (winner.metric, winner.protocol)
        ]
        blocks.append(b.Paragraph(f"{winner.model}: {w.headline(winner, result.metrics)}."))
        blocks.append(b.Table(["Model", w.metric_title(winner.metric), "95% interval"], rows))
    facts = [fact.sentence for fact in (result.folds, result.leak, result.live) if fact]
    findings = [each.line for each in result.failed_checks]
    blocks.append(b.Bullets([*result.reasons, *facts, *findings, *result.notes]))
    return to_fragment([*blocks, b.Paragraph(f"Report: {result.report}")])
