"""Expansion of paths and glob patterns to input files, and result paths that avoid them."""

import glob
import itertools
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path


def expand_pattern(pattern: str | os.PathLike[str]) -> list[Path]:
    """Return the file at `pattern` or, if there is none, the files that it matches, sorted."""
    path = os.path.expanduser(pattern)
    if os.path.isfile(path):
        return [Path(path)]
    matches = sorted(glob.glob(path, recursive=True))
    return [Path(match) for match in matches if os.path.isfile(match)]


def find_input_files(value: object) -> set[Path]:
    """Return the files that `value` names by path or glob pattern, at any depth of nesting."""
    match value:
        case str() | os.PathLike():
            return set(expand_pattern(value))
        case Mapping():
            return find_input_files(list(value.values()))
        case list() | tuple():
            return {path for item in value for path in find_input_files(item)}
    return set()


def is_input(path: Path, input_files: Iterable[Path]) -> bool:
    """Return whether `path` is an input file, a link to one, or a directory that contains one."""
    if path.is_dir():
        return any(file.resolve().is_relative_to(path.resolve()) for file in input_files)
    return path.exists() and any(path.samefile(file) for file in input_files)


def choose_result_path(path: Path, input_files: Collection[Path]) -> Path:
    """Return `path` or, if that is an input, the first of NAME.new1, NAME.new2, ... that is not."""
    alternatives = (path.with_stem(f"{path.stem}.new{number}") for number in itertools.count(1))
    candidates = itertools.chain([path], alternatives)
    return next(candidate for candidate in candidates if not is_input(candidate, input_files))
