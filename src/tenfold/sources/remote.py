"""Files in an object store, or anywhere else that fsspec reaches."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import fsspec

from tenfold.config.read import ReadSettings
from tenfold.config.source import SourceSettings, fixed_part, is_pattern, last_name
from tenfold.errors import ConfigError, DataError, TenfoldError
from tenfold.readers.inputs import choose, companions
from tenfold.sources.protocol import Mark, Place, SourcePart, files_digest, parts_digest
from tenfold.sources.retries import SourceError, UnavailableError, first_line, retried
from tenfold.sources.selection import SPARK_SCRATCH, parts_of_folder, parts_of_pattern
from tenfold.store.files import hash_file, hash_value

Info = dict[str, Any]
Files = dict[str, Info]  # by the name that a copy gets
_REFUSALS = (400, 401, 403, 404)


class RemoteFiles:
    def __init__(self, settings: SourceSettings, read: ReadSettings) -> None:
        self._settings, self._read, self._label = settings, read, settings.label
        self._name = last_name(settings.path) or "data"

    def parts(self) -> Iterator[SourcePart]:
        with self._explained():
            system, path = self._connect()
            listed = self._list(system, path)
        for place, files in listed:
            entry = next(iter(files)).partition("/")[0]
            with tempfile.TemporaryDirectory(prefix="tenfold-") as folder:
                fetch = partial(self._download, system, files, Path(folder), entry)
                yield SourcePart(place, fetch, version=self._version(files))

    def digest(self) -> str:
        return retried(lambda: parts_digest(list(map(self._mark, self.parts()))))

    def _mark(self, part: SourcePart) -> Mark:
        files = {} if part.version else part.files(self._read)
        return part.mark(files_digest({name: hash_file(path) for name, path in files.items()}))

    def _version(self, files: Files) -> str | None:
        """Only an ETag follows the content. A size and a time do not."""
        tags = {name: (info["name"], _etag(info)) for name, info in files.items()}
        return hash_value(self._label, tags) if all(map(_etag, files.values())) else None

    def _connect(self) -> tuple[Any, str]:
        address = self._settings.path
        try:
            # A listing that is remembered would hide a new part from a process that stays up.
            system, path = fsspec.url_to_fs(address, skip_instance_cache=True)
        except (ImportError, ValueError) as error:
            fix = "Install `tenfold[s3]`." if address.startswith(("s3:", "s3a:")) else None
            problem = self._settings.scrub(first_line(error))
            raise ConfigError(f"{self._label} cannot be opened: {problem}.", fix) from None
        return system, path

    def _list(self, system: Any, path: str) -> list[tuple[Place, Files]]:
        if path.startswith(("http://", "https://")):  # the web has no folders
            return [(Place(self._name), {self._name: {"name": path}})]
        if is_pattern(path):
            if system.exists(f"{fixed_part(path)}/{SPARK_SCRATCH}"):
                raise UnavailableError(f"{self._label} is still being written.")
            found = _below(fixed_part(path), self._matches(system, path))
            places: list[Place] | None = parts_of_pattern(found, self._label)
        elif (info := system.info(path))["type"] == "directory":
            found = _below(path, system.find(path, detail=True))
            if any(name.startswith(f"{SPARK_SCRATCH}/") for name in found):
                raise UnavailableError(f"{self._label}/{SPARK_SCRATCH} is still being written.")
            places = parts_of_folder(found, self._read, self._label, partial(_start, system, found))
        else:
            return [(Place(self._name), {self._name: info} | self._beside(system, path))]
        if places:
            return [(p, {p.name.rpartition("/")[2]: found[p.name]}) for p in places]
        chosen = choose(found, self._label)
        return [(Place(self._name), {f"{self._name}/{name}": found[name] for name in chosen})]

    def _matches(self, system: Any, pattern: str) -> Files:
        files: Files = {}
        for name, info in system.glob(pattern, detail=True).items():
            files |= system.find(name, detail=True) if info["type"] == "directory" else {name: info}
        return files

    def _beside(self, system: Any, path: str) -> Files:
        wanted = () if self._read.kind == "table" else companions(self._name)
        paths = {name: f"{path.rpartition('/')[0]}/{name}" for name in wanted}
        return {name: system.info(each) for name, each in paths.items() if system.exists(each)}

    def _download(self, system: Any, files: Files, folder: Path, entry: str) -> Path:
        with self._explained():
            for name, info in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                system.get_file(info["name"], str(folder / name))
                system.invalidate_cache()
                if _etag(info) and _etag(system.info(info["name"])) != _etag(info):
                    raise UnavailableError(f"{self._label}: {name} changed while it was read.")
        return folder / entry

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TenfoldError:
            raise
        except FileNotFoundError:
            raise DataError(f"{self._label} does not exist.") from None
        except Exception as error:  # each store's client has errors of its own
            cause = self._settings.scrub(first_line(error))
            problem = f"{self._label} cannot be read: {cause}."
            if _is_refusal(error):
                raise SourceError(problem, "Check the credentials in the environment.") from None
            if getattr(error, "errno", None) == errno.ENOSPC:
                raise
            raise UnavailableError(problem) from None


def _below(folder: str, found: Files) -> Files:
    """By name within the folder. A key may hold `..`, which must not lead out of a copy."""
    start = "" if folder == "." else folder.rstrip("/") + "/"
    named = {name.removeprefix(start): info for name, info in found.items()}
    return {
        name: info
        for name, info in named.items()
        if info["type"] == "file" and not {"", ".."} & set(name.replace("\\", "/").split("/"))
    }


def _start(system: Any, found: Files, name: str, size: int) -> bytes:
    return system.head(found[name]["name"], size)


def _etag(info: Info) -> str | None:
    return info.get("ETag") or info.get("etag")


def _is_refusal(error: Exception) -> bool:
    no_login = "Credential" in type(error).__name__
    return (
        no_login or isinstance(error, PermissionError) or getattr(error, "status", 0) in _REFUSALS
    )
