"""Numbers and dates as Java spells them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers.dates import TIME
from tenfold.readers.strings import BadValue, flags, matches, try_cast

DEFAULT_DATE_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[dDfF]?|(?i:nan|inf|infinity))"
_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "SSS": "%f"}
_LETTERS = {"y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "%a", "a": "%p"}
_LETTERS |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "z": "%z", "Z": "%z", "X": "%z"}


def to_numbers(text: pa.Array) -> np.ndarray:
    numbers = try_cast(text, pa.float64())
    if numbers is None:
        text = pc.utf8_trim_whitespace(text)
        if (bad := flags(text.is_valid()) & ~matches(text, _NUMBER)).any():
            raise BadValue(bad, "is not a number", "Write a missing value as ?.")
        numbers = pc.replace_substring_regex(text, r"([\d.])[dDfF]$", r"\1").cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)


def to_dates(text: pa.Array, pattern: str) -> np.ndarray:
    format = date_format(pattern) or ""
    if "%z" in format:
        text = pc.replace_substring_regex(text, r"(?:UTC|GMT)([-+])", r"\1")
        text = pc.replace_substring_regex(text, "UTC|GMT", "+0000")
    times = pd.to_datetime(pd.array(text, dtype="str"), format=format, errors="coerce", utc=True)
    # pandas reads these two by the clock, whatever the format.
    bad = flags(text.is_valid()) & (times.isna() | matches(text, "now|today"))
    if bad.any():
        raise BadValue(bad, f"is not a date of the pattern {pattern!r}")
    return times.tz_localize(None).to_numpy(TIME)


def date_format(pattern: str) -> str | None:
    """A SimpleDateFormat pattern for `strptime`, if it has a counterpart."""
    parts, fields = [], []
    for found in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", pattern):
        if found[2]:
            parts.append(_FIELDS.get(found[0]) or _LETTERS.get(found[2], ""))
            fields.append(parts[-1])
        else:
            parts.append((found[0] if found[1] is None else found[1] or "'").replace("%", "%%"))
    if not fields or "" in fields or len(set(fields)) < len(fields):
        return None
    return "".join(parts)
