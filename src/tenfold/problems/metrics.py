"""Which way each metric is better."""

_LOWER_IS_BETTER = frozenset(
    {"rmse", "mae", "rae", "rrse", "log_loss", "incorrect", "fallback_share"}
)


def direction(metric: str) -> int:
    """1 where a higher value is better, and -1 where a lower one is."""
    return -1 if metric in _LOWER_IS_BETTER else 1
