"""Dividing a node's range among its branches, in place and keeping each column sorted.

The range becomes `[missing | branch | ... | largest branch]`, and the missing part is also set
aside. Each branch in turn merges it back in, over the end of what lay before it, which by then has
been grown. So a missing value goes down every branch without the columns ever growing.
"""

from typing import NamedTuple

import numpy as np

from tenfold.models.c45.arithmetic import Integers, Records
from tenfold.models.c45.columns import end_of_rank
from tenfold.models.compiling import subroutine

PART = np.dtype(
    [
        ("source", "i8"),  # where its entries start in the column of the feature that splits
        ("size", "i8"),
        ("start", "i8"),  # where they go
        ("cursor", "i8"),
        ("shift", "i8"),  # from a row's new slot to its place among the divided members
        ("weight", "f8"),
    ]
)


class Moves(NamedTuple):
    """Scratch space for dividing."""

    parts: Records  # the missing rows, then the branches
    destinations: Integers  # by slot: `part << 32 | new slot`
    entries: Integers
    members: Records
    places: Integers  # by place among the divided members: where the row's entry is


@subroutine
def lay_out(entries: Integers, n_known: int, cut: int, parts: Records) -> int:
    """Fill `parts` from the splitting column and count them. A `cut` of 0 parts every value."""
    parts[0].source, parts[0].size = n_known, len(entries) - n_known
    count = largest = 1
    source = 0
    while source < n_known:
        if cut == 0:
            end = end_of_rank(entries, source, entries[source] >> 32)
        else:
            end = cut if source == 0 else n_known
        parts[count].source, parts[count].size = source, end - source
        largest = count if end - source > parts[largest].size else largest
        source = end
        count += 1
    last, other = parts[count - 1], parts[largest]
    last.source, other.source = other.source, last.source
    last.size, other.size = other.size, last.size
    start = 0
    for part in parts[:count]:
        part.start = start
        start += part.size
    return count


@subroutine
def divide_members(entries: Integers, members: Records, parts: Records, moves: Moves) -> None:
    """Also weighs the parts, and fills `moves.destinations`."""
    copy(members, moves.members)
    for index in range(len(parts)):
        part = parts[index]
        first_slot = index << 32 | (parts[0].size if index else 0)
        own, target = entries[part.source : part.source + part.size], members[part.start :]
        weight, part.shift = 0.0, part.start - np.uint32(first_slot)
        for at in range(len(own)):
            slot = np.uint32(own[at])
            target[at] = moves.members[slot]
            weight += moves.members[slot].weight
            moves.destinations[slot] = first_slot + at
        part.weight = weight


@subroutine
def divide_column(entries: Integers, parts: Records, moves: Moves) -> None:
    quarter = len(entries) // 4
    if entries[quarter] >> 32 == entries[len(entries) - 1 - quarter] >> 32:
        _divide_around(entries[quarter] >> 32, entries, parts, moves)
    else:
        _divide_each(entries, parts, moves)


@subroutine
def _divide_around(common: int, entries: Integers, parts: Records, moves: Moves) -> None:
    """For a column that is mostly of one rank, within which the order is free.

    Every row first gets that rank. The few others are then swapped to the ends of their parts.
    """
    others, n_low = moves.entries, 0
    while entries[np.uint64(n_low)] >> 32 != common:
        others[np.uint64(n_low)] = entries[np.uint64(n_low)]
        n_low += 1
    n_others, high = n_low, len(entries) - 1
    while entries[np.uint64(high)] >> 32 != common:
        others[np.uint64(n_others)] = entries[np.uint64(high)]
        n_others += 1
        high -= 1
    for at in range(len(entries)):
        moves.places[at] = at
    for part in parts:
        own = entries[part.start : part.start + part.size]
        first = common << 32 | part.start - part.shift
        for at in range(len(own)):
            own[at] = first + at
        part.cursor = part.start
    if n_low:
        _swap_in(others[:n_low], 1, entries, parts, moves)
    for part in parts:
        part.cursor = part.start + part.size - 1
    _swap_in(others[n_low:n_others], -1, entries, parts, moves)


@subroutine
def _swap_in(others: Integers, step: int, entries: Integers, parts: Records, moves: Moves) -> None:
    for entry in others:
        destination = moves.destinations[np.uint32(entry)]
        part, slot = parts[np.uint32(destination >> 32)], np.uint32(destination)
        source, target = moves.places[np.uint64(slot + part.shift)], np.uint64(part.cursor)
        displaced = entries[target]
        entries[np.uint64(source)] = displaced
        moves.places[np.uint64(np.uint32(displaced) + part.shift)] = source
        entries[target] = entry & -(2**32) | slot
        part.cursor += step


@subroutine
def _divide_each(entries: Integers, parts: Records, moves: Moves) -> None:
    # The largest branch packs toward the end. Writing both ways spares an unpredictable jump.
    largest, kept, moved = len(parts) - 1, len(entries) - 1, 0
    for at in range(len(entries) - 1, -1, -1):
        entry = entries[np.uint64(at)]
        destination = moves.destinations[np.uint32(entry)]
        entries[np.uint64(kept)] = entry & -(2**32) | np.uint32(destination)
        moves.entries[np.uint64(moved)] = entry
        stays = destination >> 32 == largest
        kept -= stays
        moved += 1 - stays
    for part in parts:
        part.cursor = part.start
    for at in range(moved - 1, -1, -1):
        entry = moves.entries[np.uint64(at)]
        destination = moves.destinations[np.uint32(entry)]
        part = parts[np.uint32(destination >> 32)]
        entries[np.uint64(part.cursor)] = entry & -(2**32) | np.uint32(destination)
        part.cursor += 1


@subroutine
def merge_column(missing: Integers, entries: Integers) -> None:
    """Merge `missing` with the sorted `entries[len(missing):]`, to fill `entries`."""
    source, target = len(missing), 0
    for entry in missing:
        limit = entry & -(2**32)
        while source < len(entries) and entries[np.uint64(source)] < limit:
            entries[np.uint64(target)] = entries[np.uint64(source)]
            source += 1
            target += 1
        entries[np.uint64(target)] = entry
        target += 1


@subroutine
def copy(source: Records, target: Records) -> None:
    for at in range(len(source)):
        target[at] = source[at]
