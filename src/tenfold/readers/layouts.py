"""Well-known files that have no header, recognised by the shape of their rows."""

import re
from dataclasses import dataclass, field

from tenfold.readers.style import Rule


@dataclass(frozen=True)
class Layout:
    format: str
    rules: dict[str, Rule]
    row: str  # a pattern for a row, with its cells joined by tabs
    target: str | None = None  # the last column, which rows to be scored may lack
    identifiers: list[str] = field(default_factory=list)
    credit: str | None = None


def _nominal(*values: int) -> Rule:
    return Rule("nominal", values)


_FLAG, _NUMBER = Rule("boolean"), Rule("number")
_ZOO_FLAGS = ["hair", "feathers", "eggs", "milk", "airborne", "aquatic", "predator", "toothed"]
_ZOO_FLAGS += ["backbone", "breathes", "venomous", "fins"]
_ZOO = Layout(
    "zoo",
    {"animal_name": Rule("text")}
    | dict.fromkeys(_ZOO_FLAGS, _FLAG)
    | {"legs": _nominal(0, 2, 4, 5, 6, 8)}
    | dict.fromkeys(("tail", "domestic", "catsize"), _FLAG)
    | {"type": _nominal(1, 2, 3, 4, 5, 6, 7)},
    r"[^\t\d][^\t]*(\t[01?]?){12}\t(\d+|\??)(\t[01?]?){3}(\t[\d?]?)?",
    target="type",
    identifiers=["animal_name"],
    credit="Zoo, by Richard Forsyth (1990), UCI Machine Learning Repository, "
    "doi:10.24432/C5R59V. CC BY 4.0.",
)
_CLEVELAND = Layout(
    "cleveland",
    {
        "age": _NUMBER,
        "sex": _nominal(0, 1),
        "cp": _nominal(1, 2, 3, 4),
        "trestbps": _NUMBER,
        "chol": _NUMBER,
        "fbs": _nominal(0, 1),
        "restecg": _nominal(0, 1, 2),
        "thalach": _NUMBER,
        "exang": _nominal(0, 1),
        "oldpeak": _NUMBER,
        "slope": _nominal(1, 2, 3),
        "ca": _NUMBER,
        "thal": _nominal(3, 6, 7),
        "num": _nominal(0, 1, 2, 3, 4),
    },
    "\t".join(
        rf"(({cell})([.,]0+)?|\??)"
        for cell in (
            *(r"\d\d", "[01]", "[1-4]", r"\d{2,3}", r"\d{1,3}", "[01]", "[012]", r"\d{2,3}"),
            *("[01]", r"-?\d?[.,]?\d+", "[123]", "[0-3]", "[367]"),
        )
    )
    + r"(\t(\d([.,]0+)?|\??))?",
    target="num",
    credit="Heart Disease, by Janosi, Steinbrunn, Pfisterer and Detrano (1989), "
    "UCI Machine Learning Repository, doi:10.24432/C52P4X. CC BY 4.0.",
)


def _ratings(row: str, *names: str) -> Layout:
    return Layout("ratings", dict.fromkeys(names, Rule()), row)


_ID = r"[^\t.]+"
_STARS = r"(10|\d)([.,]\d+)?"
LAYOUTS = {"zoo": _ZOO, "cleveland": _CLEVELAND}
_TIMED = _ratings(rf"{_ID}\t{_ID}\t{_STARS}\t\d{{9,13}}", "user", "item", "rating", "time")
_PAIRS = _ratings(rf"\d+\t\d+|{_ID}\thttps?://[^\t]+", "user", "item")


def recognise(rows: list[list[str]]) -> Layout | None:
    """The layout that most rows fit. The rest then get errors that name their lines."""
    lines = ["\t".join(cells) for cells in rows[:100] if len(cells) <= len(_ZOO.rules)]
    for layout in (*LAYOUTS.values(), _TIMED, _PAIRS):
        fitting = [line for line in lines if len(line) < 5000 and re.fullmatch(layout.row, line)]
        if len(fitting) > len(rows[:100]) / 2:
            # Two columns of whole numbers may as well be a feature and a class.
            few_items = layout is _PAIRS and len({line.split("\t")[1] for line in fitting}) <= 2
            return None if few_items and len(fitting) > 2 else layout
    return None
