"""Terminal output: results on stdout, progress and warnings on stderr. Light to import."""

import logging
import os
import re
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

# Control and direction characters in users' text could move the cursor or reorder a line.
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"ok": "32", "held": "33", "failed_checks": "31", "error": "31"}
_SECONDS_BETWEEN_PIPED_LINES = 5


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    print(printable(text))


def warn(text: str) -> None:
    logging.getLogger("tenfold").warning("%s", text)


def print_json(value: Any) -> None:
    """Takes plain values and msgspec structs. NaN becomes null."""
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def show_error(message: str, *, as_json: bool = False) -> None:
    print(printable(f"error: {message}"), file=sys.stderr)
    if as_json:
        print_json({"status": "error", "error": message})


def print_table(
    header: Sequence[str], rows: Iterable[Iterable[Any]], status_column: int | None = None
) -> None:
    """Aligned columns, with numbers to the right. None is shown as a dash."""
    body = [list(row) for row in rows]
    cells = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    numeric = [any(isinstance(row[i], int | float) for row in body) for i in range(len(header))]
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for row in cells:
        line = []
        for index, text in enumerate(row):
            gap = " " * (widths[index] - _width(text))
            if coloured and index == status_column and text in _COLOURS:
                text = f"\x1b[{_COLOURS[text]}m{text}\x1b[0m"
            line.append(gap + text if numeric[index] else text + gap)
        print("  ".join(line).rstrip())


def _cell(value: Any) -> str:
    if value is None or value != value:
        return "-"
    text = f"{value:.4f}" if isinstance(value, float) else str(value)
    return printable(text).replace("\n", "\\n")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


class _Progress(logging.Handler):
    """DEBUG is progress: one line that rewrites itself, or in a pipe a line every few seconds."""

    def __init__(self) -> None:
        super().__init__()
        self.live = sys.stderr.isatty()
        self.verbose = bool(os.environ.get("TENFOLD_DEBUG"))
        self.last = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        text = printable(self.format(record) if self.verbose else record.getMessage())
        self.clear()
        if record.levelno > logging.DEBUG or self.verbose:
            sys.stderr.write(f"{text}\n")
        elif self.live:
            sys.stderr.write(text[: (os.get_terminal_size(2).columns or 80) - 1])
        elif time.monotonic() - self.last >= _SECONDS_BETWEEN_PIPED_LINES:
            self.last = time.monotonic()
            sys.stderr.write(f"{text}\n")
        sys.stderr.flush()

    def clear(self) -> None:
        if self.live:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()


def clear_progress() -> None:
    for handler in logging.getLogger("tenfold").handlers:
        if isinstance(handler, _Progress):
            handler.clear()


@contextmanager
def showing_progress() -> Iterator[None]:
    if hasattr(sys.stdout, "reconfigure"):  # a narrow locale must not stop the command
        sys.stdout.reconfigure(errors="backslashreplace")
    log, handler = logging.getLogger("tenfold"), _Progress()
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    try:
        yield
    finally:
        handler.clear()
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate
