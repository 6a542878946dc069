"""Factorization of a table's rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskkit.arrays import Ints


def factorize_rows(columns: Sequence[Any] | np.ndarray) -> Ints:
    """Return a code for each row, shared by equal rows, from 0 in order of appearance."""
    row_count = len(columns[0])
    index = np.zeros(row_count, np.int64)
    combination_count = 1
    for column in columns:
        # Codes accumulate as digits of one integer, which is renumbered only before an overflow.
        if combination_count * row_count >= 2**63:
            index, distinct = pd.factorize(index)
            combination_count = len(distinct)
            if combination_count == row_count:
                return index
        codes, values = pd.factorize(column, use_na_sentinel=False, size_hint=1000)
        index *= len(values)
        index += codes
        combination_count *= len(values)
    return pd.factorize(index)[0]
