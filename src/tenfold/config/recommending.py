"""Settings for recommenders."""

from tenfold.config.values import Settings


class RecommendSettings(Settings, frozen=True):
    """What a list may hold."""

    repeats: bool = False  # items that the user has already, as in a shop of groceries
