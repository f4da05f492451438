"""Runs the benchmarks, all or those named, and rewrites their part of docs/benchmarks.md."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from harness import Row

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
MODULES = ("pipeline", "trees", "recommenders", "reading", "scale")
_COSTS = ("s", "MB")


def line(module: str, row: Row) -> str:
    ratio = f"{row.peer / row.ours:.1f}x" if row.peer and row.unit in _COSTS else ""
    cells = row.job, figure(row.ours, row.unit), row.peer_name, figure(row.peer, row.unit)
    return f"| {' | '.join(cell or '' for cell in (module, *cells, ratio, row.agreement))} |\n"


def figure(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit not in _COSTS:
        return f"{value:.4f} {unit}"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def record(module: str) -> None:
    lines = [line(module, row) for row in import_module(module).measure()]
    print("".join(lines), end="")
    head, rule, body = re.split(r"(^\|[-:|]+\|\n)", PAGE.read_text("utf-8"), maxsplit=1, flags=re.M)
    table, _, rest = f"\n{body}".partition("\n\n")
    lines += [f"{old}\n" for old in table.split("\n") if old and not old.startswith(f"| {module} ")]
    lines.sort(key=lambda text: MODULES.index(text.split()[1]))
    PAGE.write_text(f"{head}{rule}{''.join(lines)}\n{rest}", "utf-8")


if __name__ == "__main__":
    names = sys.argv[1:] or MODULES
    if len(names) == 1:
        record(names[0])
    else:  # a process for each, so that none inherits another's memory or threads
        sys.exit(max(subprocess.run([sys.executable, __file__, name]).returncode for name in names))
