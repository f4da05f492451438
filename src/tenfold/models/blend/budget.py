"""How much work a fold gets. Only the table's shape decides, so a busy machine changes nothing."""

from dataclasses import dataclass

MOST_ROWS_WITH_TEXT = 150_000  # cutting text into terms holds the GIL
ROWS_PER_TREE = 250_000
_MANY_ROWS = 100_000
_MOST_BOOSTED_CLASSES = 100  # LightGBM grows a tree for each class in each round


@dataclass(frozen=True)
class Budget:
    rows: int
    columns: float
    outputs: int

    @property
    def is_large(self) -> bool:
        """Whether boosting would use all the rounds that it can get, with no need of a pilot."""
        return self.rows > _MANY_ROWS

    @property
    def boosts(self) -> bool:
        return self.outputs <= _MOST_BOOSTED_CLASSES

    @property
    def boosts_twice(self) -> bool:
        """A second booster needs every row's additive score, and rounds to spare."""
        return self.smooth_rows == self.rows and self.rounds >= 100

    @property
    def bins(self) -> int:
        if self.rows >= 15_000:
            return 255
        return 127 if self.columns < 150 else 63

    @property
    def leaves(self) -> int:
        if self.outputs > 10:
            return 24
        return 24 if self.rows < 15_000 else 48 if self.rows < 200_000 else 96

    @property
    def rounds(self) -> int:
        """The most for a booster: what its allowance buys, at a tree's rough cost in seconds."""
        allowance = 0.45 * max(1, self.rows / 3000) ** 0.62 * self.outputs**0.4
        growing = 1.2e-9 * min(self.rows, ROWS_PER_TREE) + 4e-7 * self.leaves
        tree = (self.columns + 10) * growing + 2e-8 * self.rows
        least = 60 if self.outputs <= 10 and not self.is_large else 30
        return max(least, min(1000, int(min(allowance, 8) / (tree * self.outputs))))

    @property
    def smooth_rows(self) -> int:
        return min(self.rows, _MANY_ROWS, int(10_000_000 / (self.columns + self.outputs)))

    @property
    def landmarks(self) -> int:
        return int(max(500, min(1000, 7 * self.rows**0.5)))

    def steps(self, horizon: float) -> int:
        """The network's. A table that repays long boosting repays long training too."""
        return int(max(150, min(600, 20 * horizon)) * max(1, self.smooth_rows / 5000) ** 0.7)


def folds_to_keep(rows: int) -> int:
    """How many folds' models the final one averages. On many rows they hardly differ."""
    return 10 if rows < 30_000 else 4 if rows < 200_000 else 2
