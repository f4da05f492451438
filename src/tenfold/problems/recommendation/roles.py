"""The two jobs of a recommender, and how each one's best model is told. Light to import."""

from tenfold.evaluation.protocols import Role
from tenfold.problems.recommendation.results import Details

LIST_LENGTH = 10
PREDICTOR, RANKER = "predictor", "ranker"
NDCG, LIKED_NDCG = f"ndcg@{LIST_LENGTH}", f"liked_ndcg@{LIST_LENGTH}"


def ranker_of(details: Details) -> Role:
    metric = NDCG if details.scale is None else LIKED_NDCG
    return Role(RANKER, metric, "popular", "forward" if details.windows else "cv")


def roles_of(details: Details) -> list[Role]:
    predictors = [] if details.scale is None else [Role(PREDICTOR, "rmse", "bias")]
    return [*predictors, ranker_of(details)]
