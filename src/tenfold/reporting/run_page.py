"""The order of a run's page. A section with nothing to say is left out."""

from tenfold.reporting.blocks import Page, Section
from tenfold.reporting.sections import (
    changes,
    checks,
    classes,
    data,
    decisions,
    errors,
    learned,
    method,
    models,
    recommendations,
    reliance,
    residuals,
    verdict,
)
from tenfold.reporting.stored import StoredRun

_SECTIONS = {
    "Models": models.blocks,
    "Decisions": decisions.blocks,
    "Mistakes": errors.blocks,
    "Errors": residuals.blocks,
    "What the models learned": lambda run: reliance.blocks(run) + learned.blocks(run),
    "Recommendations": recommendations.blocks,
    "Data": data.blocks,
    "Checks": checks.blocks,
    "Changes": changes.blocks,
    "Method": method.blocks,
}


def run_page(run: StoredRun) -> Page:
    sections = [Section(title, build(run)) for title, build in _SECTIONS.items()]
    return Page(
        title=run.summary.dataset,
        subtitle=verdict.subtitle(run.summary),
        lead=[*verdict.blocks(run), *decisions.card(run), *classes.legend(run)],
        sections=[section for section in sections if section.blocks],
    )
