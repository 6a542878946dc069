"""One file of any supported format, or a data frame, to a table."""

import json
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, CellError

from riskkit.readers.delimited import decode_file, read_delimited
from riskkit.readers.files import MAX_ROWS, check_size, find_files
from riskkit.readers.table import HEADER_SEARCH_ROWS, NamePredicate, Table, find_header


def _load_workbook(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = (workbook.get_sheet_by_name(n, load_merged_cells=False) for n in workbook.sheet_names)
    return {s.name: s.to_python(skip_empty_area=False, preserve_errors=True) for s in sheets}


def _load_json(path: Path) -> dict[str, Any]:
    document = json.loads(decode_file(path))
    arrays = document if isinstance(document, dict) else {"": document}
    arrays = {key: rows for key, rows in arrays.items() if isinstance(rows, list)}
    arrays = {key: rows for key, rows in arrays.items() if all(type(row) is dict for row in rows)}
    if not arrays:
        raise ValueError("it must hold an array with an object for each row")
    return {key: pd.json_normalize(rows) for key, rows in arrays.items()}


def _load_json_lines(path: Path) -> dict[str, Any]:
    lines = filter(str.strip, decode_file(path).split("\n"))
    return {"": pd.json_normalize([json.loads(line) for line in lines])}


def _load_labelled(function_name: str, path: Path) -> dict[str, Any]:
    """A Stata or SPSS file. Value labels replace a column's codes if every code has one."""
    frame, metadata = getattr(import_module("pyreadstat"), function_name)(path)
    for name, storage_type in metadata.readstat_variable_types.items():
        labels = metadata.variable_value_labels.get(name, {})
        if labels and frame[name].dropna().isin(labels).all():
            categories = pd.CategoricalDtype(list(dict.fromkeys(labels.values())))
            frame[name] = frame[name].map(labels).astype(categories).cat.remove_unused_categories()
        elif storage_type == "float":
            frame[name] = frame[name].astype(np.float32)
    return {"": frame}


def _load_rdata(path: Path) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):  # it warns of each tibble and data.table
        objects = import_module("rdata").read_rda(path, default_encoding="utf-8")
    return {name: value for name, value in objects.items() if isinstance(value, pd.DataFrame)}


# A loader gives a file's sheets by name, each as a data frame or as a list of rows.
LOADERS: dict[str, Callable[[Path], dict[str, Any]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _load_workbook),
    **dict.fromkeys([".rdata", ".rda"], _load_rdata),
    **dict.fromkeys([".sav", ".zsav"], partial(_load_labelled, "read_sav")),
    ".dta": partial(_load_labelled, "read_dta"),
    ".parquet": lambda path: {"": pd.read_parquet(path)},
    ".json": _load_json,
    ".jsonl": _load_json_lines,
}


def load_sheets(name: str, path: Path) -> dict[str, Any]:
    try:
        return LOADERS[path.suffix.lower()](path)
    except ImportError as error:
        raise ImportError(f'Reading {name} needs: pip install ".[formats]"') from error
    except Exception as error:  # each library has its own exception types
        raise ValueError(f"{name} cannot be read as a {path.suffix} file ({error}).") from error


def read_table(name: str, path: Path, is_known: NamePredicate, sheet: str | None = None) -> Table:
    """Read a file by its suffix. `is_known` accepts the expected column names."""
    if path.suffix.lower() not in LOADERS or not path.stat().st_size:
        return read_delimited(name, path, is_known)
    sheets = load_sheets(name, path)
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"{name} has no sheet {sheet!r}; it has {list(sheets)}.")
    sheets = {title: rows for title, rows in sheets.items() if len(rows)}
    if not sheets or (sheet and sheet not in sheets):
        return Table.from_frame(name, pd.DataFrame())
    title = sheet or _select_sheet(name, sheets, is_known)
    rows = sheets[title]
    if len(sheets) > 1:
        name = f"{name} [{title}]"
    check_size(len(rows) - 1, MAX_ROWS, "rows")
    if isinstance(rows, pd.DataFrame):
        frame = _reset_index(rows).apply(_convert_column)
        return Table.from_frame(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))
    _, start = find_header(rows[:HEADER_SEARCH_ROWS], is_known)
    cells = [[c.value if type(c) is CellError else c for c in row] for row in rows[start:]]
    return Table.from_grid(name, np.array(cells, object), rows[:start])


def read_single_table(source: Any, description: str, is_known: NamePredicate) -> Table:
    """A data frame, or exactly one file."""
    if isinstance(source, pd.DataFrame):
        check_size(len(source), MAX_ROWS, "rows")
        return Table.from_frame(description, _reset_index(source), keeps_dtypes=True)
    (name, path), *others = find_files(source).items()
    if others:
        raise ValueError(f"{description} must be one file; {source} matches {len(others) + 1}.")
    return read_table(name, path, is_known)


def _select_sheet(name: str, sheets: Mapping[str, Any], is_known: NamePredicate) -> str:
    scores = {}
    for title, rows in sheets.items():
        candidates = [list(rows)] if isinstance(rows, pd.DataFrame) else rows[:HEADER_SEARCH_ROWS]
        scores[title], _ = find_header(candidates, is_known)
    best = max(scores, key=scores.__getitem__)
    if len(matches := [title for title, score in scores.items() if 2 * score > scores[best]]) > 1:
        raise ValueError(f'{name}: the sheets {matches} all match. Set "sheet" in the mapping.')
    return best


def _reset_index(frame: pd.DataFrame) -> pd.DataFrame:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _convert_column(column: pd.Series) -> pd.Series:
    """Restore the decimals of float32 (0.1, not 0.100000001), and turn arrays into text."""
    if column.dtype == np.float32:
        return pd.Series(column.to_numpy().astype(str).astype(float), column.index)
    if column.dtype == object:
        return column.map(lambda cell: cell if pd.api.types.is_scalar(cell) else str(cell))
    return column
