"""The trial tables of several files under one header."""

from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd

from riskkit.readers import reshaping
from riskkit.readers.cells import normalize_name
from riskkit.readers.files import MAX_ROWS, check_size, find_files
from riskkit.readers.formats import read_single_table, read_table
from riskkit.readers.mapping import ColumnMapping, is_gamble
from riskkit.readers.table import MissingColumnError, Table, deduplicate_names


def load_tables(source: Any, mapping: ColumnMapping) -> list[Table]:
    if isinstance(source, pd.DataFrame):
        if mapping.filename:
            raise ValueError('A data frame has no file name: remove "filename" from the mapping.')
        return [read_single_table(source, "The table", mapping.is_known)]
    tables = []
    row_count = 0
    for name, path in find_files(source).items():
        table = read_table(name, path, mapping.is_known, mapping.sheet)
        tables.append(reshaping.add_filename_fields(table, path, mapping))
        row_count += len(table)
        check_size(row_count, MAX_ROWS, "rows")
    return tables


def stack_tables(
    tables: list[Table], mapping: ColumnMapping, has_gambles: bool
) -> tuple[Table, dict[str, str]]:
    """All rows, and the column for each role. Files that end before the task keep their rows."""
    roles: dict[str, str] = {}
    spellings: dict[str, str] = {}
    aligned: dict[int, Table] = {}
    errors = {}
    for index, table in enumerate(tables):
        try:
            table = reshaping.extract_json_keys(table, mapping)
            table = reshaping.melt_wide_columns(table, mapping)
            table = reshaping.join_identifier_parts(table, mapping)
            found = mapping.find_roles(table, gambles=has_gambles, responses=True)
            for name in (*mapping.skip, *mapping.keep):
                table.find_column(name)
        except MissingColumnError as error:
            errors[index] = table, error
            continue
        if roles and (differing := [r for r in {*roles} ^ {*found} if not is_gamble(r)]):
            raise ValueError(
                f"{table.file_names[0]} and an earlier file differ in {min(differing)!r}."
            )
        # A column takes the first file's spelling, unless this file uses that for another column.
        first = {name: spellings.setdefault(normalize_name(name), name) for name in table.header}
        renamed = {old: old if new in first else new for old, new in first.items()}
        roles |= {role: renamed[name] for role, name in found.items()}
        header = deduplicate_names([renamed[name] for name in table.header])
        aligned[index] = table.replace_frame(table.frame.set_axis(header, axis=1))
    aligned_count = len(aligned)
    median_length = float(np.median([len(tables[index]) for index in aligned] or 0))
    for index, (derived_table, missing_column) in errors.items():
        if not aligned_count or not _is_aborted(derived_table, roles, spellings, median_length):
            raise missing_column
        table = tables[index]
        identifiers = _select_columns(table, [roles["participant"]]).iloc[:, :1]
        aligned[index] = table.replace_frame(
            identifiers.rename(columns=lambda _: roles["participant"])
        )
    tables = [aligned[index] for index in range(len(tables))]
    check_size(sum(map(len, tables)), MAX_ROWS, "rows")
    stacked = Table(
        pd.concat([table.frame for table in tables]),
        [table.file_names[0] for table in tables],
        np.repeat(np.arange(len(tables)), [len(table) for table in tables]),
        np.concatenate([table.is_short for table in tables]),
        [title for table in tables for title in table.title_rows],
        all(table.is_comma_separated for table in tables if table.header),
        tables[0].keeps_dtypes,
    )
    return stacked, roles


def get_stimulus_columns(roles: dict[str, str]) -> list[str]:
    """The columns that say which gambles a row showed."""
    names = [name for role, name in roles.items() if is_gamble(role)]
    return names or [name for role, name in roles.items() if role == "pair"]


def _select_columns(table: Table, names: list[str]) -> pd.DataFrame:
    keys = set(map(normalize_name, names))
    return table.frame.loc[:, [normalize_name(name) in keys for name in table.header]]


def _is_aborted(
    table: Table, roles: dict[str, str], known_columns: Container[str], median_length: float
) -> bool:
    """Whether a file that lacks a column ended before the task, rather than renamed the column."""
    row_counts = []
    for names in (get_stimulus_columns(roles), [roles.get("choice") or roles["n_b"]]):
        cells = _select_columns(table, names)
        row_counts.append((cells.notna() & (cells != "")).any(axis=1).sum())
    if all(normalize_name(name) in known_columns for name in table.header):
        return min(row_counts) == 0
    return len(table) < median_length and max(row_counts) <= 1
