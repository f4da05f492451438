"""Recognising the columns that only name rows."""

import re
from collections.abc import Iterable

import pandas as pd

from tenfold.readers.reading import Reading

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_WHOLE_NAME = re.compile(r"(?i)index|idx|row|unnamed.*|#|.*[a-z] ?#")
_LAST_WORDS = {"id", "uuid", "guid", "key", "no", "nr", "num", "number"}
# A name in one case, such as CUSTOMERID, does not show where its words meet.
_RUN_TOGETHER = re.compile(
    r".+(id|number)|(row|record|case|ticket|order|invoice|account|acct|customer|cust|client|user"
    r"|member|patient|student|employee|emp|policy|claim|loan|serial|part|product|item|transaction"
    r"|receipt|ref|reference|contract|booking|primary)(key|no|nr|num)"
)
_ORDINARY_WORD = re.compile(
    r".*(paid|valid|[^m]acid|lipid|liquid|fluid|solid|humid|rapid|hybrid|covid|thyroid|steroid"
    r"|opioid|centroid|android|medicaid|(max|min|high|low|est|last|first|open|ing|final)bid)"
    r"|(a|b|k|l|m|r|ac|gr|vo|la|ma|ra|sa|ar|sk)id"
)
_NEARLY_ALL = 0.9
_ROWS_TO_TELL = 20  # in fewer, different values may be chance
_JUDGED_TEXTS = 1_000
_WORDS_OF_PROSE = 4


def find_identifiers(data: Reading, candidates: Iterable[str] | None = None) -> list[str]:
    """Those of `candidates` that name rows. By default, any column but the target may."""
    if candidates is None:
        candidates = (name for name in data.frame if name != data.target)
    names = list(candidates)
    return [name for name in names if _is_identifier(data, name, alone=len(names) == 1)]


def has_identifier_name(name: str) -> bool:
    """Such as `order_id`, `CustomerKey`, `ACCOUNTID` or `id_client`, but not `paid`."""
    words = [word.lower() for word in _WORD.findall(name)] or [""]
    if _WHOLE_NAME.fullmatch(name) or words[-1] in _LAST_WORDS or words[0] == "id":
        return True
    return bool(_RUN_TOGETHER.fullmatch(words[-1]) and not _ORDINARY_WORD.fullmatch(words[-1]))


def is_prose(column: pd.Series) -> bool:
    """Whether the values are sentences, rather than names or codes."""
    if column.dtype.kind != "O" or column.dtype == object:
        return False
    texts = column.dropna()[:_JUDGED_TEXTS].astype("str")
    return len(texts) > 0 and bool(texts.str.count(r"\S+").mean() >= _WORDS_OF_PROSE)


def _is_identifier(data: Reading, name: str, *, alone: bool) -> bool:
    if name in data.identifiers or name in data.declared:
        return name in data.identifiers
    column, named = data.frame[name], has_identifier_name(name)
    first = name == data.frame.columns[0] and not alone and data.format != "arff"
    if column.dtype.kind in "iuf" and (named or first):
        column = column.dropna()
        counts = len(column) >= _ROWS_TO_TELL and (column.diff().iloc[1:] == 1).all()
        return bool(counts or (named and (column % 1 == 0).all() and _rarely_repeats(column)))
    if column.dtype.kind == "O" and column.dtype != object and _rarely_repeats(column):
        return named or ((not alone or len(column) >= _ROWS_TO_TELL) and not is_prose(column))
    return False


def _rarely_repeats(column: pd.Series) -> bool:
    rows = int(column.count())
    return rows > 2 and column.nunique() >= _NEARLY_ALL * rows
