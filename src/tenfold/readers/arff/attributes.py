"""ARFF's header."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import pandas as pd
import pyarrow as pa

from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.arff.tokens import UNCLOSED, UNCLOSED_FIX, split_line, unquote
from tenfold.readers.arff.values import DEFAULT_DATE_PATTERN, date_format
from tenfold.readers.source import File
from tenfold.readers.strings import quote
from tenfold.readers.text import Block, decode


@dataclass(frozen=True)
class Attribute:
    name: str
    type: Literal["numeric", "nominal", "string", "date"]
    values: tuple[str, ...] = ()
    pattern: str = ""  # of a date, in Java's notation

    @cached_property
    def value_array(self) -> pa.Array:
        return pa.array(self.values, pa.string())

    @property
    def dtype(self) -> pd.CategoricalDtype:
        return _dtype(self.values)


@lru_cache(maxsize=16)  # wide files repeat a few sets of values thousands of times
def _dtype(values: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(values, dtype="str"))


def read_attributes(file: File, source: Iterable[Block]) -> tuple[list[Attribute], int]:
    """The attributes, and the line after `@data`."""
    attributes: dict[str, Attribute] = {}
    statements = _statements(file, source)
    line, words = next(statements, (1, [""]))
    if words[0].lower() != "@relation":
        raise file.error(line, "an ARFF file must start with `@relation` and a name")
    for line, words in statements:
        keyword = words[0].lower()
        if keyword == "@data" and attributes:
            if words[1:]:
                raise file.error(line, "the rows must start on the line after `@data`")
            return list(attributes.values()), line + 1
        if keyword != "@attribute":
            expected = "`@attribute` or `@data`" if attributes else "`@attribute`"
            raise file.error(line, f"expected {expected}, but found {quote(words[0])}")
        attribute = _attribute(file, line, words[1:])
        if attributes.setdefault(attribute.name, attribute) is not attribute:
            raise file.error(line, f"there are two attributes called {quote(attribute.name)}")
        limits.check_columns(file.name, len(attributes))
    raise DataError(f"{file.name} ends before its `@data` line.")


def _statements(file: File, source: Iterable[Block]) -> Iterator[tuple[int, list[str]]]:
    for block in source:
        for line, text in enumerate(io.BytesIO(block.data), block.line):
            if tokens := split_line(text):
                yield line, decode(file, b"\0".join(tokens), line).split("\0")


def _attribute(file: File, line: int, words: list[str]) -> Attribute:
    if "'" in words or '"' in words:
        raise file.error(line, UNCLOSED, UNCLOSED_FIX)
    if len(words) < 2 or words[0] in "{}":
        raise file.error(line, "an attribute needs a name and a type")
    name, kind, rest = unquote(words[0]), unquote(words[1]).lower(), words[2:]
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, "numeric")  # Weka ignores a range, such as [1,10]
    if kind == "string":
        return Attribute(name, "string")
    if kind == "date":
        pattern = unquote(rest[0]) if rest and rest[0] != "{" else DEFAULT_DATE_PATTERN
        if date_format(pattern) is None:
            raise file.error(line, f"Tenfold cannot read dates of the pattern {quote(pattern)}")
        return Attribute(name, "date", pattern=pattern)
    if kind == "{":
        return Attribute(name, "nominal", _nominal_values(file, line, rest))
    if kind == "relational":
        raise file.error(
            line,
            f"{quote(name)} is a relational attribute, which Tenfold does not read",
            "Flatten it to one value a cell first, as Weka's RELAGGS filter does.",
        )
    raise file.error(
        line,
        f"{quote(words[1])} is not a type of attribute",
        "Use numeric, string, date or {a,b}. Put quotes around a name that holds spaces.",
    )


def _nominal_values(file: File, line: int, words: list[str]) -> tuple[str, ...]:
    if "}" not in words or "{" in words[: words.index("}")]:
        raise file.error(line, "the list of values needs one `}` at its end, on the same line")
    values = tuple(map(unquote, words[: words.index("}")]))
    if len(set(values)) < len(values):
        twice = Counter(values).most_common(1)[0][0]
        raise file.error(line, f"the value {quote(twice)} is listed twice")
    return values
