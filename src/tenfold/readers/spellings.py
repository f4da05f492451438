"""Giving each value of a column of words one spelling: the one that it had before, if any."""

import re
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers.schema import ColumnSchema
from tenfold.readers.strings import AmbiguousValue, all_match, flags, matches, quote, raw
from tenfold.readers.words import MISSING_WORDS, TRUTHS

_NUMBER = re.compile(r"[-+]?(\d{1,40}([.,]\d{0,40})?|[.,]\d{1,40})([eE][-+]?\d{1,2})?", re.ASCII)
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d)(?:\.0+)?)? ?(?:([ap])m)?", re.ASCII)
_ROUNDED = r"\d(?:[.,]\d+)?[eE]\+\d\d"  # as a spreadsheet or a float shows a long id
_GAPS = {"", "?", *MISSING_WORDS}


def respell(
    text: pa.Array, known: ColumnSchema | None, *, is_id: bool = False, scoring: bool = False
) -> pa.Array:
    """`text` itself if nothing changes. Raises AmbiguousValue only when scoring."""
    values = _spellings(known.values) if known else ()
    width = known.width if known and known.width and not matches(text, r"0\d+").any() else 0
    if values and known and known.type == "nominal":
        text = _as_known(text, values, scoring=scoring)
    if known is None and not (raw(text)[0] == ord(".")).any():
        return text
    strangers = flags(text.is_valid()) & ~flags(pc.is_in(text, pa.array(values, pa.string())))
    if scoring and known and known.mixed and (lost := strangers & matches(text, _ROUNDED)).any():
        raise AmbiguousValue(lost, "is a code that has lost its last digits", "Save it as text.")
    text = _without_point_zero(text, strangers, anywhere=is_id or bool(known and known.mixed))
    if width:  # a spreadsheet has dropped the zeros
        text = pc.if_else(strangers & matches(text, r"\d+"), pc.utf8_lpad(text, width, "0"), text)
    return text


def are_truths(known: ColumnSchema, text: pa.Array) -> bool:
    """Whether `text` only says true or false, to a column that has words for them."""
    meanings = _meanings(_spellings(known.values))
    has_words = "true" in meanings or "false" in meanings
    return has_words and all_match(text, rf"(?i){'|'.join(TRUTHS)}|[01][.,]0+")


def _spellings(values: tuple[str | int | float, ...]) -> tuple[str, ...]:
    return values if not values or isinstance(values[0], str) else tuple(map(str, values))  # type: ignore[return-value]


def _without_point_zero(text: pa.Array, allowed: np.ndarray, *, anywhere: bool) -> pa.Array:
    """pandas writes 101 as 101.0 beside a gap. Among versions such as 1.5, 1.0 is itself."""
    ending = allowed & flags(pc.ends_with(text, "0")) & flags(pc.match_substring(text, ".0"))
    if not ending.any():
        return text
    whole = pc.replace_substring_regex(text, r"^(-?\d+)\.0+$", r"\1")
    if not anywhere or matches(whole, r"-?\d+\.\d+").any():
        ending &= flags(pc.is_in(whole, text))
    return pc.if_else(ending, whole, text)


def _as_known(text: pa.Array, values: tuple[str, ...], *, scoring: bool) -> pa.Array:
    distinct = text.drop_null().unique()
    strangers = distinct.filter(pc.invert(pc.is_in(distinct, pa.array(values, pa.string()))))
    if not len(strangers):
        return text
    meanings, changes = _meanings(values), dict[str, str | None]()
    # In data to train on, two spellings side by side are for the checks to report.
    taken = set() if scoring else set(distinct.to_pylist())
    for value in strangers.to_pylist():
        found = _candidates(value, meanings, scoring=scoring)
        if len(found) == 1 and found[0] not in taken:
            changes[value] = found[0]
        elif scoring and len(found) > 1:
            problem = f"could be {quote(found[0])} or {quote(found[1])}"
            raise AmbiguousValue(flags(pc.equal(text, value)), problem, "Spell it as in training.")
        elif scoring and value.strip() in _GAPS:
            changes[value] = None
    places = pc.index_in(text, pa.array(list(changes), pa.string()))
    changed = pa.array(list(changes.values()), pa.string()).take(places)
    return pc.if_else(places.is_valid(), changed, text) if changes else text


def _candidates(value: str, meanings: dict[object, list[str]], *, scoring: bool) -> list[str]:
    meaning = _meaning(value)
    if isinstance(meaning, Decimal) and not scoring and meaning != meaning.to_integral_value():
        return []  # 1.10 may be the version after 1.9
    truth = TRUTHS.get(str(int(meaning)) if meaning in (0, 1) else str(meaning))
    return meanings.get(meaning) or meanings.get(str(truth).lower() * (truth is not None), [])


def _meaning(value: str) -> str | Decimal:
    plain = " ".join(value.split()).casefold()
    if _NUMBER.fullmatch(plain) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", plain):
        return Decimal(plain.replace(",", "."))
    if plain.endswith("%") and _NUMBER.fullmatch(points := plain[:-1].strip()):
        return Decimal(points.replace(",", ".")) / 100
    if clock := _CLOCK.fullmatch(plain):
        hour = int(clock[1]) % 12 + 12 * (clock[4] == "p") if clock[4] else int(clock[1])
        return f"{hour}:{clock[2]}:{clock[3] or '00'}"
    # A sheet makes midnight of a day, and the first day of a month.
    day = re.sub(r"[ t]00:00:00(\.0+)?$", "", plain)
    return re.sub(r"^(\d{4}-\d\d)-01$", r"\1", day) or " "


@lru_cache(maxsize=256)
def _meanings(values: tuple[str, ...]) -> dict[object, list[str]]:
    meanings: dict[object, list[str]] = {}
    for value in values:
        meanings.setdefault(_meaning(value), []).append(value)
    words = {value: value.lower() for value in values if value.lower() in TRUTHS}
    both = len({TRUTHS[word] for word in words.values()}) == 2
    for value, word in words.items():
        # F among M and F is no truth value, and nor is 1 among 0, 1 and 2.
        if len(word) > 1 or (len(words) == len(values) and both):
            found = meanings.setdefault(str(TRUTHS[word]).lower(), [])
            found += [value] * (value not in found)
    return meanings
