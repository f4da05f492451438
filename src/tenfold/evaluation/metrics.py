"""What the pipeline knows of each metric."""

_LOWER_IS_BETTER = frozenset(
    {"rmse", "mae", "rae", "rrse", "log_loss", "incorrect", "fallback_share"}
)


def direction(metric: str) -> int:
    """1 where a higher value is better, and -1 where a lower one is."""
    return -1 if metric in _LOWER_IS_BETTER else 1


def bounds(metric: str) -> tuple[float, float]:
    """The range of a metric, to which its interval is cut."""
    if metric == "kappa":
        return -1.0, 1.0
    unbounded = metric in _LOWER_IS_BETTER - {"fallback_share"}
    return 0.0, float("inf") if unbounded else 1.0


def judges_lists(metric: str) -> bool:
    """Whether a metric is about top-N lists, and so speaks of the ranker."""
    return "@" in metric
