"""What a run records of its folds, of a leak and of the gate's findings. Light to import."""

from typing import Literal

from msgspec import Struct


class FoldKind(Struct, frozen=True):
    """What the folds keep apart. Scores can be compared only under the same kind."""

    group: str | None = None
    time: str | None = None


class FoldChoice(Struct, frozen=True, kw_only=True):
    """Which folds a run used, and why."""

    method: str
    group: str | None = None
    time: str | None = None
    why: str
    automatic: bool = False  # chosen from the data, and not by a setting
    copies: int = 0  # rows that repeat another row, and share its fold
    # A quick model's score under shuffled folds and under these, where they differ.
    metric: str | None = None
    shuffled: float | None = None
    honest: float | None = None
    override: str | None = None  # the setting that brings shuffled folds back

    @property
    def forward(self) -> bool:
        return self.method == "time" or self.time is not None

    @property
    def notable(self) -> bool:
        """Whether the data called for something other than plain shuffled folds."""
        return self.override is not None

    @property
    def sentence(self) -> str:
        return f"{self.why} To shuffle anyway, set `{self.override}`." if self.notable else self.why

    def inherited(self) -> FoldKind | None:
        """All that the next run's choice takes from this one."""
        return FoldKind(self.group, self.time) if self.automatic else None


class Leak(Struct, frozen=True):
    """Features that nearly settle the target, and a quick model's score with and without them."""

    columns: list[str]
    metric: str
    score: float
    score_without: float
    sentence: str


class Sign(Struct, frozen=True):
    """A sign that new data is damaged, and has not merely changed."""

    kind: Literal["swapped", "shuffled", "lost", "scale", "relabelled", "rewritten", "leak"]
    sentence: str
    columns: list[str] = []


class FileScores(Struct, frozen=True):
    """Both models' scores on the same rows of one file."""

    role: str
    metric: str
    file: Literal["new", "old"]
    rows: int
    current: float
    challenger: float


class Hold(Struct, frozen=True):
    """Why a run was held, and what to do."""

    seen: list[str]
    deliberate: list[str]  # the settings that differ from the current model's
    scores: list[FileScores]
    stays: str
    if_intended: str
    if_not: str


class Live(Struct, frozen=True):
    """The current model's score on labelled rows that it never saw, with its 95% interval."""

    rows: int
    metric: str
    value: float
    low: float | None
    high: float | None
    promised: float | None = None  # its cross-validated score
    run: str | None = None  # that the model came from
    short: bool = False  # whether it falls clearly short of the promise
    sentence: str = ""
