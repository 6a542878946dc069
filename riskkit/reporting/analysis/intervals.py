"""A posterior's estimates and effects in one table, each beside its neutral value."""

from enum import StrEnum, auto

import numpy as np
import pandas as pd

from riskkit.intervals import INTERVAL_COLUMNS
from riskkit.models.parameters import RATIO_NAMES
from riskkit.models.responses import BIAS
from riskkit.plots.labels import QuantityLabels
from riskkit.posterior.results import BasePosterior, Posterior
from riskkit.reporting.analysis.fits import list_reported_names

NO_CONTRAST = ""  # the contrast of a row that describes a quantity, not an effect on it
NEUTRAL_RATIO = 1.0


class Side(StrEnum):
    """The position of an interval relative to its neutral value."""

    ABOVE = auto()
    BELOW = auto()
    SPANS = auto()


def tabulate_intervals(posterior: BasePosterior, labels: QuantityLabels) -> pd.DataFrame:
    """Return the quantities that have a neutral value, and the effects, with the ratios first.

    The index is (parameter, contrast). A nuisance parameter has no row.
    """
    rows = {}
    for name in list_reported_names(posterior):
        if labels.is_nuisance(name):
            continue
        if (neutral := _get_neutral_value(posterior, name)) is not None:
            rows[name, NO_CONTRAST] = posterior.group.loc[name].to_dict() | {"neutral": neutral}
        if isinstance(posterior, Posterior) and name in posterior.effects.index.unique(0):
            for contrast, row in posterior.effects.loc[name].iterrows():
                neutral = NEUTRAL_RATIO if row["scale"] == "ratio" else 0.0
                rows[name, str(contrast)] = row.to_dict() | {"neutral": neutral}
    return create_interval_table(rows)


def create_interval_table(rows: dict[tuple[str, str], dict]) -> pd.DataFrame:
    """Return `rows`, which hold an interval and `neutral`, with each interval's `side`."""
    index = pd.MultiIndex.from_tuples(list(rows), names=["parameter", "contrast"])
    table = pd.DataFrame(list(rows.values()), index, [*INTERVAL_COLUMNS, "neutral"], float)
    is_above = table["lower"] > table["neutral"]
    is_below = table["upper"] < table["neutral"]
    return table.assign(side=np.select([is_above, is_below], [Side.ABOVE, Side.BELOW], Side.SPANS))


def _get_neutral_value(posterior: BasePosterior, name: str) -> float | None:
    """Return None unless an interval can be on either side of a meaningful value."""
    if name in RATIO_NAMES:
        return NEUTRAL_RATIO
    spec = posterior.model.get_spec(name)
    has_two_sides = spec.has_neutral and (spec.is_preference or spec == BIAS)
    return spec.neutral if has_two_sides else None
