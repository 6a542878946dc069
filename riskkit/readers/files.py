"""From a path, a pattern or a list of them to files, and the limits on their size."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from riskkit.input_files import expand_pattern

MAX_ROWS = 2_000_000
MAX_CELLS = 200_000_000
MAX_BYTES = 1_000_000_000
_LOCK_FILE_PREFIX = "~$"  # Excel creates such a file beside an open workbook


def check_size(size: float, limit: int, unit: str) -> None:
    if size > limit:
        problem = f"The data hold at least {size:,.0f} {unit}, and the limit is {limit:,}"
        raise ValueError(f"{problem}. Read a part at a time.")


def to_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def find_files(source: Any) -> dict[str, Path]:
    """Each file, keyed by its path below the files' common directory."""
    paths = [Path(os.path.abspath(path)) for item in to_list(source) for path in _expand_path(item)]
    if not paths:
        raise ValueError("The list of files is empty.")
    seen: set[Path] = set()
    for path in paths:
        if path.resolve() in seen:
            raise ValueError(f"{path.name} is given twice, which would count its trials twice.")
        seen.add(path.resolve())
    check_size(sum(path.stat().st_size for path in paths), MAX_BYTES, "bytes")
    directory = os.path.commonpath([path.parent for path in paths])
    return {path.relative_to(directory).as_posix(): path for path in paths}


def _expand_path(item: Any) -> list[Path]:
    if not isinstance(item, str | os.PathLike):
        expected = "a path, a pattern such as 'data/*.csv', a list of those, or one data frame"
        raise TypeError(f"Give {expected}; got {type(item).__name__}.")
    path = Path(item).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a directory. Give a pattern, such as {path / '*.csv'}.")
    files = [
        file
        for file in expand_pattern(path)
        if file == path or not file.name.startswith(_LOCK_FILE_PREFIX)
    ]
    if not files:
        raise FileNotFoundError(f"No file is named or matches {item}.")
    return files
