"""Lookup and validation of the columns that a user names as factors and covariates."""

from collections.abc import Collection

import pandas as pd

from riskkit.readers.cells import normalize_name
from riskkit.text import format_names

DEFAULT_FACTORS = ("condition", "group")
_MAX_LISTED_COLUMNS = 40


def find_column(trials: pd.DataFrame, name: str) -> str:
    """Return the column that is called `name`, or else the first with the same normalized name."""
    if name in trials:
        return name
    for column in trials.columns:
        if normalize_name(column) == normalize_name(name):
            return column
    available = format_names(trials.columns, _MAX_LISTED_COLUMNS)
    raise ValueError(f"The data have no column {name!r}; they have {available}.")


def find_default_factors(trials: pd.DataFrame, covariates: Collection[str]) -> list[str]:
    """Return the columns that match `DEFAULT_FACTORS` and have at least two levels."""
    return [
        column
        for column in trials.columns
        if normalize_name(column) in DEFAULT_FACTORS
        and column not in covariates
        and trials[column].nunique() > 1
    ]


def validate_numeric_covariate(trials: pd.DataFrame, covariate: str) -> None:
    values = trials[covariate]
    if pd.api.types.is_numeric_dtype(values):
        return
    numbers = pd.to_numeric(values.astype(object), errors="coerce")
    is_invalid = numbers.isna() & values.notna()
    if not is_invalid.any():
        raise ValueError(
            f"The covariate {covariate!r} must hold numbers, but its values were read as text: "
            f"{format_names(values.unique())}. Set 'decimal', or remove leading zeros."
        )
    invalid_values = format_names(values[is_invalid].unique())
    participants = trials["participant"][is_invalid].unique()
    raise ValueError(
        f"The covariate {covariate!r} must hold numbers, but has {invalid_values} for "
        f"{format_names(participants, limit=len(participants))}."
    )
