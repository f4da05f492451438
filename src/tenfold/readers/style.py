"""What is known before a column is read: of the column, and of its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType, Scalar
from tenfold.readers import dates
from tenfold.readers.schema import ColumnSchema
from tenfold.readers.strings import (
    blank_out,
)
from tenfold.readers.words import MISSING_WORDS


@dataclass(frozen=True)
class Rule:
    """What is known of a column before it is read."""

    type: ColumnType | None = None  # a value that does not fit is an error
    values: Sequence[Scalar] | None = None
    is_id: bool = False  # only an empty cell is missing
    is_time: bool = False  # numbers count from 1970, or are a spreadsheet's days
    known: ColumnSchema | None = None  # what it was before; its type holds while the values fit
    unit: str | None = None  # as the format states it
    scoring: bool = False  # for a model, which has learned from `known`
    optional: bool = False  # what cannot be read is left as text


@dataclass(frozen=True)
class Style:
    """How one file spells its values."""

    settings: ReadSettings
    decimal: str | None = None  # if the settings or the file's first rows establish it
    separator: str | None = None
    conventions: dict[str, Any] = field(default_factory=dict)

    def day_first(self, text: pa.Array) -> bool | None:
        """By the settings, or else the column, or else an earlier column or file."""
        if (proven := dates.proven_order(text)) is not None:
            self.conventions["day_first"] = proven
        stated = self.settings.day_first
        return self.conventions.get("day_first") if stated is None else stated

    def without_marks(self, text: pa.Array, rule: Rule) -> pa.Array:
        """Null for what is missing in a column of any type."""
        marks = self.settings.missing
        if marks is None:
            marks = [] if rule.is_id else ["?"]
        values = rule.values or (rule.known.values if rule.known and rule.scoring else ())
        return _without(text, [mark for mark in ["", *marks] if mark not in values])

    def without_words(self, text: pa.Array) -> pa.Array:
        return _without(text, MISSING_WORDS) if self.settings.missing is None else text


def _without(text: pa.Array, words: Sequence[str]) -> pa.Array:
    found = pc.is_in(text, pa.array(words, text.type))
    return blank_out(text, found) if found.true_count else text
