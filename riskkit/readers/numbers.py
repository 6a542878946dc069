"""Parsing of formatted numbers: decimal commas, thousands, currency, percentages and fractions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Bools, Floats
from riskkit.readers.cells import ASCII_FORMS, MISSING_LABELS, Column
from riskkit.readers.table import Table

CURRENCY = re.compile(
    r"[A-Z]{0,3}[$£¥]|[\u20a0-\u20c0฿円元원]|(?<![^\W\d])(?:kr|Kr|Fr|Rs|Rp|zł|Kč|Ft|lei|RMB?|TL|"
    r"ECU|USD|EUR|GBP|CHF|JPY|CNY|KRW|INR|BRL|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|ILS|MXN|ZAR)\.?"
)
OTHER_MARK = {".": ",", ",": "."}
_SPACED = re.compile(r"[1-9]\d{0,2}(?:[\s'’]\d{3})+(?:[.,]\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_PLAIN = re.compile(r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_FRACTION = re.compile(r"(\d+) ?/ ?([1-9]\d*)")
_AMBIGUOUS = re.compile(r"\s*[+-]?[1-9]\d{0,2}([.,])\d{3}\s*")
_LARGE_INTEGER = re.compile(r"^[^\d.,\n]*(?:[5-9]\d|\d{3,})[^\d.,\n]*$", re.MULTILINE)  # 50 or more
_ZERO_CENTS = re.compile(r"(?<=\d)[.,:]-$")  # as in 5,-


@dataclass(frozen=True)
class Numbers:
    """A parsed column. Arrays have one element per row; an empty or invalid cell is NaN."""

    as_decimals: Floats  # with the mark in 1,234 or 1.234 read as a decimal mark
    ambiguous_mark: Any  # that mark, where it could also group thousands; else ""
    is_ratio: Bools  # written as 50% or 1/2, and already between 0 and 1
    is_invalid: Bools
    marks: set[str]  # the decimal marks that unambiguous cells prove
    currencies: set[str]
    text: str  # the distinct text cells, a line each

    @classmethod
    def from_column(cls, column: Column) -> Numbers:
        values = column.values
        text = _join_text(values)
        numbers = _parse_plain_column(values, text)
        ambiguous = np.zeros(len(values), "U1")
        is_ratio, is_invalid = np.zeros((2, len(values)), bool)
        with np.errstate(all="ignore"):
            candidates = np.flatnonzero((abs(numbers) >= 1) & (numbers.round(3) == numbers))
        ambiguous[candidates] = [_find_ambiguous_mark(value) for value in values[candidates]]
        unproved = _join_text(values[~np.isfinite(numbers) | (ambiguous != "")])
        marks = {mark for mark in ".," if text.count(mark) > unproved.count(mark)}
        currencies: set[str] = set()
        for i in np.flatnonzero(~np.isfinite(numbers)):
            if not isinstance(values[i], str):
                is_invalid[i] = True
            elif parsed := _parse_formatted(values[i]):
                numbers[i], mark, ambiguous[i], is_ratio[i] = parsed
                marks.update(mark)
                currencies.update(
                    sign.rstrip(".").replace("Kr", "kr") for sign in CURRENCY.findall(values[i])
                )
            else:
                numbers[i] = np.nan
                is_invalid[i] = values[i].strip().casefold() not in MISSING_LABELS
        rows = column.codes
        arrays = numbers[rows], ambiguous[rows], is_ratio[rows], is_invalid[rows]
        return cls(*arrays, marks, currencies, text)

    def to_floats(self, decimal_mark: str | None) -> Floats:
        is_grouped = self.ambiguous_mark == OTHER_MARK[decimal_mark or "."]
        numbers = self.as_decimals.copy()
        numbers[is_grouped] = (numbers[is_grouped] * 1000).round(9)
        return numbers

    def find_ambiguous(self, decimal_mark: str | None, is_proved: bool, context: str) -> Bools:
        """The rows that `decimal_mark` does not resolve. `context` has the comparable cells."""
        is_ambiguous = self.ambiguous_mark != ""
        if decimal_mark is None or not is_ambiguous.any():
            return is_ambiguous
        # Money has no third decimal, and 1.250 beside 500 is more likely 1,250.
        looks_grouped = not self.marks and bool(self.currencies or _LARGE_INTEGER.search(context))
        is_decimal = self.ambiguous_mark == decimal_mark
        return is_ambiguous & np.where(is_decimal, looks_grouped, not is_proved)


def parse_numbers(
    table: Table, roles: dict[str, str], stated_mark: str | None, remedy: str
) -> tuple[dict[str, Numbers], str | None]:
    """Parse columns that must be numeric or empty, and find their decimal mark."""
    parsed = {name: Numbers.from_column(table[name]) for name in dict.fromkeys(roles.values())}
    probabilities = {name for role, name in roles.items() if role.startswith(("a_p", "b_p"))}
    context = "\n".join(parsed[name].text for name in parsed if name not in probabilities)
    marks = {mark for numbers in parsed.values() for mark in numbers.marks}
    currencies = sorted({sign for numbers in parsed.values() for sign in numbers.currencies})
    default_mark = "." if table.is_comma_separated and not marks else None
    decimal_mark = stated_mark or (min(marks) if len(marks) == 1 else default_mark)
    remedy = "Use one decimal mark throughout" if len(marks) > 1 else remedy
    for name, numbers in parsed.items():
        table.reject_rows(numbers.is_invalid, name, "{cell} is not a number")
        if len(currencies) > 1 and currencies[1] in numbers.currencies:
            problem = f"{{cell}} is in another currency than the amounts in {currencies[0]}"
            table.reject_rows(_find_substring(table[name], currencies[1]), name, problem)
        if not stated_mark:
            problem = f"{{cell}} could be a decimal or a number of thousands. {remedy}"
            comparable = "" if name in probabilities else context
            is_ambiguous = numbers.find_ambiguous(decimal_mark, bool(marks), comparable)
            table.reject_rows(is_ambiguous, name, problem)
        elif (other_mark := OTHER_MARK[stated_mark]) in numbers.marks:
            conflicts = _find_substring(table[name], other_mark) & (numbers.ambiguous_mark == "")
            table.reject_rows(conflicts, name, f'{{cell}} contradicts "decimal": "{stated_mark}"')
    return parsed, decimal_mark


def is_number(value: Any) -> bool:
    is_plain = bool(np.isfinite(_parse_plain(value)))
    return is_plain or (isinstance(value, str) and _parse_formatted(value) is not None)


def _find_substring(column: Column, substring: str) -> Bools:
    return column.map(lambda cell: isinstance(cell, str) and substring in cell, bool)


def _join_text(values: np.ndarray) -> str:
    return "\n".join([value for value in values.tolist() if isinstance(value, str)])


def _parse_plain_column(values: np.ndarray, text: str) -> Floats:
    """`_parse_plain` for each value; in one call where the column is clean text."""
    is_text = pd.api.types.infer_dtype(values) == "string"
    with suppress(ValueError):
        if is_text and "_" not in text and text.count("\n") == len(values) - 1:
            return np.array([cell or "nan" for cell in text.replace(",", ".").split("\n")], float)
    return np.fromiter(map(_parse_plain, values), float, len(values))


def _parse_plain(value: Any) -> float:
    if isinstance(value, str):
        try:
            return np.nan if "_" in value else float(value.replace(",", "."))
        except ValueError:
            return np.nan
    is_numeric = isinstance(value, (float, int, Real, Decimal)) and not isinstance(value, bool)
    return float(value) if is_numeric else np.nan


def _find_ambiguous_mark(value: Any) -> str:
    match = isinstance(value, str) and _AMBIGUOUS.fullmatch(value)
    return match[1] if match else ""


def _parse_formatted(cell: str) -> tuple[float, str, str, bool] | None:
    """The number, the mark that it proves, its ambiguous mark, and whether it is a ratio."""
    cell = CURRENCY.sub("", cell, count=1).translate(ASCII_FORMS).strip()
    cell = _ZERO_CENTS.sub("", cell)
    if fraction := _FRACTION.fullmatch(cell):
        return int(fraction[1]) / int(fraction[2]), "", "", True
    is_percent = cell.endswith("%")
    cell = cell.removesuffix("%").rstrip()
    if cell.startswith("(") and cell.endswith(")"):  # accounting notation for a negative amount
        cell = f"-{cell[1:-1].strip()}"
    sign = -1 if cell.startswith("-") else 1
    digits = cell[1:].lstrip() if cell.startswith(("+", "-")) else cell
    mark = ambiguous_mark = ""
    if digits.startswith(("+", "-")):
        return None
    if ambiguous := _AMBIGUOUS.fullmatch(digits):
        ambiguous_mark = "" if is_percent else ambiguous[1]
    elif grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped[1], "")
        mark = OTHER_MARK[grouped[1]]
    elif _PLAIN.fullmatch(digits) or _SPACED.fullmatch(digits):
        digits = re.sub(r"[\s'’]", "", digits)
        mark = re.sub(r"[^.,]", "", digits)
    else:
        return None
    number = sign * float(digits.replace(",", "."))
    return round(number / 100, 14) if is_percent else number, mark, ambiguous_mark, is_percent
