"""The record of each batch that `score` was given. Light to import."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from tenfold.registry.records import FailedCheck, History, Status
from tenfold.store.documents import DamagedError, Document, read_document, write_document
from tenfold.store.layout import BATCHES, next_record_id, record_ids


class Batch(Document, frozen=True, kw_only=True):
    id: str
    started: float  # epoch seconds
    status: Status
    fingerprint: str  # of the input, the settings and the model
    model_run: str | None = None
    rows: int | None = None
    output: str | None = None  # None unless it was written
    output_hash: str | None = None
    reasons: list[str] = []
    failed_checks: list[FailedCheck] = []


class Batches(Struct, frozen=True):
    """The batches of one data set. They have a lock of their own, so training holds none up."""

    folder: Path

    def ids(self) -> list[str]:
        return record_ids(self.folder)

    def next_id(self, fingerprint: str) -> str:
        return next_record_id(self.folder, fingerprint)

    def record_path(self, batch: str) -> Path:
        return self.folder / f"{batch}.json"

    def profile_path(self, batch: str) -> Path:
        return self.folder / f"{batch}.parquet"

    def save(self, batch: Batch) -> None:
        write_document(self.record_path(batch.id), batch)

    def newest_first(self) -> Iterator[Batch]:
        for batch in reversed(self.ids()):
            with suppress(DamagedError):
                yield read_document(self.record_path(batch), Batch)


def batches_of(history: History) -> Batches:
    return Batches(history.folder / BATCHES)
