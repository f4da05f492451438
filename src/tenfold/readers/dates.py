"""Text and epoch counts to UTC times."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers.strings import BadValue, all_match, flags, quote, try_cast

TIME = "datetime64[us]"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:\d{4}|\d\d)"
_DATE = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
        rf"{_DAY}[-/ ]{_MONTH},?[-/ ]{_YEAR}|{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}",
    ]
)
DATE_PATTERN = (
    rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{_DATE})"
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    "(?:[ \u202f]?(?P<half>[ap])m)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_SLICE = 500_000  # the parts of a time take ten times the memory of the time
_ORDER_FIX = "Set `read.day_first` to true or false."


class AmbiguousDate(BadValue):
    """Dates that read both day first and month first."""


def parse_dates(text: pa.Array, day_first: bool | None) -> np.ndarray:
    """Times without a zone are taken as UTC. Raises BadValue for what is not a date."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        if (times := try_cast(text, kind)) is not None:
            return np.asarray(times.cast(pa.timestamp("us")))
    days, clocks = [], []
    for start in range(0, len(text), _SLICE):
        piece = text[start : start + _SLICE]
        parts = pc.extract_regex(piece, f"^(?:{DATE_PATTERN})$")
        clock, valid = _clock(parts)
        if (bad := flags(piece.is_valid()) & ~(valid & flags(parts.is_valid()))).any():
            raise BadValue(start + bad.argmax(), "is not a date", "Write it as 2024-01-31.")
        days.append(pc.struct_field(parts, "date"))
        clocks.append(clock)
    return _days(pa.concat_arrays(days), day_first) + np.concatenate(clocks)


def proven_order(text: pa.Array) -> bool | None:
    """Whether the day comes first, if the dates show just one order."""
    day = r"(?:1[3-9]|[23]\d)"
    first, second = (
        pc.match_substring_regex(text[:_SLICE], rf"^{start}[-/.]\d\d").true_count > 0
        for start in (rf"{day}[-/.]\d\d?", rf"\d\d?[-/.]{day}")
    )
    return first if first != second else None


def looks_like_dates(text: pa.Array) -> bool:
    return all_match(text, DATE_PATTERN)


def is_date(cell: str) -> bool:
    return re.fullmatch(DATE_PATTERN, cell) is not None


def are_counts(numbers: np.ndarray) -> bool:
    """Whether numbers count from 1970, rather than spell dates such as 20240131."""
    sizes = np.abs(numbers)
    return not (sizes >= 1e20).any() and bool(((sizes < 19e6) | (sizes >= 21e6)).any())


def from_epoch(counts: np.ndarray) -> np.ndarray:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size."""
    if (bad := np.abs(counts) >= 1e20).any():
        raise BadValue(bad.argmax(), "is not a time")
    microseconds = counts * 1e6
    for _ in range(3):  # 1e11 seconds is the year 5138, and 1e11 milliseconds is 1973
        microseconds[np.abs(microseconds) >= 1e17] /= 1e3
    return microseconds.round().astype(TIME)


def _clock(parts: pa.StructArray) -> tuple[np.ndarray, np.ndarray]:
    """The time since midnight UTC, and whether it is a real time of day."""

    def number(name: str, width: int = 1) -> np.ndarray:
        return np.asarray(pc.utf8_rpad(parts.field(name), width, "0").cast(pa.int64()))

    hour, minute, second = number("hour"), number("minute"), number("second")
    half = pc.utf8_lower(parts.field("half"))
    twelve_hours, afternoon = flags(pc.not_equal(half, "")), flags(pc.equal(half, "p"))
    valid = (hour <= np.where(twelve_hours, 12, 23)) & (minute < 60) & (second <= 60)
    hour = np.where(twelve_hours, hour % 12 + 12 * afternoon, hour)
    zone = 60 * number("zone_hour") + number("zone_minute")
    minutes = 60 * hour + minute + np.where(flags(pc.equal(parts.field("sign"), "-")), zone, -zone)
    microseconds = (60 * minutes + second) * 1_000_000 + number("fraction", 6)
    return microseconds.astype("timedelta64[us]"), valid


def _days(text: pa.Array, day_first: bool | None) -> np.ndarray:
    encoded = text.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    codes = np.asarray(encoded.indices.fill_null(-1))
    orders = (True, False) if day_first is None else (day_first,)
    readings = [[_day(spelling, order) for spelling in spellings] for order in orders]
    if day_first is None and all(re.match(r"\d\d?\.", spelling) for spelling in spellings):
        readings = readings if None in readings[0] else readings[:1]  # dots put the day first
    whole = [days for days in readings if None not in days]
    if not whole:
        furthest = max(days.index(None) for days in readings)
        raise BadValue((codes == furthest).argmax(), "is not a date, or not in the others' order")
    for index, (one, other) in enumerate(zip(whole[0], whole[-1], strict=True)):
        if one != other:
            problem = f"could be {quote(one)} or {quote(other)}"
            raise AmbiguousDate((codes == index).argmax(), problem, _ORDER_FIX)
    return np.array([*whole[0], None], dtype=TIME)[codes]


def _day(spelling: str, day_first: bool) -> date | None:
    numbers = re.findall(r"\d+", spelling)
    if len(numbers) == 2:
        day, year = numbers
        month = next(n for n, name in enumerate(_MONTHS, 1) if name in spelling.casefold())
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    else:
        day, month, year = numbers if day_first else (numbers[1], numbers[0], numbers[2])
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
