"""The stored result of the checks. Light to import."""

from tenfold.store.stages import OptionalTable, Stage, Table


class Validated(Stage, frozen=True):
    checks = Table()
    failing_rows = OptionalTable()
    quarantine = OptionalTable()
    profile = OptionalTable()
    distribution = OptionalTable()
    drift = OptionalTable()

    @property
    def passed(self) -> bool:
        return bool(self.manifest.facts["passed"])
