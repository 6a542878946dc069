"""Columns derived from file names, JSON cells, wide files and the parts of an identifier."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskkit.readers.cells import normalize_name, normalize_text
from riskkit.readers.files import MAX_CELLS, MAX_ROWS, check_size
from riskkit.readers.mapping import FIELD, ColumnMapping, compile_template
from riskkit.readers.table import Table


def add_filename_fields(table: Table, path: Path, mapping: ColumnMapping) -> Table:
    if mapping.filename is None:
        return table
    if not (match := mapping.filename.search(path.as_posix())):
        raise ValueError(f'{path.name}: the name does not fit the mapping\'s "filename" pattern.')
    fields = match.groupdict()
    collisions = {
        n: f for n in table.header for f in fields if normalize_name(n) == normalize_name(f)
    }
    for name in (name for name, field in collisions.items() if field == "participant"):
        if len(set(map(normalize_text, table[table.find_column(name)].values)) - {""}) > 1:
            problem = "several participants, whom the file's name would merge"
            remedy = 'Remove {participant} from "filename"'
            raise ValueError(f"{path.name}, column {name}: {problem}. {remedy}.")
    frame = table.frame.rename(columns={name: f"{name}_2" for name in collisions})
    return table.replace_frame(frame.assign(**fields))


def extract_json_keys(table: Table, mapping: ColumnMapping) -> Table:
    """Add each mapped column "name.key" from the JSON objects in the column "name"."""
    for source in mapping.sources:
        name, _, key = source.rpartition(".")
        if source not in table.header and name in table.header:
            values = table[table.find_column(name)].map(partial(_get_json_value, key=key))
            if pd.notna(values).any():
                table = table.replace_frame(table.frame.assign(**{source: values}))
    return table


def _get_json_value(cell: Any, key: str) -> Any:
    with suppress(ValueError, TypeError, KeyError):
        value = json.loads(cell)[key]
        return value if pd.api.types.is_scalar(value) else str(value)
    return None


def melt_wide_columns(table: Table, mapping: ColumnMapping) -> Table:
    """Turn the columns that match a name such as "choice{pair}" into a row each."""
    templates = [name for name in dict.fromkeys(mapping.sources) if FIELD.search(name)]
    fields = {tuple(FIELD.findall(template)) for template in templates}
    if not templates:
        return table
    if len(fields) > 1 or len(min(fields)) > 1:
        raise ValueError(f"The mapped names {templates} must each have the same single field.")
    patterns = [compile_template(template) for template in templates]
    matches = (p.fullmatch(normalize_name(name)) for name in table.header for p in patterns)
    levels = sorted({match[1] for match in matches if match}, key=int)
    if not levels:
        raise table.make_missing_column_error(f"no column name matches {templates[0]!r}")
    sources = {t: [table.find_column(FIELD.sub(level, t)) for level in levels] for t in templates}
    # Unmapped columns of one trial, such as oTree's app.3.group.id, would multiply the cells.
    prefixes = tuple(FIELD.sub(n, t.partition("}")[0] + "}.") for t in templates for n in levels)
    melted = {name for names in sources.values() for name in names}
    is_shared = [name not in melted and not name.startswith(prefixes) for name in table.header]
    check_size(len(table) * len(levels), MAX_ROWS, "trials")
    check_size(len(table) * len(levels) * sum(is_shared), MAX_CELLS, "cells")
    rows = np.repeat(np.arange(len(table)), len(levels))
    added = {t: table.frame[names].to_numpy(object).ravel() for t, names in sources.items()}
    added[min(fields)[0]] = np.tile(np.array(levels, object), len(table))
    frame = table.frame.loc[:, is_shared].iloc[rows]
    frame = frame.rename(columns={name: f"{name}_2" for name in added}).assign(**added)
    table = replace(table, file_index=table.file_index[rows], is_short=table.is_short[rows])
    return table.replace_frame(frame)


def join_identifier_parts(table: Table, mapping: ColumnMapping) -> Table:
    """Add the participant column of a mapping such as ["group", "id"], as in "control/7"."""
    if len(mapping.identifier_parts) < 2:
        return table
    parts = [table.read_identifiers(table.find_column(name)) for name in mapping.identifier_parts]
    identifiers = ["/".join(row) if all(row) else "" for row in zip(*parts, strict=True)]
    return table.replace_frame(table.frame.assign(**{mapping.columns["participant"]: identifiers}))
