"""The kinds of value that settings take, and the base of every table of them."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert, to_builtins

Scalar = str | int | float | bool
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Duration = Annotated[str, Meta(pattern=r"^\d+(\.\d+)? ?[smhdw]$")]
ColumnType = Literal["number", "nominal", "boolean", "text", "date"]
Severity = Literal["error", "warning"]

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def seconds(duration: Duration) -> float:
    """The length of a duration such as `30s` or `2d`."""
    return float(duration[:-1]) * _SECONDS[duration[-1]]


class Settings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table of `tenfold.toml`."""

    def __reduce__(self) -> tuple[Any, ...]:
        """`omit_defaults` goes by identity, which a plain pickle would lose on the way to Dask."""
        return convert, (to_builtins(self), type(self))
