"""Recognising a table of ratings by its column names, and giving it the standard ones."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.errors import DataError
from tenfold.readers.names import Names, listed
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request
from tenfold.readers.style import Rule


def _ids(words: str) -> list[str]:
    return [word + suffix for suffix in ("id", "", "name") for word in words.split()]


_BUYERS = ["uid", "customerno", "customernumber", "custid", *_ids("buyer shopper listener")]
_EVENTS = ("invoice", "order", "purchase", "transaction", "event", "review", "rating")
# For each role the names that fill it, the likeliest first, in lower case and letters only.
_NAMES = {
    "user": [*_ids("user critic customer reviewer member reader visitor rater"), *_BUYERS],
    "item": [
        *_ids("item movie film product book bookmark song track artist game anime business recipe"),
        *("stockcode", "productcode", "itemcode", "productnumber", "itemnumber", "itemno"),
        *("articleid", "articlenumber", "iid", "isbn", "asin", "sku", "ean", "upc", "barcode"),
        *("url", "href", "title"),
    ],
    "rating": ["rating", "ratings", "stars", "bookrating", "userrating", "overall", "score"],
    "weight": [
        *("plays", "playcount", "listens", "listencount", "quantity", "qty", "purchases"),
        *("clicks", "views", "visits", "count", "weight", "units", "hours", "playtime"),
    ],
    "time": [
        *("timestamp", "time", "datetime", "date", "ratedat", "createdat", "unixreviewtime"),
        *(event + part for event in _EVENTS for part in ("timestamp", "datetime", "date", "time")),
        *("orderedat", "purchasedat", "playedat"),
    ],
    "title": [
        *("title", "movietitle", "booktitle", "itemname", "moviename", "productname"),
        *("artistname", "trackname", "songname", "productdescription", "itemdescription"),
    ],
    "tags": ["tags", "tag"],
}
# What may be known of a user or an item. Only these, as a column of mean ratings would leak.
_SIDE_NAMES = {
    "item": re.compile(
        "(item|product|movie|film|book|release)?(genres?|(sub)?category|categories|brand|author"
        "|artist|director|publisher|department|language|colou?r)|releaseyear|yearofpublication"
    ),
    "user": re.compile("(user|customer)?(age|gender|sex|occupation|country|region|city|segment)"),
}
_MOST_SPARE_COLUMNS = 10
_RULES = {
    "user": Rule("nominal", is_id=True),
    "item": Rule("nominal", is_id=True),
    "rating": Rule("number"),
    "weight": Rule("number"),
    "time": Rule(is_time=True),
    "title": Rule("text", is_id=True),
    "tags": Rule("text", is_id=True),
}


def allowed(request: Request) -> bool:
    """Whether the caller has left it open that the table is ratings."""
    return request.settings.kind == "ratings" or (
        request.settings.kind is None and request.hints is None
    )


def find_roles(
    request: Request, columns: list[str], own_target: str | None = None
) -> dict[str, str] | None:
    """The column for each role, if the table is one of ratings. Side data is `item.NAME`."""
    if not allowed(request):
        return None
    settings, names = request.settings, Names(request.file.name, columns)
    stated = {role: getattr(settings, role, None) for role in _NAMES}
    roles = {role: names.require(name, f"read.{role}") for role, name in stated.items() if name}
    insisted = settings.kind == "ratings" or bool(roles.keys() & {"user", "item", "weight"})
    if len(set(roles.values())) < len(roles):
        raise DataError(f"{request.file.name}: `read` gives one column two roles: {roles}.")
    roles = likely_roles(columns, roles)
    if "weight" in roles and "rating" in roles and not (settings.weight and settings.rating):
        del roles["rating" if settings.weight else "weight"]
    if absent := [role for role in ("user", "item") if role not in roles]:
        if insisted:
            raise DataError(
                f"{request.file.name} has no column that is plainly the {absent[0]}.",
                f"Name it with `tenfold add --{absent[0]} COL`, or `read.{absent[0]}` in "
                f"tenfold.toml. The columns are {listed(columns, 20)}.",
            )
        return None
    unused = [name for name in columns if name not in roles.values()]
    other_target = request.target is not None and names.require(
        request.target, "target"
    ) != roles.get("rating")
    # Many tables have a customer, a product and a score among their columns.
    spare = _MOST_SPARE_COLUMNS if "rating" in roles and own_target is None else 0
    spare = min(spare, 1) if roles.get("rating", "").lower() == "score" else spare
    if not insisted and (other_target or len(unused) > spare):
        return None
    sides = {
        f"{side}.{name}": name
        for name in unused
        for side, known in _SIDE_NAMES.items()
        if known.fullmatch(_letters(name))
    }
    if unused := [name for name in unused if name not in sides.values()]:
        request.notes.append(f"The table was read as ratings, without {listed(unused)}.")
    return {role: roles[role] for role in _NAMES if role in roles} | sides


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def likely_roles(columns: list[str], stated: dict[str, str]) -> dict[str, str]:
    plain = {_letters(name): name for name in reversed(columns)}
    roles = dict(stated)
    for role, known in _NAMES.items():
        free = (plain[n] for n in known if n in plain and plain[n] not in roles.values())
        if role not in roles and (found := next(free, None)):
            roles[role] = found
    is_invoice = "code" in roles.get("item", "").lower() and "title" not in roles
    if is_invoice and "description" in plain and plain["description"] not in roles.values():
        roles["title"] = plain["description"]
    return roles


def rules(request: Request, roles: dict[str, str]) -> dict[str, Rule]:
    known = request.schema.columns if request.schema else {}
    return {
        name: replace(_RULES.get(role, Rule(optional=True)), known=known.get(role))
        for role, name in roles.items()
    }


def assemble(
    request: Request,
    format: str,
    roles: dict[str, str],
    columns: dict[str, Any],
    origin: pd.DataFrame,
) -> Reading:
    """Takes columns that were read under `rules`."""
    values = {role: columns[name] for role, name in roles.items()}
    for role in values.keys() & {"rating", "weight"}:
        values[role] = pd.array(values[role], copy=False).to_numpy(np.float64, na_value=np.nan)
    for facts in (request.conventions.get(key, {}) for key in ("units", "zones")):
        facts |= {role: facts.pop(name) for role, name in roles.items() if name in facts}
    if "tags" in values and values["tags"].dtype != object:
        values["tags"] = _split_tags(values["tags"], one_each=roles["tags"].lower() == "tag")
    users, items = (_side_table(values, side) for side in ("user", "item"))
    frame, scale = pd.DataFrame(values, copy=False), request.settings.scale
    return Reading("ratings", format, frame, origin, items, scale=scale, users=users)


def _side_table(values: dict[str, Any], side: str) -> pd.DataFrame | None:
    """Takes the columns about users, or items, out of `values`, with the first value of each."""
    roles = [r for r in values if r.startswith(f"{side}.") or (side, r) == ("item", "title")]
    columns = {role.removeprefix(f"{side}."): values.pop(role) for role in roles}
    if not columns:
        return None
    table = pd.DataFrame(
        {side: values[side]} | ({"title": None} if side == "item" else {}) | columns
    )
    table = table.groupby(side, sort=False, observed=True).first().dropna(how="all").reset_index()
    words = [name for name, dtype in table.dtypes.items() if dtype.kind not in "if"]
    return table.astype(dict.fromkeys(words, "str"))


def item_titles(items: Any, titles: Any) -> pd.DataFrame:
    """Each item's first title."""
    table = pd.DataFrame({"item": items, "title": titles}).dropna().drop_duplicates("item")
    return table.astype("str").reset_index(drop=True)


def tag_column(tags: list[list[str]]) -> np.ndarray:
    return np.fromiter(tags, object, len(tags))


def _split_tags(text: Any, one_each: bool) -> np.ndarray:
    """By commas, bars or semicolons if the column has any, and else by spaces."""
    cells = pa.array(text.fillna(""))
    marks = (mark for mark in ",|;" if pc.any(pc.match_substring(cells, mark)).as_py())
    mark = "\0" if one_each else next(marks, None)
    split = ([tag.strip() for tag in cell.split(mark)] for cell in cells.to_pylist())
    return tag_column([[tag for tag in tags if tag] for tags in split])
