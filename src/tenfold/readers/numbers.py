"""Text to numbers, in either decimal convention."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers.strings import all_match, matches, raw, try_cast

_SIGN = "[-+\u2212]?"
_GAPS = " '\u00a0\u202f\u2009\u2019"
_UNIT = "[$€£¥₹%]"
_OTHER = {".": ",", ",": "."}
# A decimal in one convention, and a whole number with thousands in the other.
EITHER_WAY = _SIGN + r"[1-9]\d{0,2}[.,]\d{3}"
LONG_CODE = r"\d{19,}"  # a float would lose the last digits
_WIDE_LEAD = 0xEF  # the first byte of a full-width digit
_PHONE = r"\+\d[\d ]{7,}"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_ADDRESS = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_DURATION = re.compile(r"(-?)(?:(\d+) days?,? )?(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?")


def number_pattern(mark: str) -> str:
    thousands = f"[{_OTHER[mark]}{_GAPS}]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{2,3}})*{thousands}\d{{3}})"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return rf"{_SIGN}(?:{digits}|(?i:inf|infinity))"


_ANY_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}", re.ASCII)
VALUE_PATTERN = f"{_UNIT}?(?:{_ANY_NUMBER.pattern}) ?{_UNIT}?"


def is_number(cell: str) -> bool:
    return len(cell) < 100 and _ANY_NUMBER.fullmatch(cell) is not None


def parse_numbers(text: pa.Array, mark: str, *, keep_codes: bool = True) -> pa.Array | None:
    """int64 or float64; None if a value is no number, or is a code such as `007`."""
    data, starts = raw(text)
    if mark == "," and (data == ord(".")).any():
        numbers = None
    else:
        numbers = _cast(pc.replace_substring(text, ",", ".") if mark == "," else text)
    if numbers is None:
        if not all_match(text, number_pattern(mark)) or (keep_codes and _are_addresses(text)):
            return None
        bare = pc.replace_substring_regex(text, rf"^\+|[{_OTHER[mark]}{_GAPS}]", "")
        numbers = _cast(pc.replace_substring(pc.replace_substring(bare, ",", "."), "\u2212", "-"))
    if keep_codes and numbers is not None and _may_hold_codes(data, starts):
        long = f"|{LONG_CODE}" * pa.types.is_floating(numbers.type)
        phone = f"|{_PHONE}" * (not (data == ord("-")).any())  # gains come with losses
        return None if matches(text, rf"0\d+{long}{phone}").any() else numbers
    return numbers


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The decimal mark that these columns prove, if they prove just one."""
    proven = set()
    for text in columns:
        fitting = [mark for mark in _OTHER if all_match(text, number_pattern(mark))]
        if len(fitting) == 1 and not _are_addresses(text):
            proven.add(fitting[0])
    return proven.pop() if len(proven) == 1 else None


def with_plain_digits(text: pa.Array) -> pa.Array:
    """For the full-width ones that East Asian keyboards type."""
    is_wide = (raw(text)[0] == _WIDE_LEAD).any() and matches(text, ".*[\uff10-\uff19].*").any()
    return pc.utf8_normalize(text, "NFKC") if is_wide else text


def likelier_mark(text: pa.Array) -> str:
    return max(_OTHER, key=lambda mark: int(matches(text, number_pattern(mark)).sum()))


def durations_as_seconds(text: pa.Array) -> pa.Array:
    """Rewrites the values that are such as 26:30:00."""

    def seconds(cell: str | None) -> str | None:
        if not (found := _DURATION.fullmatch(cell or "")):
            return cell
        days, hours, minutes, rest = (float(part or 0) for part in found.groups()[1:])
        return found[1] + f"{((days * 24 + hours) * 60 + minutes) * 60 + rest:.6f}"

    return pa.array(map(seconds, text.to_pylist()), pa.string())


def without_unit(text: pa.Array) -> tuple[pa.Array, str | None]:
    """Takes off a currency or per cent sign that every value but 0 has."""
    present = text.drop_null()
    found = re.search(_UNIT, " ".join(present[:20].to_pylist()))
    if found is None or not all_match(present, rf"-?[{found[0]}].+|.+[{found[0]}]|0"):
        return text, None
    gap = "[ \u00a0\u202f]?"
    return pc.replace_substring_regex(text, f"{gap}[{found[0]}]{gap}", ""), found[0]


def _are_addresses(text: pa.Array) -> bool:
    return text.null_count < len(text) and all_match(text, _ADDRESS)


def _cast(text: pa.Array) -> pa.Array | None:
    data, _ = raw(text)
    letters = data.max(initial=0) > ord("9")
    if letters and ((data | 32) == ord("a")).any():  # Arrow takes any `nan`; `missing` decides here
        return None
    # Without the test for letters, Arrow would read `0x1F` as 31.
    whole = None if letters or (data == ord(".")).any() else try_cast(text, pa.int64())
    return try_cast(text, pa.float64()) if whole is None else whole


def _may_hold_codes(data: np.ndarray, starts: np.ndarray) -> bool:
    lengths = np.diff(starts)
    if lengths.max(initial=0) > 18:
        marks = np.count_nonzero((data == ord(".")) | (data == ord(",")))
        if marks < np.count_nonzero(lengths):
            return True
    if not len(data):
        return False
    first, second = (data[offset:].take(starts[:-1], mode="clip") for offset in (0, len(data) > 1))
    padded = (first == ord("0")) & (second >= ord("0"))
    return bool(((padded | (first == ord("+"))) & (lengths > 1)).any())
