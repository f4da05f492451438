"""The two jobs of a recommender, and how each one's best model is told. Light to import."""

from tenfold.evaluation.protocols import Role
from tenfold.problems.recommendation.results import Details

LIST_LENGTH = 10
PREDICTOR, RANKER = "predictor", "ranker"
NDCG, LIKED_NDCG = f"ndcg@{LIST_LENGTH}", f"liked_ndcg@{LIST_LENGTH}"


def metrics_for(*, rated: bool) -> tuple[str, ...]:
    """Those that `evaluate.metric` can name."""
    return ("rmse", "mae", LIKED_NDCG, NDCG) if rated else (NDCG,)


def predictor_of(details: Details) -> Role:
    return Role(PREDICTOR, "mae" if details.metric == "mae" else "rmse", "bias")


def ranker_of(details: Details) -> Role:
    metric = NDCG if details.scale is None or details.metric == NDCG else LIKED_NDCG
    return Role(RANKER, metric, "popular", "forward" if details.windows else "cv")


def roles_of(details: Details) -> list[Role]:
    return [*([] if details.scale is None else [predictor_of(details)]), ranker_of(details)]
