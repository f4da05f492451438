"""What a page is made of, in no format yet. Every string is plain text, never markup."""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Tone = Literal["good", "warning", "bad", "plain"]
# In a sentence, Tenfold puts a command, an option or a setting between backticks.
CODE = re.compile(r"`((?:tenfold |--)[^`\n]+|[a-z][\w.@]*(?: = [^`\n]+)?)`")


class Cell(Struct, frozen=True):
    """A table cell that is more than a plain string."""

    text: str
    numeric: bool = False
    strong: bool = False
    tone: Tone = "plain"
    shade: float | None = None  # 0 to 1: how dark the background is
    bar: float | None = None  # 0 to 1: the length of a bar beside the text
    link: str | None = None  # a relative address, already quoted
    prose: bool = False  # a sentence of Tenfold's, and not a value of the user's


class Table(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    matrix: bool = False  # keeps its grid on a phone, where other wide tables are stacked

    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]

    def numeric_columns(self) -> list[bool]:
        columns = zip(*self.rows, strict=True)
        return [any(isinstance(c, Cell) and c.numeric for c in column) for column in columns]


class Heading(Struct, frozen=True):
    text: str


class Paragraph(Struct, frozen=True):
    text: str


class Bullets(Struct, frozen=True):
    items: Sequence[str]


class Listing(Struct, frozen=True):
    """Lines in a fixed-width font."""

    text: str


class Chart(Struct, frozen=True):
    """`draw` gives SVG, and is called only for HTML. `alternative` says what the chart shows."""

    caption: str
    alternative: str
    draw: Callable[[], str]
    wide: bool = False


class Card(Struct, frozen=True):
    """A question, its answer in a few words, and the details."""

    question: str
    answer: str
    details: Sequence[str] = ()
    tone: Tone = "plain"
    link: str | None = None


class Branch(Struct, frozen=True):
    condition: str
    outcome: str
    depth: int  # from 0
    opened: bool = False


class Outline(Struct, frozen=True):
    """A tree in pre-order, whose branches can be folded."""

    branches: Sequence[Branch]


class Fold(Struct, frozen=True):
    """Detail that starts closed."""

    title: str
    blocks: Sequence["Block"]


class Columns(Struct, frozen=True):
    """Side by side where there is room."""

    blocks: Sequence["Block"]


Block = Table | Heading | Paragraph | Bullets | Listing | Chart | Card | Outline | Fold | Columns


class Section(Struct, frozen=True):
    title: str
    blocks: Sequence[Block]


class Page(Struct, frozen=True):
    title: str
    subtitle: str
    lead: Sequence[Block]  # the first screen
    sections: Sequence[Section]
    index_link: str | None = None


def table_with_rest(table: Table, shown: int, noun: str) -> list[Block]:
    """The table's first rows, with any others folded away. Nothing if it has no rows."""
    if len(table.rows) <= shown * 1.25:
        return [table] if table.rows else []
    rest = replace(table, rows=table.rows[shown:], caption="")
    title = f"The other {len(rest.rows):,} {noun}"
    return [replace(table, rows=table.rows[:shown]), Fold(title, [rest])]
