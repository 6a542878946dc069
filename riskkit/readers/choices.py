"""`read_choices`: from data files and a column mapping to `Choices`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from string.templatelib import Template
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet, GambleError
from riskkit.data.record import ReadWarning
from riskkit.readers import duplicates, joins, summary
from riskkit.readers.agreement import check_signs
from riskkit.readers.cells import normalize_text
from riskkit.readers.design_files import locate_gamble_error, read_pair_table
from riskkit.readers.extra_columns import read_extra_columns
from riskkit.readers.files import to_list
from riskkit.readers.gambles import read_gambles
from riskkit.readers.mapping import FIELD, ColumnMapping, find_standard_name, is_gamble
from riskkit.readers.numbers import parse_numbers
from riskkit.readers.responses import count_choices, get_count_columns
from riskkit.readers.rows import select_trials
from riskkit.readers.stacking import load_tables, stack_tables
from riskkit.readers.table import Table, deduplicate_names
from riskkit.text import format_names

type File = str | PathLike[str]

_DECIMAL_REMEDY = 'Set "decimal" to "." or "," in the mapping'


def read_choices(
    source: File | Iterable[File] | pd.DataFrame,
    mapping: Mapping[str, Any] | None = None,
    *,
    people: File | pd.DataFrame | None = None,
    pairs: File | pd.DataFrame | ChoiceSet | None = None,
    exclude: Iterable[str] | Mapping[str, str] | None = None,
) -> Choices:
    """Read choices from CSV, TSV, xlsx, JSON, Stata, SPSS, RData or Parquet files, or a data frame.

    The standard columns are ``participant``, ``choice`` ("A" or "B") and the gambles' ``a_x1``,
    ``a_p1``, ``a_x2``, ..., ``b_x1``, ...; other columns are kept. The limits are 2,000,000 rows
    and 20 outcomes per gamble.

    Parameters
    ----------
    source : path, pattern such as ``"data/*.csv"``, list of those, or pandas.DataFrame
    mapping : dict, optional
        For each standard column that is named otherwise, your column's name or a constant; and
        settings such as ``coding``. The book's data-format page describes every key.
    people : path or pandas.DataFrame, optional
        One row per participant, with groups and covariates to add to their trials.
    pairs : path, pandas.DataFrame or ChoiceSet, optional
        One row per pair, with the gambles. Each trial names its row in the column ``pair``.
    exclude : list or dict, optional
        The participants to leave out, or the reason for each.

    Returns
    -------
    Choices
        Its ``record`` says what was read and left out, and shows a few trials in words.

    Warns
    -----
    UserWarning
        When rows were left out, or the coding looks reversed, or choices look random.

    Examples
    --------
    >>> table = pd.DataFrame({"id": "007", "win": [20, 8], "loss": [5, 12], "accept": [1, 0]})
    >>> mapping = {"participant": "id", "a_x1": 0, "a_p1": 1,
    ...            "b_x1": "win", "b_p1": 0.5, "b_x2": "-loss", "b_p2": 0.5,
    ...            "choice": "accept", "coding": {"A": 0, "B": 1}}
    >>> rk.read_choices(table, mapping).record.examples[0]
    '007 chose B. A: get nothing for sure. B: win 20 (50%) or lose 5 (50%). (The table, row 0)'
    """
    column_mapping = ColumnMapping.from_dict({} if mapping is None else mapping)
    pair_table, notes = (None, []) if pairs is None else read_pair_table(pairs, column_mapping)
    table, roles = stack_tables(
        load_tables(source, column_mapping), column_mapping, has_gambles=pairs is None
    )
    known = dict.fromkeys(filter(None, map(normalize_text, table[roles["participant"]].values)))
    excluded = _parse_exclusions(exclude, known)
    table, left_out = select_trials(table, roles, column_mapping, excluded, pair_table)

    count_columns = get_count_columns(roles)
    numeric = {role: roles[role] for role in roles if is_gamble(role) or role in count_columns}
    parsed, decimal_mark = parse_numbers(
        table, numeric, column_mapping.decimal_mark, _DECIMAL_REMEDY
    )
    counts = count_choices(table, roles, column_mapping, parsed, decimal_mark)
    rows, warnings = _read_other_columns(table, roles, decimal_mark, column_mapping.decimal_mark)
    duplicates.check_groups(rows, table, roles)
    responses = {roles.get("choice"), *count_columns.values()}
    other_columns = [n for n in rows.columns[1:] if n not in responses and not is_gamble(n)]
    if pair_table is None:
        gambles, notes = read_gambles(table, roles, column_mapping, parsed, decimal_mark)
    else:
        rows, gambles = joins.join_pairs(rows, pair_table, table, roles["pair"])
    # Under its own name, an unused a_x3 would become part of the gambles.
    rows = rows.rename(columns={name: f"{name}_2" for name in filter(is_gamble, rows.columns)})
    gambles["choice"] = counts[:, 1]  # a placeholder until the counts are expanded to trials
    rows = pd.concat([rows.pop("participant"), gambles, rows], axis=1)
    warnings += duplicates.check_files(rows, table, column_mapping.filename_fields)
    if people is not None:
        rows, join_warnings = joins.join_participants(rows, people, column_mapping, known)
        warnings += join_warnings

    origin, side = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 2)
    trials = rows.iloc[origin] if count_columns else rows
    try:
        data = Choices.from_frame(trials.assign(choice=pd.Index(["A", "B"])[side]))
    except GambleError as error:
        raise locate_gamble_error(error, table, roles, origin[error.position]) from None
    if "+" not in column_mapping.signs.values():
        check_signs(data, table, roles, origin)
    warnings += duplicates.check_duplicate_rows(rows, data, table, origin, other_columns)
    record = summary.build_record(data, table, origin, left_out, excluded, warnings, notes)
    if record.warnings:
        warn("\n".join(record.warnings), ReadWarning, stacklevel=2)
    return replace(data, record=record)


def _parse_exclusions(exclude: Any, known: Mapping[str, None]) -> dict[str, str]:
    """Each excluded participant, with the reason."""
    if not isinstance(exclude, Mapping):
        exclude = dict.fromkeys([] if exclude is None else to_list(exclude))
    reasons = {normalize_text(name): str(reason or "") for name, reason in exclude.items()}
    if unknown := [name for name in reasons if name not in known]:
        problem = f"Cannot exclude {format_names(unknown)}: no participant has that identifier"
        raise ValueError(f"{problem}. Quote it as text; the data have {format_names(known)}.")
    return reasons


def _read_other_columns(
    table: Table, roles: dict[str, str], decimal_mark: str | None, stated_mark: str | None
) -> tuple[pd.DataFrame, list[Template]]:
    """The participant, mapped copies such as "condition", and the unmapped columns."""
    key = roles["participant"]
    participants = pd.Series(table.read_identifiers(key), dtype=str)
    table.reject_rows(np.asarray(participants == ""), key, "the identifier is missing")
    standard = {"participant", "choice", *filter(is_gamble, roles)}
    excluded_roles = standard | {*get_count_columns(roles)}
    sources = {role: name for role, name in roles.items() if role not in excluded_roles}
    for name in sources.values():
        table.reject_errors(name)
    consumed = {name for role, name in sources.items() if role == name}
    consumed |= {roles[r] for r in standard & {*roles} if r == find_standard_name(roles[r])}
    unmapped = [name for name in table.header if name not in consumed and not FIELD.search(name)]
    sources |= dict(zip(deduplicate_names(unmapped, [*standard, *sources]), unmapped, strict=True))
    names = [name for name in dict.fromkeys(sources.values()) if name != key]
    values, warnings = read_extra_columns(table, names, decimal_mark, stated_mark)
    values[key] = participants
    columns = {"participant": participants} | {new: values[old] for new, old in sources.items()}
    return pd.DataFrame(columns, copy=False), warnings
