"""MovieLens's files about its films and its users."""

from collections.abc import Iterator

import pandas as pd

from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType
from tenfold.errors import DataError
from tenfold.readers.delimited import read_delimited
from tenfold.readers.names import Names
from tenfold.readers.source import File, Request
from tenfold.readers.text import blocks, published_encoding

# Of the last 18 flags in u.item, which follow one for "unknown".
_GENRES = (
    "Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|Film-Noir|"
    "Horror|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)
_PEOPLE = {
    "u.user": ("|", ["user", "age", "gender", "occupation"]),
    "users.dat": ("::", ["user", "gender", "age", "occupation"]),
}


def read_films(request: Request) -> pd.DataFrame | None:
    """`item`, `title` and, where they are known, `genres`, `year` and `tags`."""
    if (films := _catalogue(request)) is None:
        return None
    films = films.dropna(subset=["item", "title"]).drop_duplicates("item").astype("str")
    films["genres"] = films["genres"].mask(films["genres"].isin(["", "(no genres listed)"]))
    films["year"] = films["title"].str.extract(r"\(([0-9]{4})\)[^0-9]*$")[0].astype(float)
    films["tags"] = films["item"].map(_tags(request)).astype("str")
    empty = [name for name in ("genres", "year", "tags") if films[name].isna().all()]
    return films.drop(columns=empty).reset_index(drop=True)


def read_people(request: Request) -> pd.DataFrame | None:
    for name, (separator, columns) in _PEOPLE.items():
        if file := request.beside(name):
            rows = [cells[:4] for _, cells in _rows(request, file, separator) if len(cells) == 5]
            people = pd.DataFrame(rows, columns=columns, dtype="str").drop_duplicates("user")
            people["age"] = pd.to_numeric(people["age"], errors="coerce").astype(float)
            return people.reset_index(drop=True) if rows else None
    return None


def _catalogue(request: Request) -> pd.DataFrame | None:
    columns = ["item", "title", "genres"]
    for name, separator in (("u.item", "|"), ("movies.dat", "::")):
        if file := request.beside(name):
            rows = [_film(file, *row, separator) for row in _rows(request, file, separator)]
            return pd.DataFrame(rows, columns=columns)
    if (file := request.beside("movies.csv")) is None:
        return None
    table = _table(request, file, "title", "genres")
    if not {"item", "title"} <= set(table):
        request.notes.append(f"{file.name} gives no titles: it lacks `movieId` or `title`.")
        return None
    return table.reindex(columns=columns)


def _film(file: File, line: int, cells: list[str], separator: str) -> tuple[str, str, str]:
    if len(cells) < 2:
        raise file.error(line, f"expected a movie's id, {separator!r} and its title")
    if separator == "::":  # genres come last, and a title may hold colons
        title, genres = ("::".join(cells[1:-1]), cells[-1]) if cells[2:] else (cells[1], "")
        return cells[0], title, genres
    flags = zip(_GENRES.split("|"), cells[6:], strict=False)
    return cells[0], cells[1], "|".join(genre for genre, flag in flags if flag == "1")


def _tags(request: Request) -> pd.Series:
    """By item. These files only add to the ratings, so one that is something else is left out."""
    pairs = pd.DataFrame()
    try:
        if file := request.beside("tags.csv"):
            pairs = _table(request, file, "tag")
        elif file := request.beside("tags.dat"):
            rows = [cells[1:3] for _, cells in _rows(request, file, "::") if len(cells) == 4]
            pairs = pd.DataFrame(rows, columns=["item", "tag"])
    except DataError as error:
        request.notes.append(f"The tags were left out. {str(error).splitlines()[0]}")
    pairs = pairs.reindex(columns=["item", "tag"]).dropna().astype("str")
    pairs["tag"] = pairs["tag"].str.lower().str.replace("|", " ")
    return pairs.drop_duplicates().groupby("item")["tag"].agg("|".join)


def _table(request: Request, file: File, *columns: str) -> pd.DataFrame:
    """`item`, and those of `columns` that the CSV file has, as text."""
    hints: dict[str, ColumnType] = dict.fromkeys(("movieId", "movie_id", *columns), "text")
    settings = ReadSettings(encoding=request.settings.encoding, missing=[], header=True)
    frame = read_delimited(Request([file], settings, hints=hints)).frame
    names = Names(file.name, frame)
    own = {"item": names.find("movieId") or names.find("movie_id")}
    own |= {column: names.find(column) for column in columns}
    return pd.DataFrame({role: frame[name] for role, name in own.items() if name})


def _rows(request: Request, file: File, separator: str) -> Iterator[tuple[int, list[str]]]:
    for block in blocks(file, request.settings.encoding or published_encoding(file)):
        for line, text in enumerate(block.data.decode(errors="replace").split("\n"), block.line):
            if text.strip():
                yield line, [cell.strip() for cell in text.split(separator)]
