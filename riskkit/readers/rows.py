"""Which rows are answered trials, and why each other row is left out."""

from collections.abc import Container

import numpy as np
import pandas as pd

from riskkit.arrays import Bools
from riskkit.data.distinct import factorize_rows
from riskkit.readers.cells import (
    MISSING_LABELS,
    is_spreadsheet_error,
    normalize_name,
    normalize_pair_label,
    normalize_text,
)
from riskkit.readers.mapping import ColumnMapping
from riskkit.readers.numbers import is_number
from riskkit.readers.responses import classify_responses
from riskkit.readers.stacking import get_stimulus_columns
from riskkit.readers.table import Table
from riskkit.text import format_names

MISSED = "missed trial"
NON_TRIAL = "not a trial"
NO_CHOICES = "participant made no choices"
EXCLUDED = "excluded"
TITLE = "above the header"
_SUMMARY_LABELS = {"total", "totals", "total:", "grand total", "sum", "mean", "average", "median"}
_FOOTER_ROWS = 3


def select_trials(
    table: Table,
    roles: dict[str, str],
    mapping: ColumnMapping,
    excluded: Container[str],
    pairs: pd.DataFrame | None,
) -> tuple[Table, pd.DataFrame]:
    """The answered trials of included participants, and a list of the other rows."""
    is_non_trial, is_missed = _classify_rows(table, roles, mapping, pairs)
    column = table[roles["participant"]]
    is_excluded = column.map(lambda cell: normalize_text(cell) in excluded, bool)
    table.reject_short_rows(~is_non_trial & ~is_excluded)
    is_dropped = is_non_trial | is_missed | is_excluded
    names = pd.Index(column.select_rows(is_dropped).map(normalize_text), dtype=str)
    has_choices = names.isin(list(map(normalize_text, column.select_rows(~is_dropped).values)))
    masks = [is_non_trial[is_dropped], is_excluded[is_dropped], has_choices]
    reasons = np.select(masks, [NON_TRIAL, EXCLUDED, MISSED], NO_CHOICES)
    files = np.array(table.file_names, object)[table.file_index[is_dropped]]
    rows = [(file, row, "", TITLE) for file, row in table.title_rows]
    rows += zip(files, table.frame.index[is_dropped], names, reasons.tolist(), strict=True)
    left_out = pd.DataFrame(rows, columns=["file", "row", "participant", "reason"])
    if is_dropped.all():
        reason_counts = left_out["reason"].value_counts()
        count_summary = ", ".join(f"{count:,} {reason}" for reason, count in reason_counts.items())
        problem = (
            f"No trials are left in {format_names(table.file_names)}: {count_summary or 'no rows'}"
        )
        raise ValueError(f"{problem}. A trial has a gamble and a choice in the mapped columns.")
    return table.select_rows(~is_dropped), left_out


def _classify_rows(
    table: Table, roles: dict[str, str], mapping: ColumnMapping, pairs: pd.DataFrame | None
) -> tuple[Bools, Bools]:
    """Masks of the rows that are not trials, and of the missed trials."""

    def is_stimulus(cell: object) -> bool:
        is_valid = is_number(cell) if pairs is None else normalize_pair_label(cell) in pairs.index
        return is_valid or is_spreadsheet_error(cell)

    is_answered, is_missed = classify_responses(table, roles, mapping)
    names = get_stimulus_columns(roles)
    # Text in place of a gamble is an error in an answered row, and else an instruction or a note.
    is_empty = np.full(len(table), bool(names))
    is_note = is_empty & ~is_answered
    for name in names:
        is_empty[is_empty] = table[name].select_rows(is_empty).match_labels(MISSING_LABELS)
        is_note[is_note] = ~table[name].select_rows(is_note).map(is_stimulus, bool)
    _reject_reordered_header(table.select_rows(is_note), [*roles.values()])
    is_non_trial = is_empty | is_note | find_summary_rows(table, roles["participant"])
    is_non_trial |= _find_qualtrics_headers(table)
    for key, filters in {"skip": mapping.skip, "keep": mapping.keep}.items():
        for name, labels in filters.items():
            table.reject_errors(table.find_column(name), ~is_non_trial)
            matches = table[table.find_column(name)].match_labels(labels)
            if not matches.any():
                problem = f"no row has {format_names(sorted(labels))} in the column {name!r}"
                raise ValueError(f"{key}: {problem}.")
            is_non_trial |= matches if key == "skip" else ~matches
    if (is_missed & ~is_non_trial).any():
        codes = [table[name].codes[~is_non_trial] for name in (roles["participant"], *names)]
        is_non_trial[~is_non_trial] = _find_fixations(
            factorize_rows(codes), is_missed[~is_non_trial]
        )
    return is_non_trial, is_missed & ~is_non_trial


def _find_fixations(stimulus_index: np.ndarray, is_missed: Bools) -> Bools:
    """Unanswered rows that repeat an adjacent row's gambles, if most trials have such a row."""
    is_run_start = np.diff(stimulus_index, prepend=-1) != 0
    run_index = np.cumsum(is_run_start) - 1
    has_answer = np.bincount(run_index, ~is_missed) > 0
    has_missed = np.bincount(run_index, is_missed) > 0
    is_systematic = 2 * (has_answer & has_missed).sum() > has_answer.sum()
    return is_systematic & is_missed & (has_answer[run_index] | ~is_run_start)


def _find_qualtrics_headers(table: Table) -> Bools:
    """A Qualtrics export's row of import identifiers, and the row of questions before it."""
    is_header = table[table.header[0]].map(lambda cell: '{"ImportId"' in str(cell), bool)
    if is_header.any():
        keys = factorize_rows([table.file_index, table.frame.index])  # a wide row occurs many times
        header_keys = keys[is_header]
        is_header = np.isin(keys, [header_keys, header_keys - 1])
    return is_header


def find_summary_rows(table: Table, key_column: str) -> Bools:
    """Totals and means at the end of a file, whose numbers could pass for data."""
    later_file = np.append(table.file_index, [-1] * _FOOTER_ROWS)[_FOOTER_ROWS:]
    is_footer = later_file != table.file_index
    is_summary = np.zeros(len(table), bool)
    for name in {table.header[0], key_column}:
        if table[name].select_rows(is_footer).match_labels(_SUMMARY_LABELS).any():
            cells = pd.DataFrame({"file": table.file_index, "code": table[name].codes})
            is_unique = ~cells.duplicated(keep=False).to_numpy()
            is_summary |= is_footer & is_unique & table[name].match_labels(_SUMMARY_LABELS)
    return is_summary


def _reject_reordered_header(table: Table, names: list[str]) -> None:
    """Concatenated files may differ in the order of their columns."""
    keys = {name: table[name].map(normalize_name) for name in names}
    header = [normalize_name(name) for name in table.header]
    is_header = np.sum([np.isin(key, header) for key in keys.values()], axis=0) > 1
    for name, key in keys.items():
        is_moved = is_header & np.isin(key, header) & (key != normalize_name(name))
        table.reject_rows(is_moved, name, "a second header has {cell} here. Split the file there")
