"""Tables without choices: pairs of gambles, and participants' parameters."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Ints
from riskkit.data.gambles import ChoiceSet, GambleError
from riskkit.readers.cells import (
    MISSING_LABELS,
    is_spreadsheet_error,
    normalize_name,
    normalize_pair_label,
)
from riskkit.readers.extra_columns import read_extra_columns
from riskkit.readers.formats import read_single_table
from riskkit.readers.gambles import read_gambles
from riskkit.readers.mapping import ColumnMapping, find_standard_name
from riskkit.readers.numbers import is_number, parse_numbers
from riskkit.readers.rows import find_summary_rows
from riskkit.readers.table import Table

_DECIMAL_REMEDY = 'Remove the thousands separators, save the file as xlsx, or map "decimal"'
_PAIR_NUMBER = r"[0-9]{1,15}"


def read_parameter_file(path: str, names: Sequence[str]) -> pd.DataFrame:
    """Those of the columns `names` that the file has. An empty cell is NaN."""
    expected_names = {normalize_name(name): name for name in names}
    table = read_single_table(
        path, "The table of people", lambda n: normalize_name(n) in expected_names
    )
    present = [
        name for key, name in expected_names.items() if key in map(normalize_name, table.header)
    ]
    columns = {name: table.find_column(name, prefer_exact=False) for name in present or names}
    table = _select_data_rows(table, [*columns.values()], keep_empty=True)
    parsed, decimal_mark = parse_numbers(table, columns, None, _DECIMAL_REMEDY)
    return pd.DataFrame(
        {n: parsed[column].to_floats(decimal_mark) for n, column in columns.items()}
    )


def read_pair_table(source: Any, mapping: ColumnMapping) -> tuple[pd.DataFrame, list[Template]]:
    """The standard gamble columns and any others, indexed by the pair's label; and notes."""
    rows, notes = _read_pair_rows(source, mapping)
    return rows[~rows.index.duplicated()], notes


def _read_pair_rows(source: Any, mapping: ColumnMapping) -> tuple[pd.DataFrame, list[Template]]:
    """As `read_pair_table`, with the identical rows by which a trial list repeats a pair."""
    source = source.to_frame() if isinstance(source, ChoiceSet) else source
    table = read_single_table(source, "The table of pairs", mapping.is_known)
    roles = mapping.find_roles(table, gambles=True, responses=False)
    if "choice" in map(find_standard_name, table.header):
        raise ValueError(
            f"{table.file_names[0]} has a column 'choice': it holds trials, not pairs."
        )
    table = _select_data_rows(table, [*roles.values()], keep_empty=False)
    parsed, mark = parse_numbers(table, roles, mapping.decimal_mark, _DECIMAL_REMEDY)
    gambles, notes = read_gambles(table, roles, mapping, parsed, mark)
    try:
        ChoiceSet.from_frame(gambles)
    except GambleError as error:
        raise locate_gamble_error(error, table, roles, error.position) from None
    expected_names = {"pair", normalize_name(mapping.columns.get("pair", "pair"))}
    keys = [name for name in table.header if normalize_name(name) in expected_names]
    labels = pd.Index(
        table[keys[0]].map(normalize_pair_label) if keys else range(1, len(table) + 1)
    )
    if not keys:
        notes.append(t"The table of pairs has no column 'pair', so its rows were numbered from 1.")
    names = [name for name in table.header if name not in {*gambles, *roles.values(), *keys}]
    extra, merge_notes = read_extra_columns(table, names, mark, mapping.decimal_mark)
    rows = gambles.join(extra).set_axis(labels.astype(str))
    if keys:
        is_repetition = rows.set_axis(range(len(rows.columns)), axis=1).reset_index().duplicated()
        is_conflict = labels.duplicated() & ~is_repetition.to_numpy()
        table.reject_rows(is_conflict, keys[0], "{cell} has a row already")
    return rows, notes + merge_notes


def read_numbered_pairs(path: str) -> tuple[ChoiceSet, Ints]:
    """Every row's pair, and its number: the column `pair` if that has integers, or else from 1."""
    rows, _ = _read_pair_rows(path, ColumnMapping.from_dict({}))
    if rows.index.str.fullmatch(_PAIR_NUMBER).all():
        numbers = rows.index.astype(np.int64).to_numpy()
    else:
        numbers = pd.factorize(rows.index)[0] + 1
    return ChoiceSet.from_frame(rows), numbers


def read_pair_file(path: str) -> ChoiceSet:
    """The pairs in the standard gamble columns, read as `read_choices` reads them."""
    pairs, _ = read_numbered_pairs(path)
    return pairs


def locate_gamble_error(
    error: GambleError, table: Table, roles: dict[str, str], index: int
) -> ValueError:
    return table.make_error(index, [roles.get(role, role) for role in error.columns], error.problem)


def _select_data_rows(table: Table, names: list[str], *, keep_empty: bool) -> Table:
    """Drop repeated headers, and the notes and totals after the last number in `names`."""
    table = table.deduplicate_header()
    tests = (is_number, is_spreadsheet_error)
    is_data = np.any([table[name].map(test, bool) for name in names for test in tests], axis=0)
    is_empty = np.all([table[name].match_labels(MISSING_LABELS) for name in names], axis=0)
    is_header = table[names[0]].map(normalize_name) == normalize_name(names[0])
    precedes_data = np.logical_or.accumulate(is_data[::-1])[::-1]
    is_kept = np.where(is_empty, keep_empty, precedes_data & ~is_header)
    table = table.select_rows(is_kept & ~find_summary_rows(table, table.header[0]))
    if not len(table):
        raise ValueError(f"{table.file_names[0]} has no rows of numbers under its header.")
    table.reject_short_rows()
    return table
