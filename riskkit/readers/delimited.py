"""Delimited text (CSV, TSV) to a table."""

import csv
import io
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from riskkit.arrays import Ints
from riskkit.readers.files import MAX_BYTES, MAX_CELLS, MAX_ROWS, check_size
from riskkit.readers.table import HEADER_SEARCH_ROWS, NamePredicate, Table, find_header

SEPARATORS = ",\t;| "
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode_file(path: Path) -> str:
    # In the order of ENCODINGS, since best() prefers Windows-1252 for UTF-8 with a euro sign.
    matches = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=np.inf)
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding), default="\0"))


def read_delimited(name: str, path: Path, is_known: NamePredicate) -> Table:
    csv.field_size_limit(MAX_BYTES)
    content = decode_file(path).replace("\r\n", "\n").replace("\r", "\n").encode()
    if b"\0" in content[:1000].partition(b"\n")[0]:
        raise ValueError(f"{name} is not a text table. Save it as CSV (UTF-8) or as xlsx.")
    if not content.lstrip(SEPARATORS.encode() + b"\n"):
        return Table.from_frame(name, pd.DataFrame())
    separator, header_index = _find_separator(content, is_known)
    records = _parse_records(content, separator, skipinitialspace=separator == " ")
    preamble = list(islice(records, header_index))
    content = content.split(b"\n", records.line_num)[-1]
    widths = _count_cells(name, content, separator, header_index)
    check_size(len(widths) - 1, MAX_ROWS, "rows")
    check_size(len(widths) * widths.max(), MAX_CELLS, "cells")
    grid = pd.read_csv(
        io.BytesIO(content),
        sep=separator,
        names=range(widths.max()),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    ).to_numpy()
    table = Table.from_grid(name, grid, preamble)
    row_index = table.frame.index.to_numpy() - header_index - 1
    named_count = np.flatnonzero(grid[0] != "").max(initial=0) + 1
    modal_width = np.bincount(widths[row_index], minlength=1).argmax()
    is_long = (grid[:, named_count:] != "").any(axis=1) | (widths > max(modal_width, widths[0]))
    if is_long[row_index].any():
        index = int(is_long[row_index].argmax())
        problem = f"{widths[row_index[index]]} cells, but the header names {named_count}"
        raise table.make_error(index, [], f"{problem}. Check for a stray {separator!r} in a cell")
    is_short = (widths[row_index] > 1) & (widths[row_index] < named_count)
    return replace(table, is_short=is_short, is_comma_separated=separator == ",")


def _parse_records(content: bytes, separator: str, **options: Any) -> Any:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8")
    return csv.reader(lines, delimiter=separator, **options)


def _find_separator(content: bytes, is_known: NamePredicate) -> tuple[str, int]:
    """The separator that gives rows of equal width, or else the best header; and its index."""
    candidates = []
    for separator in SEPARATORS:
        records = _parse_records(content, separator, skipinitialspace=separator == " ")
        rows = list(islice(records, HEADER_SEARCH_ROWS))
        score, index = find_header(rows, is_known)
        if separator != " " and {len(row) for row in rows if row} == {len(rows[index])} - {1}:
            return separator, index
        # Spaces split any title into words, so they need one more known name.
        candidates.append(((score - (separator == " "), len(rows[index])), separator, index))
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _count_cells(name: str, content: bytes, separator: str, header_index: int) -> Ints:
    """Each row's number of cells, which pandas does not report."""
    if b'"' not in content and separator != " ":  # three times as fast as csv.reader
        raw = np.frombuffer(content, np.uint8)[: len(content) - content.endswith(b"\n")]
        line_ends = np.append(np.flatnonzero(raw == ord("\n")), len(raw))
        return np.diff(np.flatnonzero(raw == ord(separator)).searchsorted(line_ends), prepend=0) + 1
    records = _parse_records(content, separator, skipinitialspace=True, strict=True)
    widths: list[int] = []
    try:
        widths.extend(map(len, islice(records, MAX_ROWS + 2)))
    except csv.Error as error:
        row = header_index + len(widths) + 1
        raise ValueError(
            f"{name}, row {row}: a quotation mark is not closed, or is not doubled inside a quoted "
            "cell, as PsychoPy leaves it. Double or remove the cell's quotation marks."
        ) from error
    return np.array(widths)
