"""Checks that each identifier is one participant, and that each trial is counted once."""

import re
from pathlib import PurePosixPath
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Ints
from riskkit.data.choices import Choices
from riskkit.data.distinct import factorize_rows
from riskkit.readers.cells import MISSING_LABELS, Column, normalize_name
from riskkit.readers.mapping import FIELD
from riskkit.readers.table import Table

_BETWEEN_NAME = re.compile(
    r"gro?upp?|cohort|diagnos|country|gender|^(sex|site|lab|arm|study|sample|dx|age)$"
)
_TRIAL_NAME = re.compile(r"trial|round|period|order|thisn$|onset|time|latency|(^|\.)rt")
_MAX_AGE_DIFFERENCE = 5
_MAX_REPEAT_PROPORTION = 0.49  # of rows that repeat the pair and choice of the row before
_MAX_EDITED_PROPORTION = 0.05  # of repeated rows; a real repetition changes more choices
_ROW_INDEX = re.compile(r"column_\d+|Unnamed: \d+")
_MIN_COPY_LENGTH = 30  # shorter sequences of choices are often equal by chance
_MAX_WARNINGS = 5
_REMEDY = 'If they are different people, map "participant" to a list, as in ["{}", "{}"]'


def check_groups(rows: pd.DataFrame, table: Table, roles: dict[str, str]) -> None:
    """Reject an identifier that has two values in a between-participant column."""
    renamed = {name for role, name in roles.items() if role != name}
    for name in rows.columns:
        key = normalize_name(name)
        if not _BETWEEN_NAME.search(key) or name in renamed:
            continue
        values = rows[name].mask(Column.from_series(rows[name]).match_labels(MISSING_LABELS))
        by_participant = values.groupby(rows["participant"], sort=False)
        first = by_participant.transform("first")
        differs = values.notna() & (values != first)
        if key == "age" and values.dtype.kind in "if":
            differs = abs(values - first) > _MAX_AGE_DIFFERENCE
        if not differs.any():
            continue
        # A value that alternates within a participant describes the trial, such as a stimulus.
        previous = by_participant.ffill().groupby(rows["participant"], sort=False).shift()
        run_count = (values.notna() & (values != previous)).sum()
        if key == "group" or run_count == by_participant.nunique().sum():
            index = int(differs.argmax())
            source = roles.get(name, name)
            group = "group" if key == "age" else source
            problem = (
                f"{rows['participant'][index]!r} has both {first[index]} and {values[index]}. "
                f"{_REMEDY.format(group, roles['participant'])}. If it varies within "
                f'participants, map it to another name, as in {{"condition": "{source}"}}'
            )
            raise table.make_error(index, [source], problem)


