"""From parsed cells to the amounts and probabilities of each row."""

import re
from string.templatelib import Template

import numpy as np
import pandas as pd

from riskkit.arrays import Bools, Floats
from riskkit.data.distinct import factorize_rows
from riskkit.data.gambles import SUM_TOLERANCE, list_gamble_columns
from riskkit.readers.cells import normalize_name
from riskkit.readers.mapping import MAX_OUTCOMES, ColumnMapping
from riskkit.readers.numbers import Numbers
from riskkit.readers.table import Table

_DENOMINATORS = (3, 6, 7, 8, 9, 12)
_ROUNDING_ERROR = 0.00051  # of one probability with three decimals
_PERCENT_SUM_TOLERANCE = 0.05
_OPTION_NAMES = [("a", "b", "c"), ("1", "2", "3")]
_OPTION_NAMES += [("left", "right", third) for third in ("middle", "center", "centre")]
_LOSS_NAME = re.compile(r"loss|(?<!c)lose", re.IGNORECASE)


def read_gambles(
    table: Table,
    roles: dict[str, str],
    mapping: ColumnMapping,
    parsed: dict[str, Numbers],
    decimal_mark: str | None,
) -> tuple[pd.DataFrame, list[Template]]:
    """The standard gamble columns, and notes on the conversions."""
    _reject_third_gamble(table, roles)
    given = {*roles, *mapping.constants, *mapping.remainders}
    values = {}
    notes = []
    for role in filter(given.__contains__, list_gamble_columns(MAX_OUTCOMES)):
        if (name := roles.get(role)) is None:
            values[role] = np.full(len(table), mapping.constants.get(role, np.nan))
            continue
        values[role] = parsed[name].to_floats(decimal_mark)
        if "_x" in role:
            table.reject_rows(parsed[name].is_ratio, name, "{cell} is a ratio, not an amount")
            values[role] = _apply_sign(
                table, roles, role, values[role], mapping.signs.get(role, "")
            )
    for side in "AB":
        slots = [role for role in values if role.startswith(f"{side.lower()}_p")]
        p = np.column_stack([values[role] for role in slots])
        is_unscaled = np.zeros(p.shape, bool)  # cells that do not show their scale
        for slot, role in enumerate(slots):
            if role in roles:
                is_unscaled[:, slot] = ~parsed[roles[role]].is_ratio & ~np.isnan(p[:, slot])
        remainder_slot = next(
            (slots.index(role) for role in mapping.remainders if role in slots), None
        )
        if remainder_slot is not None and is_unscaled.any():
            name = roles[slots[int(is_unscaled.any(axis=0).argmax())]]
            _check_scale(table, name, np.where(is_unscaled, p, np.nan), mapping.probability_scale)
        if (is_percent := _find_percentages(p, is_unscaled, mapping.probability_scale)).any():
            p[is_percent] = (p[is_percent] / 100).round(14)
            notes.append(t"The probabilities of {side} were read as percentages.")
        if remainder_slot is not None:
            remainder = np.maximum(1 - np.nansum(p, axis=1), 0).round(14)
            is_unused = np.isnan(values[slots[remainder_slot].replace("_p", "_x")])
            p[:, remainder_slot] = np.where(
                is_unused & (remainder < SUM_TOLERANCE), np.nan, remainder
            )
        if count := _undo_rounding(p):
            notes.append(
                t"Rounded probabilities of {side} were made to sum to 1 in {count:,} rows."
            )
        values |= dict(zip(slots, p.T, strict=True))
    return pd.DataFrame(values, copy=False), notes


def _reject_third_gamble(table: Table, roles: dict[str, str]) -> None:
    """Look for amounts in the column that continues the names of A and B, as x1c does x1b."""
    unmapped = {normalize_name(name): name for name in table.header if name not in roles.values()}
    a, b = (normalize_name(roles.get(role, "")) for role in ("a_x1", "b_x1"))
    keys = ["cx1"]
    for first, second, third in _OPTION_NAMES:
        for match in re.finditer(second, b):
            prefix = b[: match.start()]
            suffix = b[match.end() :]
            if first != "1" or a == prefix + first + suffix:  # a digit may number an outcome
                keys.append(prefix + third + suffix)
    problem = (
        "{cell} looks like an amount of a third gamble, and only choices between two can be "
        'fitted. "skip" such rows or, if the column holds something else, map it to any name'
    )
    for name in filter(None, [roles.get("c_x1"), *map(unmapped.get, keys)]):
        table.reject_rows(abs(Numbers.from_column(table[name]).as_decimals) > 0, name, problem)


