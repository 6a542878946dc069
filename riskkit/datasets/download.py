"""Published files, from the directory RISKKIT_DATA or else from a cached download."""

import functools
import os
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress not found")  # tqdm's, on import in Jupyter
    import pooch


class DownloadError(OSError):
    """A data set could not be downloaded, or failed its checksum."""


def fetch_file(url: str, sha256: str) -> Path:
    """Return the path of a local copy of the file at `url`, with its checksum verified."""
    name = url.rpartition("/")[2]
    if directory := os.environ.get("RISKKIT_DATA"):
        return _verify_local_copy(Path(directory).expanduser() / name, url, sha256)
    remedy = f"Try again, or save {url} in a directory and set RISKKIT_DATA to that directory."
    cache = pooch.create(
        _choose_cache_directory(name), base_url="", registry={name: sha256}, urls={name: url}
    )
    logger = pooch.get_logger()
    previous_level = logger.level
    logger.setLevel("WARNING")  # its INFO message would write the home directory to a notebook
    try:
        return Path(cache.fetch(name))
    except ValueError as error:
        raise DownloadError(
            f"The download of {name} is corrupt (its SHA-256 checksum is wrong) and was not kept. "
            + remedy
        ) from error
    except OSError as error:
        raise DownloadError(f"Could not download {name} ({error}). {remedy}") from error
    finally:
        logger.setLevel(previous_level)


def _choose_cache_directory(file_name: str) -> Path:
    """Return the user's cache if it is writable or holds the file, else a temporary directory."""
    directory = pooch.os_cache("riskkit")
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    is_writable = os.path.isdir(directory) and os.access(directory, os.W_OK)
    if is_writable or os.path.isfile(directory / file_name):
        return directory
    return Path(_get_temporary_cache().name)


@functools.cache
def _get_temporary_cache() -> tempfile.TemporaryDirectory[str]:
    """Return one directory for the process, which is removed at exit."""
    return tempfile.TemporaryDirectory(prefix="riskkit-")


def _verify_local_copy(path: Path, url: str, sha256: str) -> Path:
    if not path.is_file():
        raise FileNotFoundError(
            f"{path.name} is not in the directory RISKKIT_DATA ({path.parent}). "
            f"Save {url} there, or unset RISKKIT_DATA to download it."
        )
    if pooch.file_hash(str(path)) != sha256:
        raise ValueError(
            f"{path} is corrupt or was edited (its SHA-256 checksum is wrong). "
            f"Replace it with {url}."
        )
    return path
