"""How the run was made, and how to make it again."""

import shlex

from tenfold.problems.design import ModelPlan
from tenfold.registry.records import Summary
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Fold, Heading, Listing, Paragraph, Table
from tenfold.reporting.stored import StoredRun


def blocks(run: StoredRun) -> list[Block]:
    summary = run.summary
    found: list[Block] = [Paragraph(summary.method)] if summary.method else []
    found.append(Table(["Input", ""], _input(summary)))
    if summary.models:
        header = ["Model", "Estimator", "Seed", "Parameters"]
        found.append(Table(header, [_model(plan) for plan in summary.models]))
    versions = ", ".join(f"{name} {version}" for name, version in summary.versions.items())
    return [*found, *_reproduction(summary), Heading("Versions"), Paragraph(versions)]


def _input(summary: Summary) -> list[list[str]]:
    facts = {
        "File": summary.file,
        "Format": summary.data and summary.data.format,
        "SHA-256": summary.input_hash,
        "Credit": summary.data and summary.data.credit,
    }
    return [[name, value] for name, value in facts.items() if value]


def _model(plan: ModelPlan) -> list[str]:
    parameters = [f"{name} = {w.setting(value)}" for name, value in plan.params.items()]
    parameters += [f"{name} tuned over {w.setting(values)}" for name, values in plan.grid.items()]
    return [plan.name, plan.estimator, str(plan.seed), "; ".join(parameters) or "defaults"]


def _reproduction(summary: Summary) -> list[Block]:
    name = shlex.quote(summary.dataset)
    return [
        Heading("To reproduce it"),
        Paragraph("In this project, recompute the run from its stored input and compare:"),
        Listing(f"tenfold verify {name} --run {summary.id}"),
        Fold("Settings", [Listing(w.setting(summary.settings))]),
        Listing(f"tenfold {summary.command} {name}"),
    ]
