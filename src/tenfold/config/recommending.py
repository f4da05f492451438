"""Settings for recommenders."""

from tenfold.config.values import Settings


class RecommendSettings(Settings, frozen=True):
    """What a list may hold."""