def _apply_sign(
    table: Table, roles: dict[str, str], role: str, amounts: Floats, sign: str
) -> Floats:
    name = roles[role]
    if sign == "-":
        problem = f'{{cell}} is already negative, so "-{name}" in the mapping would make it a gain'
        table.reject_rows(amounts < 0, name, problem)
        return 0.0 - amounts
    if not sign and _LOSS_NAME.search(name):
        # By file and participant, since one export of many may lack the signs.
        participants = [table[roles["participant"]].codes] if "participant" in roles else []
        group = factorize_rows([table.file_index, *participants])
        has_loss = np.bincount(group, amounts < 0)[group] > 0
        problem = f"{{cell}} would be read as a gain. {describe_sign_remedy(name)}"
        table.reject_rows((amounts > 0) & ~has_loss, name, problem)
    return amounts


def describe_sign_remedy(name: str) -> str:
    return f'Map the column as "-{name}" if it holds losses, or as "+{name}" to keep its signs'


def _check_scale(table: Table, name: str, unscaled: Floats, scale: int | None) -> None:
    """With one probability implied, no sum shows the scale of the others."""
    if scale is None:
        problem = 'the scale of {cell} is unknown. Set "probability_scale" to 1, or to 100 for %'
        table.reject_rows(np.asarray(~np.isnan(unscaled).all(axis=1)), name, problem)
    if scale == 100:
        exceeds_one = (
            np.bincount(table.file_index, (unscaled > 1).any(axis=1))[table.file_index] > 0
        )
        problem = '"probability_scale" is 100, but neither {cell} nor any other value exceeds 1'
        table.reject_rows((unscaled > 0).any(axis=1) & ~exceeds_one, name, problem)


def _find_percentages(p: Floats, is_unscaled: Bools, scale: int | None) -> Bools:
    """The cells in percent: as the mapping states, or as their row's sum proves."""
    if scale is not None or not (p > 1).any():
        return is_unscaled & (scale == 100)
    total = np.nansum(np.where(is_unscaled, p / 100, p), axis=1)
    is_percent = abs(total - 1) < _PERCENT_SUM_TOLERANCE
    if is_percent.mean() > 0.5:  # then 60 and 30 are invalid percentages, and are reported so
        is_percent |= (p > 1).any(axis=1)
    return is_unscaled & (is_percent & (is_unscaled & (p > 1)).any(axis=1))[:, None]


def _undo_rounding(p: Floats) -> int:
    """Correct, in place, the rows whose sum misses 1 through rounding alone, and count them."""
    rows = np.flatnonzero(abs(np.nansum(p, axis=1) - 1) > SUM_TOLERANCE / 1e3)
    if not rows.size:
        return 0
    index = factorize_rows(p[rows].T)
    written = p[rows[np.unique(index, return_index=True)[1]]]
    total = np.nansum(written, axis=1)
    is_corrected = abs(total - 1) <= _ROUNDING_ERROR * (~np.isnan(written)).sum(axis=1)
    exact = written / np.where(is_corrected, total, 1)[:, None]
    for denominator in reversed(_DENOMINATORS):
        fractions = (written * denominator).round() / denominator
        fits = np.isnan(written)
        for digits in range(2, 9):
            for shorten in (np.round, np.floor):
                fits |= abs(shorten(fractions * 10**digits + 1e-6) / 10**digits - written) < 1e-12
        fits = fits.all(axis=1) & (abs(np.nansum(fractions, axis=1) - 1) < 1e-12)
        exact[fits] = fractions[fits]
        is_corrected |= fits
    p[rows] = exact[index]
    return int(is_corrected[index].sum())
