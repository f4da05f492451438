"""Runs the benchmarks, all or those named, and rewrites their tables in docs/benchmarks.md."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from harness import Row

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
# A comment on the page names the module, or the function of one, that writes the table below it.
_TABLE = r"^<!-- ({}) -->\n(?:\|.*\n)*"
_HEADER = "Job", "Tenfold", "Peer", "Its figure", "Ratio", "Note"
_RULES = "---", "--:", "---", "--:", "--:", "---"
_COSTS = ("s", "ms", "MB")


def cells(row: Row) -> tuple[str, ...]:
    ratio = f"{row.peer / row.ours:.1f}x" if row.peer and row.unit in _COSTS else ""
    ours, theirs = figure(row.ours, row.unit), figure(row.peer, row.unit)
    return row.job, ours, row.peer_name or "", theirs, ratio, row.agreement


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit in _COSTS or unit.startswith("%") or value == round(value):
        number = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    else:
        number = f"{value:.4f}"
    return f"{number}{'' if unit.startswith('%') else ' '}{unit}".strip()


def table(rows: list[Row]) -> str:
    """Without the columns that no row fills."""
    body = list(map(cells, rows))
    used = [place for place in range(len(_HEADER)) if any(line[place] for line in body)]
    lines = _HEADER, _RULES, *body
    return "".join(f"| {' | '.join(line[place] for place in used)} |\n" for line in lines)


def record(name: str) -> None:
    module, _, function = name.partition(".")
    text = table(getattr(import_module(module), function or "measure")())
    print(text, flush=True)
    place, page = re.compile(_TABLE.format(re.escape(name)), re.M), PAGE.read_text("utf-8")
    PAGE.write_text(place.sub(lambda _: f"<!-- {name} -->\n{text}", page), "utf-8")


if __name__ == "__main__":
    known = re.findall(_TABLE.format(r"[\w.]+"), PAGE.read_text("utf-8"), re.M)
    names = sys.argv[1:] or known
    if not set(names) <= set(known):
        sys.exit(f"Choose from: {', '.join(known)}.")
    if len(names) == 1:
        record(names[0])
    else:  # a process for each, so that none inherits another's memory or threads
        sys.exit(max(subprocess.run([sys.executable, __file__, name]).returncode for name in names))
