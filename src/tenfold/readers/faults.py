"""Bad lines, gathered so that one message gives them all."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tenfold.readers.source import File
from tenfold.readers.strings import BadValue, quote

_MOST_LINES = 50
_MOST_KINDS = 10


class Fault(NamedTuple):
    kind: str  # faults of one kind are counted together
    problem: str  # of the first line
    fix: str | None
    lines: np.ndarray


def value_fault(
    name: str, bad: BadValue, text: pa.Array, codes: np.ndarray, lines: np.ndarray
) -> Fault:
    """For a column `text[codes]`, where `bad` points into `text`."""
    rows = np.flatnonzero(np.isin(codes, bad.indexes))
    value = quote(text[int(codes[rows[0]])].as_py())
    return Fault(name, f"{value} in column {name!r} {bad.problem}", bad.fix, lines[rows])


def refuse(file: File, faults: Iterable[Fault]) -> None:
    """Raises a DataError if there are any."""
    by_kind: dict[str, list[Fault]] = {}
    for fault in sorted(faults, key=lambda fault: int(fault.lines[0])):
        by_kind.setdefault(fault.kind, []).append(fault)
    if not by_kind:
        return
    kinds = list(by_kind.values())
    first, *others = (_describe(alike) for alike in kinds[:_MOST_KINDS])
    text = "".join([first[1], *(f".\nLine {line}: {problem}" for line, problem in others)])
    if len(kinds) > _MOST_KINDS:
        text += f".\n{len(kinds) - _MOST_KINDS:,} more columns have such faults"
    fixes = dict.fromkeys(alike[0].fix for alike in kinds[:_MOST_KINDS] if alike[0].fix)
    raise file.error(first[0], text, " ".join(map(str, fixes)) or None)


def _describe(alike: list[Fault]) -> tuple[int, str]:
    lines = np.unique(np.concatenate([fault.lines for fault in alike]))
    if len(lines) == 1:
        return lines[0], alike[0].problem
    shown = ", ".join(map(str, lines[:_MOST_LINES].tolist()))
    more = f" and {len(lines) - _MOST_LINES:,} more" if len(lines) > _MOST_LINES else ""
    return lines[0], f"{alike[0].problem}. {len(lines):,} lines have such a fault: {shown}{more}"
