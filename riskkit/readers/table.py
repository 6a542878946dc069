"""Rows under a header, each with its file and row number, so that errors can name the location."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Bools, Ints
from riskkit.readers.cells import Column, is_spreadsheet_error, normalize_name, normalize_text
from riskkit.text import format_list

HEADER_SEARCH_ROWS = 100
MAX_LISTED_COLUMNS = 60
_CONCLUSIVE_HEADER_SCORE = 4
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")  # how Excel saves a long number

type NamePredicate = Callable[[str], bool]


class MissingColumnError(ValueError):
    """A table lacks a required column."""


@dataclass(frozen=True)
class Table:
    """The rows of one or more files. The frame's index holds the row numbers that a user sees."""

    frame: pd.DataFrame
    file_names: list[str]
    file_index: Ints
    is_short: Bools  # the row has fewer cells than the header
    title_rows: Sequence[tuple[str, int]] = ()
    is_comma_separated: bool = False
    keeps_dtypes: bool = False  # the source is a data frame
    columns: dict[str, Column] = field(default_factory=dict)  # a cache

    @classmethod
    def from_frame(cls, name: str, frame: pd.DataFrame, **options: Any) -> Table:
        frame = frame.set_axis(
            pd.Index([*map(normalize_text, frame.columns)], dtype=object), axis=1
        )
        return cls(frame, [name], np.zeros(len(frame), int), np.zeros(len(frame), bool), **options)

    @classmethod
    def from_grid(cls, name: str, grid: np.ndarray, preamble: Sequence[Sequence[Any]]) -> Table:
        """Name the columns by the first row, and drop empty rows and unnamed empty columns."""
        header = [normalize_text(cell) for cell in grid[0]]
        body = grid[1:]
        used = [i for i, title in enumerate(header) if title or (body[:, i] != "").any()]
        empty_rows = np.arange(len(body))
        for i in used:
            empty_rows = empty_rows[body[empty_rows, i] == ""]
        row_numbers = pd.RangeIndex(len(preamble) + 2, len(preamble) + len(grid) + 1)
        names = pd.Index([header[i] or f"column_{i + 1}" for i in used], dtype=object)
        body = body if len(used) == len(header) else body[:, used]
        frame = pd.DataFrame(body, row_numbers, names, dtype=object, copy=False)
        frame = frame.drop(row_numbers[empty_rows]) if empty_rows.size else frame
        titles = [(name, i + 1) for i, row in enumerate(preamble) if any(c != "" for c in row)]
        return cls.from_frame(name, frame, title_rows=titles)

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            self.columns[name] = Column.from_series(self.frame[name])
        return self.columns[name]

    @cached_property
    def header(self) -> list[str]:
        return self.frame.columns.tolist()

    def find_column(self, name: str, *, prefer_exact: bool = True) -> str:
        """The header's spelling of the one column called `name`, in any case and spacing."""
        header = self.header
        if prefer_exact and header.count(name) == 1:
            return name
        key = normalize_name(name)
        indices = [i for i, other in enumerate(header) if normalize_name(other) == key]
        if not indices:
            raise self.make_missing_column_error(f"no column is named {name!r}")
        if len(indices) > 1:
            numbers = " and ".join(str(i + 1) for i in indices)
            raise ValueError(f"{self.file_names[0]}: columns {numbers} share the name {name!r}.")
        return header[indices[0]]

    def replace_frame(self, frame: pd.DataFrame) -> Table:
        return replace(self, frame=frame, columns={})

    def deduplicate_header(self) -> Table:
        return self.replace_frame(self.frame.set_axis(deduplicate_names(self.header), axis=1))

    def select_rows(self, mask: Bools) -> Table:
        if mask.all():
            return self
        columns = {name: column.select_rows(mask) for name, column in self.columns.items()}
        rows: dict[str, Any] = {
            "file_index": self.file_index[mask],
            "is_short": self.is_short[mask],
        }
        return replace(self, frame=self.frame[mask], columns=columns, **rows)

    def get_location(self, index: int) -> tuple[str, Any]:
        return self.file_names[self.file_index[index]], self.frame.index[index]

    def make_missing_column_error(self, problem: str, *advice: str) -> MissingColumnError:
        if not self.header:
            return MissingColumnError(f"{self.file_names[0]} is empty.")
        names = format_list(self.header, MAX_LISTED_COLUMNS)
        problem = f"{self.file_names[0]}: {problem}; the columns are {names}"
        return MissingColumnError(". ".join([problem, *advice]) + ".")

    def make_error(self, index: int, names: list[str], problem: str) -> ValueError:
        location = "{}, row {}".format(*self.get_location(index))
        if names:
            location += f", {'columns' if len(names) > 1 else 'column'} {', '.join(names)}"
        for name in filter(location.__contains__, (f"{{{n}}}" for n in self.header)):
            location = location.replace(name, str(self.frame[name[1:-1]].iloc[index]))  # wide files
        return ValueError(f"{location}: {problem}.")

    def reject_rows(self, is_invalid: Bools, name: str, problem: str) -> None:
        """Raise at the first invalid row, with its value in column `name` in place of {cell}."""
        if is_invalid.any():
            index = int(is_invalid.argmax())
            cell = normalize_text(self[name].values[self[name].codes[index]])
            raise self.make_error(index, [name], problem.replace("{cell}", repr(cell[:60])))

    def reject_errors(self, name: str, mask: Bools | bool = True) -> None:
        is_error = self[name].map(is_spreadsheet_error, bool)
        self.reject_rows(is_error & mask, name, "{cell} is a spreadsheet error. Correct the cell")

    def reject_short_rows(self, mask: Bools | bool = True) -> None:
        if (is_invalid := self.is_short & mask).any():
            problem = "fewer cells than the header, so its values may be in the wrong columns"
            raise self.make_error(int(is_invalid.argmax()), [], f"{problem}. Add the empty cells")

    def read_identifiers(self, name: str) -> np.ndarray:
        problem = (
            "{cell} is a date, a decimal, a rounded number or a spreadsheet error, so different "
            "identifiers may have become one. Store the identifiers as text"
        )
        self.reject_rows(self[name].map(_is_corrupt_identifier, bool), name, problem)
        return self[name].map(normalize_text)


def find_header(rows: Iterable[Sequence[Any]], is_known: NamePredicate) -> tuple[int, int]:
    """The score and index of the first row with the most known names, or else of the widest row."""
    best_rank = (0, 0)
    best_index = 0
    for index, row in enumerate(rows):
        names = {cell.strip(' "') for cell in row if isinstance(cell, str)}
        score = sum(map(is_known, names))
        if (rank := (score, 0 if score else len(row))) > best_rank:
            best_rank = rank
            best_index = index
        if score >= _CONCLUSIVE_HEADER_SCORE:
            break
    return best_rank[0], best_index


def deduplicate_names(names: list[str], reserved: Iterable[str] = ()) -> list[str]:
    """Add _2, _3, ... to each name that is already in use."""
    used = set(reserved)
    result = []
    for name in names:
        unique = name
        suffix = 1
        while unique in used or (suffix > 1 and unique in names):
            suffix += 1
            unique = f"{name}_{suffix}"
        used.add(unique)
        result.append(unique)
    return result


def _is_corrupt_identifier(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_ROUNDED_NUMBER.fullmatch(value)) or is_spreadsheet_error(value)
    if isinstance(value, float):
        return not value.is_integer() or abs(value) >= 1e15
    return hasattr(value, "isoformat")
