"""A page as GitHub-flavoured Markdown. Each chart gives way to its text alternative."""

import re
from collections.abc import Iterable
from typing import assert_never

from tenfold.reporting import blocks as b
from tenfold.reporting.wording import visible

# What can start markup within a line, then what makes a bare address a link, then line starts.
_MARKUP = re.compile(
    r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])"
    r"|:(?=//)|(?<=www)\.|@(?=[^\s@]*\.\w)"
    r"|^[-+=](?![\d.])",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def to_markdown(page: b.Page) -> str:
    parts = [f"# {_escape(page.title)}", _escape(page.subtitle), _join(page.lead)]
    for section in page.sections:
        parts += [f"## {_escape(section.title)}", _join(section.blocks)]
    return visible("\n\n".join(parts)) + "\n"


def _escape(text: str) -> str:
    line = " ".join(text.split())
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def _prose(text: str) -> str:
    parts = b.CODE.split(" ".join(text.split()))
    return "".join(
        f"`{part}`" if odd % 2 else part.replace(part.strip(), _escape(part), 1)
        for odd, part in enumerate(parts)
    )


def _join(blocks: Iterable[b.Block]) -> str:
    return "\n\n".join(filter(None, map(_render, blocks)))


def _render(block: b.Block) -> str:
    match block:
        case b.Heading(text):
            return f"### {_escape(text)}"
        case b.Paragraph(text) | b.Chart(alternative=text):
            return _prose(text)
        case b.Bullets(items):
            return "\n".join(f"- {_prose(item)}" for item in items)
        case b.Listing(text):
            return _fenced(text)
        case b.Table():
            return _table(block)
        case b.Card(question, answer, details):
            return " ".join([f"**{_escape(question)}: {_escape(answer)}.**", *map(_prose, details)])
        case b.Outline(branches):
            lines = (f"{'|   ' * each.depth}{each.condition} {each.outcome}" for each in branches)
            return _fenced("\n".join(lines))
        case b.Fold(title, inner):
            return f"#### {_escape(title)}\n\n{_join(inner)}"
        case b.Columns(inner):
            return _join(inner)
    assert_never(block)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _table(table: b.Table) -> str:
    rows = [
        [_escape(name) for name in table.header],
        ["---:" if numeric else "---" for numeric in table.numeric_columns()],
        *([_cell(cell) for cell in row] for row in table.cells()),
    ]
    caption = f"{_escape(table.caption)}\n\n" if table.caption else ""
    return caption + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: b.Cell) -> str:
    text = (_prose if cell.prose else _escape)(cell.text)
    return f"**{text}**" if cell.strong and text else text