def check_files(rows: pd.DataFrame, table: Table, fields: list[str]) -> list[Template]:
    """Reject a participant whose two files are equal or indistinguishable; warn of other copies."""
    if len(table.file_names) == 1:
        return []
    hashes = pd.util.hash_pandas_object(rows.drop(columns=fields, errors="ignore"), index=False)
    keys: list[Any] = [rows[name] for name in dict.fromkeys(["participant", *fields])]
    groups = (hashes // 2**24).groupby([table.file_index, *keys], sort=False, dropna=False)
    first_blocks: dict[tuple[Any, ...], int] = {}
    first_files: dict[tuple[Any, ...], int] = {}
    first_copies: dict[int, int] = {}
    repeats: dict[tuple[int, int], list[str]] = {}
    copies = {}
    for (file, *labels), digest, size in groups.agg(["sum", "size"]).itertuples():
        name = table.file_names[file]
        if (first := first_blocks.setdefault((*labels, digest), file)) != file:
            problem = f"{table.file_names[first]} and {name} hold the same trials of {labels[0]!r}"
            raise ValueError(f'{problem}. Remove one, or distinguish sessions by "filename".')
        if (first := first_files.setdefault(tuple(labels), file)) != file:
            repeats.setdefault((first, file), []).append(labels[0])
        if size >= _MIN_COPY_LENGTH and (first := first_copies.setdefault(digest, file)) != file:
            copies[file] = t"{name:file} looks like a copy of {table.file_names[first]:file}."
    warnings = list(copies.values())
    if repeats:
        _reject_unlabelled_files(rows, table, repeats)
        participants = dict.fromkeys(name for names in repeats.values() for name in names)
        warnings.append(t"Trials from several files were pooled for {participants:participants}.")
    return warnings[-_MAX_WARNINGS:]


def _reject_unlabelled_files(
    rows: pd.DataFrame, table: Table, repeats: dict[tuple[int, int], list[str]]
) -> None:
    """Two files with one identifier must be one participant's runs, or differ in a label column."""
    by_file = rows.groupby(table.file_index)
    counts = by_file.nunique()
    labels = by_file.first().loc[:, counts.max() == 1]
    for files, (participant, *_) in repeats.items():
        earlier, later = (PurePosixPath(table.file_names[file]) for file in files)
        is_run = earlier.parent == later.parent and counts["participant"][files[1]] == 1
        if not is_run and labels.loc[list(files)].nunique().le(1).all():
            raise ValueError(
                f"{earlier} and {later} both have {participant!r}, and no column says whether they "
                'are two groups or two sessions. Set "filename", as in "{session}.csv" or '
                f'"{{group}}/*.csv". {_REMEDY.format("group", "participant")}.'
            )


def check_duplicate_rows(
    rows: pd.DataFrame, data: Choices, table: Table, origin: Ints, names: list[str]
) -> list[Template]:
    """Reject a block that recurs with its trial numbers or times; without such a key, warn.

    `names` are the columns that may distinguish trials, and `origin` holds each trial's row.
    """
    first_trial = np.flatnonzero(np.diff(origin, prepend=-1))
    participant_index = data.person_index[first_trial]
    pair_index = data.pair_index[first_trial]
    columns = {n: rows[n].astype(str) if rows[n].dtype == object else rows[n] for n in names}
    columns = {name: column for name, column in columns.items() if not _ROW_INDEX.fullmatch(name)}
    is_repeat = np.all(
        [np.diff(a) == 0 for a in (participant_index, pair_index, rows["choice"])], axis=0
    )
    warnings = []
    if is_repeat.sum() >= max(_MAX_REPEAT_PROPORTION * len(rows), _MIN_COPY_LENGTH):
        warnings.append(
            t"Trials have several rows. If some are feedback, set 'keep' in the mapping."
        )
    trial_index = factorize_rows([participant_index, pair_index, *columns.values()])
    if not (repeat_count := len(rows) - 1 - trial_index.max()):
        return warnings
    row_index = factorize_rows([trial_index, rows["choice"]])
    is_copy = pd.Index(row_index).duplicated()
    is_wide = any(map(FIELD.search, table.header))
    if is_copy.any() and (key := _find_trial_key(columns, participant_index, pair_index, is_wide)):
        index = int(is_copy.argmax())
        file, row = table.get_location(int((row_index == row_index[index]).argmax()))
        is_block = is_copy[1:] & (is_copy[:-1] | (row_index[1:] == row_index[:-1]))
        if is_block.any() and is_copy.sum() >= (1 - _MAX_EDITED_PROPORTION) * repeat_count:
            problem = f"this duplicates {file}, row {row} ({is_copy.sum():,} duplicates in all)"
            raise table.make_error(index, [key], f"{problem}. Remove them, or number the blocks")
        warning = t"Rows that duplicate another, {key!r} included: {is_copy.sum():,}. "
        return [*warnings, warning + t"The first original: {file:file}, row {row}."]
    is_unpaired = np.bincount(row_index)[row_index] % 2
    is_doubled = np.bincount(participant_index, is_unpaired) == 0
    is_doubled &= np.bincount(participant_index, ~is_copy) >= _MIN_COPY_LENGTH
    if len(doubled := data.participants[is_doubled]):
        warnings.append(t"Every row of {doubled:participants} has an exact copy.")
    return warnings


def _find_trial_key(
    columns: dict[str, pd.Series], participant_index: Ints, pair_index: Ints, is_wide: bool
) -> str | None:
    """A column with a new value in most of a participant's trials, such as a number or a time."""
    trial_count = factorize_rows([participant_index, pair_index]).max()
    for name, column in columns.items():
        is_distinct = 2 * factorize_rows([participant_index, column]).max() > trial_count
        # A column that only follows the pair may name the item, which a design can repeat.
        follows_pair = factorize_rows([pair_index, column]).max() == pair_index.max()
        if is_distinct and (
            is_wide or not follows_pair or _TRIAL_NAME.search(normalize_name(name))
        ):
            return name
    return None
