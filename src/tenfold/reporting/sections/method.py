"""How the run was made, and how to make it again."""

import shlex

import tomlkit

from tenfold.config.editing import inline
from tenfold.problems.design import ModelPlan
from tenfold.registry.records import Summary
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Heading, Listing, Paragraph, Table
from tenfold.reporting.stored import StoredRun

_NO_FILE, _SAVED = ("SQL query", "DataFrame"), "data.parquet"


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
    parts = [f"{name} tuned over {w.setting(values)}" for name, values in plan.grid.items()]
    parameters = ", ".join(filter(None, [w.parameters(plan.params), *parts]))
    return [plan.name, plan.estimator, str(plan.seed), parameters or "defaults"]


def _reproduction(summary: Summary) -> list[Block]:
    name = shlex.quote(summary.dataset)
    found: list[Block] = [Heading("To reproduce it")]
    if summary.status != "error":
        found += [
            Paragraph("In this project, recompute the run from its stored input and compare:"),
            Listing(f"tenfold verify {name} --run {summary.id}"),
        ]
    put = f"save the rows as {_SAVED}" if summary.file in _NO_FILE else "put the file"
    return [
        *found,
        Paragraph(f"Anywhere else, {put} beside a tenfold.toml with these settings:"),
        Listing(_settings(summary)),
        Paragraph("Then, with the versions below:"),
        Listing(f"tenfold {summary.command} {name}"),
    ]


def _settings(summary: Summary) -> str:
    """The run's settings as a whole `tenfold.toml`."""
    lines = [f"[datasets.{tomlkit.key(summary.dataset).as_string()}]"]
    path = _SAVED if summary.file in _NO_FILE else summary.file
    for name, value in ({"path": path} | summary.settings).items():
        if value != {} and name != "sql":
            lines.append(f"{name} = {inline(value).as_string()}")
    return "\n".join(lines)
