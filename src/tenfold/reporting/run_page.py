"""The order of a run's page. A section with nothing to say is left out."""

from tenfold.reporting.blocks import Page, Section
from tenfold.reporting.sections import (
    changes,
    checks,
    data,
    errors,
    learned,
    method,
    models,
    recommendations,
    verdict,
)
from tenfold.reporting.stored import StoredRun

_SECTIONS = {
    "Models": models.blocks,
    "Mistakes": errors.blocks,
    "What the models learned": learned.blocks,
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
        lead=verdict.blocks(run),
        sections=[section for section in sections if section.blocks],
    )
