"""The user's other columns, such as factors and covariates: their types and levels."""

import re
from collections.abc import Iterable
from string.templatelib import Template

import numpy as np
import pandas as pd

from riskkit.readers.cells import (
    ASCII_FORMS,
    MISSING_LABELS,
    Column,
    is_spreadsheet_error,
    normalize_text,
)
from riskkit.readers.numbers import Numbers, is_number
from riskkit.readers.table import Table

_MAX_LEVELS = 100  # a column with more distinct values is not a factor
_MAX_NUMERIC_LEVELS = 20  # among fewer numbers "none" is a level; among more, a missing value
_MISSING_TEXT = frozenset({"", "n/a", "#null!"})  # "NA" may be a label
_GENOTYPE = re.compile(r"([a-z])\1")  # AA, Aa and aa are distinct
_CODE = re.compile(r"\n\s*(?:0\d|\d{16}|\()")  # leading zeros, long identifiers and lists


def read_extra_columns(
    table: Table, names: Iterable[str], decimal_mark: str | None, stated_mark: str | None
) -> tuple[pd.DataFrame, list[Template]]:
    """The columns with their inferred types, and warnings."""
    columns = {}
    warnings = []
    for name in names:
        values = table.frame[name].reset_index(drop=True)
        if not table.keeps_dtypes and values.dtype in (object, "str"):
            values = _infer_type(table[name], stated_mark or decimal_mark, bool(stated_mark))
        if spellings := _find_label_variants(values):
            values = pd.Series(values.astype(object).replace(spellings), dtype=values.dtype.name)
            warnings.append(t"Labels in {name!r} that differ in case or spacing were merged.")
        columns[name] = values
    return pd.DataFrame(columns, pd.RangeIndex(len(table)), copy=False), warnings


def _infer_type(column: Column, decimal_mark: str | None, is_stated: bool) -> pd.Series:
    """Numbers if every cell is unambiguously one or is missing, and else text."""
    values = np.array(["" if is_spreadsheet_error(v) else v for v in column.values], object)
    column = Column(values, column.codes)
    labels = {
        normalize_text(value).casefold(): value for value in values[: _MAX_NUMERIC_LEVELS + 2]
    }
    has_level_none = "none" in labels and len(values) <= _MAX_NUMERIC_LEVELS + 1
    if not has_level_none and all(k in MISSING_LABELS or is_number(v) for k, v in labels.items()):
        parsed = Numbers.from_column(column)
        marks = parsed.marks | ({decimal_mark} if decimal_mark else set())
        mark = min(marks, default=".")
        is_ambiguous = parsed.find_ambiguous(mark, bool(marks), parsed.text)
        is_text = parsed.is_invalid | parsed.is_ratio | (is_ambiguous & (not is_stated))
        is_mixed = len(marks) > 1 or len(parsed.currencies) > 1 or _CODE.search("\n" + parsed.text)
        numbers = parsed.to_floats(mark)
        if not (is_text.any() or is_mixed or np.isnan(numbers).all()):
            is_integer = (numbers == numbers.round()).all() and abs(numbers).max() < 1e15
            return pd.Series(numbers.astype(np.int64) if is_integer else numbers)
    texts = map(normalize_text, values)
    levels = pd.Series([None if text.casefold() in _MISSING_TEXT else text for text in texts])
    return levels.take(column.codes).reset_index(drop=True)


def _find_label_variants(values: pd.Series) -> dict[str, str]:
    """For each label that is a more frequent one but for case, spacing or a period, that one."""
    if pd.api.types.infer_dtype(values) not in ("string", "categorical"):
        return {}
    counts = values.value_counts()
    labels = [label for label in counts.index[counts > 0] if isinstance(label, str)]
    if len(labels) > _MAX_LEVELS:
        return {}
    keys = {label: " ".join(label.translate(ASCII_FORMS).casefold().split()) for label in labels}
    keys = {label: key.removesuffix(".") for label, key in keys.items()}
    keys = {label: key for label, key in keys.items() if not _GENOTYPE.fullmatch(key)}
    preferred = {key: label for label, key in reversed(keys.items())}
    return {label: preferred[key] for label, key in keys.items() if label != preferred[key]}
