"""Bookmark exports: Netscape HTML, the del.icio.us API's XML, and Delicious and Pinboard JSON."""

import html
import json
import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any, NamedTuple
from xml.sax import ContentHandler, SAXParseException

import numpy as np
import pandas as pd
import pyarrow as pa
from defusedxml import DefusedXmlException, sax

from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.faults import Fault, refuse
from tenfold.readers.inference import to_nominal
from tenfold.readers.ratings import item_titles, tag_column
from tenfold.readers.reading import Reading
from tenfold.readers.source import File, Request
from tenfold.readers.style import Rule, Style
from tenfold.readers.text import decode
from tenfold.readers.typed_tables import Cells, conform

_ENTRY = re.compile(r"<dt\b[^<>]*+>\s*+(?=<a\s)", re.I)
_LINK = re.compile(
    r"""<a\s((?:[^<>"'=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)>(.*?)</a\s*>""", re.I | re.S
)
_ATTRIBUTE = re.compile(r"""([\w-]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_REFERENCE = re.compile(r"&(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{1,32};)")
_JSON_GAP = re.compile(r"\s*+")
_YES, _NO = ("1", "yes", "true"), ("0", "no", "false")
_TOO_DEEP = f"it is nested past the limit of {limits.NESTING} levels"


class Bookmark(NamedTuple):
    line: int
    url: str
    title: str
    tags: list[str]
    time: str
    private: bool
    owner: str = ""


def read_bookmarks(request: Request) -> Reading:
    """Each file is one user."""
    files, parts, private = request.files, [], 0
    stems = [re.sub(r"(?i)\.\w+(\.gz)?$", "", file.own_name) for file in files]
    users = stems if len(set(stems)) == len(stems) else [file.own_name for file in files]
    for file, user in zip(files, users, strict=True):
        found = list(_parse(file, request.settings.encoding))
        kept = [each for each in found if request.settings.include_private or not each.private]
        private += len(found) - len(kept)
        owner = found[0].owner if found and len(files) == 1 else ""
        parts.append(_table(request, file, kept).assign(user=owner or user, file=file.own_name))
    if private:
        request.notes.append(
            f"Private bookmarks were left out: {private:,}. `read.include_private` keeps them."
        )
    table = pd.concat(parts, ignore_index=True)
    ids = {
        name: to_nominal(pa.array(table[name].tolist(), pa.string())) for name in ("user", "item")
    }
    frame = pd.DataFrame(ids | {"time": table["time"], "tags": table["tags"]})
    origin = table[["line", "file"] if len(files) > 1 else ["line"]]
    return Reading(
        "ratings", "bookmarks", frame, origin, item_titles(table["item"], table["title"])
    )


def _table(request: Request, file: File, bookmarks: list[Bookmark]) -> pd.DataFrame:
    for bookmark in bookmarks:
        if not bookmark.url:
            raise file.error(bookmark.line, "the bookmark has no address")
    lines = np.array([each.line for each in bookmarks], np.int64)
    try:
        times = pa.array([each.time for each in bookmarks], pa.string())
        pa.array([text for each in bookmarks for text in (each.url, each.title, *each.tags)])
    except UnicodeError:
        raise DataError(f"{file.name} holds half of a character's \\u escape.") from None
    found = conform("time", Cells(times), lines, Rule("date"), Style(request.settings))
    refuse(file, [found] if isinstance(found, Fault) else [])
    columns = {
        "line": lines,
        "item": pd.array([each.url for each in bookmarks], "str"),
        "title": pd.array([each.title or None for each in bookmarks], "str"),
        "time": found[0],
        "tags": tag_column([each.tags for each in bookmarks]),
    }
    return pd.DataFrame(columns)


def _parse(file: File, encoding: str | None) -> Iterator[Bookmark]:
    content = file.content(limits.DOCUMENT_BYTES)
    if not encoding and re.match(rb"(\xef\xbb\xbf)?<\?xml", content):  # it names its own encoding
        return _from_xml(file, content)
    text = decode(file, content, encoding=encoding or "utf-8").removeprefix("\ufeff")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.lstrip().startswith(("[", "{")):
        return _from_json(file, text)
    if re.match(r"\s*<(\?xml|(!DOCTYPE )?posts\b)", text):
        return _from_xml(file, re.sub(r"^(\s*)<\?xml[^>]*>", r"\1", text).encode())
    return _from_html(file, text)


def _tags(tags: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, tags))))


def _is_private(fields: dict[str, Any]) -> bool:
    private, shared = (str(fields.get(name)).strip().lower() for name in ("private", "shared"))
    return private in _YES or shared in _NO


def _from_html(file: File, text: str) -> Iterator[Bookmark]:
    """Notes are not escaped, so an HTML parser would let a `<!--` in one hide all that follows."""
    starts = [found.end() for found in _ENTRY.finditer(text)]
    if not starts and "netscape-bookmark" not in text[:1000].lower():
        raise DataError(f"{file.name} is not a bookmark export: it has no `<DT><A HREF=...>`.")
    line, counted = 1, 0
    for start, stop in zip(starts, [*starts[1:], len(text)], strict=False):
        line, counted = line + text.count("\n", counted, start), start
        link = _LINK.match(text, start, stop)
        if link is None:
            raise file.error(line, "the bookmark's `<A ...>` or a quote in it is never closed")
        fields = {
            name.lower(): _unescape("".join(values)).strip()
            for name, *values in _ATTRIBUTE.findall(link[1])
        }
        url, tags = fields.get("href", ""), _tags(fields.get("tags", "").split(","))
        title = " ".join(_unescape(link[2]).split())
        yield Bookmark(line, url, title, tags, fields.get("add_date", ""), _is_private(fields))


def _unescape(text: str) -> str:
    """Whole references only: `html.unescape` would turn an address's `&copy=2` into a sign."""

    def replace(found: re.Match[str]) -> str:
        return html.unescape(found[0]) if found[1][0] == "#" else html5.get(found[1], found[0])

    return _REFERENCE.sub(replace, text)


class _Posts(ContentHandler):
    def __init__(self, file: File) -> None:
        super().__init__()
        self.file, self.depth, self.owner = file, 0, ""
        self.bookmarks: list[Bookmark] = []

    def setDocumentLocator(self, locator: Any) -> None:
        self.locator = locator

    def startElement(self, name: str, attrs: Any) -> None:
        line, fields = self.locator.getLineNumber(), {k.lower(): v for k, v in attrs.items()}
        self.depth += 1
        if self.depth > limits.NESTING:
            raise self.file.error(line, _TOO_DEEP)
        if self.depth == 1:
            if name.lower() != "posts":
                raise self.file.error(line, "a del.icio.us export starts with `<posts>`")
            self.owner = fields.get("user", "")
        elif name.lower() == "post":
            url, title, tags, time = (
                fields.get(key, "").strip() for key in ("href", "description", "tag", "time")
            )
            self.bookmarks.append(
                Bookmark(
                    line, url, title, _tags(tags.split()), time, _is_private(fields), self.owner
                )
            )

    def endElement(self, name: str) -> None:
        self.depth -= 1


def _from_xml(file: File, content: bytes) -> Iterator[Bookmark]:
    posts = _Posts(file)
    try:
        sax.parseString(content, posts)
    except SAXParseException as error:
        raise file.error(error.getLineNumber() or 1, f"bad XML: {error.getMessage()}") from None
    except DefusedXmlException:
        raise DataError(f"{file.name} declares XML entities, which Tenfold refuses.") from None
    except DataError:
        raise
    except (LookupError, ValueError) as error:
        raise DataError(f"{file.name}: {error}.", "Set `read.encoding`.") from None
    return iter(posts.bookmarks)


def _from_json(file: File, text: str) -> Iterator[Bookmark]:
    for line, entry in _json_entries(file, text):
        fields = {k.lower(): v for k, v in entry.items()} if isinstance(entry, dict) else {}
        if not isinstance(url := fields.get("href") or fields.get("url"), str):
            raise file.error(
                line,
                "expected a bookmark, with `href` or `url`",
                "A JSON list is read as a bookmark export. Save a table as JSON Lines or CSV.",
            )
        # Pinboard keeps the API's names, in which `description` is the title.
        title = fields.get("title", fields.get("description") if "href" in fields else None)
        tags, time = fields.get("tags") or [], fields.get("time") or fields.get("created") or ""
        words = list(map(str, tags)) if isinstance(tags, list) else str(tags).split()
        yield Bookmark(
            line,
            url.strip(),
            str(title or "").strip(),
            _tags(words),
            str(time).strip(),
            _is_private(fields),
            str(fields.get("owner") or ""),
        )


def _json_entries(file: File, text: str) -> Iterator[tuple[int, Any]]:
    """The members of the document's list, each with its line."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise file.error(error.lineno, f"bad JSON: {error.msg}") from None
    except RecursionError:
        raise DataError(f"{file.name}: {_TOO_DEEP}.") from None
    except ValueError as error:
        raise DataError(f"{file.name}: {str(error).partition(';')[0]}.") from None
    if not isinstance(document, list):
        raise DataError(f"{file.name} is not a Delicious or Pinboard export, which is a list.")
    decoder, line, counted, place = json.JSONDecoder(), 1, 0, text.index("[")
    for entry in document:
        start = _after_gap(text, place + 1)
        line, counted = line + text.count("\n", counted, start), start
        yield line, entry
        place = _after_gap(text, decoder.raw_decode(text, start)[1])


def _after_gap(text: str, place: int) -> int:
    return _JSON_GAP.match(text, place).end()  # type: ignore[union-attr]
