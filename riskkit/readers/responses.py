"""From cells to the number of times that A and B were chosen in each row."""

import numpy as np

from riskkit.arrays import Bools, Ints
from riskkit.readers.cells import MISSING_LABELS, Column, normalize_label, normalize_text
from riskkit.readers.files import MAX_ROWS, check_size
from riskkit.readers.mapping import COUNT_ROLES, NO_PROPORTIONS, ColumnMapping
from riskkit.readers.numbers import Numbers, is_number
from riskkit.readers.table import Table

_RESPONSE_CODES = {"A": 0, "B": 1, "missed": 2, "unknown": 3}


def get_count_columns(roles: dict[str, str]) -> dict[str, str]:
    return {role: roles[role] for role in ("count", *COUNT_ROLES) if role in roles}


def classify_responses(
    table: Table, roles: dict[str, str], mapping: ColumnMapping
) -> tuple[Bools, Bools]:
    """Masks of the rows with a valid response, and of those with none."""
    counts = get_count_columns(roles)
    if "choice" in roles:
        response_codes = _decode_choices(table[roles["choice"]], mapping)
        is_answered = response_codes < _RESPONSE_CODES["missed"]
        is_missed = response_codes == _RESPONSE_CODES["missed"]
    else:
        columns = [table[roles[role]] for role in ("n_a", "n_b") if role in roles]
        is_answered = np.any([column.map(is_number, bool) for column in columns], axis=0)
        is_missed = np.all([column.match_labels(MISSING_LABELS) for column in columns], axis=0)
    if counts.keys() - {"n_b"}:
        is_missed |= np.all([table[name].match_labels({"0"}) for name in counts.values()], axis=0)
    return is_answered, is_missed


def count_choices(
    table: Table,
    roles: dict[str, str],
    mapping: ColumnMapping,
    parsed: dict[str, Numbers],
    decimal_mark: str | None,
) -> Ints:
    """The counts of A and B, shape (rows, 2)."""
    numbers = {}
    for role, name in get_count_columns(roles).items():
        values = numbers[role] = parsed[name].to_floats(decimal_mark)
        table.reject_rows(np.isnan(values), name, "the count is missing")
        table.reject_rows(values < 0, name, "the count {cell} is negative")
        problem = f"{{cell}} is not a whole count. {NO_PROPORTIONS}"
        table.reject_rows(parsed[name].is_ratio | (values != values.round()), name, problem)
    if "choice" in roles:
        response_codes = _decode_choices(table[roles["choice"]], mapping)
        _reject_unknown_labels(table, roles["choice"], response_codes == _RESPONSE_CODES["unknown"])
        counts = np.eye(2)[response_codes] * numbers.get("count", np.ones(1))[:, None]
    else:
        n_b = numbers["n_b"]
        total = mapping.constants.get("n_trials", n_b + numbers.get("n_a", 0))
        total = numbers.get("n_trials", total)
        n_a = numbers.get("n_a", total - n_b)
        is_invalid = (n_a < 0) | (n_a % 1 != 0) | (n_a + n_b != total)
        table.reject_rows(is_invalid, roles["n_b"], "{cell} choices of B do not fit the total")
        counts = np.column_stack([n_a, n_b])
    check_size(counts.sum(), MAX_ROWS, "trials")
    return counts.astype(np.int64)


def _decode_choices(column: Column, mapping: ColumnMapping) -> Ints:
    return column.map(
        lambda c: _RESPONSE_CODES[mapping.coding.get(normalize_label(c), "unknown")], int
    )


def _reject_unknown_labels(table: Table, name: str, mask: Bools) -> None:
    if not mask.any():
        return
    table.reject_errors(name, mask)
    parsed = Numbers.from_column(table[name])
    is_ratio = parsed.is_ratio | ((parsed.as_decimals > 0) & (parsed.as_decimals < 1))
    table.reject_rows(mask & is_ratio, name, f"{{cell}} looks like a proportion. {NO_PROPORTIONS}")
    labels = sorted({normalize_text(cell)[:60] for cell in table[name].select_rows(mask).values})
    problem = (
        f"{{cell}} is not known to mean A or B, and a coding is never guessed. List {labels[:8]} "
        'in the mapping\'s "coding": {"A": ..., "B": ..., "missed": ...}, or set "keep"'
    )
    table.reject_rows(mask, name, problem)
