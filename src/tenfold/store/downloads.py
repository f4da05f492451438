"""Public data sets, and downloading one whole or not at all."""

import logging
import zipfile
from pathlib import Path
from typing import NamedTuple

from tenfold.errors import DataError
from tenfold.store.files import hash_file, replacing

log = logging.getLogger(__name__)


class Published(NamedTuple):
    url: str
    sha256: str | None
    terms: str


_GROUPLENS = "https://files.grouplens.org/datasets"
_RESEARCH = "By GroupLens, for research use with credit; it may not be redistributed."
PUBLISHED = {
    "ml-100k": Published(
        f"{_GROUPLENS}/movielens/ml-100k.zip",
        "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        _RESEARCH,
    ),
    "ml-1m": Published(
        f"{_GROUPLENS}/movielens/ml-1m.zip",
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        _RESEARCH,
    ),
    "ml-latest-small": Published(
        f"{_GROUPLENS}/movielens/ml-latest-small.zip",
        "696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
        "By GroupLens, for non-commercial use with credit.",
    ),
    "hetrec-delicious": Published(
        f"{_GROUPLENS}/hetrec2011/hetrec2011-delicious-2k.zip",
        None,
        "From delicious.com and HetRec 2011, for non-commercial use with credit.",
    ),
}
_LARGEST_BYTES = 2**30
_TIMEOUT_SECONDS = 30


def download(url: str, path: Path, sha256: str | None) -> str:
    """Gives the file's SHA-256. A file that is there already is checked, and never replaced."""
    if path.exists():
        return _verified(path, str(path), sha256)
    with replacing(path) as temporary:
        _receive(url, temporary, path.stem)
        return _verified(temporary, "The download", sha256)


def _receive(url: str, path: Path, name: str) -> None:
    import httpx

    try:
        request = httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS)
        with request as response, path.open("wb") as file:
            if not response.is_success:
                raise DataError(f"{url} answered with status {response.status_code}.")
            for chunk in response.iter_bytes(2**18):
                file.write(chunk)
                log.debug("%s: downloaded %.1f MB", name, file.tell() / 1e6)
                if file.tell() > _LARGEST_BYTES:
                    raise DataError(f"{url} is past the limit of 1 GB.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DataError(
            f"{url} could not be downloaded: {error or type(error).__name__}",
            "Try again, or download it another way and use `tenfold add PATH`.",
        ) from None


def _verified(path: Path, subject: str, sha256: str | None) -> str:
    digest = hash_file(path)
    if sha256 and digest != sha256.lower():
        raise DataError(
            f"{subject} has the wrong checksum: {digest}.",
            "If the publisher has a new edition that you trust, give that with `--sha256`.",
        )
    if not zipfile.is_zipfile(path):
        raise DataError(f"{subject} is not a zip file.")
    return digest
