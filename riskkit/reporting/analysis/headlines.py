"""The estimates with which a report opens, and their figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import quantile_test

from riskkit.mle.fitting import Fit
from riskkit.models.parameters import RATIO_NAMES
from riskkit.plots.labels import QuantityLabels, wrap_label
from riskkit.plots.layout import SINGLE_COLUMN_WIDTH, set_log_ticks
from riskkit.plots.style import COLOURS, DATA, GUIDE, subplots
from riskkit.posterior.results import BasePosterior
from riskkit.reporting.analysis.fits import has_estimates_for_majority
from riskkit.reporting.analysis.intervals import (
    NEUTRAL_RATIO,
    NO_CONTRAST,
    Side,
    create_interval_table,
    tabulate_intervals,
)

_MAX_PARAMETER_EFFECTS = 2  # for each contrast
_MAX_CONTRASTS = 3
_MAX_PLOTTED_ROWS = 6
_MAX_LINES = 3
_INTERVAL_HEIGHT = 0.27  # inches
_LINE_HEIGHT = 0.18  # inches
_AXIS_HEIGHT = 0.75  # inches
_LABEL_WIDTH = 60  # characters


def select_headlines(
    labels: QuantityLabels, fit: Fit, posterior: BasePosterior | None
) -> pd.DataFrame:
    """Return rows of `tabulate_intervals`: the ratios, their effects, and other clear effects.

    Without a ratio, the parameters take their place. Without a converged posterior, the rows are
    the ratios' medians over the participants' own fits.
    """
    if posterior is None or not posterior.converged:
        return _tabulate_median_ratios(fit)
    table = tabulate_intervals(posterior, labels)
    is_ratio = table.index.isin(RATIO_NAMES, level="parameter")
    is_effect = ~table.index.isin([NO_CONTRAST], level="contrast")
    estimates = table[~is_effect & (is_ratio | ~is_ratio.any())]
    is_clear = table["side"] != Side.SPANS
    parameter_effects = table[is_effect & ~is_ratio & is_clear].groupby("contrast")
    effects = pd.concat(
        [table[is_effect & is_ratio], parameter_effects.head(_MAX_PARAMETER_EFFECTS)]
    )
    is_inconclusive = (effects["side"] == Side.SPANS).groupby("contrast", sort=False).all()
    contrasts = is_inconclusive.sort_values(kind="stable").index[:_MAX_CONTRASTS]
    return pd.concat([estimates, effects[effects.index.isin(contrasts, level="contrast")]])


def _tabulate_median_ratios(fit: Fit) -> pd.DataFrame:
    """Return the medians with distribution-free intervals, which need six participants."""
    rows = {}
    for name in RATIO_NAMES:
        if name not in fit.estimates or not has_estimates_for_majority(fit):
            continue
        values = fit.estimates[name].dropna()
        if values.empty:
            continue
        lower, upper = quantile_test(values).confidence_interval()
        if np.isfinite([lower, upper]).all():
            interval = {"estimate": values.median(), "lower": lower, "upper": upper}
            rows[name, NO_CONTRAST] = interval | {"neutral": NEUTRAL_RATIO}
    return create_interval_table(rows)


def plot_headlines(labels: QuantityLabels, headlines: pd.DataFrame) -> Figure:
    """Return a forest plot of the first `headlines`, whose neutral value must be 1."""
    rows = headlines.head(_MAX_PLOTTED_ROWS).reset_index().to_dict("records")
    titles = [
        wrap_label(labels.format_title(row["parameter"], row["contrast"]), _LABEL_WIDTH, _MAX_LINES)
        for row in rows
    ]
    row_height = _INTERVAL_HEIGHT + _LINE_HEIGHT * max(len(title.splitlines()) for title in titles)
    figure, ax = subplots(figsize=(SINGLE_COLUMN_WIDTH, _AXIS_HEIGHT + row_height * len(rows)))
    ax.axvline(NEUTRAL_RATIO, **GUIDE)
    for y, (row, title) in enumerate(zip(rows, titles, strict=True)):
        colour = DATA["color"] if row["side"] == Side.SPANS else COLOURS[0]
        ax.plot([row["lower"], row["upper"]], [y, y], color=colour, linewidth=2)
        ax.plot(row["estimate"], y, "o", color=colour)
        ax.text(
            0,
            y - 0.25,
            title,
            transform=ax.get_yaxis_transform(),
            fontsize=9,
            bbox={"color": "white", "pad": 0},
        )
    ax.set(xscale="log", yticks=[], ylim=(len(rows) - 0.6, -0.9))
    ax.set_xlabel("Ratio, on a log scale (1 is neutral)")
    ax.spines["left"].set_visible(False)
    set_log_ticks(ax.xaxis)
    return figure
