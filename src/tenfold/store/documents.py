"""JSON documents that carry the store's format version."""

from pathlib import Path
from typing import TypeVar

import msgspec

from tenfold.errors import StoreError
from tenfold.store.files import write_atomically

FORMAT_VERSION = 2


class Document(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION


class DamagedError(StoreError):
    """A stored file is missing, or is not what was written."""


D = TypeVar("D", bound=Document)


def read_document(path: Path, kind: type[D]) -> D:
    try:
        content = path.read_bytes()
        version = msgspec.json.decode(content, type=Document).format_version
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{path} is in store format {version}; this Tenfold reads up to {FORMAT_VERSION}.",
                "Upgrade Tenfold. Nothing was changed.",
            )
        return msgspec.json.decode(content, type=kind)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError, UnicodeDecodeError):
        raise DamagedError(f"{path} is missing or damaged.") from None


def write_document(path: Path, document: Document) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
