"""Reading and writing the netCDF file of a saved posterior."""

import importlib
import os
import tempfile
from pathlib import Path

from riskkit.posterior.arviz_export import xr

FORMAT = "riskkit posterior"
VERSION = 3
_ENCODING = {"zlib": True, "complevel": 1, "fletcher32": True}  # the checksum detects corruption
_READ_ERRORS = OSError, KeyError, TypeError, ValueError, RuntimeError


def write_tree(tree: xr.DataTree, path: Path) -> None:
    _require_netcdf_backend()
    path = path.expanduser().resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path.name}: there is no directory {path.parent}.")
    if path.is_dir() or (path.exists() and path.stat().st_size and _read_version(path) is None):
        raise FileExistsError(f"{path} exists and is no saved posterior; choose another name.")
    tree.attrs = {"format": FORMAT, "format_version": VERSION, **tree.attrs}
    encoding = {
        node.path: {name: _ENCODING for name, values in node.data_vars.items() if values.size}
        for node in tree.subtree
    }
    # HDF5 can segfault after a failed write, so it writes only to memory.
    content = tree.to_netcdf(engine="h5netcdf", encoding=encoding)
    try:
        _write_atomically(path, content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _write_atomically(path: Path, content: memoryview) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as directory:
        temporary_path = Path(directory, "posterior.nc")
        with temporary_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)


def read_tree(path: Path) -> xr.DataTree:
    _require_netcdf_backend()
    path.open("rb").close()  # a missing or unreadable file raises the system's own error
    if (version := _read_version(path)) is None:
        raise ValueError(f"{path} is not a posterior saved by riskkit, or it is truncated.")
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this riskkit reads up to {VERSION}. "
            "Upgrade riskkit to read it."
        )
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            return tree.load()
    except _READ_ERRORS as error:
        raise ValueError(f"{path} is damaged: {error!r}") from error


def _require_netcdf_backend() -> None:
    try:
        importlib.import_module("h5py")
        importlib.import_module("h5netcdf")
    except ImportError as error:
        raise ImportError(
            f"Saved posteriors need h5py and h5netcdf ({error}). Install them with: "
            "pip install h5py h5netcdf. If h5py has no wheel for your Python, as for 3.15, "
            "use Python 3.14."
        ) from error


def _read_version(path: Path) -> int | None:
    """Return the format version, or None for a file of another format."""
    try:
        with xr.open_dataset(path, engine="h5netcdf", decode_cf=False, phony_dims="sort") as root:
            return int(root.attrs["format_version"]) if root.attrs["format"] == FORMAT else None
    except _READ_ERRORS:
        return None
