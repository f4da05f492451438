"""Text and numbers to times."""

import re
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers.schema import ColumnSchema
from tenfold.readers.strings import AmbiguousValue, BadValue, all_match, flags, quote, try_cast
from tenfold.readers.zones import Times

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
_ZONE = r"(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
DATE_PATTERN = (
    rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{_DATE})"
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    "(?:[ \u202f]?(?P<half>[ap])m)?"
    rf" ?{_ZONE})?"
)
_SLICE = 500_000  # the parts of a time take ten times the memory of the time
_ORDER_FIX = "Set `read.day_first` to true or false."
_DAY_FIX = "Write it as 2024-01-31."
_SHEET_EPOCH = 25_569  # 1970 as a spreadsheet's day number
_SHEET_DAYS = (20_000, 70_000)  # 1954 to 2091
_LAST_SHEET_DAY = 2_958_465  # the last of 9999
_DAY_SECONDS = 86_400
_PLAUSIBLE_SECONDS = 30 * 365 * _DAY_SECONDS


def parse_dates(text: pa.Array, day_first: bool | None) -> Times:
    """Raises BadValue for what is not a date."""
    if (times := try_cast(text, pa.timestamp("us"))) is not None:
        return Times(np.asarray(times))
    if (times := try_cast(text, pa.timestamp("us", "UTC"))) is not None:
        endings = pc.utf8_slice_codeunits(text.fill_null("Z"), -6).dictionary_encode()
        ahead = _offsets(pc.extract_regex(endings.dictionary, f"{_ZONE}$"))[endings.indices]
        utc = np.asarray(times.cast(pa.timestamp("us")))
        return Times(utc + ahead.astype("timedelta64[m]"), ahead)
    days, clocks, offsets, bad = [], [], [], []
    for start in range(0, len(text), _SLICE):
        piece = text[start : start + _SLICE]
        parts = pc.extract_regex(piece, f"^(?:{DATE_PATTERN})$")
        clock, valid = _clock(parts)
        bad.append(flags(piece.is_valid()) & ~(valid & flags(parts.is_valid())))
        days.append(pc.struct_field(parts, "date"))
        clocks.append(clock)
        offsets.append(_offsets(parts))
    if (unread := np.concatenate(bad)).any():
        raise BadValue(unread, "is not a date", _DAY_FIX)
    clock = _days(pa.concat_arrays(days), day_first) + np.concatenate(clocks)
    return Times(clock, np.concatenate(offsets))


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


def from_numbers(numbers: np.ndarray, known: ColumnSchema | None) -> Times:
    """Dates such as 20240131, a spreadsheet's day numbers, or counts from 1970."""
    given = ~np.isnan(numbers)
    low, high = numbers[given].min(initial=np.inf), numbers[given].max(initial=-np.inf)
    if low >= 19e6 and high < 21e6:
        digits = pa.array(numbers, from_pandas=True).cast(pa.int64(), safe=False).cast(pa.string())
        return parse_dates(pc.replace_substring_regex(digits, "(....)(..)(..)", r"\1-\2-\3"), None)
    seconds = (numbers - _SHEET_EPOCH) * _DAY_SECONDS
    if known is None or known.low is None or known.high is None:
        are_days = _SHEET_DAYS[0] <= low and high <= _SHEET_DAYS[1]
    elif are_days := high <= _LAST_SHEET_DAY and max(-known.low, known.high) > _LAST_SHEET_DAY * 10:
        far = np.maximum(known.low - seconds, seconds - known.high) > _PLAUSIBLE_SECONDS
        if far.any():
            raise BadValue(far, "is a number, and no likely date", _DAY_FIX)
    if are_days:  # to the millisecond, which is all that a sheet keeps
        return Times((np.round(seconds * 1e3) * 1e3).astype(TIME))
    return Times(_from_epoch(numbers), zone="UTC")


def _from_epoch(counts: np.ndarray) -> np.ndarray:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size."""
    if (bad := np.abs(counts) >= 1e20).any():
        raise BadValue(bad, "is not a time")
    microseconds = counts * 1e6
    for _ in range(3):  # 1e11 seconds is the year 5138, and 1e11 milliseconds is 1973
        microseconds[np.abs(microseconds) >= 1e17] /= 1e3
    return microseconds.round().astype(TIME)


def _number(parts: pa.StructArray, name: str, width: int = 1) -> np.ndarray:
    return np.asarray(pc.utf8_rpad(parts.field(name), width, "0").cast(pa.int64()))


def _offsets(parts: pa.StructArray) -> np.ndarray:
    minutes = 60.0 * _number(parts, "zone_hour") + _number(parts, "zone_minute")
    bare = flags(pc.equal(parts.field("sign"), "")) & flags(pc.equal(parts.field("utc"), ""))
    return np.where(bare, np.nan, np.where(pc.equal(parts.field("sign"), "-"), -minutes, minutes))


def _clock(parts: pa.StructArray) -> tuple[np.ndarray, np.ndarray]:
    """The time since midnight, and whether it is a real time of day."""
    hour, minute, second = (_number(parts, name) for name in ("hour", "minute", "second"))
    half = pc.utf8_lower(parts.field("half"))
    twelve_hours, afternoon = flags(pc.not_equal(half, "")), flags(pc.equal(half, "p"))
    valid = (hour <= np.where(twelve_hours, 12, 23)) & (minute < 60) & (second <= 60)
    hour = np.where(twelve_hours, hour % 12 + 12 * afternoon, hour)
    microseconds = (60 * (60 * hour + minute) + second) * 1_000_000 + _number(parts, "fraction", 6)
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
        best = min(readings, key=lambda days: (days.count(None), -days.index(None)))
        bad = np.array([*(day is None for day in best), False])[codes]
        raise BadValue(bad, "is not a date, or not in the others' order")
    for index, (one, other) in enumerate(zip(whole[0], whole[-1], strict=True)):
        if one != other:
            problem = f"could be {quote(one)} or {quote(other)}"
            raise AmbiguousValue((codes == index).argmax(), problem, _ORDER_FIX)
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
