"""Finding or downloading a raw file, checked against its checksum."""

import hashlib
import logging
import os
from pathlib import Path

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.datasets.sources import SHA256, URLS
from pyg_deepwalk.io.output import atomic_path, user_path

LOCAL_FOLDER = "PYG_DEEPWALK_DATA"
TIMEOUT_SECONDS = 30

logger = logging.getLogger(__name__)


def raw_folder(root: StrPath, name: str) -> Path:
    """Returns where the raw files of a dataset belong."""
    return user_path(root) / name / "raw"


def fetch(name: str, part: str, root: StrPath) -> Path:
    """Returns the checked file for one part of a dataset.

    It is taken from ``root/name/raw``, else read in place from the folder that
    ``PYG_DEEPWALK_DATA`` names. Only if that variable is unset is it downloaded.
    """
    url = URLS[name][part]
    path = raw_folder(root, name) / url.rpartition("/")[2]
    if not path.exists():
        local = os.environ.get(LOCAL_FOLDER)
        if not local:
            return _download(url, path)
        path = user_path(local) / name / path.name
    if not path.is_file():
        raise InputError(
            f"There is no file {path}. Put {url} there, or unset {LOCAL_FOLDER} to download it."
        )
    # A changed file may hold someone's work, so it is never replaced.
    if not _is_intact(path):
        raise InputError(f"{path} does not match its published checksum. Replace it with {url}.")
    return path


def _download(url: str, path: Path) -> Path:
    import pooch

    logger.info("Downloading %s", url)
    with atomic_path(path) as scratch:
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, str(scratch), None)
            if not _is_intact(scratch):
                raise OSError("what arrived does not match its checksum")
        except OSError as error:  # The errors of requests are of this kind too.
            cause = " ".join(str(error).split())
            raise InputError(
                f"Cannot download {path.name}: {cause}. Save {url} as {path.absolute()}, "
                f"or set {LOCAL_FOLDER} to a folder that holds {path.parts[-3]}/{path.name}."
            ) from error
    return path


def _is_intact(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == SHA256[path.name]
