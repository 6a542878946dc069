"""Join the participant table and the pair table to the trials."""

from collections.abc import Container
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from riskkit.readers.cells import (
    Column,
    normalize_label,
    normalize_name,
    normalize_pair_label,
    normalize_text,
)
from riskkit.readers.extra_columns import read_extra_columns
from riskkit.readers.formats import read_single_table
from riskkit.readers.mapping import ColumnMapping, is_gamble
from riskkit.readers.reshaping import join_identifier_parts
from riskkit.readers.table import Table
from riskkit.text import format_names

_BIDS_PREFIX = "sub-"


def join_pairs(
    trials: pd.DataFrame, pairs: pd.DataFrame, table: Table, key: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials with the other columns of the pair that `key` names; and its gamble columns."""
    indices = pairs.index.get_indexer(pd.Index(map(normalize_pair_label, table[key].values)))
    indices = indices[table[key].codes]
    problem = f"{{cell}} is not in the table of pairs, which has {format_names(pairs.index)}"
    table.reject_rows(indices < 0, key, problem)
    added = pairs.iloc[indices].reset_index(drop=True)
    names = list(filter(is_gamble, added.columns))
    return _merge_columns(trials, added, "The table of pairs").drop(columns=names), added[names]


def join_participants(
    trials: pd.DataFrame, source: Any, mapping: ColumnMapping, known: Container[str]
) -> tuple[pd.DataFrame, list[Template]]:
    """Add each participant's row to their trials. `known` also has those who were left out."""
    table, key = _read_participant_table(source, mapping)
    title = table.file_names[0]
    index, participants = pd.factorize(trials["participant"])
    names = pd.Index(table[key].map(normalize_text), dtype=str)
    if not participants.isin(names).any():
        names = names.str.removeprefix(_BIDS_PREFIX)
    if absent := list(participants[~participants.isin(names)]):
        raise ValueError(
            f"{title} has no row for {format_names(absent, len(absent))}; it has "
            f"{format_names(names)}. Identifiers must match as text: '007' is not '7'. Add the "
            "rows, or exclude these participants."
        )
    warnings = []
    if unmatched := [name for name in names if name not in known]:
        warnings.append(t"The table of people has rows with no trials: {unmatched:participants}.")
    # Only the matched rows decide a column's type and decimal mark.
    is_matched = np.asarray(names.isin(participants))
    table = table.select_rows(is_matched)
    names = names[is_matched]
    table.reject_rows(names.duplicated(), key, "{cell} has a row already")
    table.reject_short_rows()
    columns = [name for name in table.header if name not in (key, "participant")]
    decimal_mark = "." if table.is_comma_separated else None
    attributes, merge_warnings = read_extra_columns(
        table, columns, decimal_mark, mapping.decimal_mark
    )
    for name, is_empty in attributes.isna().items():
        if affected := list(names[is_empty.to_numpy()]):
            warnings.append(t"The table of people has no {name!r} for {affected:all_participants}.")
    attributes = attributes.iloc[names.get_indexer(participants)[index]].reset_index(drop=True)
    return _merge_columns(trials, attributes, title), warnings + merge_warnings


def _merge_columns(trials: pd.DataFrame, added: pd.DataFrame, title: str) -> pd.DataFrame:
    """Add the columns of a joined table. One that the trials have too must agree with them."""
    for name in added.columns.intersection(trials.columns):
        existing = Column.from_series(trials[name]).map(normalize_label)
        joined = Column.from_series(added[name]).map(normalize_label)
        if (differs := (existing != "") & (joined != "") & (existing != joined)).any():
            row = int(differs.argmax())
            raise ValueError(
                f"{title}, column {name}: {trials['participant'][row]!r} has {joined[row]}, but "
                f"{existing[row]} in the trials. Correct or rename one of the two columns."
            )
        added = added.assign(**{name: added[name].combine_first(trials[name])})
    return trials.assign(**{name: added[name] for name in added.columns})


def _read_participant_table(source: Any, mapping: ColumnMapping) -> tuple[Table, str]:
    """The table, and its key column."""
    keys = ["participant", mapping.columns.get("participant", "participant"), "participant_id"]
    expected_names = set(map(normalize_name, [*keys, *mapping.identifier_parts]))
    table = read_single_table(
        source, "The table of people", lambda n: normalize_name(n) in expected_names
    )
    present = set(map(normalize_name, table.header))
    if mapping.identifier_parts and present >= set(map(normalize_name, mapping.identifier_parts)):
        table = join_identifier_parts(table, mapping)
        key = keys[1]
    else:
        key = table.find_column(next((k for k in keys if normalize_name(k) in present), keys[0]))
    if gambles := list(filter(is_gamble, table.header)):
        problem = f"column {gambles[0]}: gambles belong with the trials"
        raise ValueError(f"{table.file_names[0]}, {problem}.")
    return table.deduplicate_header(), key
