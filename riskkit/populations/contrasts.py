"""The encoding of factors and covariates as columns of a design matrix."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.data.choices import Choices
from riskkit.text import format_names

MAX_LEVELS = 12
_MIN_BETWEEN_SD = 0.1  # of a standardized covariate; a smaller one comes from missed trials


class Contrast(NamedTuple):
    """One column of a design matrix. A difference of 1 is the comparison that `label` names."""

    label: str
    column: str
    values: Floats  # by trial
    is_within: bool  # whether it varies within participants
    level_count: int  # 0 for a covariate
    is_optional: bool = False  # whether it is dropped if it is collinear with the others


def encode_column(data: Choices, frame: pd.DataFrame, name: str) -> list[Contrast]:
    """Return a standardized covariate, or a factor's centred treatment contrasts."""
    if name not in frame.columns:
        raise ValueError(f"No column {name!r} in the data; there are {', '.join(map(str, frame))}.")
    column = frame[name]
    reject_missing_values(data, column)
    codes, levels = pd.factorize(column, sort=True)
    if len(levels) < 2:
        raise ValueError(
            f"Column {name!r} is {levels[0]!r} throughout, so it has no effect to fit."
        )
    is_within = bool((pd.Series(codes).groupby(data.person_index).nunique() > 1).any())
    if pd.api.types.is_numeric_dtype(column) and len(levels) > 2:
        values = column.to_numpy(float)
        sample = values if is_within else column.groupby(data.person_index).first().to_numpy(float)
        sd = sample.std(ddof=1)
        standardized = (values - sample.mean()) / sd
        return [Contrast(f"{name}: per SD ({sd:.3g})", name, standardized, is_within, 0)]
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} is text with {len(levels)} different values, and the limit is "
            f"{MAX_LEVELS}. If it is a covariate, make it numeric."
        )
    # Centring makes the intercept the mean of the levels, and gives each the same prior variance.
    first, *others = (f"{level:g}" if isinstance(level, float) else str(level) for level in levels)
    count = len(levels)
    return [
        Contrast(f"{name}: {label} vs {first}", name, (codes == code) - 1 / count, is_within, count)
        for code, label in enumerate(others, 1)
    ]


def decompose_column(data: Choices, frame: pd.DataFrame, name: str) -> list[Contrast]:
    """Return contrasts of each participant's deviations, then of their means (Mundlak, 1978)."""
    within = []
    between = []
    for contrast in encode_column(data, frame, name):
        means = compute_participant_means(data, contrast)
        deviations = contrast._replace(values=contrast.values - means[data.person_index])
        level = contrast._replace(
            values=means[data.person_index], is_within=False, is_optional=True
        )
        if contrast.level_count:
            within.append(deviations)
            between.append(level._replace(label=f"{contrast.label}, between"))
            continue
        unit = frame[name].std()
        within.append(_standardize(deviations, deviations.values, "within", unit))
        if means.std() > _MIN_BETWEEN_SD:
            between.append(_standardize(level, means, "between", unit))
    return within + between


def compute_participant_means(data: Choices, contrast: Contrast) -> Floats:
    return np.asarray(pd.Series(contrast.values).groupby(data.person_index).mean(), np.float64)


def _standardize(contrast: Contrast, sample: Floats, kind: str, unit: float) -> Contrast:
    sd = sample.std(ddof=1)
    label = f"{contrast.column}: {kind}, per SD ({sd * unit:.3g})"
    return contrast._replace(label=label, values=(contrast.values - sample.mean()) / sd)


def reject_missing_values(data: Choices, column: pd.Series) -> None:
    """Raise an error that names every participant with a missing or infinite value in `column`."""
    is_missing = (column.isna() | column.isin([np.inf, -np.inf])).to_numpy()
    if len(affected := data.participants[np.unique(data.person_index[is_missing])]):
        names = format_names(affected, len(affected))
        raise ValueError(
            f"Column {column.name!r} has no value for {names}. Add the values, or exclude these "
            "participants."
        )
