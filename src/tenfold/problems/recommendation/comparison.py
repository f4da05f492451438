"""Comparing two runs' recommenders on both runs' data."""

from tenfold.evaluation.protocols import Role
from tenfold.problems.comparison import Evidence
from tenfold.problems.recommendation.list_evidence import list_evidence
from tenfold.problems.recommendation.rating_evidence import rating_evidence
from tenfold.problems.recommendation.refits import versions
from tenfold.problems.recommendation.roles import PREDICTOR
from tenfold.problems.results import Candidate

_FAIR_SHARE = 0.1


def compare(role: Role, reference: Candidate, challenger: Candidate) -> Evidence:
    old, new = versions(role.name, reference, challenger)
    evidence = rating_evidence if role.name == PREDICTOR else list_evidence
    return evidence(old, new, rows_are_new=bool((new.twins < 0).mean() >= _FAIR_SHARE))
