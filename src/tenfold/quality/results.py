"""The stored results of the checks. Light to import."""

from msgspec import Struct

from tenfold.store.stages import OptionalTable, Stage, Table


class Finding(Struct, frozen=True):
    """A check that failed."""

    severity: str
    check: str
    column: str | None
    count: int | None
    message: str
    samples: str | None = None


class CheckFacts(Struct, frozen=True, omit_defaults=True):
    passed: bool
    errors: int
    warnings: int
    rows: int
    findings: list[Finding]
    quarantined: int
    selection: str | None = None  # a hash of the query or glob, and the window, that chose the rows
    name: str | None = None  # of data that was checked only to be compared with


class Validated(Stage, frozen=True):
    """The checks' verdict, and a profile of the data for later data to be compared with."""

    checks = Table()
    failing_rows = Table()
    quarantine = OptionalTable()
    profile = Table()
    distribution = Table()
    quantiles = Table()
    categories = Table()
    drift = OptionalTable()
    shifts = OptionalTable()  # the shares before and now, of the columns that moved most

    @property
    def about(self) -> CheckFacts:
        return self.facts(CheckFacts)

    @property
    def passed(self) -> bool:
        return self.about.passed


class ProfiledPart(Stage, frozen=True):
    """All that the checks need of one part, unless they fail."""

    sketches = Table()
    keys = Table()
    rules = OptionalTable()


class ReferencedKeys(Stage, frozen=True):
    """The values of other data sets' columns that `references` checks name."""

    keys = Table()
